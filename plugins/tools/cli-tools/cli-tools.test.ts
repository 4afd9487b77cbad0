import { chmodSync, existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { writeFiles } from 'tenon-agent/testing';
import { expect, test } from 'vitest';
import { testAgent } from '../../../test/support/agent.ts';
import { testFolders } from '../../../test/support/folders.ts';

test('a program is found without being run, and its help is judged as a command', async () => {
  const { cwd: bin } = testFolders();
  writeFiles(bin, { frobnicate: '#!/bin/sh\ntouch ran; echo "usage: $*"', 'frobnicate.txt': '' });
  chmodSync(join(bin, 'frobnicate'), 0o755);
  const answers = [false, true];
  const { call, cwd } = await testAgent({
    extends: 'code',
    env: { PATH: bin + delimiter + process.env.PATH },
    approve: () => answers.shift(),
  });
  expect((await call('cli_search', { query: 'Frobnic' })).text).toBe('frobnicate');
  expect((await call('cli_help', { command: 'frobnicate; touch ran' })).text).toMatch(/subcommands only/);
  expect((await call('cli_help', { command: 'frobnicate' })).text).toMatch(/refused/);
  expect(existsSync(join(cwd, 'ran'))).toBe(false);
  expect((await call('cli_help', { command: 'frobnicate all -h' })).text).toBe('usage: all --help');
});
