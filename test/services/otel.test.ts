import { connect } from 'node:net';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { freePorts } from '../support/loopback.ts';
import { fromCondaForge } from '../support/programs.ts';
import { testTerminal } from '../support/tmux.ts';

const TOKEN = 'made-up-token';
let program: string;

// The first run may have to install it.
beforeAll(async () => {
  program = await fromCondaForge('otel-tui', ['otel-tui']);
}, 900_000);

const isOpen = (port: number) =>
  new Promise((resolve) => {
    const socket = connect(port, '127.0.0.1', () => resolve(Boolean(socket.end())));
    socket.on('error', () => resolve(false));
  });

// otel-tui is the OpenTelemetry Collector's own OTLP receiver, with a screen on it.
test('a real receiver takes a run as one trace, and a wrong token is reported', async () => {
  const [http, grpc] = await freePorts(2);
  const otlp = { endpoint: `http://127.0.0.1:${http}`, headers: { authorization: `Bearer \${TOKEN}` } };
  const { enter, press, sees, tenon, read } = await testTerminal({
    columns: 220,
    rows: 50,
    files: { 'a.txt': 'one' },
    homeFiles: { '.tenon/config.json': JSON.stringify({ model: 'openai/mock', plugins: { telemetry: { otlp } } }) },
    script: [{ calls: [{ name: 'read', args: { path: 'a.txt' } }] }, 'Done', 'Done'],
  });
  const flags = `--host 127.0.0.1 --http ${http} --grpc ${grpc} --disable-internal-metrics`;
  enter(`(echo $BASHPID > pid; AUTH_TOKEN=${TOKEN} exec '${program}' ${flags})`);
  await expect.poll(() => isOpen(http)).toBe(true);
  // It does not always end with its terminal.
  const pid = Number(read('pid'));
  onTestFinished(() => void process.kill(pid, 'SIGKILL'));

  expect(await tenon(['-p', 'Read a.txt'], { env: { TOKEN } })).toMatchObject({
    status: 0,
    stderr: expect.not.stringContaining('collector'),
  });
  await sees(/tenon .*invoke_agent tenon/);
  press('Enter');
  await sees(/invoke_agent tenon.*chat mock.*execute_tool read.*chat mock/s);
  await sees(/gen_ai\.operation\.name/);

  expect((await tenon(['-p', 'Again'], { env: { TOKEN: 'wrong' } })).stderr).toContain('it answered 401');
});
