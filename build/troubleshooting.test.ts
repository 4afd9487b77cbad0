import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from './sources.ts';

const read = (...path) => readFileSync(join(ROOT, ...path), 'utf8');

test('each message on the troubleshooting page is one that the source has', () => {
  const sources = ['plugins', 'host', 'cli'].flatMap((folder) =>
    readdirSync(join(ROOT, folder), { recursive: true })
      .filter((file) => /(?<!\.test)\.ts$/.test(file))
      .map((file) => read(folder, file)),
  );
  const messages = [...read('docs/troubleshooting.md').matchAll(/^\| `([^`]+)` \|/gm)].map(([, message]) => message);
  const isIn = (message) => (source) => message.split('…').every((part) => source.includes(part));
  expect(messages.length).toBeGreaterThan(10);
  expect(messages.filter((message) => !sources.some(isIn(message)))).toEqual([]);
});
