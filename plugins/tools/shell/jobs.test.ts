import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { testAgent } from '../../../test/support/agent.ts';
import { pidsIn } from '../../../test/support/pids.ts';

const MIB = 1024 * 1024;
const fileIn = ({ text }) => /\/\S+job-\d+\.log/.exec(text)[0];
const untilGo = 'until [ -e go ]; do sleep 0.01; done';

async function setUp(options = {}) {
  const made = await testAgent({ plugins: { shell: true }, ...options });
  return { ...made, bash: (command, more = {}) => made.call('bash', { command, ...more }) };
}

/** An agent with nobody to ask, which may run `seq`. */
const unattended = () =>
  setUp({ extends: 'code', plugins: { permissions: { allow: ['bash(seq *)'] } }, approve: undefined });

test('cut output can be paged to its end, with no approval', async () => {
  const { bash } = await setUp();
  const first = await bash('seq 20000');
  expect(first.text).toMatch(/^1\n2\n[\s\S]*bytes left out[\s\S]*\n20000$/);
  let [text = '', next] = [first.text.split('[')[0], /job \d+ from \d+/.exec(first.text)?.[0]];
  while (next) {
    const page = await bash(next);
    expect(page.effects).toEqual([]);
    text += page.text.split('[')[0];
    next = /job \d+ from \d+/.exec(page.text)?.[0];
  }
  expect(pidsIn(text)).toEqual(Array.from({ length: 20000 }, (_, at) => at + 1));
});

test("cut output is in a private file that the session's tools search unasked, until it closes", async () => {
  const { bash, call, session } = await unattended();
  const path = fileIn(await bash('seq 20000'));
  expect([statSync(dirname(path)).mode & 0o777, statSync(path).mode & 0o777]).toEqual([0o700, 0o600]);
  expect((await call('grep', { pattern: '^12345$', path })).text).toBe(`${path}:12345:12345`);
  expect((await call('read', { path, offset: 12345, limit: 1 })).text).toContain('12345');
  for (const line of [
    `grep -x 12345 ${path}`,
    `rg -x 12345 ${path}`,
    'job 1 | grep -x 12345',
    'job 1 2>&1|sed -n 12345p',
  ])
    expect((await bash(line)).text).toBe('12345');
  expect((await bash(`echo x > ${path}`)).status).toBe('unanswered');
  expect((await bash('job 1 | tee copy')).status).toBe('unanswered');
  await session.close();
  expect(existsSync(dirname(path))).toBe(false);
});

test("a session cannot see another's jobs or files, though its sub-agents can read them", async () => {
  const { bash, agent, session } = await unattended();
  const path = fileIn(await bash('seq 20000'));
  const other = (await agent.session()).log.scope;
  const child = session.log.scope.child('sub-agent', { restricted: true });
  const status = async (scope, command) => (await scope.call({ id: '1', name: 'bash', input: { command } })).status;
  expect([await status(other, 'job 1'), await status(other, `tail -1 ${path}`)]).toEqual(['failed', 'unanswered']);
  expect([await status(child, 'true'), await status(child, `tail -1 ${path}`)]).toEqual(['ok', 'ok']);
});

test('the file holds no secret, colour code or NUL', async () => {
  const lines = ['MIIEvQIBADANBgkqhkiG9w0BAQEFAASC', 'BKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj'];
  const { bash } = await setUp({ extends: 'code', env: { MY_TOKEN: 'tok-4f9a8b7c6d', MY_KEY: lines.join('\n') } });
  const slowly = `printf tok-4f9a; sleep 0.05; echo 8b7c6d; echo ${lines[0]}; sleep 0.05; echo ${lines[1]}`;
  const path = fileIn(await bash(`${slowly}; printf '\\033[31mred\\033[0m\\0'; seq 20000`));
  expect(readFileSync(path, 'utf8')).toMatch(/^(\[redacted\]\n){3}red\n1\n/);
});

test.each([
  [String.raw`printf '\033[1;31mFAIL\033[0m \033]8;;file:a\007a\033]8;;\007\n'`, 'FAIL a'],
  [
    String.raw`for n in $(seq 9000); do printf '\rfetching %s' $n; done; printf '\r   \r\nend\r\n'`,
    'fetching 9000\r\nend\r',
  ],
  [String.raw`printf '1%%\033[2K\033[1G2%%\r'`, '2%'],
  ['cat old-mac.csv', '1,2\r3,4'],
])('redraws and colour codes are dropped: %s', async (line, expected) => {
  const { bash } = await setUp({ files: { 'old-mac.csv': '1,2\r3,4' } });
  expect((await bash(line)).text).toBe(expected);
});

test.each([
  // Looking for secrets would take most of the time, and the other sizes cover that.
  ['600 MB', 'yes 0123456789 | head -c 600000000; echo end', { permissions: false }],
  ['one 50 MB line', `yes 😀😀😀😀€ | tr -d '\\n' | head -c ${19 * 2_700_000}; echo end`, {}],
])('%s stays bounded and whole in its characters, and the omission is marked', async (_, line, plugins) => {
  const { bash } = await setUp({ plugins: { shell: true, ...plugins } });
  const result = await bash(line);
  expect(Buffer.byteLength(result.text)).toBeLessThan(31_000);
  expect(result.text).toMatch(/^[^\ufffd]*The start and end of the output are in[^\ufffd]*end$/);
  expect((await bash('job 1 from 40000000')).text).toMatch(/^\[Bytes 40000000 to \d+ were not kept[^\ufffd]*$/);
  expect(statSync(fileIn(result)).size).toBeLessThan(32 * MIB);
  expect((await bash("job 1 | grep -F 'not kept'")).text).toMatch(/^\[\d+ bytes were not kept here: .*32 MiB\.\]$/);
  expect((await bash('job 1 | tail -c 4')).text).toBe('end');
});

test("past the session's cap, the oldest output gives way and says so", async () => {
  const { bash } = await setUp();
  const paths = [];
  for (let count = 0; count < 5; count++) paths.push(fileIn(await bash(`yes 0123456789 | head -c ${28 * MIB}`)));
  const folder = dirname(paths[0]);
  const sizes = readdirSync(folder).map((name) => statSync(join(folder, name)).size);
  expect(sizes.slice(1)).toEqual(Array(4).fill(28 * MIB));
  expect(readFileSync(paths[0], 'utf8')).toMatch(/^\[This output was deleted.*\]\n$/);
});

test('with no temporary folder, commands run and say that their output is not saved', async () => {
  const { bash, cwd } = await setUp();
  vi.stubEnv('TMPDIR', join(cwd, 'missing'));
  onTestFinished(() => void vi.unstubAllEnvs());
  expect((await bash('seq 20000')).text).toMatch(/^1\n[\s\S]*could not be saved: ENOENT[\s\S]*\n20000$/);
});

test('a background job gives its first output, and is read in parts, waited for and listed', async () => {
  const { bash } = await setUp();
  expect((await bash('jobs')).text).toBe('There are no jobs.');
  const started = await bash(`sleep 0.2; echo one; ${untilGo}; echo two`, { background: true });
  expect(started.text).toMatch(/^one\n\[Job 1 is running.*"job 1 stop"/);
  expect((await bash('jobs')).text).toBe(
    `job 1  Running  sleep 0.2; echo one; ${untilGo}; echo two  ${fileIn(started)}`,
  );
  await bash('touch go');
  expect((await bash('job 1', { timeout: 10 })).text).toBe('two\n[Job 1: Exit status 0]');
  expect((await bash('job 9')).text).toBe('There is no job 9. Jobs in this run: 1.');
  expect((await bash('job 1; touch x')).text).toContain('stands alone');
});

test.each(['listening on \\d+', 'Listening on 80 (', '(?i)LISTENING'])('a start can wait for %s', async (pattern) => {
  const { bash } = await setUp();
  const line = 'echo starting; sleep 0.3; printf "Listening on 80 ("; sleep 20';
  expect((await bash(line, { wait_for: pattern })).text).toMatch(/^starting\nListening on 80 \(\n\[Job 1 is running/);
});

test('a wait that comes to nothing says so, and leaves the job running', async () => {
  const { bash } = await setUp();
  const line = `${untilGo}; echo ready; sleep 20`;
  expect((await bash(line, { background: true, wait_for: 'ready', timeout: 0.1 })).text).toMatch(
    /^\[No new output matched wait_for in 0.1 s.\]\n\[Job 1 is running/,
  );
  await bash('touch go');
  expect((await bash('job 1', { wait_for: 'ready' })).text).toMatch(/^ready\n\[Job 1 is running/);
  expect(await bash('echo no; exit 3', { wait_for: 'ready' })).toMatchObject({
    isError: true,
    text: expect.stringMatching(/^no\n\[No new output matched.*\n\[Job 2: Exit status 3\]$/),
  });
});

test('stopping a job is quiet', async () => {
  const { bash } = await setUp();
  await bash("trap 'exit 1' TERM; echo up; sleep 20; echo never", { background: true });
  for (const line of ['job 1 stop', 'job 1'])
    expect(await bash(line)).toMatchObject({ text: '[Job 1: Stopped]', isError: false });
  await bash('yes', { wait_for: 'y' });
  expect((await bash('job 2 stop')).text.length).toBeLessThan(1500);
});

test('a job can be polled after a sleep', async () => {
  const { bash } = await setUp();
  await bash('echo one; sleep 0.2; echo two', { wait_for: 'one' });
  expect((await bash('sleep 10; job 1')).text).toBe('two\n[Job 1: Exit status 0]');
  expect((await bash('sleep 0.01 && job 1 | head -1')).text).toBe('one');
});
