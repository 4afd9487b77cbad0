import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { testProject } from '../support/cli.ts';
import { GIT_ENV } from '../support/git.ts';
import { COMMIT_ALL, program, tree } from '../support/undo.ts';

const FILES = ['a', 'b', 'd/c', 'd/e/f'];
const file = fc.constantFrom(...FILES, 'new', 'n/g');
const anyPath = fc.constantFrom(...FILES, 'new', 'd', 'd/e', 'n');
const line = (...forms) =>
  fc.tuple(fc.constantFrom(...forms), anyPath, anyPath).map(([form, x, y]) => form.replace('X', x).replaceAll('Y', y));

const wreck = line(
  'rm -rf X',
  'mv X Y',
  'mv X Y && echo agent >> Y',
  'cp -r X Y',
  'echo agent > X',
  'echo agent >> X',
  'mkdir -p X/in',
);
const agentGit = line(
  'git reset --hard',
  'git clean -fd',
  'git stash -u; git stash drop; git gc --prune=now',
  'git add -A; git commit -m x',
);
const save = fc.record({ save: file, byRename: fc.boolean() });
const userGit = fc.record({
  git: line('git add -A', 'git add -A; git commit -m mine', 'git reset', 'git gc --prune=now'),
});
const byUser = fc.oneof({ arbitrary: save, weight: 2 }, userGit);
const call = fc.oneof(
  fc.record({ write: file }),
  fc.record({ bash: wreck }),
  fc.record({ program: wreck }),
  fc.record({ program: agentGit }),
  fc.record({ program: wreck, meanwhile: byUser }),
);
const step = fc.oneof(
  { arbitrary: byUser, weight: 2 },
  { arbitrary: fc.record({ run: fc.array(fc.oneof(call, call, byUser), { minLength: 2, maxLength: 6 }) }), weight: 3 },
  fc.record({ run: fc.array(call, { maxLength: 2 }), killedIn: wreck }),
  { arbitrary: fc.constant({ command: 'undo' }), weight: 3 },
  fc.constant({ command: 'redo' }),
);

/** Each line that the user writes is unique, so it can be looked for. */
const userLines = (found) => JSON.stringify(found).match(/user line \d+;/g) ?? [];

const seed = Number(process.env.SEED ?? 1);
const steps = fc.sample(step, { seed, numRuns: Number(process.env.STEPS ?? 24) });

test(`nothing that the user wrote is lost, whatever is interleaved (seed ${seed})`, async () => {
  let actions = [];
  let waiting = Promise.resolve();
  const { cwd, home, env, start, tenon } = await testProject({
    files: Object.fromEntries(FILES.map((name, at) => [name, `user line ${at};\n`])),
    // What the user does between two calls happens while the model is asked.
    async script() {
      await waiting;
      while (actions[0]?.save || actions[0]?.git) act(actions.shift());
      return actions.length > 0 ? { calls: [callFor(actions.shift())] } : 'Done';
    },
  });
  const sh = (command) => spawnSync('sh', ['-c', command], { cwd, env: { ...env, ...GIT_ENV } });
  const files = () => tree(cwd, '.git');
  sh(COMMIT_ALL);
  const written = new Set(FILES.map((_, at) => `user line ${at};`));
  /** The lines that count as a command's work: saved while it ran, or brought back by it from git's history. */
  const agentsWork = new Set();
  let running: ReturnType<typeof start>;

  function act({ git, save, byRename }, duringCommand = false) {
    if (git) return sh(git);
    const [path, text] = [join(cwd, save), `user line ${written.size};`];
    try {
      fs.mkdirSync(dirname(path), { recursive: true });
      if (byRename) {
        fs.writeFileSync(join(cwd, '../draft'), `${fs.existsSync(path) ? fs.readFileSync(path) : ''}${text}\n`);
        fs.renameSync(join(cwd, '../draft'), path);
      } else fs.appendFileSync(path, `${text}\n`);
    } catch {
      return; // The agent has put a folder there, or a file in the way.
    }
    written.add(text);
    if (duringCommand) agentsWork.add(text);
  }

  function callFor({ write, bash, program: command, meanwhile, kill }) {
    if (write) return { name: 'write', args: { path: write, content: 'agent\n' } };
    if (bash) return { name: 'bash', args: { command: bash } };
    if (!meanwhile && !kill) return { name: 'bash', args: program(command).input };
    const paused = join(cwd, '../paused');
    waiting = vi
      .waitUntil(() => fs.existsSync(paused), { timeout: 30_000, interval: 5 })
      .then(async () => {
        if (meanwhile) act(meanwhile, true);
        else {
          running.child.kill('SIGKILL');
          await sleep(200);
        }
        fs.rmSync(paused);
      });
    return {
      name: 'bash',
      args: program(`${command}; touch ../paused; while [ -e ../paused ]; do sleep 0.01; done`).input,
    };
  }

  async function command(name) {
    const { status, stdout, stderr } = await tenon([name, '--json']);
    expect(status === 0 || stderr.includes('no session yet'), stdout + stderr).toBe(true);
  }

  /** What the files were before the last step, if that was a run which changed them with nobody else at work. */
  let undoGives: object | undefined;
  for (const [at, one] of steps.entries()) {
    const context = `step ${at} of ${JSON.stringify(steps.slice(0, at + 1))}`;
    const before = files();
    const expected = undoGives;
    undoGives = undefined;
    if (one.run) {
      const gone = [...written].filter((text) => !userLines(before).includes(text));
      actions = [...one.run, ...(one.killedIn ? [{ program: one.killedIn, kill: true }] : [])];
      running = start(['-m', 'openai/mock', '--yes', 'go'], { env: GIT_ENV });
      const { status, stderr } = await running.done;
      await waiting;
      expect(status, stderr).toBe(one.killedIn ? null : 0);
      for (const text of userLines(files())) if (gone.includes(text)) agentsWork.add(text);
      // Showing the last change finishes the checkpoint of a killed call.
      if (one.killedIn) await command('diff');
      const alone = !one.run.some(({ save, meanwhile }) => save || meanwhile?.save);
      if (alone && JSON.stringify(files()) !== JSON.stringify(before)) undoGives = before;
    } else if (one.command) await command(one.command);
    else act(one);

    if (one.command === 'undo') {
      if (expected) expect(files(), context).toEqual(expected);
      const left = userLines(files());
      const taken = userLines(before).filter((text) => !left.includes(text));
      expect(
        taken.filter((text) => !agentsWork.has(text)),
        context,
      ).toEqual([]);
      if (taken.length > 0) {
        await command('redo');
        expect(files(), context).toEqual(before);
      }
    }
    // What the agent has destroyed is in a checkpoint, whatever has become of git's objects.
    const chunks = join(home, 'checkpoints/chunks');
    const kept = userLines([files(), fs.existsSync(chunks) && tree(chunks)]);
    expect(
      [...written].filter((text) => !kept.includes(text)),
      context,
    ).toEqual([]);
  }
}, 600_000);
