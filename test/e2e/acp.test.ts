import { join } from 'node:path';
import { Readable, Writable } from 'node:stream';
import { client, ndJsonStream, type RequestPermissionRequest, type SessionUpdate } from '@agentclientprotocol/sdk';
import { expect, test } from 'vitest';
import { ROOT } from '../../build/sources.ts';
import { testProject } from '../support/cli.ts';
import type { Reply } from '../support/model-server.ts';
import { endless, startServing } from '../support/protocol.ts';
import { soon } from '../support/wait.ts';

async function editor(files: Record<string, string>, replies: Reply[], ...args: string[]) {
  const project = await testProject({
    files,
    script: ({ body }) =>
      body.includes('Write a title') ? 'A title' : (replies.shift() ?? { status: 401, message: 'Bad key' }),
  });
  const { child, done } = startServing({ ...project, cwd: project.userHome }, '--mode', 'acp', ...args);
  const updates: SessionUpdate[] = [];
  const asked: RequestPermissionRequest[] = [];
  /** The kinds of option to pick, in order. After the last, a question is left open. */
  const picks: string[] = [];
  const { agent } = client({ name: 'test' })
    .onNotification('session/update', ({ params }) => void updates.push(params.update))
    .onRequest('session/request_permission', ({ params }) => {
      asked.push(params);
      const wanted = picks.shift();
      const optionId = params.options.find(({ kind }) => kind === wanted)?.optionId;
      return optionId ? { outcome: { outcome: 'selected', optionId } } : new Promise(() => {});
    })
    .connect(ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout) as ReadableStream<Uint8Array>));
  await agent.request('initialize', { protocolVersion: 1 });
  const say = (sessionId: string, text: string) =>
    agent.request('session/prompt', { sessionId, prompt: [{ type: 'text', text }] });
  const shown = (part: object) => soon(() => expect(updates).toContainEqual(expect.objectContaining(part)));
  const open = async (cwd = project.cwd) => (await agent.request('session/new', { cwd, mcpServers: [] })).sessionId;
  return { ...project, agent, updates, asked, picks, say, shown, open, child, done };
}

const edit = (from: string, to: string) => ({
  calls: [{ name: 'edit', args: { path: 'a.txt', old_string: from, new_string: to } }],
});
const chunk = (text: unknown) => ({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } });

test('an editor gets streamed text, permission requests, diffs, a title, commands, and the same again on load', async () => {
  const { agent, asked, picks, say, shown, open, updates, cwd, read, child, done } = await editor(
    { 'a.txt': 'one\ntwo', 'tenon.config.json': '{"plugins":{"permissions":{"ask":["edit"]}}}' },
    [edit('two', '2'), edit('one', '1'), { text: ['Do', 'ne'] }],
    '--trust',
  );
  const sessionId = await open();
  picks.push('allow_once', 'reject_once');
  expect(await say(sessionId, 'Go')).toEqual({ stopReason: 'end_turn' });
  const diff = { type: 'diff', path: join(cwd, 'a.txt'), oldText: 'one\ntwo', newText: 'one\n2' };
  expect(read('a.txt')).toBe('one\n2');
  expect(asked[0]?.toolCall).toMatchObject({ kind: 'edit', title: 'edit a.txt', content: [diff, {}] });
  await shown({ toolCallId: asked[0]?.toolCall.toolCallId, status: 'completed', content: [diff] });
  await shown({ toolCallId: asked[1]?.toolCall.toolCallId, status: 'failed' });
  await shown(chunk('ne'));
  await shown({ sessionUpdate: 'session_info_update', title: 'A title' });
  await shown({ availableCommands: expect.arrayContaining([expect.objectContaining({ name: 'undo' })]) });
  await say(sessionId, '/session list');
  await shown(chunk(expect.stringContaining('A title')));
  await expect(say(sessionId, 'More')).rejects.toThrow('Bad key');

  await agent.request('session/close', { sessionId });
  expect((await agent.request('session/list', { cwd })).sessions).toMatchObject([{ sessionId, title: 'A title' }]);
  updates.length = 0;
  await agent.request('session/load', { sessionId, cwd, mcpServers: [] });
  await shown({ sessionUpdate: 'user_message_chunk', content: { type: 'text', text: 'Go' } });
  await shown({ status: 'completed', content: [diff] });
  await shown(chunk('Done'));
  child.stdin.end();
  expect(await done).toEqual({ status: 0, stderr: '' });
});

test('cancel ends a reply and an open question, and plan mode can be switched on', async () => {
  const command = 'node -e 1';
  const { agent, asked, say, shown, open, server } = await editor({}, [
    endless,
    { calls: [{ name: 'bash', args: { command } }] },
    endless,
  ]);
  const sessionId = await open();
  for (const begun of [() => shown(chunk('Well')), () => soon(() => expect(asked).toHaveLength(1))]) {
    const answer = say(sessionId, 'Go');
    await begun();
    await agent.notify('session/cancel', { sessionId });
    expect(await answer).toEqual({ stopReason: 'cancelled' });
  }
  await agent.request('session/set_mode', { sessionId, modeId: 'plan' });
  say(sessionId, 'Plan').catch(() => {});
  await soon(() => expect(String(server.requests[2]?.body)).toContain('Plan mode is on'));
  await expect(open('relative')).rejects.toThrow('absolute');
  await expect(say('nope', 'Hi')).rejects.toThrow();
});

test("each session has its own folder's instructions and the editor's MCP servers", async () => {
  const call = { calls: [{ name: 'mcp__tools__env', args: { name: 'GIVEN' } }] };
  const files = { 'a/AGENTS.md': 'Rule A', 'b/AGENTS.md': 'Rule B', 'b/n.txt': 'linked' };
  const { agent, say, open, cwd, server, shown } = await editor(files, [call, 'A', call, 'B'], '--yes');
  const value = ['$', '{NOT_A_VARIABLE}'].join('');
  const tools = {
    name: 'tools',
    command: process.execPath,
    args: [join(ROOT, 'test/support/mcp-server.mjs')],
    env: [{ name: 'GIVEN', value }],
  };
  const first = await agent.request('session/new', { cwd: join(cwd, 'a'), mcpServers: [tools] });
  await say(first.sessionId, 'Go');
  await shown({
    status: 'completed',
    content: [{ type: 'content', content: { type: 'text', text: expect.stringContaining(value) } }],
  });
  const link = { type: 'resource_link' as const, name: 'n.txt', uri: `file://${cwd}/b/n.txt` };
  await agent.request('session/prompt', { sessionId: await open(join(cwd, 'b')), prompt: [link] });
  await shown({ status: 'failed' });
  const bodies = server.requests.map(({ body }) => String(body));
  expect(bodies[0]).toContain('Rule A');
  expect(bodies.find((body) => body.includes('Rule B'))).toMatch(/^(?!.*Rule A).*linked/);
});

test('an editor is shown a call as its tool shows it, live and on load', async () => {
  const plugin = `export default { name: 'deploys', setup: (scope) => void scope.tools.add({
    name: 'deploy', core: true, input: { type: 'object', properties: { n: { type: 'number' } } }, effects: () => [],
    run: () => ({ content: 'ok', details: { todos: [{ content: 'Not a plan', status: 'pending' }] } }),
    show: ({ input }) => ({ subject: 'build ' + input.n, body: { type: 'markdown', text: '**Build ' + input.n + '**' } }) }) };`;
  const todo = (todos: object[]) => ({ calls: [{ name: 'todo', args: { todos } }] });
  const { agent, say, open, updates, cwd } = await editor(
    { '.tenon/plugins/deploys.mjs': plugin },
    [{ calls: [{ name: 'deploy', args: { n: 7 } }] }, todo([{ content: 'Ship' }]), todo([]), 'Done'],
    '--trust',
  );
  const sessionId = await open();
  const check = () => {
    expect(updates).toContainEqual(expect.objectContaining({ title: 'deploy build 7' }));
    const content = [{ type: 'content', content: { type: 'text', text: '**Build 7**' } }];
    expect(updates).toContainEqual(expect.objectContaining({ status: 'completed', content }));
    const plans = updates.flatMap((one) => (one.sessionUpdate === 'plan' ? [one.entries] : []));
    expect(plans).toMatchObject([[{ content: 'Ship', status: 'pending' }], []]);
  };
  await say(sessionId, 'Go');
  check();
  updates.length = 0;
  await agent.request('session/load', { sessionId, cwd, mcpServers: [] });
  check();
});
