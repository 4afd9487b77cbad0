import { readFileSync } from 'node:fs';
import type { Plugin } from 'tenon-agent/kernel';
import { expect, test } from 'vitest';
import { REFERENCE, reference } from './reference.ts';
import { SERVICE_REFERENCE, serviceReference } from './service-reference.ts';
import { importSource, PLUGIN_FILES } from './sources.ts';

test('the reference covers every plugin, with options, flags and commands', async () => {
  const text = await reference();
  for (const name of Object.keys(PLUGIN_FILES)) expect(text).toContain(`\n### ${name}\n`);
  for (const part of [
    '| `timeout` | number | `120` |',
    '| `sensitive` | list of maps with `paths`, `level`,',
    'Flag: `--max-turns <count>`',
    '| `jwt.tenantClaim` | string | `"sub"` | The claim that names the tenant. |',
    '| `*.price` | map with `input`, `output`,',
    '| `plugin add SOURCE` |',
  ])
    expect(text).toContain(part);
});

test('the reference has every flag', async () => {
  const text = await reference();
  for (const file of Object.values(PLUGIN_FILES)) {
    const { flags = {} } = (await importSource<{ default: Plugin }>(file)).default;
    for (const [flag] of Object.values(flags)) expect(text).toContain(`Flag: \`${flag}\``);
  }
});

test('every option has a meaning; if not, put a doc comment on it', async () => {
  const tables = (await reference()).split('\n\n').filter((part) => part.startsWith('| Option |'));
  const rows = tables.flatMap((table) => table.split('\n').slice(2));
  expect(rows.filter((row) => !row.endsWith('. |'))).toEqual([]);
});

test('docs/reference.md is up to date; if not, run: npm run reference', async () => {
  expect(readFileSync(REFERENCE, 'utf8')).toBe(await reference());
});

test('docs/services.md gives the methods of each service, and is up to date', async () => {
  const text = await serviceReference();
  // A member of a class, of an interface, of the one that it extends, and of a type that has no name.
  for (const part of ['`branchFrom(id)`', '`confirm(question, asking?)`', '`query(text, values?)`', '`of(scope)`'])
    expect(text).toContain(part);
  expect(text).not.toMatch(/#waits|constructor/);
  expect(readFileSync(SERVICE_REFERENCE, 'utf8')).toBe(text);
});
