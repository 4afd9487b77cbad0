import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join, relative } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { testAgent } from '../../../test/support/agent.ts';

async function viewOf(files) {
  const { cwd, scope } = await testAgent({ files });
  const tree = await scope.load('tree');
  const view = tree.view(cwd);
  await view.sync();
  const follower = view.follow();
  const sh = (line) => execFileSync('sh', ['-c', line], { cwd, encoding: 'utf8', stdio: 'pipe' });
  return {
    cwd,
    tree,
    view,
    sh,
    changed: async () => view.sync().then(() => [...follower.take().keys()].map((path) => relative(cwd, path))),
    seen: () => [...view.entries()].map(([path, { size, mode }]) => [relative(cwd, path), size, mode]).sort(),
  };
}

function onDisk(cwd, below = '') {
  return fs.readdirSync(join(cwd, below)).flatMap((name) => {
    const stats = fs.lstatSync(join(cwd, below, name));
    const own = [join(below, name), stats.size, stats.mode & 0o7777];
    return [own, ...(stats.isDirectory() ? onDisk(cwd, own[0]) : [])];
  });
}

const numbered = (count) => Object.fromEntries(Array.from({ length: count }, (_, at) => [`${at % 7}/${at}`, 'large']));

test('after any run of changes, a sync leaves the view as the disk is', async () => {
  const name = fc.constantFrom('a', 'b', 'a/c', 'b/d', 'a/c/e', 'l');
  const verb = fc.constantFrom('mv X Y', 'cp -r X Y', 'rm -rf X', 'mkdir -p X', 'echo Y >> X', 'ln -s X Y', 'ln X Y');
  const step = fc.tuple(verb, name, name).map(([line, x, y]) => line.replace('X', x).replace('Y', y));
  const { cwd, view, sh, seen } = await viewOf({ 'a/c/e': 'e', 'b/d': 'd' });
  const seed = Number(process.env.SEED ?? 1);
  for (const lines of fc.sample(fc.array(step, { minLength: 1, maxLength: 5 }), { seed, numRuns: 60 })) {
    sh(`${lines.join('; ')}; true`);
    await view.sync();
    const files = (all) => all.map(([path, size]) => [path, fs.lstatSync(join(cwd, path)).isFile() && size]);
    expect(files(seen()), lines.join('; ')).toEqual(files(onDisk(cwd).sort()));
  }
});

test('a change is found although the queue of events overflowed, in a workspace that a second thread scans', async () => {
  const { cwd, changed, seen } = await viewOf({ ...numbered(4500), 'quiet/last': '' });
  // The event loop does not turn meanwhile, so nothing empties the queue.
  for (let at = 0; at < 20_000; at++) fs.utimesSync(join(cwd, at % 2 ? '0/0' : '1/1'), at, at);
  fs.writeFileSync(join(cwd, 'quiet/last'), 'x');
  expect(await changed()).toContain('quiet/last');
  expect(seen()).toEqual(onDisk(cwd).sort());
  // The folders that caused it are watched again.
  fs.writeFileSync(join(cwd, '0/later'), '');
  expect(await changed()).toContain('0/later');
});

test('a write through a hard link is found, wherever the link is and however new', async () => {
  const { sh, view, changed } = await viewOf(numbered(300));
  sh('touch old fresh; ln old ../outside');
  await sleep(40);
  await changed();
  sh('echo x > ../outside');
  expect(await changed()).toContain('old');
  sh('ln fresh 0/link; echo x > 0/link');
  await changed();
  expect(view.statusOf(join(view.root, 'fresh')).size).toBe(2);
});

test('generated folders and repositories are not entered, and new rules take effect', async () => {
  const files = { '.gitignore': '.next\nuploads\n', '.next/a': '', 'uploads/b': '', 'app/.git/HEAD': '', 'venv/c': '' };
  const { cwd, view, sh } = await viewOf(files);
  const unread = () => Object.fromEntries([...view.unread].map(([path, why]) => [relative(cwd, path), why]));
  expect(unread()).toMatchObject({ '.next': 'generated', 'app/.git': 'repository' });
  expect(['uploads/b', 'venv/c'].map((path) => view.isIgnored(join(cwd, path)))).toEqual([true, false]);
  sh('echo venv > .gitignore');
  await view.sync();
  expect([unread()['.next'], unread().venv]).toEqual([undefined, 'generated']);
});

test.runIf(process.platform === 'linux')('a listing is given only while it is true', async () => {
  const { cwd, tree, view, sh } = await viewOf({ 'd/a': '' });
  await sleep(40);
  view.distrust();
  await view.sync();
  expect([...tree.listing(join(cwd, 'd')).keys()]).toEqual(['a']);
  sh('touch d/b');
  expect(tree.listing(join(cwd, 'd'))).toBeUndefined();
});

test('whoever waits for a view to settle finds its listings, and starts no scan', async () => {
  const { cwd, scope } = await testAgent({ files: { 'a/b.txt': '' } });
  const tree = await scope.load('tree');
  const view = tree.view(cwd);
  await tree.settled(cwd);
  expect([...view.entries()]).toEqual([]);
  await sleep(50);
  void view.sync();
  await tree.settled(cwd);
  expect([...tree.listing(join(cwd, 'a')).keys()]).toEqual(['b.txt']);
});
