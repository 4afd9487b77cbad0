import { dirname, join } from 'node:path';
import { type ProviderSubject, scratch, writeFiles } from 'tenon-agent/testing';
import { ROOT } from '../../../build/sources.ts';
import { packageSubjects } from '../../support/ai-sdk.ts';
import { subjects } from '../../support/dialects.ts';
import { type Reply, startModelServer } from '../../support/model-server.ts';
import { measure, median } from '../measure.ts';
import { FAST_MODEL, type Pace, paced } from '../replies.ts';
import { table } from '../report.ts';

const [PIECES, READS, RUNS] = [500, 200, 7];
const ADAPTERS = Object.entries<ProviderSubject>({ ...subjects, ...packageSubjects }).filter(([name]) =>
  /^(chat|responses|anthropic|ollama|bedrock\/…|google\/…)$/.test(name),
);
const files = Array.from({ length: READS }, (_, at) => `f${at}.txt`);

/** What the model says, turn by turn. */
type Job = { turns: object[]; pace?: Pace };

const JOBS: Record<string, Job> = {
  'one answer': { turns: [{ text: ['done'] }] },
  'a stream of 500 pieces': {
    turns: [{ text: [...Array.from({ length: PIECES }, (_, at) => `w${at % 100} `), 'done'] }],
    pace: FAST_MODEL,
  },
  '200 reads': {
    turns: [
      ...files.map((path, at) => ({ calls: [{ id: `call_${at}`, name: 'read', args: JSON.stringify({ path }) }] })),
      { text: ['done'] },
    ],
  },
};

/** Cuts a reply into its events. Each of Bedrock's begins with its length. */
function eventsIn(body: string | Uint8Array): (string | Uint8Array)[] {
  if (typeof body === 'string') return body.split(/(?<=\}\n+)(?!\n)/);
  if (body.length === 0) return [];
  const length = new DataView(body.buffer, body.byteOffset).getUint32(0);
  return [body.subarray(0, length), ...eventsIn(body.subarray(length))];
}

/** The CPU time of the built command on each wire format, the formats taking turns. It needs GNU `time`. */
export default async function (): Promise<void> {
  const { cwd, userHome, remove } = scratch();
  writeFiles(cwd, Object.fromEntries(files.map((path) => [path, `${path} has a line of text in it\n`.repeat(64)])));
  const whole =
    (body: string | Uint8Array): Reply =>
    (response) =>
      response.end(body);
  let replies: Reply[] = [];
  // Ollama is also asked what it knows of the model.
  const server = await startModelServer(({ path }) => (!/show$|ps$/.test(path) && replies.shift()) || whole('{}'));

  async function run([name, { agent, stream }]: [string, ProviderSubject], { turns, pace }: Job): Promise<number> {
    const { model, env, plugins } = agent(new URL(server.url).origin, 'key');
    writeFiles(userHome, {
      '.tenon/config.json': {
        model,
        plugins: { ...plugins, models: { [String(model)]: { contextWindow: 1e6 } }, ladder: false },
      },
    });
    replies = turns.map(stream).map((body) => (pace ? paced(eventsIn(body), pace) : whole(body)));
    server.requests.length = 0;
    const keys = { ANTHROPIC_API_KEY: 'key', AZURE_OPENAI_API_KEY: 'key' };
    const place = { cwd, env: { HOME: userHome, ...keys, ...env }, logs: dirname(cwd) };
    const { stdout, cpuMs } = await measure([process.execPath, join(ROOT, 'dist/tenon.cjs'), '-p', 'go'], place);
    if (!stdout.endsWith('done\n')) throw new Error(`${name} did not answer`);
    return cpuMs;
  }

  const rows: string[][] = [];
  for (const [name, job] of Object.entries(JOBS)) {
    const samples = ADAPTERS.map((): number[] => []);
    for (let round = 0; round <= RUNS; round++) {
      for (const [at, adapter] of ADAPTERS.entries()) samples[at]?.push(await run(adapter, job));
    }
    rows.push([name, ...samples.map(([, ...warm]) => median(warm).toFixed(0))]);
  }
  console.log(table(['median ms of CPU', ...ADAPTERS.map(([name]) => name)], rows));
  await server.close();
  remove();
}
