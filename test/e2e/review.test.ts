import { appendFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { testProject } from '../support/cli.ts';
import { commitAll, gitIn } from '../support/git.ts';
import { call } from '../support/model-server.ts';

const config = (plugins) => ({ '.tenon/config.json': { plugins } });
const asked = ({ server }) => server.requests.map((request) => request.json().model);

async function repository(setup) {
  const project = await testProject({ files: { 'a.js': 'one\n', '.env': 'A=1\n' }, ...setup });
  commitAll(project.cwd, 'Start');
  const git = gitIn(project.cwd);
  return { ...project, git, write: (path, text) => writeFileSync(join(project.cwd, path), text) };
}

describe('review', () => {
  test('the reviewer sees changed and new files but no secret, and can change nothing', async () => {
    const script = [call('write', { path: 'x', content: '' }), call('read', { path: '.env' }), 'a.js:1 is wrong'];
    const project = await repository({ script });
    expect((await project.run('review')).stdout).toBe('There are no changes to review.\n');
    project.write('.env', 'A=hidden\n');
    expect((await project.run('review')).stdout).toBe('Nothing was reviewed.\nNot shown to the reviewer: .env\n');
    project.write('a.js', 'two\n');
    project.write('new [1].js', 'fresh\n');
    const { stdout, stderr } = await project.run('--yes', 'review', '--reviewer', 'openai/second', 'naming');
    expect(stdout + stderr).toBe('a.js:1 is wrong\n\nReviewed by openai/second.\nNot shown to the reviewer: .env\n');
    const sent = String(project.server.requests.at(-1).body);
    expect(sent).toMatch(/naming.*-one\\n\+two.*\+fresh/);
    expect([sent.includes('A=hidden'), project.exists('x')]).toEqual([false, false]);
  });

  test('--base takes in commits, and a wrong one is named', async () => {
    const project = await repository({ script: ['No findings.'] });
    project.git('switch', '-c', 'topic');
    project.write('a.js', 'two\n');
    project.git('commit', '-am', 'Change');
    expect(JSON.parse((await project.run('review', '--base', 'main', '--json')).stdout).files).toEqual(['a.js']);
    expect(await project.run('review', '--base', 'mian')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('"mian"'),
    });
  });

  test('in the background it follows only runs that changed something, and the agent learns the findings', async () => {
    const project = await repository({
      homeFiles: config({ review: { model: 'openai/second', background: true } }),
      script: [call('write', { path: 'b.js', content: 'bug' }), 'Done', 'b.js:1 has a bug', 'I see'],
    });
    expect(await project.run('--yes', '-p', 'go')).toMatchObject({
      stdout: 'Done\n',
      stderr: expect.stringContaining('has a bug'),
    });
    await project.run('-c', '-p', 'Well?');
    expect(asked(project)).toEqual(['mock', 'mock', 'second', 'mock']);
    expect(String(project.server.requests.at(-1).body)).toContain('b.js:1 has a bug');
  });
});

describe('evals', () => {
  test('nothing is recorded until it is turned on', async () => {
    const { run, tenon } = await testProject({ script: ['ok'] });
    await run('-p', 'hi');
    expect((await tenon(['evals'])).stdout).toContain('Nothing is recorded');
  });

  test('the shadow gets the final turn as it was, and the report counts what came of it', async () => {
    const project = await testProject({
      files: { 'a.txt': 'four' },
      homeFiles: config({ evals: { shadow: 'openai/small' } }),
      script: [
        call('read', { path: 'a.txt' }),
        'It is 4.',
        'it is 4',
        'It is 4.',
        'It is -4.',
        'Fine',
        { status: 500 },
        'Private',
      ],
    });
    expect((await project.run('-p', 'same')).stdout).toBe('It is 4.\n');
    expect(asked(project)).toEqual(['mock', 'mock', 'small']);
    const [, real, shadow] = project.server.requests.map((request) => request.json());
    expect([shadow.messages, shadow.tools]).toEqual([real.messages, real.tools]);

    const folder = join(project.home, 'evals');
    appendFileSync(join(folder, readdirSync(folder)[0]), '{"version":2}\n{"version":1,"time":"cut o');
    await project.run('-p', 'other');
    expect(await project.run('-p', 'failing')).toMatchObject({ status: 0, stdout: 'Fine\n' });
    await project.run('--no-session', '-p', 'unrecorded');
    const { stdout, stderr } = await project.tenon(['evals']);
    expect(stdout).toMatch(/3 of 3 runs done.*equivalent in 1 of 2, no answer in 1.*differs: \S+ +other/s);
    expect(stderr).toContain('1 of its lines');
  });
});

describe('a sensitive file', () => {
  const router = { sensitive: [{ paths: 'a.js', only: 'openai/mock' }] };

  test.each([
    ['changed', ({ write }) => write('a.js', 'two\n')],
    ['deleted', ({ git }) => git('rm', 'a.js')],
  ])('that is %s reaches no reviewer that is ruled out', async (_, change) => {
    const project = await repository({ homeFiles: config({ router }), script: () => 'No findings.' });
    change(project);
    await project.run('review', '--reviewer', 'openai/second');
    expect(asked(project)).not.toContain('second');
    expect((await project.run('review')).stdout).toContain('Reviewed by openai/mock');
  });

  test('that retrieval found reaches no shadow that is ruled out', async () => {
    const plugins = { router, retrieval: true, evals: { shadow: 'openai/small' } };
    const project = await repository({ homeFiles: config(plugins), script: () => 'ok' });
    expect(await project.run('-p', 'Where is `one`?')).toMatchObject({ status: 0, stdout: 'ok\n' });
    expect(String(project.server.requests[0].body)).toContain('a.js:1:one');
    expect(asked(project)).toEqual(['mock']);
  });
});
