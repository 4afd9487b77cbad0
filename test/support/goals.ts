import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { type Config, createAgent } from 'tenon-agent';
import type { Scope } from 'tenon-agent/kernel';
import { asMap } from 'tenon-agent/lib';
import type { HarnessOptions } from 'tenon-agent/testing';
import { expect, onTestFinished } from 'vitest';
import { commandData, runCommand, testAgent } from './agent.ts';
import { testProject } from './cli.ts';

/** An agent whose questions nobody answers but through `goal approve`. */
export async function testGoals({ plugins, ...options }: HarnessOptions = {}) {
  const made = await testAgent({ approve: undefined, plugins: { daemon: true, ...plugins } as never, ...options });
  const { scope } = made.agent;
  const command = (name: string, input?: object) => commandData(scope, name, input);
  // It is a front end, so the driver does not offer it.
  const run = async (input: object, signal?: AbortSignal) =>
    asMap(await runCommand(scope, 'daemon run', input, signal));
  const board = await scope.get('goals').open(scope);
  return {
    ...made,
    scope,
    command,
    board,
    drain: () => run({ untilIdle: true }),
    statuses: async (goal = 1) => (await board.tasks(goal)).map(({ status }) => status),
    /** Runs the daemon in this process, and gives what stops it. */
    async serve() {
      const controller = new AbortController();
      const running = run({}, controller.signal);
      const stop = () => {
        controller.abort();
        return running;
      };
      onTestFinished(async () => void (await stop()));
      await Promise.race([running, expect.poll(() => command('daemon status')).toMatchObject({ running: true })]);
      return stop;
    },
  };
}

/** `late` and `next` are two processes that share a database. */
export async function checkFence(late: Scope, next: Scope): Promise<void> {
  const [slow, other] = [await late.get('goals').open(late), await next.get('goals').open(next)];
  const id = await slow.add({ title: 'goal', tasks: [{ title: 'task' }] });
  const lost = await slow.claims.next(-1);
  await other.claims.sweep(new Set());
  expect(await other.claims.next(-1)).toBeUndefined();

  // This is all that happens to a process that has been silent for too long.
  await next.get('db').run('DELETE FROM tenon_processes WHERE name = $1', [(await late.get('db').presence()).name]);
  await expect(lost?.update(1, { status: 'failed' })).rejects.toThrow('no longer');
  await other.claims.sweep(new Set());
  const claim = await other.claims.next(-1);
  await expect(lost?.update(1, { status: 'done', result: 'late' })).rejects.toThrow('no longer');
  await lost?.release(true);
  await claim?.update(1, { status: 'done', result: 'first' });
  await expect(claim?.update(1, { status: 'done', result: 'again' })).rejects.toThrow('ended already');
  expect([await lost?.updates(), await other.tasks(id)]).toMatchObject([undefined, [{ result: 'first' }]]);
}

/**
 * Kills daemons at seeded moments until a few goals are done. Each task appends a line to a file, and then answers.
 * Workers have a home each, as they would on machines of their own.
 */
export async function checkCrashes(workers: number, kills: number, plugins: Config['plugins'] = {}): Promise<void> {
  const [GOALS, TASKS] = [6, 8];
  let killed = 0;
  const answers = new Map<string, number>();
  const project = await testProject({
    files: {
      'agent.json': JSON.stringify({
        extends: 'minimal',
        model: 'openai/mock',
        plugins: { ...plugins, daemon: { concurrency: 2, poll: 0.1 } },
      }),
    },
    script({ body, json }) {
      const name = /Task: (\w+)/.exec(body.toString())?.[1] ?? '';
      if (json().messages.every(({ role }: { role: string }) => role !== 'tool'))
        return { calls: [{ name: 'bash', args: { command: `echo ${name} >> ran.txt` } }] };
      answers.set(name, (answers.get(name) ?? 0) + 1);
      return `${name} answer ${answers.get(name)}.`;
    },
  });
  const agent = await createAgent({
    cwd: project.cwd,
    home: project.home,
    extends: 'bare',
    plugins: { goals: true, ...plugins } as never,
  });
  onTestFinished(agent.dispose);
  const board = await agent.scope.get('goals').open(agent.scope);
  for (let goal = 0; goal < GOALS; goal++) {
    const tasks = Array.from({ length: TASKS }, (_, at) => ({
      title: `g${goal}t${at}`,
      name: `${at}`,
      depends: at > 1 ? [`${at - 2}`] : [],
    }));
    await board.add({ title: 'goal', tasks });
  }
  const all = async () => (await Promise.all(Array.from({ length: GOALS }, (_, at) => board.tasks(at + 1)))).flat();

  const outputs: { stderr: string }[] = [];
  function start(worker: number, ...flags: string[]) {
    const env = { TENON_HOME: worker > 0 ? `${project.home}-${worker}` : project.home };
    const started = project.start(['daemon', 'run', '--config', 'agent.json', '--yes', ...flags], { env });
    outputs.push(started.output);
    return started;
  }
  const moments = fc.sample(fc.tuple(fc.integer({ min: 1, max: 5 }), fc.nat(25)), kills);
  const finished = new Map<number, string | null>();
  await Promise.all(
    Array.from({ length: workers }, async (_, worker) => {
      for (const [starts, ms] of moments.filter((_, at) => at % workers === worker)) {
        const { child, output, done } = start(worker, '--until-idle');
        while (child.exitCode === null && output.stderr.split(' started: ').length <= starts) await sleep(2);
        await sleep(ms);
        killed += Number(child.kill('SIGKILL'));
        await done;
        for (const { id, status, result } of await all())
          if (status === 'done' && !finished.has(id)) finished.set(id, result);
      }
      expect(await start(worker, '--until-idle').done).toMatchObject({ status: 0 });
    }),
  );

  const tasks = await all();
  expect(killed).toBeGreaterThan(kills / 2);
  expect(tasks.flatMap(({ id, status, error }) => (status === 'done' ? [] : `${id} ${status}: ${error}`))).toEqual([]);
  const log = outputs.map(({ stderr }) => stderr).join('');
  const unique = (lines: string[]) => expect(lines).toEqual([...new Set(lines)]);
  unique(log.match(/Task \d+ done/g) ?? []);
  unique(project.read('ran.txt').trim().split('\n'));
  for (const { id, title, result, depends, attempt } of tasks) {
    expect([result, attempt]).toEqual([finished.get(id) ?? `${title} answer ${answers.get(title)}.`, 1]);
    const sent = project.server.requests.filter(({ body }) => body.includes(`Task: ${title}`));
    for (const need of depends)
      expect(sent.every(({ body }) => body.includes(`${tasks[need - 1]?.result}`))).toBe(true);
  }
}
