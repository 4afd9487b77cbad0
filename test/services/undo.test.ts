import { spawn } from 'node:child_process';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { BIN, testProject } from '../support/cli.ts';
import { bash } from '../support/model-server.ts';

/** Runs a script in namespaces of its own, where a test may mount a disk and lower a limit without touching the machine's. */
async function isolated({ cwd, env }, script) {
  const prelude = `tenon() { '${process.execPath}' '${BIN}' "$@" </dev/null; }; exec 2>&1`;
  const child = spawn('unshare', ['--map-root-user', '--mount', 'sh', '-c', `${prelude}\n${script}`], { cwd, env });
  return (await Promise.all([text(child.stdout), text(child.stderr)])).join('');
}

const SMALL_HOME = 'mkdir -p ~/.tenon; mount -t tmpfs -o size=2m none ~/.tenon';
const RUN = 'tenon -m openai/mock --yes go';

test('a copy that fills the disk is taken away again, and the call says why it did not run', async () => {
  const project = await testProject({
    files: { a: 'a' },
    script: [bash('perl -e "unlink q(a)"'), bash('rm big'), 'Done'],
  });
  const output = await isolated(
    project,
    `${SMALL_HOME}; head -c 5M /dev/urandom > big; ${RUN}; du -sk ~/.tenon/checkpoints`,
  );
  const results = project.server.requests
    .at(-1)
    .json()
    .messages.filter(({ role }) => role === 'tool');
  expect(results.map(({ content }) => content)).toEqual(
    Array(2).fill(expect.stringMatching(/Not run.*disk that holds .* is full/)),
  );
  expect(['a', 'big'].map(project.exists)).toEqual([true, true]);
  expect(Number(/(\d+)\s+\S+checkpoints\n$/.exec(output)[1])).toBeLessThan(100);
});

test('a command that fills the disk can be undone once there is room, and until then Tenon says what is wrong', async () => {
  const script = [bash('perl -e "unlink glob q(?)"; perl -e "system q(sh ../fill)"'), 'Done'];
  const project = await testProject({ files: { a: 'mine', '../fill': 'cat /dev/zero > ~/.tenon/filler' }, script });
  const output = await isolated(
    project,
    `git init -q; git add a; ${SMALL_HOME}; ${RUN}; echo ---; tenon undo; echo ---; rm ~/.tenon/filler; tenon undo`,
  );
  expect(output.split('---').slice(0, 2)).toEqual(Array(2).fill(expect.stringContaining('is full')));
  expect(output).not.toMatch(/somebody else|another process|ENOSPC/);
  expect(project.read('a')).toBe('mine');
});

test('when watches run out, folders are scanned instead', async () => {
  const files = Object.fromEntries(['a', 'b', 'c', 'd/e', 'f'].map((folder) => [`${folder}/old`, 'old']));
  const script = [bash('perl -e 1'), bash(`perl -e 'open F, ">$_/n"."ew" for glob q(? ?/?)'`), 'Done'];
  const project = await testProject({ files, script });
  // This limit belongs to the test's own user namespace.
  const output = await isolated(project, `echo 2 > /proc/sys/user/max_inotify_watches && ${RUN} && tenon undo`);
  expect(output.match(/\/new$/gm)).toHaveLength(6);
});
