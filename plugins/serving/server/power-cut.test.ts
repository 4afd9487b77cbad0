import { mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { createAgent, z } from 'tenon-agent';
import { scriptedModel } from 'tenon-agent/testing';
import { expect, onTestFinished, test, vi } from 'vitest';
import { call, testAgent } from '../../../test/support/agent.ts';
import { client, eventsOf, OWNER, testApi } from '../../../test/support/api.ts';
import { soon } from '../../../test/support/wait.ts';

/** The worst disk: it keeps of a file only what a finished sync began with, and only if its name was synced too. */
function diskOf(scope) {
  const state = scope.get('state');
  const { sync } = state;
  const kept = new Map();
  const spy = vi.spyOn(state, 'sync').mockImplementation(async (path, isNew) => {
    const bytes = statSync(path, { throwIfNoEntry: false }) && readFileSync(path);
    await sync(path, isNew);
    if (bytes && (isNew || kept.has(path))) kept.set(path, bytes);
  });
  return { spy, cut: () => new Map(kept) };
}

const never = (_, { signal }) => new Promise((resolve) => signal.addEventListener('abort', resolve));
const payWith = (run, more = {}) => ({ name: 'pay', description: '', input: z.object({}), run, ...more });

/** A server, and the one that starts after a power cut with only these files left. */
async function served(options) {
  const made = await testApi({ server: { drain: 0 }, ...options });
  const { agent, cwd, home } = made;
  async function restart(files, script, tools = []) {
    await agent.dispose();
    rmSync(home, { recursive: true });
    for (const [path, bytes] of files) {
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, bytes);
    }
    const plugins = { model: scriptedModel(script), server: { token: OWNER } };
    const next = await createAgent({ cwd, home, extends: 'bare', model: 'scripted/any', tools, plugins });
    onTestFinished(next.dispose);
    return client(OWNER, undefined, next.scope.get('server').fetch);
  }
  return { ...made, ...diskOf(agent.scope), restart };
}

const ended = (later, turnId, text) =>
  soon(async () => expect((await later.json(`/api/chat/turn?turnId=${turnId}`)).body.text).toBe(text));

test('a turn that got its 202 is run', async () => {
  const { owner, cut, restart } = await served({ script: ['First'] });
  const { turnId } = (await owner.json('/api/chat', { message: 'Work', wait: false })).body;
  await ended(await restart(cut(), ['Second']), turnId, 'Second');
});

test('an answer that was given is kept, and its turn is not run again', async () => {
  const { owner, cut, restart } = await served({ script: ['Once'] });
  const key = { 'idempotency-key': 'k' };
  const { body } = await owner.chat('Pay', key);
  expect((await (await restart(cut(), ['Twice'])).chat('Pay', key)).body).toEqual(body);
});

test('a tool that has begun is not run again', async () => {
  let files: unknown;
  const pay = payWith((...given) => {
    files = server.cut();
    return never(...given);
  });
  const server = await served({ script: [call('pay')], tools: [pay], approve: () => true });
  const { turnId } = (await server.owner.json('/api/chat', { message: 'Pay', wait: false })).body;
  await soon(() => expect(files).toBeDefined());
  const run = vi.fn();
  const later = await server.restart(new Map([...server.cut(), ...files]), ['Checked'], [payWith(run)]);
  await ended(later, turnId, 'Checked');
  expect(JSON.stringify((await later.json('/api/chat/history')).body)).toContain('may have run');
  expect(run).not.toHaveBeenCalled();
});

test.each(['/api/chat', '/api/chat/stream'])('a question that %s has put still waits, under its id', async (path) => {
  const tools = [payWith(() => 'Paid', { needsApproval: true })];
  const { owner, cut, restart } = await served({ script: [call('pay')], tools });
  const response = await owner.raw(path, { message: 'Pay', approvals: true });
  let asked = path === '/api/chat' && (await response.json()).pending[0];
  const events = asked ? undefined : eventsOf(response);
  while (!asked?.approvalId) asked = (await events.next()).value;
  const later = await restart(cut(), [], tools);
  await soon(async () =>
    expect((await later.json('/api/approvals')).body).toMatchObject([{ approvalId: asked.approvalId }]),
  );
});

test('a goal is in what SQLite has on disk once it has been added', async () => {
  const { scope, home } = await testAgent({ plugins: { goals: true } });
  const { cut } = diskOf(scope);
  await (await scope.get('goals').open(scope)).add({ title: 'Plant the beans' });
  expect(`${cut().get(join(home, 'tenon.db-wal'))}`).toContain('Plant the beans');
});

test('a run that nobody takes up again waits for one sync, however many calls it makes', async () => {
  const script = [call('pay'), call('pay'), 'Done'];
  const plugins = { permissions: { allow: ['pay'] } };
  const { agent } = await testAgent({ script, tools: [payWith(() => 'Paid')], plugins });
  const { spy, cut } = diskOf(agent.scope);
  await (await agent.session()).prompt('Pay');
  expect(spy).toHaveBeenCalledOnce();
  expect(`${[...cut().values()]}`).toContain('Done');
});

test('a tool does not run if the disk fails to record its start', async () => {
  const run = vi.fn();
  const { owner, spy } = await served({ script: [call('pay'), 'Done'], tools: [payWith(run)], approve: () => true });
  spy.mockImplementation(async (path) => {
    if (path.includes('sessions')) throw new Error('EIO');
  });
  expect((await owner.chat('Pay')).status).toBe(500);
  expect(run).not.toHaveBeenCalled();
});
