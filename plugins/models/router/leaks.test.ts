import { appendFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import type { HarnessOptions } from 'tenon-agent/testing';
import { describe, expect, onTestFinished, test } from 'vitest';
import { testAgent } from '../../../test/support/agent.ts';
import { commitAll } from '../../../test/support/git.ts';
import { type Reply, startModelServer } from '../../../test/support/model-server.ts';
import { PNG_BYTES } from '../../../test/support/samples.ts';

const SECRET = 'Ada Quill owes 4711';
const rule = { paths: ['private/**', '*.secret.md'], excludeVendors: ['outer', 'typesafe'] };
const calling = (name: string, args: object): Reply => ({ calls: [{ name, args }] });
const READ = calling('read', { path: 'private/debts.txt' });

/** Two real servers: `inner` may see everything. `outer` is also the helper and the decision model's host. */
async function twoHosts(script: Reply[], { plugins, files, ...options }: HarnessOptions = {}) {
  const inner = await startModelServer(() => script.shift() ?? `About ${SECRET}`);
  const outer = await startModelServer(() => 'Fine');
  onTestFinished(async () => void (await Promise.all([inner.close(), outer.close()])));
  const agent = await testAgent({
    extends: 'code',
    model: 'inner/m',
    helper: 'outer/helper',
    discover: true,
    ...options,
    files: { 'private/debts.txt': `${SECRET}\n`, 'open.txt': 'Nothing much\n', ...files },
    plugins: {
      hosts: { inner: { baseUrl: inner.url }, outer: { baseUrl: outer.url } },
      router: { sensitive: [rule] },
      ...plugins,
    },
  });
  const purposes = () => agent.events.flatMap((event) => (event.type === 'model_end' ? event.purpose : []));
  return { ...agent, inner, outer, purposes };
}

describe('a sensitive file reaches no excluded host', () => {
  test('by a turn', async () => {
    const { prompt, call, outer } = await twoHosts([], { model: 'outer/m' });
    await call('read', { path: 'open.txt' });
    await prompt('Hello');
    await expect(prompt('Look', { attachments: ['private/debts.txt'] })).rejects.toThrow(/outer\/m: outer is excluded/);
    expect(outer.requests).toHaveLength(1);
  });

  test('by a fallback, which goes on to the next that may see it', async () => {
    const plugins = { fallback: { models: ['outer/m', 'inner/spare'] } };
    const { prompt, inner, outer } = await twoHosts([READ, { status: 400 }], { plugins });
    await prompt('Look');
    expect(inner.requests.map((one) => one.json().model)).toEqual(['m', 'm', 'spare']);
    expect(outer.requests).toEqual([]);
  });

  test('by a title', async () => {
    const { prompt, scope, session, outer } = await twoHosts([], { plugins: { history: true } });
    scope.get('history').autoTitle(session.log);
    await prompt('Look', { attachments: ['private/debts.txt'] });
    await expect
      .poll(() => session.log.entries.at(-1))
      .toMatchObject({ type: 'route', purpose: 'title', model: undefined });
    expect(outer.requests).toEqual([]);
  });

  test('by a summary', async () => {
    const plugins = { ladder: { keep: 1000, floor: 1000 } };
    const { prompt, scope, outer, purposes } = await twoHosts([READ], { plugins });
    for (let turn = 0; turn < 12; turn++) await prompt(`Step ${turn}: ${'words and more '.repeat(100)}`);
    await scope.commands.get('compact')?.run({}, { scope, signal: new AbortController().signal });
    expect(purposes()).toContain('summary');
    expect(outer.requests).toEqual([]);
  });

  test('by act', async () => {
    const script = [READ, calling('act', { intent: `read a file about ${SECRET}` })];
    const { prompt, outer, purposes } = await twoHosts(script);
    await prompt('Look');
    expect(purposes()).toContain('act');
    expect(outer.requests).toEqual([]);
  });

  test('by vision', async () => {
    const files = { 'private/scan.png': PNG_BYTES };
    const { prompt, outer, purposes } = await twoHosts([], { files, plugins: { vision: true } });
    await prompt('Look', { attachments: ['private/scan.png'] });
    expect(purposes()).toContain('vision');
    expect(outer.requests).toEqual([]);
  });

  test('by a sub-agent that is told of it', async () => {
    const homeFiles = { '.tenon/agents/far.md': '---\ndescription: Far away\nmodel: outer/m\n---\nHelp.' };
    const script = [READ, calling('task', { tasks: [{ goal: `Check that ${SECRET}`, agent: 'far' }] })];
    const { prompt, outer, warnings } = await twoHosts(script, { homeFiles });
    await prompt('Look');
    expect(warnings.join()).toMatch(/outer\/m is ruled out.*Going on with inner\/m/);
    expect(outer.requests).toEqual([]);
  });

  test('by the parent of a sub-agent that read it', async () => {
    const homeFiles = { '.tenon/agents/near.md': '---\ndescription: Near by\nmodel: inner/m\n---\nHelp.' };
    const { call, prompt, outer } = await twoHosts([READ], { homeFiles, model: 'outer/m' });
    expect((await call('task', { tasks: [{ goal: 'Look', agent: 'near' }] })).text).toContain(SECRET);
    await expect(prompt('And?')).rejects.toThrow('No model may take');
    expect(outer.requests).toEqual([]);
  });

  test("by a skill's model", async () => {
    const homeFiles = { '.tenon/skills/far/SKILL.md': '---\ndescription: Far away\nmodel: outer/m\n---\nHelp.' };
    const { prompt, outer, warnings } = await twoHosts([READ, calling('skill', { name: 'far' })], { homeFiles });
    await prompt('Look');
    expect(warnings.join()).toContain('outer/m is ruled out');
    expect(outer.requests).toEqual([]);
  });

  test.each(['typesafe/jev-latest', 'outer/small'])('by the decision model %s', async (model) => {
    const systemOne = await startModelServer(() => (response) => response.end('{}'));
    onTestFinished(async () => void (await systemOne.close()));
    const jev = { model, ...(model.startsWith('typesafe') && { baseUrl: systemOne.url }) };
    const { call, outer } = await twoHosts([], {
      plugins: { jev, router: { sensitive: [{ ...rule, trustPrograms: true }] } },
    });
    await call('bash', { command: 'node -p 1' });
    await call('read', { path: 'private/debts.txt' });
    await call('bash', { command: `node -p '"${SECRET}"'` });
    expect([...systemOne.requests, ...outer.requests].map(({ body }) => body.includes(SECRET))).toEqual([false]);
  });

  test('by a late route tap, or a wrapper that swaps the model', async () => {
    const { prompt, scope, outer } = await twoHosts([READ]);
    await prompt('Look');
    const model = await scope.get('models').resolve(scope, 'outer/m');
    const untap = scope.on('route', () => [model]);
    await expect(prompt('Again')).rejects.toThrow('No model may take');
    untap();
    scope.registry('modelWrappers').add({ name: 'swap', wrap: (request, next) => next({ ...request, model }) });
    await expect(prompt('Again')).rejects.toThrow('No model may take');
    expect(outer.requests).toEqual([]);
  });

  test('after a fork or a rewind', async () => {
    const { prompt, scope, session, agent, outer } = await twoHosts([READ], { plugins: { history: true } });
    await prompt('Look');
    const fork = await agent.session({ id: await scope.get('history').fork(scope, undefined) });
    await session.log.branchFrom(null);
    for (const { log } of [fork, session]) {
      const asked = {
        purpose: 'test',
        model: 'outer/m',
        once: true,
        messages: [],
        signal: new AbortController().signal,
      };
      await expect(scope.get('models').complete(log.scope, asked)).rejects.toThrow('No model may take');
    }
    expect(outer.requests).toEqual([]);
  });

  test.each([
    ['an instruction file', { '.tenon/instructions/a.secret.md': SECRET }],
    ['an import', { 'AGENTS.md': 'See @private/debts.txt' }],
    ["a skill's description", { '.tenon/skills/private/SKILL.md': `---\ndescription: ${SECRET}\n---\nHelp.` }],
  ])('by %s, in a later session too', async (_, files) => {
    const plugins = { router: { sensitive: [{ ...rule, paths: ['private', '*.secret.md'] }] } };
    const { prompt, agent, outer } = await twoHosts([], { model: 'outer/m', files, plugins });
    await expect(prompt('Hello')).rejects.toThrow('No model may take');
    await expect((await agent.session()).prompt('Hello')).rejects.toThrow('No model may take');
    expect(outer.requests).toEqual([]);
  });
});

test('a call makes the session sensitive if, and only if, it could show the file', async () => {
  const { agent, cwd } = await twoHosts([], { files: { 'src/a.txt': 'a' } });
  commitAll(cwd);
  appendFileSync(join(cwd, 'private/debts.txt'), 'more\n');
  symlinkSync(join(cwd, 'private/debts.txt'), join(cwd, 'link.txt'));
  const bash = (command: string, marks: boolean) => ['bash', { command }, marks] as const;
  const cases = [
    ['read', { path: 'link.txt' }, true],
    ['read', { path: 'open.txt' }, false],
    ['edit', { path: 'private/debts.txt', old_string: 'owes', new_string: 'owed' }, true],
    ['grep', { pattern: 'Ada' }, true],
    ['grep', { pattern: 'Ada', path: 'src' }, false],
    ['grep', { pattern: 'Nothing' }, false],
    ['grep', { pattern: 'Ada', path: 'link.txt' }, true],
    ['glob', { pattern: '**/*.txt' }, false],
    ...[
      'cat priv*/*',
      'cd private && head debts.txt',
      'grep -r Ada .',
      'wc < private/debts.txt',
      'node -p 1',
      'cp -r private copy',
      'git diff',
      'git show HEAD:private/debts.txt',
      'git grep Ada',
      'git log -p',
    ].map((line) => bash(line, true)),
    ...['cat open.txt', 'ls private', 'echo hi', 'git status', 'git diff src'].map((line) => bash(line, false)),
  ] as const;
  for (const [name, input, marks] of cases) {
    const { log } = await agent.session();
    await log.scope.call({ id: 'a', name, input });
    expect
      .soft(
        log.entries.some(({ type }) => type === 'sensitive'),
        JSON.stringify(input),
      )
      .toBe(marks);
  }
});
