import { expect, test } from 'vitest';
import { testProject } from '../support/cli.ts';
import { call } from '../support/model-server.ts';

const rows = (name, count) => Array.from({ length: count }, (_, at) => `${name} row ${at} holds nothing`).join('\n');
const skill = (name) =>
  `---\nname: ${name}\ndescription: About ${name}\n---\n${rows(name, 25)}\nRULE-${name}\n${rows(name, 25)}`;
const reads = Array.from({ length: 14 }, (_, n) => call('read', { path: `data/${n}.txt` }));

const files = {
  ...Object.fromEntries(reads.map((_, n) => [`data/${n}.txt`, rows(n, 150)])),
  '.tenon/skills/alpha/SKILL.md': skill('alpha'),
  '.tenon/skills/beta/SKILL.md': skill('beta'),
  '.tenon/instructions/sql.md': '---\npaths: ["**/*.sql"]\n---\nRULE-sql',
  'db/AGENTS.md': 'RULE-nested',
  'db/a.sql': 'select 1;',
};
const homeFiles = { '.tenon/config.json': { plugins: { models: { 'openai/mock': { contextWindow: 14_000 } } } } };

test('compaction keeps the persona, active skills, variables and instructions, and lets ended skills go', async () => {
  const turns = [
    call('skill', { name: 'beta' }),
    call('vars', { name: 'goal', value: 'RULE-var' }),
    call('read', { path: 'db/a.sql' }),
    ...[...reads, 'first', ...reads, ...reads, 'second', 'forked'],
  ];
  const script = (request) => (request.json().tools ? turns.shift() : 'A summary.');
  const { run, tenon, server } = await testProject({ files, homeFiles, script });
  const bodies = () => server.requests.splice(0).flatMap((one) => (one.json().tools ? String(one.body) : []));
  const standing = ['You review code', 'RULE-var', 'RULE-sql', 'RULE-nested'];

  expect(await run('--persona', 'reviewer', '-p', '/alpha go')).toMatchObject({ status: 0, stdout: 'first\n' });
  const first = bodies().slice(3);
  expect(first.at(-1)).toContain('To save room');
  for (const body of first) for (const text of [...standing, 'RULE-alpha', 'RULE-beta']) expect(body).toContain(text);

  expect(await run('-c', '-p', 'Now something else')).toMatchObject({ status: 0, stdout: 'second\n' });
  const second = bodies();
  for (const body of second) for (const text of [...standing, 'Now something else']) expect(body).toContain(text);
  expect(second.at(-1)).not.toMatch(/RULE-alpha|RULE-beta/);

  const { id } = JSON.parse((await tenon(['session', 'fork', '--json'])).stdout);
  expect((await tenon(['vars', '--session', id])).stdout).toBe('goal = "RULE-var"\n');
});
