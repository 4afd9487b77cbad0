// Puts what release 0.1.0 stored where a test can open it. See test/fixtures/0.1.0/README.md.
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { type AgentOptions, createAgent } from 'tenon-agent';
import { type Step, scriptedModel, writeFiles } from 'tenon-agent/testing';
import { expect, onTestFinished } from 'vitest';
import { ROOT } from '../../build/sources.ts';
import { commandData, runCommand } from './agent.ts';
import { client, OWNER } from './api.ts';
import { testFolders } from './folders.ts';

const FOLDER = join(ROOT, 'test/fixtures/0.1.0');
const [USER_HOME, PROJECT] = ['/home/ada', '/home/ada/shop'];

export const released = (name: string): string => readFileSync(join(FOLDER, name), 'utf8');

const filesIn = (folder: string): string[] =>
  readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((name) => statSync(join(folder, name)).isFile());

/** The hashes of a project's path that 0.1.0 put in names. They are spelled out, so that a change to one is noticed. */
function hashesOf(project: string): string[] {
  const sha256 = (text: string): string => createHash('sha256').update(text).digest('hex');
  const fnv = (text: string): string =>
    [...Buffer.from(text)]
      .reduce((hash, byte) => BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n), 0xcbf29ce484222325n)
      .toString(36);
  const places = [project, `${project}#agents`, `${project}#tasks`];
  const inBucket = places.map((place) => sha256(JSON.stringify(place)).slice(0, 32));
  return [...places.map(fnv), ...inBucket, sha256(project).slice(0, 16)];
}

/** Ada's home folder, as if 0.1.0 had written it in a temporary place. */
export async function releasedHome() {
  const { userHome } = testFolders();
  const [cwd, home] = [join(userHome, 'shop'), join(userHome, '.tenon')];
  const hashes = hashesOf(cwd);
  const moved = (text: string): string =>
    hashesOf(PROJECT).reduce(
      (rest, hash, at) => rest.replaceAll(hash, hashes[at]),
      text.replaceAll(USER_HOME, userHome),
    );

  for (const name of filesIn(join(FOLDER, 'ada'))) {
    const bytes = readFileSync(join(FOLDER, 'ada', name));
    writeFiles(userHome, { [moved(name)]: name.endsWith('.db') ? bytes : moved(bytes.toString()) });
    utimesSync(join(userHome, moved(name)), 1e9, 1e9);
  }
  const plain = await createAgent({ extends: 'bare', cwd, home, plugins: { db: true } });
  const db = plain.scope.get('db');
  const columns = `SELECT t.name AS owner, c.name FROM sqlite_master t, pragma_table_info(t.name) c
    WHERE t.name LIKE 'tenon_%' AND c.type = 'TEXT'`;
  for (const { owner, name } of await db.query(columns))
    await db.run(`UPDATE ${owner} SET "${name}" = replace("${name}", $1, $2) WHERE instr("${name}", $1)`, [
      USER_HOME,
      userHome,
    ]);
  await plain.dispose();

  /** Starts today's agent there. */
  async function open(script: Step[], { plugins, ...options }: AgentOptions = {}) {
    const [model, warnings]: [ReturnType<typeof scriptedModel>, string[]] = [scriptedModel(script), []];
    const agent = await createAgent({
      cwd,
      home,
      discover: true,
      model: 'scripted/model',
      env: { PATH: process.env.PATH, HOME: userHome, TENON_SANDBOX: 'off' },
      onWarning: (message) => warnings.push(message),
      plugins: { ...plugins, model },
      ...options,
    });
    onTestFinished(agent.dispose);
    const { scope } = agent;
    const command = (name: string, input?: object) => commandData(scope, name, input);
    return { agent, scope, model, warnings, command, said: () => JSON.stringify(model.requests.at(-1)) };
  }
  return { cwd, home, moved, open };
}

type Home = Awaited<ReturnType<typeof releasedHome>>;

/** Every entry of every session is read back, and the first session goes on with its persona, in plan mode. */
export async function checkSessions({ moved, open }: Home, plugins = {}): Promise<void> {
  const writing = { calls: [{ name: 'write', input: { path: 'notes.txt', content: '' } }] };
  const { agent, scope, model, warnings, said } = await open([writing, 'Still planning.'], { plugins });
  const logs = filesIn(join(FOLDER, 'ada')).filter((name) => /sessions.*\d.*\.jsonl$/.test(name) && !/Ann/.test(name));
  expect(logs).toHaveLength(3);
  for (const name of logs) {
    const lines = moved(released(join('ada', name)))
      .trim()
      .split('\n');
    const [header, ...entries] = lines.map((line) => JSON.parse(line));
    expect(await scope.get('sessions').read(scope, header.id)).toEqual({ header, entries });
  }
  const first = (await agent.sessions.list()).find(({ title }) => title === 'The first session');
  const session = await agent.session({ id: first?.id });
  expect((await session.prompt('Go on')).text).toBe('Still planning.');
  expect(said()).toMatch(/You are the captain.*The notes say one.*My plan is to wait.*Go on/);
  expect(JSON.stringify(model.requests[1].messages.at(-1))).toMatch(/Denied.*plan/i);
  expect(warnings).toEqual([]);
}

/** The memory is found, and the goal's last task runs with the result of the first. */
export async function checkGoalsAndMemory({ open }: Home, plugins = {}): Promise<void> {
  const { scope, command, said } = await open(['Announced.'], { plugins: { ...plugins, daemon: true, memory: true } });
  expect(await command('memory search', { query: 'deploying' })).toMatchObject([
    { text: 'Deploy with make ship', category: 'project', tags: ['deploy'] },
  ]);
  await command('goal approve', { task: 2 });
  await runCommand(scope, 'daemon run', { untilIdle: true });
  expect(said()).toContain('The notes are written.');
  expect(await (await scope.get('goals').open(scope)).tasks(1)).toMatchObject([
    { status: 'done', result: 'The notes are written.' },
    { status: 'done', result: 'Announced.' },
  ]);
}

/** The turns that a killed server left in the session `id` are run, in order. */
export async function checkQueue({ open }: Home, id: string, plugins = {}): Promise<void> {
  const { scope } = await open(['First', 'Second'], { plugins: { ...plugins, server: { token: OWNER } } });
  const { json } = client(OWNER, undefined, scope.get('server').fetch);
  const history = async () => JSON.stringify((await json('/api/chat/history', undefined, { 'x-session-id': id })).body);
  await expect
    .poll(history, { timeout: 45_000 })
    .toMatch(/Hello, Ann.*Cut short by a crash.*First.*Waiting behind it.*Second/);
}
