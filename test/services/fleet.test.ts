import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { allEvents, client, JWT, tokenFor } from '../support/api.ts';
import { testProject } from '../support/cli.ts';
import { checkRefundsOutlastKill } from '../support/refunds.ts';
import { sharedPostgres } from '../support/servers.ts';
import { soon } from '../support/wait.ts';

const postgres = sharedPostgres();

const SESSIONS = 12;

/** Notes each run of it. If it is told to hold, it then waits for a file of that name. */
const TOOL = `import { appendFileSync, existsSync } from 'node:fs';
export default { name: 'mark', setup: (scope) => scope.tools.add({
  name: 'mark', description: 'Mark', input: { type: 'object' }, effects: () => [],
  async run({ text }) {
    appendFileSync('marks', text + ' ' + process.pid + '\\n');
    while (text.startsWith('hold') && !existsSync(text)) await new Promise((go) => setTimeout(go, 20));
    return 'Marked by ' + process.pid;
  },
}) };`;

/** Each message gets one call of the tool, and then an answer that names the message. */
function script(request) {
  const { messages } = request.json();
  const since = messages.slice(messages.findLastIndex(({ role, content }) => role === 'user' && /^\w+-/.test(content)));
  const text = since[0].content;
  return since.some(({ role }) => role === 'tool') ? `Did ${text}` : { calls: [{ name: 'mark', args: { text } }] };
}

async function fleet(leaseSeconds) {
  const url = await postgres.database();
  const plugins = { postgres: { url, leaseSeconds }, server: { token: 'owner', jwt: JWT }, './mark.mjs': true };
  const files = { marks: '', 'mark.mjs': TOOL, 'agent.json': JSON.stringify({ extends: 'bare', plugins }) };
  const project = await testProject({ files, script });
  async function serve() {
    const running = project.start(['serve', '--port', '0', '-m', 'openai/mock', '--config', 'agent.json']);
    await soon(() => expect(running.output.stdout || running.child.exitCode).toBeTruthy());
    expect(running.output).toEqual({ stdout: expect.stringContaining('Listening'), stderr: '' });
    const [base] = /http\S+/.exec(running.output.stdout);
    return { ...running, base, api: client('owner', base) };
  }
  const replicas = await Promise.all([serve(), serve(), serve()]);
  const marks = () => project.read('marks').match(/^\S+/gm) ?? [];
  /** The replica that is inside the tool for this message. */
  async function holding(text) {
    await soon(() => expect(marks()).toContain(text));
    return replicas.find(({ child }) => project.read('marks').includes(`${text} ${child.pid}\n`));
  }
  return { ...project, url, replicas, serve, marks, holding };
}

const history = async ({ api }, session) =>
  (await api.json('/api/chat/history', undefined, { 'x-session-id': session })).body.messages;

test('under load, kill -9 and a database crash lose no acknowledged message and repeat none', async () => {
  const { url, replicas, serve, marks, holding } = await fleet(15);
  const acknowledged = new Map();
  let [requests, busy] = [0, true];
  onTestFinished(() => {
    busy = false;
  });

  /** As a careful client does: the same key to another replica, until one acknowledges it. */
  async function send(session, message) {
    const headers = { 'x-session-id': session, 'idempotency-key': message };
    await soon(async () => {
      const { api } = replicas[requests++ % replicas.length];
      expect((await api.json('/api/chat', { message, wait: false }, headers)).status).toBe(202);
    });
    acknowledged.set(session, [...(acknowledged.get(session) ?? []), message]);
  }
  const load = Array.from({ length: SESSIONS }, async (_, session) => {
    for (let at = 0; busy; at++) {
      await send(`s${session}`, `s${session}-${at}`);
      // Each session has a few turns waiting, and never so many that the end is far off.
      while (busy && marks().filter((mark) => mark.startsWith(`s${session}-`)).length < at - 3) await sleep(100);
    }
  });
  const progress = (more, from = marks().length) => soon(() => expect(marks().length).toBeGreaterThan(from + more));

  await progress(20);
  await send('held', 'hold-1');
  await send('held', 'after-1');
  const victim = await holding('hold-1');
  victim.child.kill('SIGKILL');
  await progress(20);
  await postgres.crash();
  await postgres.start();
  replicas[replicas.indexOf(victim)] = await serve();
  await progress(20);
  busy = false;
  await Promise.all(load);
  await soon(async () => expect(await postgres.query(url, 'SELECT FROM tenon_jobs WHERE outcome IS NULL')).toEqual([]));

  for (const [session, sent] of acknowledged) {
    const messages = await history(replicas[requests++ % replicas.length], session);
    const said = messages.filter(({ role, text }) => role !== 'tool' && text).map(({ text }) => text);
    expect(said).toEqual(sent.flatMap((message) => [message, `Did ${message}`]));
  }
  expect(marks().length).toBe(new Set(marks()).size);
  expect(JSON.stringify(await history(replicas[0], 'held'))).toContain('Interrupted');
  expect(replicas.map(({ child }) => child.exitCode)).toEqual([null, null, null]);
}, 180_000);

test('a frozen replica loses its turn, cannot write when it wakes, and then works again', async () => {
  const { cwd, replicas, marks, holding, server } = await fleet(3);
  const headers = { 'idempotency-key': 'once' };
  const { turnId } = (await replicas[0].api.json('/api/chat', { message: 'hold-1', wait: false }, headers)).body;
  const late = await holding('hold-1');
  late.child.kill('SIGSTOP');
  const others = replicas.filter((replica) => replica !== late);
  const events = await allEvents(
    await others[0].api.raw('/api/chat/stream', undefined, { 'last-event-id': `${turnId}:0` }),
  );
  expect(events.at(-1)).toMatchObject({ type: 'agent_end', text: 'Did hold-1' });
  const before = await history(others[1], 's');

  writeFileSync(join(cwd, 'hold-1'), '');
  late.child.kill('SIGCONT');
  expect((await late.api.chat('hold-1', headers)).body).toMatchObject({ turnId, text: 'Did hold-1' });
  for (const { child } of others) child.kill('SIGTERM');
  expect(await Promise.all(others.map(({ done }) => done))).toMatchObject([{ status: 0 }, { status: 0 }]);
  expect((await late.api.chat('next-1')).body.text).toBe('Did next-1');
  const after = await history(late, 's');
  expect([after.slice(0, before.length), after[before.length].text]).toEqual([before, 'next-1']);
  expect([marks(), server.requests.length]).toEqual([['hold-1', 'next-1'], 4]);

  for (const tenant of ['ada', 'bob']) {
    const api = client(await tokenFor(tenant), late.base);
    await api.chat(`${tenant}-1`, headers);
    expect(JSON.stringify(await history({ api }, 's')).match(/\w+-1\b/g)).toEqual(Array(3).fill(`${tenant}-1`));
  }
}, 180_000);

test('refunds that wait outlast their replica, are listed by every other, and run once', async () =>
  checkRefundsOutlastKill({ postgres: { url: await postgres.database(), leaseSeconds: 3 } }, 2));
