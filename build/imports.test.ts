import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { writeFiles } from 'tenon-agent/testing';
import { expect, test } from 'vitest';
import { testFolders } from '../test/support/folders.ts';
import { ROOT } from './sources.ts';

const ALLOWED = {
  'kernel/index.ts': "import { SyncHook } from 'tapable'; export * from './own.ts';",
  'kernel/own.ts': 'export type Own = 1;',
  'lib/index.ts': "import { contains } from 'tenon-agent/kernel';",
  'plugins/tools/higher/index.ts': "import type { Other } from 'tenon-agent/plugins/other';",
  'plugins/core/other/index.ts': 'export type Other = 1;',
  'plugins/core/good/own.ts': "import { readFileSync } from 'node:fs';",
  'plugins/core/good/index.ts': `
    import { definePlugin } from 'tenon-agent/kernel';
    import type { Other } from 'tenon-agent/plugins/other';
    export type { Other as Again } from 'tenon-agent/plugins/other';
    export * from './own.ts';`,
};

const FORBIDDEN = {
  'kernel/io.ts': "import { readFileSync } from 'node:fs';",
  'kernel/named.ts': "import type { Other } from 'tenon-agent/plugins/other';",
  'kernel/relative.ts': "import '../plugins/core/other/index.ts';",
  'lib/plugin.ts': "import type { Other } from 'tenon-agent/plugins/other';",
  'plugins/core/bad/inner.ts': "import type { Own } from '../../../kernel/own.ts';",
  'plugins/core/bad/lazy.ts': "export const load = () => import('tenon-agent/plugins/other');",
  'plugins/core/bad/sdk.ts': "import { createAgent } from 'tenon-agent';",
  'plugins/core/bad/sibling.ts': "import type { Other } from '../other/index.ts';",
  'plugins/core/bad/upward.ts': "import type { Higher } from 'tenon-agent/plugins/higher';",
  'plugins/core/bad/value.ts': "import other, { type Other } from 'tenon-agent/plugins/other';",
};

function checkImports(files) {
  const { cwd } = testFolders();
  writeFiles(cwd, files);
  return spawnSync(process.execPath, [join(ROOT, 'build/imports.mjs')], { cwd, encoding: 'utf8' });
}

test("a plugin may import the kernel, its own folder and other plugins' types", () => {
  expect(checkImports(ALLOWED)).toMatchObject({ status: 0, stderr: '' });
});

test('every other way in fails the check, by the name of its file', () => {
  const { status, stderr } = checkImports({ ...ALLOWED, ...FORBIDDEN });
  expect(stderr.match(/^\S+/gm).sort()).toEqual(Object.keys(FORBIDDEN));
  expect(status).toBe(1);
});
