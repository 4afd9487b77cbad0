import { cpSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { ROOT } from '../../build/sources.ts';
import { testProject } from '../support/cli.ts';
import { call } from '../support/model-server.ts';
import { PNG } from '../support/samples.ts';

const lastText = (request) => JSON.stringify(request.json().messages.at(-1).content);

test('fixes a failing test', async () => {
  const project = await testProject({
    files: {
      'sum.js': 'exports.sum = (a, b) => a - b;\n',
      'test.js': "require('assert').equal(require('./sum').sum(2, 2), 4)",
    },
    script: [
      call('bash', { command: 'node test.js' }),
      call('read', { path: 'sum.js' }),
      call('edit', { path: 'sum.js', old_string: 'a - b', new_string: 'a + b' }),
      { text: 'Checking.', ...call('bash', { command: 'node test.js && echo passed' }) },
      'Fixed.',
    ],
  });
  const result = await project.run('--yes', '-p', 'fix the failing test');
  expect(result).toMatchObject({ status: 0, stdout: 'Fixed.\n', stderr: expect.stringContaining('> edit sum.js') });
  expect(lastText(project.server.requests[1])).toContain('AssertionError');
  expect(lastText(project.server.requests[4])).toContain('passed');
});

test('the demo does too, and says that it is scripted', async () => {
  const { status, stdout, stderr } = await (await testProject()).tenon(['demo'], {
    env: { OPENAI_API_KEY: '', OPENAI_BASE_URL: '' },
  });
  expect([status, stdout]).toEqual([0, expect.stringContaining('The test passes now')]);
  expect(stderr).toMatch(/scripted.*expected 4/s);
  expect(existsSync(/work in (.*)\./.exec(stderr)[1])).toBe(false);
});

describe('the prompt', () => {
  test.each([
    [['run', 'a b', 'c'], '"a b c"'],
    [['run', 'the', 'tests'], '"run the tests"'],
    [['-p', 'config'], '"config"'],
    [['trust me on this'], '"trust me on this"'],
    [['-p', '--', '--verbose?'], '"--verbose?"'],
    [['-p', '- one\n- two'], '"- one\\n- two"'],
  ])('of %j', async (args, sent) => {
    const project = await testProject({ script: ['ok'] });
    expect((await project.run(...args)).status).toBe(0);
    expect(lastText(project.server.requests[0])).toBe(sent);
  });

  test('takes piped input and attachments', async () => {
    const project = await testProject({ files: { 'a.txt': 'alpha', 'b.png': 'really text' }, script: ['ok'] });
    await project.tenon(['-m', 'openai/mock', 'see @a.txt, ask @ada', '@b.png'], { input: 'piped' });
    expect(lastText(project.server.requests[0])).toMatch(/ask @ada\\n\\npiped.*really text.*alpha/);
  });

  test.each([
    ['@missing.txt', 'no such file'],
    ['@.env', 'Denied'],
  ])('is not sent with %s', async (word, message) => {
    const project = await testProject({ files: { '.env': 'A=1' } });
    expect(await project.run('--yes', 'see', word)).toMatchObject({
      status: 2,
      stderr: expect.stringContaining(message),
    });
    expect(project.server.requests).toEqual([]);
  });
});

describe('failure is loud', () => {
  test.each([
    ['no model', ['hi'], [], 2, /No model.*OPENAI_API_KEY/s],
    ['no prompt', ['-m', 'openai/mock', '-p'], [], 2, /no prompt/],
    ['a wrong flag', ['--modle', 'x'], [], 2, /unknown option '--modle'.*--model/s],
    ['a wrong value', ['--max-turns', 'x', 'hi'], [], 2, /--max-turns/],
    ['a wrong level', ['--thinking', 'hihg', 'hi'], [], 2, /^tenon: --thinking hihg: .*high/],
    ['a wrong mode', ['--mode', 'jsn', 'hi'], [], 2, /^tenon: --mode jsn: use text, json/],
    ['a time with a unit', ['--timeout', '5m', 'hi'], [], 2, /^tenon: --timeout 5m: .*number.*<seconds>/],
    ['a 401', ['-m', 'openai/mock', 'hi'], [{ status: 401, message: 'bad key' }], 1, /bad key.*API key/s],
    ['a cut answer', ['-m', 'openai/mock', 'hi'], [{ text: 'ha', finish: 'length' }], 1, /cut off/],
    ['nobody to ask', ['-m', 'openai/mock', 'hi'], [call('bash', { command: 'touch x' }), 'ok'], 3, /approval/],
    ['a limit', ['-m', 'openai/mock', '--max-turns', '1', 'hi'], [call('read', { path: '.' })], 4, /limit on turns/],
    ['a timeout', ['-m', 'openai/mock', '--timeout', '0.1', 'hi'], [() => {}], 4, /limit on time/],
  ])('%s', async (_, args, script, status, message) => {
    expect(await (await testProject({ script })).tenon(args)).toMatchObject({
      status,
      stderr: expect.stringMatching(message),
    });
  });

  test('a plugin that throws from a timer', async () => {
    const plugin =
      "export default { name: 'p', setup: (s) => s.on('start', () => setTimeout(() => { throw new Error('boom') })) }";
    const project = await testProject({ homeFiles: { '.tenon/plugins/late.mjs': plugin }, script: [() => {}] });
    expect(await project.run('hi')).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/boom.*late\.mjs.*--resume/s),
    });
  });

  test('a config in a format that is not read', async () => {
    const project = await testProject({ files: { 'tenon.config.toml': '' } });
    expect(await project.run('hi')).toMatchObject({ status: 2, stderr: expect.stringContaining('does not read TOML') });
  });

  test('a hook that never answers', async () => {
    const plugin = "export default { name: 'lazy', setup: (scope) => scope.on('start', () => new Promise(() => {})) }";
    const project = await testProject({ homeFiles: { '.tenon/plugins/lazy.mjs': plugin } });
    expect(await project.run('hi')).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('plugin "lazy" never answered in start'),
    });
  });
});

test('--mode json prints an event a line', async () => {
  const project = await testProject({
    files: { a: 'text' },
    script: [call('read', { path: 'a' }), { text: ['o', 'k'] }],
  });
  const events = (await project.run('--mode', 'json', 'hi')).stdout.trim().split('\n').map(JSON.parse);
  expect(events.filter(({ type }) => /^(tool|text)/.test(type))).toMatchObject([
    { type: 'tool_call_start', toolName: 'read', input: { path: 'a' } },
    { type: 'tool_call_end', toolName: 'read', result: expect.stringContaining('text'), isError: false },
    { type: 'text_delta', delta: 'o' },
    { type: 'text_delta', delta: 'k' },
  ]);
  expect(events.at(-1)).toMatchObject({
    type: 'agent_end',
    text: 'ok',
    stopReason: 'done',
    sessionId: expect.any(String),
    usage: { inputTokens: 200, outputTokens: 20, cost: null },
  });
});

test('--tools hides the others and refuses them, --yes or not', async () => {
  const project = await testProject({ script: [call('write', { path: 'x', content: '' }), 'ok'] });
  await project.run('--yes', '--tools', 'read', 'go');
  expect(project.server.requests[0].json().tools.map((tool) => tool.function.name)).toEqual(['read']);
  expect(project.exists('x')).toBe(false);
});

test('escape sequences from the model stay text on stderr', async () => {
  const project = await testProject({
    script: [{ text: '\x1b]0;owned\x07', ...call('read', { path: '\x1b[2J' }) }, 'ok'],
  });
  expect((await project.run('go')).stderr).not.toContain('\x1b');
});

describe('a session', () => {
  test('resumes with the same prefix, even on another day', async () => {
    const project = await testProject({ script: ['one', 'two', 'three'] });
    await project.tenon(['-m', 'openai/mock', 'first'], { env: { TZ: 'Etc/GMT+12' } });
    await project.run('--no-session', 'aside');
    await project.tenon(['-m', 'openai/mock', '-c', 'second'], { env: { TZ: 'Etc/GMT-14' } });
    const [first, , second] = project.server.requests.map((request) => request.json());
    expect(second.tools).toEqual(first.tools);
    expect(second.messages.slice(0, 3)).toEqual([...first.messages, { role: 'assistant', content: 'one' }]);
    expect(JSON.stringify(second.messages.slice(3))).toMatch(/second.*Date/);
  });

  test.each([
    ['SIGKILL', null],
    ['SIGINT', 130],
  ])('has one writer, and goes on after %s during a tool', async (signal, status) => {
    const project = await testProject({ script: [call('bash', { command: 'touch started; sleep 30' }), 'resumed'] });
    const first = project.start(['-m', 'openai/mock', '--yes', 'go']);
    await expect.poll(() => project.exists('started')).toBe(true);
    expect(await project.run('-c', 'me too')).toMatchObject({
      status: 1,
      stderr: expect.stringContaining(`process ${first.child.pid}`),
    });
    first.child.kill(signal);
    expect((await first.done).status).toBe(status);
    expect((await project.run('-c', '--yes', 'on')).stdout).toBe('resumed\n');
    expect(project.server.requests[1].json().messages.map(({ role }) => role)).toEqual([
      'system',
      'user',
      'assistant',
      'tool',
      'user',
    ]);
  });
});

describe('the manual', () => {
  async function example(name, page, files, script) {
    const project = await testProject({ script });
    cpSync(join(ROOT, 'docs/examples', name), project.cwd, { recursive: true });
    for (const file of files) expect(readFileSync(join(ROOT, 'docs', page), 'utf8')).toContain(project.read(file));
    return project;
  }

  test('first plugin', async () => {
    const script = [call('ticket', { id: 'T-1' }), call('write', { path: 'tickets/T-1.md', content: '' }), 'A fire.'];
    const project = await example(
      'first-plugin',
      'plugins.md',
      ['tickets.ts', 'tenon.config.yaml', 'tickets.test.ts'],
      script,
    );
    await project.tenon(['trust']);
    expect(await project.run('What is T-1 about?')).toMatchObject({ status: 0, stdout: 'A fire.\n' });
    expect(project.server.requests.slice(1).map(lastText).join()).toMatch(/printer.*changed in the tracker/);
  });

  test('an answer that fits a schema', async () => {
    const schema = /```json\n(.*?)```/s.exec(readFileSync(join(ROOT, 'docs/cli.md'), 'utf8'))[1];
    const project = await testProject({
      files: { 'verdict.json': schema },
      script: ['{"urgent":"very"}', '{"urgent": true}'],
    });
    const args = ['-m', 'openai/mock', '--output-schema', 'verdict.json'];
    expect(await project.tenon(args, { input: 'The API is down' })).toMatchObject({
      status: 0,
      stdout: '{"urgent":true}\n',
    });
  });
});

test('a fallback is told once, and not as a retry', async () => {
  const project = await testProject({
    homeFiles: { '.tenon/config.yaml': 'plugins: { fallback: { models: [openai/spare] } }' },
    script: [{ status: 401, message: 'no' }, 'ok'],
  });
  expect((await project.run('hi')).stderr).toBe('tenon: openai/mock failed (401 no). Going on with openai/spare.\n');
});

const PIXELS = {
  png: PNG,
  jpeg: '/9j/4AAQSkZJRgABAQAAAQABAAD/2wBDAAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQH/wAALCAABAAEBAREA/8QAFAABAAAAAAAAAAAAAAAAAAAAAP/EABQQAQAAAAAAAAAAAAAAAAAAAAD/2gAIAQEAAD8AP//Z',
  gif: 'R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7',
  webp: 'UklGRhoAAABXRUJQVlA4TA0AAAAvAAAAEAcQERGIiP4HAA==',
};

test('each format of image is sent', async () => {
  const images = Object.entries(PIXELS);
  const files = Object.fromEntries(images.map(([format, data]) => [`a.${format}`, Buffer.from(data, 'base64')]));
  const { run, server } = await testProject({ files, script: ['ok'] });
  expect(await run('look', ...Object.keys(files).map((name) => `@${name}`))).toMatchObject({ status: 0 });
  for (const [format, data] of images)
    expect(JSON.stringify(server.requests[0].json())).toContain(`data:image/${format};base64,${data}`);
});

test("a base URL's query is kept", async () => {
  const { tenon, server } = await testProject({ script: ['ok'] });
  const query = '?api-version=2025-04-01&team=a%20%26%20b';
  await tenon(['-m', 'openai/mock', '-p', 'hi'], { env: { OPENAI_BASE_URL: server.url + query } });
  expect(server.requests[0].path).toBe(`/v1/chat/completions${query}`);
});
