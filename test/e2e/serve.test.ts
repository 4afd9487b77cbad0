import { once } from 'node:events';
import { connect } from 'node:net';
import { expect, test } from 'vitest';
import { allEvents, client, JWT, tokenFor } from '../support/api.ts';
import { testProject } from '../support/cli.ts';
import { soon } from '../support/wait.ts';

async function serve({ start }, ...flags) {
  const running = start(['serve', '--port', '0', '-m', 'openai/mock', ...flags]);
  await soon(() => expect(running.output.stdout).toContain('Listening'));
  const [, url, token] = /on (\S+)\n(?:Token: (\S+))?/.exec(running.output.stdout);
  return { ...running, url, api: client(token, url) };
}

test('SIGTERM lets the turn under way end, takes no new one, and exits 0', async () => {
  let go = null;
  const project = await testProject({ script: () => new Promise((resolve) => (go = resolve)) });
  const { api, url, child, done } = await serve(project);
  expect(url).toContain('127.0.0.1');
  expect((await client('wrong', url).chat('Hi')).status).toBe(401);
  const stream = await api.raw('/api/chat/stream', { message: 'Hi' });
  await soon(() => expect(go).not.toBeNull());
  child.kill('SIGTERM');
  await soon(async () => expect((await api.json('/ready')).status).toBe(503));
  expect((await api.chat('Late')).status).toBe(503);
  go('Finished');
  expect((await allEvents(stream)).at(-1)).toMatchObject({ text: 'Finished', stopReason: 'done' });
  expect(await done).toMatchObject({ status: 0, stderr: '' });
});

test('after kill -9 in a tool, the next start ends every acknowledged turn and runs nothing twice', async () => {
  const script = [
    { calls: [{ name: 'bash', args: { command: 'echo ran >> count; sleep 30' } }] },
    'Recovered',
    'Second',
  ];
  const project = await testProject({ script });
  const first = await serve(project, '--yes');
  for (const message of ['One', 'Two']) await first.api.json('/api/chat', { message, wait: false });
  await soon(() => expect(project.read('count')).toBe('ran\n'));
  first.child.kill('SIGKILL');
  await first.done;

  const { api } = await serve(project, '--yes');
  const said = async () => (await api.json('/api/chat/history')).body.messages.map(({ text }) => text);
  await soon(async () =>
    expect(await said()).toEqual(['One', '', expect.stringContaining('may have run'), 'Recovered', 'Two', 'Second']),
  );
  expect(project.read('count')).toBe('ran\n');
});

test('a tenant is served from a config file, and a large body is refused before it is sent', async () => {
  const files = { 'serve.json': { plugins: { server: { jwt: JWT } } }, 'AGENTS.md': 'HOST ONLY' };
  const project = await testProject({ files, script: ['Hello'] });
  const { url, output } = await serve(project, '--config', 'serve.json');
  const token = await tokenFor('acme');
  expect((await client(token, url).chat('Hi')).body.text).toBe('Hello');
  expect([project.server.requests[0].body.includes('HOST ONLY'), output.stderr]).toEqual([false, '']);

  const socket = connect(new URL(url).port, '127.0.0.1');
  socket.write(
    `POST /api/chat HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer ${token}\r\nContent-Length: 999999999\r\n\r\n`,
  );
  expect(`${await once(socket, 'data')}`).toMatch(/^HTTP\/1.1 413/);
  socket.destroy();
});

test('without auth it binds to loopback only', async () => {
  const project = await testProject({ script: ['Hello'] });
  expect(await project.tenon(['serve', '--no-auth', '--host', '0.0.0.0'])).toMatchObject({ status: 2 });
  expect((await (await serve(project, '--no-auth')).api.chat('Hi')).body.text).toBe('Hello');
});
