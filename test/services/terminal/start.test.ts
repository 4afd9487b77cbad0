import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bash } from '../../support/model-server.ts';
import { testTerminal } from '../../support/tmux.ts';

test('the first start asks for trust, and the config then holds', async () => {
  const files = { 'tenon.config.yaml': "plugins: { permissions: { allow: ['bash(touch *)'] } }" };
  const t = await testTerminal({ script: [bash('touch made'), 'Made it'], files });
  await t.launch('chat -m openai/mock make it', /Trust this project\?.*y yes/s);
  t.type('y');
  await t.sees('Made it');
  expect(t.exists('made')).toBe(true);
});

test('trust at the first start is for the files as they were when it asked', async () => {
  const files = { 'tenon.config.yaml': "plugins: { permissions: { allow: ['bash(touch *)'] } }" };
  const t = await testTerminal({ files });
  await t.launch('chat -m openai/mock', /Trust this project\?.*y yes/s);
  writeFileSync(join(t.cwd, 'tenon.config.yaml'), "plugins: { permissions: { allow: ['bash(rm *)'] } }");
  t.type('y');
  await t.sees(/changed since this project was trusted/);
});

test('with no model the first start offers setup, and goes on without it', async () => {
  const t = await testTerminal();
  await t.launch('', /Set one up now\?.*y yes/s);
  t.type('n');
  await t.sees(/No model is configured.*Ask anything/s);
});

test('a one-shot run says that it waits for a silent pipe, and then reads it', async () => {
  const t = await testTerminal({ script: ['Got it'], files: { 'b.ts': 'from b' } });
  const slow = '< <(until [ -e go ]; do sleep 0.1; done; echo piped)';
  await t.launch(`-m openai/mock -p hi @b.ts:1 ${slow}`, /Waiting for the piped input/);
  writeFileSync(join(t.cwd, 'go'), '');
  await t.sees('Got it');
  expect(t.sent(0)).toMatch(/@b.ts:1.*piped.*from b/);
});
