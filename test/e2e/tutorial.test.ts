import { execFile } from 'node:child_process';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { ROOT } from '../../build/sources.ts';
import { BIN, testProject } from '../support/cli.ts';

/** Each fenced block of a page, with the file that the sentence before it says to save it as. */
const blocksOf = (page) =>
  [...readFileSync(join(ROOT, page), 'utf8').matchAll(/(?:`([^`\n]+)`:\n\n)?```(\w+)\n(.*?)```/gs)].map(
    ([, file, language, text]) => ({ file, language, text }),
  );

/** A reader with an empty folder, no API key, and one shell. */
async function reader() {
  const project = await testProject();
  const { OPENAI_API_KEY, OPENAI_BASE_URL, ...env } = project.env;
  const state = { cwd: project.cwd, shown: '' };
  async function type(lines) {
    const script = `exec 2>&1 </dev/null; tenon() { node "$BIN" "$@"; }\n${lines}\npwd`;
    const { stdout } = await promisify(execFile)('sh', ['-ec', script], { cwd: state.cwd, env: { ...env, BIN } }).catch(
      (error) => Promise.reject(new Error(`${lines}\n${error.stdout}`)),
    );
    [, state.shown, state.cwd] = /^(.*?)([^\n]*)\n$/s.exec(stdout);
    return state.shown;
  }
  async function follow(blocks) {
    for (const { file, language, text } of blocks) {
      if (language === 'sh') await type(text);
      else if (language === 'text') expect(state.shown).toContain(text);
      else writeFileSync(join(state.cwd, file), text);
    }
  }
  return { state, type, follow, userHome: project.userHome };
}

test('the tutorial works as it stands, with no API key', async () => {
  const { state, type, follow, userHome } = await reader();
  const blocks = blocksOf('docs/tutorial.md');
  expect(blocks.filter(({ language }) => language === 'text')).toHaveLength(3);
  await follow(blocks);

  const cases = join(state.cwd, '.tenon/skills/outage/evals/cases.yaml');
  writeFileSync(cases, readFileSync(cases, 'utf8').replace('sees: free', 'sees: gold'));
  await expect(type('tenon skill test outage')).rejects.toThrow('the model never saw "gold"');

  cpSync(join(state.cwd, 'agent.mjs'), join(userHome, 'agent.mjs'));
  expect(await type('cd; node agent.mjs "From ada@example.com: it is down"')).toContain('Urgent.');
});

test("the README's four uses work as they stand, with no API key", async () => {
  const { follow, type } = await reader();
  await follow(blocksOf('README.md').filter(({ text }) => !text.includes('npm ')));
  expect(await type('ls')).toMatch(/agent\.mjs.*notes\.skill/s);
  expect(await type('node agent.mjs --version')).toMatch(/^\d+\.\d+\.\d+/);
  expect(await type('tenon trim --yes --out agent.mjs')).toContain('It has no model.');

  const advice = await type('node agent.mjs hello || true');
  expect(advice).toMatch(/No model is configured.*providers in this build are: openai\./s);
  expect(advice).not.toMatch(/tenon (setup|demo)/);
});
