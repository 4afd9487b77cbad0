import { createHmac } from 'node:crypto';
import { existsSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { testGoals } from '../../../test/support/goals.ts';

const HALF_HOUR = 1_800_000;

/** The times, in UTC, at which the trigger adds a goal when the daemon looks every half hour. */
async function firings(trigger: object, from: string, halfHours: number, step = HALF_HOUR): Promise<string[]> {
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => void vi.useRealTimers());
  const { board, drain } = await testGoals({
    plugins: { daemon: { triggers: { t: trigger } } },
    script: Array(9).fill('ok'),
  });
  for (let at = 0; at <= halfHours; at++) {
    vi.setSystemTime(Date.parse(from) + at * step);
    await drain();
  }
  return (await board.list(99)).map(({ created }) => new Date(created).toISOString().slice(8, 16)).sort();
}

test.each([
  [
    'a time that the clocks skip fires once',
    '30 2 * * *',
    'Europe/Berlin',
    '2027-03-27T23:30Z',
    53,
    ['28T01:00', '29T00:30'],
  ],
  ['a time that comes twice fires once', '30 2 * * *', 'Europe/Berlin', '2027-10-30T23:30Z', 6, ['31T00:30']],
  ['nine stays nine', '0 9 * * *', 'America/New_York', '2027-03-13T13:30Z', 50, ['13T14:00', '14T13:00']],
  [
    'every hour is every hour',
    '0 * * * *',
    'Europe/Berlin',
    '2027-10-30T23:30Z',
    6,
    ['31T00:00', '31T01:00', '31T02:00'],
  ],
])('across a daylight-saving change, %s', async (_, cron, timezone, from, halfHours, expected) => {
  expect(await firings({ cron, timezone }, from, halfHours)).toEqual(expected);
});

test('times that were missed are made up for once', async () => {
  expect(await firings({ cron: '0 * * * *' }, '2027-01-01T00:10Z', 1, 10 * HALF_HOUR)).toEqual(['01T05:10']);
});

test('a running daemon fires on the second', async () => {
  const { board, serve } = await testGoals({
    plugins: { daemon: { triggers: { t: { cron: '* * * * * *' } } } },
    script: ['ok'],
  });
  await serve();
  await expect.poll(async () => (await board.list(9)).at(-1)).toMatchObject({ trigger: 't', status: 'completed' });
});

test.each([
  [{ cron: '61 * * * *' }, /triggers\.t: .*minute/i],
  [{ cron: '0 0 30 2 *' }, /never comes round/],
  [{ cron: '0 0 * * *', timezone: 'Mars/Base' }, /Mars\/Base/],
  [{ tasks: [{ title: 'a', depends: 'b' }] }, /depends on b/],
  [{ tasks: [{ titel: 'a' }] }, /tasks\.0/],
])('%j is refused at the start', async (t, cause) => {
  await expect((await testGoals({ plugins: { daemon: { triggers: { t } } } })).drain()).rejects.toThrow(cause);
});

/** A daemon that watches `src`. Each of its goals makes these calls, and then answers. */
async function watching(calls: (goal: number) => object[], trigger = {}) {
  let begun = 0;
  const step = ({ messages }) => {
    const made = messages.some(({ type }) => type === 'tool') ? [] : calls(++begun);
    return made.length > 0 ? { calls: made } : 'ok';
  };
  const made = await testGoals({
    extends: 'minimal',
    plugins: {
      permissions: { allow: ['bash'] },
      daemon: { triggers: { lint: { watch: ['./src/**/*.ts', '!**/skip.ts'], debounce: 0.1, ...trigger } } },
    },
    files: { 'src/a.ts': '', 'src/old.ts': '' },
    script: Array(20).fill(step),
  });
  const goals = async () => (await made.board.list(9)).sort((a, b) => a.id - b.id);
  return {
    ...made,
    stop: await made.serve(),
    goals,
    save: (name: string, text = 'by hand') => writeFileSync(join(made.cwd, 'src', name), text),
    /** Waits until the goals have ended, and have been told of these files. */
    told: (...files: string[]) =>
      expect
        .poll(goals)
        .toMatchObject(files.map((names) => ({ status: 'completed', event: `These files changed:\n${names}` }))),
  };
}
const node = (code: string) => ({ name: 'bash', input: { command: `node -e "${code}"` } });

test('changes are gathered into one goal, which its file tools do not set off again', async () => {
  const write = { name: 'write', input: { path: 'src/made.ts', content: 'x' } };
  const { save, told, cwd } = await watching((goal) => (goal === 1 ? [write] : []), { debounce: 0.3 });
  for (const name of ['a.ts', 'b.ts', 'c.md', 'skip.ts']) save(name);
  rmSync(join(cwd, 'src/old.ts'));
  const first = 'src/a.ts\nsrc/b.ts\nsrc/old.ts';
  await told(first);
  save('b.ts', 'again');
  await told(first, 'src/b.ts');
  save('made.ts');
  await told(first, 'src/b.ts', 'src/made.ts');
});

test('an edit that is made while a program runs gets a goal', async () => {
  const waits = node("fs.writeFileSync('up', ''); while (!fs.existsSync('src/b.ts'));");
  const { save, told, cwd } = await watching((goal) => (goal === 1 ? [waits] : []));
  save('a.ts');
  await expect.poll(() => existsSync(join(cwd, 'up'))).toBe(true);
  save('b.ts');
  await told('src/a.ts', 'src/b.ts');
});

test('a program that writes the same each time is followed once', async () => {
  const { save, told } = await watching(() => [node("fs.writeFileSync('src/out.ts', 'same')")]);
  save('a.ts');
  await told('src/a.ts', 'src/out.ts');
  await sleep(300);
  save('b.ts');
  await told('src/a.ts', 'src/out.ts', 'src/b.ts');
});

test('each touch of a file gets a goal', async () => {
  const { told, goals, cwd } = await watching(() => []);
  const touch = () => utimesSync(join(cwd, 'src/a.ts'), new Date(), new Date());
  touch();
  await told('src/a.ts');
  // A goal counts as under way for a moment after its end.
  await expect.poll(async () => touch() ?? (await goals()).length, { interval: 300 }).toBeGreaterThan(1);
});

test('a trigger that sets itself off stops, says so, and keeps the files for the next change', async () => {
  const stamps = (goal) => (goal < 5 ? [{ name: 'bash', input: { command: `echo > src/${goal}.ts` } }] : []);
  const { save, told, command } = await watching(stamps);
  save('a.ts');
  await expect
    .poll(async () => JSON.stringify(await command('daemon logs')))
    .toContain('wait for your next change: src/4.ts.');
  const chain = ['src/a.ts', 'src/1.ts', 'src/2.ts', 'src/3.ts'];
  await told(...chain);
  save('b.ts');
  await told(...chain, 'src/4.ts\nsrc/b.ts');
});

test('changes that wait when the daemon stops are kept as a goal', async () => {
  const { save, stop, goals } = await watching(() => [], { debounce: 60 });
  save('a.ts');
  await sleep(300);
  await stop();
  expect(await goals()).toMatchObject([{ status: 'active', event: 'These files changed:\nsrc/a.ts' }]);
});

test('a webhook needs its secret, on loopback, and a delivery counts once', async () => {
  const secret = 'a-secret-of-some-length';
  const { board, serve, command, model } = await testGoals({
    plugins: { daemon: { port: 0, triggers: { deploy: { webhook: { secret } }, manual: {} } } },
    script: ['ok', 'ok'],
  });
  await serve();
  const { webhooks } = await command('daemon status');
  expect(webhooks).toMatch(/^http:\/\/127\.0\.0\.1:/);
  const body = '{"ref":"main"}';
  const post = async (headers: Record<string, string>, name = 'deploy') =>
    (await fetch(webhooks + name, { method: 'POST', headers, body })).status;
  const authorization = `Bearer ${secret}`;
  const signed = (text: string) => ({
    'x-hub-signature-256': `sha256=${createHmac('sha256', secret).update(text).digest('hex')}`,
    'x-github-delivery': '1',
  });
  const refused = [
    post({}),
    post({ authorization: 'Bearer no' }),
    post(signed('other')),
    post({ authorization }, 'manual'),
    post({ authorization, origin: 'https://example.com' }),
  ];
  expect([await Promise.all(refused), await board.list(9)]).toEqual([[401, 401, 401, 401, 403], []]);
  expect([await post({ authorization }), await post(signed(body)), await post(signed(body))]).toEqual([202, 202, 202]);
  await expect.poll(() => board.list(9)).toMatchObject([{ status: 'completed' }, { status: 'completed' }]);
  expect(JSON.stringify(model.requests[0]?.messages)).toMatch(/data from outside.*main/);
});
