import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { MARKUP } from '../../support/browser.ts';
import { bash } from '../../support/model-server.ts';
import { startStudio } from '../../support/studio.ts';
import { inStudio, SLOW, shoot, visit } from '../../support/studio-page.ts';
import { testTerminal } from '../../support/tmux.ts';

const UNTIL_GO = 'while [ ! -e go ]; do sleep 0.1; done';
const ALLOW = 'plugins: { permissions: { allow: [bash] } }';

test('a message during a run waits, Stop hands it back, and a slow send is one run', SLOW, async () => {
  const { project, page, log, field, say, sees, press, status } = await inStudio({
    config: ALLOW,
    script: [bash(`printf '\\033[32mbuilding\\033[0m\\n'; ${UNTIL_GO}`), 'Hello to you.'],
  });
  let release = () => {};
  const held = new Promise((resolve) => {
    release = resolve;
  });
  await page.route('**/prompt', (route) => held.then(() => route.continue()), { times: 1 });
  await say('Build it');
  await page.keyboard.press('Enter');
  await page.keyboard.type('and deploy');
  release();
  await sees('running', log);
  await expect.poll(() => log.locator('.output').textContent()).toBe('building');
  expect(await field('Prompt').inputValue()).toBe('and deploy');

  await page.keyboard.press('Enter');
  await sees('Waitingand deploy', log);
  await shoot(page, 'console-running');
  await press('Stop');
  await status('idle');
  expect(await field('Prompt').inputValue()).toBe('and deploy');
  await say('Hello');
  await sees('Hello to you.');
  expect(await log.locator('.prompt').allTextContents()).toEqual(['Build it', 'Hello']);
  expect(project.server.requests.map(({ body }) => body.includes('and deploy'))).toEqual([false, false]);
});

test('answers are Markdown that runs and loads nothing, edits show diffs, and a stop says why', SLOW, async () => {
  const answer = `## What changed\n\nThe sum in \`price.js\` now starts at **zero**, so an empty cart costs nothing.\n
- [x] Fixed \`total\`\n- See [the docs](https://example.test/reduce) &amp; [this](javascript:window.ran=1)\n
| Cart | Before | After |\n|-|-|-:|\n| empty | throws | 0 |\n\n\`\`\`js\ntotal([]); // 0\n\`\`\`\n
![chart](https://example.test/chart.png)\n\n${MARKUP}`;
  const edit = { name: 'edit', args: { path: 'price.js', old_string: 'price)', new_string: 'price, 0)' } };
  const read = { calls: [{ name: 'read', args: { path: 'price.js' } }] };
  const script = [read, { calls: [edit] }, answer, { text: 'Cut sh', finish: 'length' }];
  const { page, log, say, sees, stayedSafe } = await inStudio({
    files: { 'price.js': 'export const total = (items) =>\n  items.reduce((sum, item) => sum + item.price);\n' },
    script: (_, at) => script[at] ?? bash('false'),
    config: ALLOW,
  });
  await say('The total of an empty cart throws. Fix it.');
  await sees(MARKUP, log);
  await sees(/^\+.*price, 0\)/, log.locator('.diff [data-line="2"]'));
  expect(await log.locator('.markdown :is(h4, strong, td)').allTextContents()).toEqual([
    'What changed',
    'zero',
    'empty',
    'throws',
    '0',
  ]);
  const links = await log.getByRole('link').evaluateAll((all) => all.map(({ href }) => href));
  expect(links).toEqual(['https://example.test/reduce', 'https://example.test/chart.png']);
  await sees('the docs & this');
  await shoot(page, 'console-answer');
  await stayedSafe();

  await say('More');
  await sees('ran into its output limit');
  await say('Loop');
  await sees('The calls kept repeating or failing');
});

test("Studio's own conversation has commands, files, new sessions and old ones", SLOW, async () => {
  const { project, page, log, field, fill, say, sees, press } = await inStudio({
    files: { 'notes/plan.md': 'The secret plan', '.tenon/commands/greet.md': 'Greet $ARGUMENTS warmly' },
    script: ['Read it.', 'Hi Ann.'],
  });
  await fill('Prompt', 'Look at @pla');
  await page.getByRole('option', { name: '@notes/plan.md' }).waitFor();
  await page.keyboard.press('Tab');
  expect(await field('Prompt').inputValue()).toBe('Look at @notes/plan.md ');
  await page.keyboard.press('Enter');
  await sees('Read it.');
  await press('New session');
  await sees('Nothing has been said yet');
  await fill('Prompt', '/');
  await page.getByRole('option').first().waitFor();
  await shoot(page, 'console-commands');
  await say('/greet Ann');
  await sees('Hi Ann.');
  const [first, second] = project.server.requests.map(({ body }) => String(body));
  expect([
    first.includes('The secret plan'),
    second.includes('Greet Ann warmly'),
    second.includes('secret plan'),
  ]).toEqual([true, true, false]);
  await say('/memory stats');
  await sees(/total +0/, log);

  await press('Resume a session');
  await page.getByRole('button', { name: /^Look at/ }).click();
  await sees('Read it.');
  expect(await log.textContent()).not.toContain('Hi Ann.');
});

test("a terminal's console, audit and timeline are of the session that it has open", SLOW, async () => {
  const terminal = await testTerminal({
    homeFiles: { '.tenon/config.yaml': `model: openai/mock\n${ALLOW}` },
    script: [
      'Earlier answer.',
      bash(`echo mine; ${UNTIL_GO}`),
      bash('echo theirs'),
      'Theirs is done.',
      'Mine is done.',
    ],
  });
  await terminal.run('-p', 'Earlier question');
  await terminal.launch('-c');
  const { page, log, say, sees, press, status, panel, enter, field } = await visit((await startStudio(terminal)).link);
  await enter('terminal');
  await sees('Earlier answer.', log);
  terminal.enter('/new');
  await sees('Nothing has been said yet');

  await say('!echo started; sleep 60');
  await sees(/^started$/, log);
  await status('working');
  terminal.enter('typed at the terminal');
  await sees('Waitingtyped at the terminal');
  await press('Stop');
  await status('idle');
  expect(await field('Prompt').inputValue()).toBe('typed at the terminal');

  await say('Mine');
  await sees('echo mine', log);
  await terminal.run('-p', 'Theirs');
  await panel('Audit');
  await sees('echo mine');
  await page.getByRole('option', { name: /Theirs/ }).waitFor({ state: 'attached' });
  expect(await page.getByRole('table').textContent()).not.toContain('theirs');
  await panel('Timeline');
  const running = () => page.getByRole('button', { name: /^bash, / }).getAttribute('aria-label');
  await expect.poll(running).not.toBe(await running());
  writeFileSync(join(terminal.cwd, 'go'), '');
  await terminal.sees('Mine is done.');
});

test("a plugin's status item, widget, renderer, theme and panel are drawn", SLOW, async () => {
  const plugin = `export default { name: 'boats', setup(scope) {
    let boats = ['Ada', 'Bea'];
    const add = (registry, item) => scope.registry(registry).add({ name: 'boats', ...item });
    scope.commands.add({ name: 'sink', description: '', input: { type: 'object' }, async run({ boat }, { scope }) {
      if (await scope.get('ui').confirm('With its crew?')) boats = boats.filter((one) => one !== boat);
    } });
    add('statusItems', { show: () => boats.length + ' afloat' });
    add('widgets', { show: () => ({ type: 'checklist', items: [{ text: 'Hoist the sails', status: 'in_progress' }] }) });
    add('themes', { colors: { accent: '#008080' } });
    add('renderers', { name: 'bash', show: () => ({ subject: 'a voyage', body: { type: 'progress', done: 1, total: 4 } }) });
    const row = (boat) => ({ cells: [boat], actions: [{ label: 'Sink ' + boat, command: 'sink', input: { boat }, confirm: 'Really?' }] });
    add('panels', { title: 'Fleet', show: () => [{ type: 'markdown', text: '**Boats**' }, { type: 'table', columns: ['Name'], rows: boats.map(row) }] });
  } };`;
  const { page, questions, button, say, sees, press, panel, stayedSafe } = await inStudio({
    homeFiles: { '.tenon/plugins/boats.mjs': plugin },
    config: 'plugins: { display: { theme: boats } }',
    script: [bash('ls'), 'Sailed.'],
  });
  await say('Sail');
  for (const text of ['2 afloat', 'Hoist the sails', 'a voyage', '1 of 4', 'Sailed.']) await sees(text);
  expect(await button('Send').evaluate((one) => getComputedStyle(one).backgroundColor)).toBe('rgb(0, 128, 128)');
  await panel('Fleet');
  await press('Sink Ada');
  await button('Sink Ada').waitFor({ state: 'detached' });
  await shoot(page, 'plugin-panel');
  expect(questions.asked).toEqual(['Really?', 'With its crew?']);
  await panel('Console');
  await sees('1 afloat');
  await stayedSafe();
});
