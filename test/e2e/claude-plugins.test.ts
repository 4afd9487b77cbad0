import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { writeFiles } from 'tenon-agent/testing';
import { expect, test } from 'vitest';
import { testProject } from '../support/cli.ts';
import { commitAll } from '../support/git.ts';

const under = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([path, content]) => [`${folder}/${path}`, content]));
const hooks = (event, command, more = {}) => ({
  'hooks/hooks.json': { hooks: { [event]: [{ hooks: [{ type: 'command', command }] }] }, ...more },
});
const says = (output) => `echo '${JSON.stringify(output)}'`;
const critic = (by) => ({
  'agents/critic.md': `---\nname: critic\ndescription: Critic of ${by}\nmodel: sonnet\n---\nJudge.`,
});

/** The shapes that popular plugins have. */
const TEN = {
  method: {
    'AGENTS.md': 'FOR CONTRIBUTORS',
    'skills/plan/SKILL.md': '---\ndescription: Plans work\n---\nPlan first.',
    ...hooks('SessionStart', says({ hookSpecificOutput: { additionalContext: 'METHOD' } })),
  },
  style: hooks('SessionStart', 'echo STYLE'),
  guard: hooks('PreToolUse', 'grep -q forbidden && echo GUARDED >&2 && exit 2 || exit 0'),
  again: hooks('Stop', `[ -f once ] || { touch once; ${says({ decision: 'block', reason: 'AGAIN' })}; }`),
  feature: { 'commands/help.md': 'Help with features', ...critic('feature') },
  toolkit: { 'commands/help.md': 'Help with tools', ...critic('toolkit') },
  stamp: {
    'commands/stamp.md': '---\nallowed-tools: Bash(stamper:*)\n---\nStamp: !`stamper`',
    'bin/stamper': '#!/bin/sh\necho STAMPED',
  },
  docs: { '.mcp.json': { docs: { command: 'false' } } },
  panel: { 'hooks/hooks.json': { modules: ['./register.ts'] } },
  language: { 'README.md': 'Its marketplace entry is its manifest.' },
};

test("ten of Claude Code's plugins are taken over, and work in one conversation", async () => {
  const project = await testProject({
    script: [
      {
        calls: [
          { name: 'skill', args: { name: 'method:plan' } },
          { name: 'bash', args: { command: 'echo forbidden' } },
        ],
      },
      'First',
      'Second',
    ],
  });
  const names = Object.keys(TEN);
  const folder = (name) => `.claude/plugins/cache/shop/${name}/1.0.0`;
  const byId = (value) => Object.fromEntries(names.map((name) => [`${name}@shop`, value(name)]));
  for (const [name, files] of Object.entries(TEN))
    writeFiles(
      project.userHome,
      under(folder(name), name === 'language' ? files : { '.claude-plugin/plugin.json': { name }, ...files }),
    );
  chmodSync(join(project.userHome, folder('stamp'), 'bin/stamper'), 0o755);
  writeFiles(project.userHome, {
    '.claude/settings.json': { enabledPlugins: { ...byId(() => true), 'unused@shop': false } },
    '.claude/plugins/installed_plugins.json': {
      version: 2,
      plugins: byId((name) => [{ scope: 'user', installPath: join(project.userHome, folder(name)) }]),
    },
    '.claude/plugins/marketplaces/shop/.claude-plugin/marketplace.json': {
      plugins: [
        {
          name: 'language',
          source: './language',
          lspServers: { odd: { command: 'odd', extensionToLanguage: { '.odd': 'odd' } } },
        },
      ],
    },
  });

  expect((await project.tenon(['persona', 'list'])).stderr).toContain('tenon persona import');
  const imported = await project.tenon(['persona', 'import', '--yes']);
  expect(imported.stdout).toContain(`Activated: ${names.join(', ')}`);
  expect(imported.stderr).toMatch(/AGENTS.md is left out.*language server odd/s);

  const { status, stdout, stderr } = await project.run('-p', '/stamp');
  expect([status, stdout]).toEqual([0, expect.stringContaining('Second')]);
  const sent = JSON.stringify(project.server.requests.at(-1).json());
  for (const text of [
    'METHOD',
    'STYLE',
    'STAMPED',
    'Plan first.',
    'GUARDED',
    'AGAIN',
    'feature:critic',
    'Critic of toolkit',
  ])
    expect(sent).toContain(text);
  expect(sent).not.toContain('FOR CONTRIBUTORS');
  for (const text of ['also feature:help', 'also feature:critic', 'its mod (./register.ts) is not run'])
    expect(stderr).toContain(text);
});

test("a Claude plugin's AGENTS.md comes from git only if its manifest or the user asks", async () => {
  const plugin = (name, more = {}) =>
    under(`repo/${name}`, {
      '.claude-plugin/plugin.json': { name, ...more },
      'AGENTS.md': `TEXT OF ${name}`,
      'CLAUDE.md': `TEXT OF ${name}`,
    });
  const project = await testProject({
    script: () => 'ok',
    files: { ...plugin('quiet'), ...plugin('wanted'), ...plugin('asking', { instructions: './AGENTS.md' }) },
  });
  const repo = join(project.cwd, 'repo');
  commitAll(repo);
  await project.tenon(['persona', 'install', `file://${repo}`, '--yes']);
  await project.tenon(['persona', 'update', 'wanted', '--instructions', '--yes']);
  await project.run('--persona', 'quiet', '--persona', 'wanted', '--persona', 'asking', '-p', 'hi');
  expect(JSON.stringify(project.server.requests.at(-1).json()).match(/TEXT OF \w+/g)).toEqual([
    'TEXT OF wanted',
    'TEXT OF asking',
  ]);
});
