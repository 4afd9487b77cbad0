import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { shellWord } from 'tenon-agent/lib';
import { expect, test } from 'vitest';

test.skipIf(process.platform === 'win32')('a shell reads each word back as it was', () => {
  const seed = Number(process.env.SEED ?? 1);
  const words = [
    '',
    '~',
    'a=b',
    '{a,b}',
    "it's",
    'a\nb',
    ...fc.sample(fc.string({ maxLength: 4 }), { seed, numRuns: 500 }),
  ];
  const said = execFileSync('sh', ['-c', `printf '%s\\0' ${words.map(shellWord).join(' ')}`], { encoding: 'utf8' });
  expect(said.split('\0').slice(0, -1)).toEqual(words);
});
