import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../build/sources.ts';
import { KINDS } from './hooks.ts';

test('docs/hooks.md lists every hook, with its kind', () => {
  const rows = readFileSync(join(ROOT, 'docs/hooks.md'), 'utf8').matchAll(
    /^\| `(\w+)` \| (waterfall|bail|votes|holds|series|sync) /gm,
  );
  expect(Object.fromEntries([...rows].map(([, name, kind]) => [name, kind]))).toEqual(KINDS);
});
