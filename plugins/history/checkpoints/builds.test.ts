import { relative } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { bash, program, project, tree } from '../../../test/support/undo.ts';
import { show } from './show.ts';

test('output and reports are covered under their usual names, so confined commands may write them', async () => {
  const output = ['web/lib/a.js', 'api/bin/notes', 'api/coverage.out', 'report.xml', 'web/a.generated.ts'];
  const others = ['java/lib/a.jar', 'bin/mine', 'notes.xml', 'private/report.xml'];
  const { cwd, scope, turn, command } = await project({
    '.gitignore': 'lib\nbin\n*.out\n*.xml\n*.generated.ts\nprivate',
    'web/package.json': '{}',
    'api/go.mod': 'module api',
    ...Object.fromEntries([...output, ...others].map((path) => [path, 'old'])),
  });
  const uncovered = await scope.get('checkpoints').uncovered(scope);
  expect(uncovered.map(({ path }) => relative(cwd, path)).sort()).toEqual(['bin', 'java/lib', 'notes.xml', 'private']);
  const before = tree(cwd);
  await turn('build', program(`echo new | tee ${output.join(' ')}`));
  await command('undo');
  expect(tree(cwd)).toEqual(before);
});

test.each([
  ['dist', bash('rm -r dist'), 'old'],
  ['dist', program('rm -r dist'), 'old'],
  ['.next', bash('rm -r .next'), 'new\n'],
])('after %s is cleaned and built again, undo keeps nothing back', async (folder, clean, built) => {
  const files = { '.gitignore': folder, [`${folder}/a/b`]: 'old', [`${folder}/notes`]: 'by hand', source: 'mine' };
  const { read, turn, command } = await project(files);
  const build = program(`mkdir -p ${folder}/a; echo new > ${folder}/a/b`);
  await turn('work', clean, build, program('echo formatted > next; mv next source'));
  const deleted = (await command('diff')).filter(({ status }) => status === 'deleted');
  expect(deleted.map(({ name }) => name)).toEqual([`${folder}/notes`]);
  expect((await command('undo')).kept).toEqual([]);
  expect(['source', `${folder}/notes`, `${folder}/a/b`].map(read)).toEqual(['mine', 'by hand', built]);
});

test('undo names the ignored files that changed, and only a few of the caches', async () => {
  const { turn, command } = await project({ '.gitignore': '.env\n*.db\n__pycache__', '.env': 'A=1', 'a.db': 'a' });
  await turn('first', program('echo b > b.db'));
  await turn('work', program('echo rows >> a.db; for n in 1 2 3 4 5; do mkdir -p $n/__pycache__; touch $n/a; done'));
  const report = await command('undo');
  expect(report.uncovered.filter(({ why }) => why === 'ignored')).toEqual([{ path: 'a.db', why: 'ignored' }]);
  expect(show(report)).toMatch(/make anew:\n( {2}\d.__pycache__\n){3} {2}and 2 more$/);
});

test('a package that is built again is no last copy of the installed ones', async () => {
  const files = { '.gitignore': 'dist\n.venv', '.venv/a': 'a', 'dist/app.tar.gz': 'old', source: 'mine' };
  const { read, turn, command } = await project(files);
  const build = program('mkdir dist; echo new > dist/app.tar.gz; echo formatted > next; mv next source');
  await turn('work', bash('rm -r dist'), build);
  expect((await command('undo')).kept).toEqual([]);
  expect(['source', 'dist/app.tar.gz'].map(read)).toEqual(['mine', 'old']);
});

test('a file that is no longer ignored is covered', async () => {
  const { sh, read, turn, command } = await project({ '.gitignore': 'notes', notes: 'mine' });
  await sleep(60);
  await turn('first', program('true'));
  sh('echo > .gitignore');
  await turn('second', program('echo more >> notes'));
  await command('undo');
  expect(read('notes')).toBe('mine');
});

test('output that is built once more afterwards keeps no source back', async () => {
  const files = { '.gitignore': 'dist\n*.tsbuildinfo', 'dist/a': 'old', 'a.tsbuildinfo': 'old', source: 'mine' };
  const { sh, read, turn, command } = await project(files);
  const build = program('mkdir dist; echo new | tee dist/a a.tsbuildinfo; echo formatted > next; mv next source');
  await turn('work', bash('echo x > a.tsbuildinfo'), bash('rm -r dist a.tsbuildinfo'), build);
  sh('echo newer > dist/a');
  expect((await command('undo')).kept).toEqual([{ path: 'dist/a', why: 'changed since the agent left it' }]);
  expect(read('source')).toBe('mine');
});
