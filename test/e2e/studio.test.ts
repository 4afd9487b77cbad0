import { once } from 'node:events';
import { chmodSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { get, request } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { testProject } from '../support/cli.ts';
import { startStudio } from '../support/studio.ts';

test('the API wants the token, and refuses other sites, other names and paths', async () => {
  const project = await testProject({
    files: { '.claude/skills/theirs/SKILL.md': '---\nname: theirs\ndescription: Theirs.\n---\n' },
  });
  const { api, url, token } = await startStudio(project);
  expect((await api('GET', 'instances', undefined, { authorization: 'Bearer wrong' })).status).toBe(401);
  expect((await api('GET', 'instances', undefined, { origin: 'http://localhost:1' })).status).toBe(403);
  const [rebound] = await once(get(url, { headers: { host: 'other.test' } }), 'response');
  expect(rebound.resume().statusCode).toBe(403);
  expect((await fetch(url)).headers.get('content-security-policy')).toMatch(/^default-src 'none'; script-src 'sha256-/);

  const [{ id }] = (await api('GET', 'instances')).data;
  const status = async (method, path, body?) => (await api(method, `instances/${id}/${path}`, body)).status;
  for (const kind of ['skills', 'commands', 'scripts'])
    expect(await status('POST', kind, { name: '../out' })).toBe(400);
  expect(await status('POST', 'skills', { name: 'inside', dir: 'elsewhere' })).toBe(200);
  expect(project.exists('.tenon/skills/inside')).toBe(true);
  const chunked = request(`${url}api/instances/${id}/commands`, {
    method: 'POST',
    headers: { authorization: `Bearer ${token}` },
  });
  chunked.write('{"name":');
  expect((await once(chunked.end('"chunked"}'), 'response'))[0].resume().statusCode).toBe(200);
  expect(await status('DELETE', 'skills/theirs')).toBe(200);
  expect(await status('DELETE', 'skills/commit')).toBe(400);
  expect(await status('GET', 'sessions/..%2F..%2Fx/telemetry')).toBe(400);
  expect(await status('POST', 'prompt', '{"message":')).toBe(400);
  expect(await status('POST', 'prompt', { message: ' ' })).toBe(400);
  expect(await status('POST', 'questions/7', { answer: 0 })).toBe(404);
  const missing = {
    GET: [
      'goals/9',
      'skills/no',
      'commands/no',
      'scripts/no',
      ...['audit', 'why', 'telemetry'].map((view) => `sessions/no/${view}`),
    ],
    POST: ['goals/9/pause', 'goals/9/retry', 'tasks/9/approve', 'tasks/9/deny', 'scripts/no/run', 'daemon/triggers/no'],
    DELETE: ['goals/9', 'skills/no', 'commands/no', 'scripts/no', 'plugins/no', 'memory/9'],
  };
  for (const [method, paths] of Object.entries(missing))
    for (const path of paths) expect([method, path, await status(method, path)]).toEqual([method, path, 404]);
  expect((await api('GET', 'instances/..%2Ftrust/skills')).status).toBe(404);
  expect(await status('POST', 'prompt', { message: 'x'.repeat(2 ** 20) })).toBe(413);
});

test('an instance answers only with its secret, and is cleared away once it is killed', async () => {
  const project = await testProject({ script: ['Hi'] });
  await project.run('-p', 'Hello');
  expect(readdirSync(project.home)).not.toContain('instances');
  const [first, second] = await Promise.all([startStudio(project), startStudio(project)]);
  const listed = async () => (await first.api('GET', 'instances')).data;
  const { id } = (await listed()).find(({ pid }) => pid === second.child.pid);

  const card = join(project.home, `instances/${id}.json`);
  expect(statSync(card).mode & 0o077).toBe(0);
  const socket = connect(JSON.parse(readFileSync(card, 'utf8')).socket);
  socket.write('{"jsonrpc":"2.0","id":1,"method":"describe","params":{}}\n');
  expect(String(await once(socket, 'data'))).toContain("not this instance's secret");
  socket.destroy();

  second.child.kill('SIGKILL');
  await second.done;
  expect(await listed()).toMatchObject([{ pid: first.child.pid, status: 'idle', kind: 'studio' }]);
  first.child.kill('SIGTERM');
  expect((await first.done).status).toBe(0);
  expect(readdirSync(join(project.home, 'instances'))).toEqual([]);
});

test('looking at a minimal agent gives it no tools, and a prompt gets a session of its own', async () => {
  const homeFiles = { '.tenon/config.yaml': 'extends: minimal\nmodel: openai/mock' };
  const { api } = await startStudio(await testProject({ homeFiles, script: [{ text: ['Hel', 'lo'] }] }));
  const [{ id, tools }] = (await api('GET', 'instances')).data;
  const get = async (path) => (await api('GET', `instances/${id}${path}`)).data;
  for (const path of ['tools', 'agents', 'skills', 'scripts', 'memory'])
    expect((await get(`/${path}`)).error).toContain('runs without');
  for (const path of ['commands', 'goals', 'plugins', 'sessions', 'permissions'])
    expect(await get(`/${path}`)).toBeInstanceOf(Array);
  expect((await get('')).tools).toEqual(tools);
  await api('POST', `instances/${id}/prompt`, { message: 'Hi' });
  await expect
    .poll(() => get('/console'))
    .toMatchObject({ status: 'idle', items: [{ text: 'Hi' }, { text: 'Hello' }] });
});

test("--open keeps the token off the browser's command line", async () => {
  const project = await testProject({ files: { browser: '#!/bin/sh\necho "$1" > opened\n' } });
  chmodSync(join(project.cwd, 'browser'), 0o755);
  const { output } = project.start(['studio', '--port', '0', '--open'], { env: { BROWSER: './browser' } });
  await expect.poll(() => project.read('opened')).toMatch(/^file:.*html\n/);
  expect(readFileSync(new URL(project.read('opened')), 'utf8')).toContain(/http\S+/.exec(output.stdout)[0]);
});
