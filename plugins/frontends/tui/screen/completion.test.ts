import { join } from 'node:path';
import { createAgent } from 'tenon-agent';
import { writeFiles } from 'tenon-agent/testing';
import { expect, onTestFinished, test } from 'vitest';
import { testFolders } from '../../../../test/support/folders.ts';
import { completion } from './completion.ts';

test("@ offers a project's files, whatever a repository of dotfiles above it ignores", async () => {
  const { userHome } = testFolders();
  const project = { 'project/.gitignore': 'a.log\n', 'project/a.log': '', 'project/a.ts': '' };
  writeFiles(userHome, { '.git/HEAD': '', '.gitignore': '*\n', ...project });
  const agent = await createAgent({
    cwd: join(userHome, 'project'),
    home: join(userHome, '.tenon'),
    env: { HOME: userHome },
    extends: 'minimal',
  });
  onTestFinished(agent.dispose);
  const { items } = await completion(() => agent.scope).getSuggestions(['@a.'], 0, 3);
  expect(items.map(({ label }) => label)).toEqual(['a.ts']);
});
