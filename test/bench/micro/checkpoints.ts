import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { harness } from 'tenon-agent/testing';
import type { Time } from '../micro.ts';

const source = (count: number): Record<string, string> =>
  Object.fromEntries(Array.from({ length: count }, (_, at) => [`src/${at % 1000}/${at}.ts`, 'x'.repeat(2000)]));

/** Takes back a prompt that changed every file. */
async function timeUndo(count: number, time: Time): Promise<void> {
  const files = source(count);
  const script = [{ calls: [{ name: 'append', input: {} }] }, 'Done'];
  const options = { approve: () => true, plugins: ['checkpoints'], files, script };
  const { cwd, scope, prompt, command, dispose } = await harness(options);
  function run(): void {
    for (const path of Object.keys(files)) appendFileSync(join(cwd, path), path);
  }
  scope.tools.add({ name: 'append', description: '', input: {}, run });
  await prompt('Change them all');
  const [undo, redo] = [() => command('undo'), () => command('redo')];
  await time(`${count} changed files: diff`, () => command('diff'), 2);
  await time(`${count} changed files: undo`, undo, 2, redo);
  await time(`${count} changed files: rewind`, () => command('rewind', { turn: 1 }), 2, redo);
  await undo();
  await time(`${count} changed files: redo`, redo, 2, undo);
  await dispose();
}

/** What a checkpoint adds to a call, by the size of the workspace. The tools themselves do next to nothing. */
export default async function (time: Time): Promise<void> {
  for (const count of [100, 5000, 100_000]) {
    const files = { ...source(count), '.gitignore': 'dist/\n*.log\n/coverage\n.env*\n**/tmp\n' };
    const { scope, call, dispose } = await harness({ approve: () => true, plugins: ['checkpoints'], files });
    const run = () => scope.get('workspace').write('src/0/0.ts', String(Math.random()));
    const tool = { description: '', input: {}, run };
    scope.tools.add({ ...tool, name: 'known', effects: () => [{ kind: 'write', target: 'src/0/0.ts' }] });
    scope.tools.add({ ...tool, name: 'opaque' });
    await time(`${count} files: the write alone`, run);
    await time(`${count} files: a call with a known write`, () => call('known'));
    await call('opaque');
    await time(`${count} files: an opaque call, after the first`, () => call('opaque'));
    await dispose();
  }
  for (const count of [200, 2000, 20_000]) await timeUndo(count, time);
}
