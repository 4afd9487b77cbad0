import { expect, onTestFinished, test } from 'vitest';
import { MARKUP } from '../../support/browser.ts';
import { testProject } from '../../support/cli.ts';
import { startStudio } from '../../support/studio.ts';
import { SLOW, shoot, visit } from '../../support/studio-page.ts';
import { testTerminal } from '../../support/tmux.ts';

test("a live terminal's command is approved from the console, and its steps are explained", SLOW, async () => {
  const terminal = await testTerminal({
    files: {
      'src/price.js': 'export const total = (items) =>\n  items.reduce((sum, item) => sum + item.price);\n',
      'tenon.config.yaml': 'plugins: { permissions: { ask: [edit] } }',
    },
    script: [
      {
        text: 'I will look at how the total is worked out.',
        calls: [{ name: 'read', args: { path: 'src/price.js' } }],
      },
      {
        text: 'The sum has no starting value, so an empty cart throws.',
        calls: [{ name: 'edit', args: { path: 'src/price.js', old_string: 'price)', new_string: 'price, 0)' } }],
      },
      { calls: [{ name: 'bash', args: { command: `touch made; echo '${MARKUP}'` } }] },
      { calls: [{ name: 'bash', args: { command: 'touch refused' } }] },
      `Fixed. ${MARKUP}`,
    ],
  });
  await terminal.launch();
  const { link } = await startStudio(terminal);
  const { page, sees, press, fill, panel, enter, stayedSafe } = await visit(link);
  await sees('terminal', page.locator('.instances'));
  expect(page.url()).not.toContain('token');
  await shoot(page, 'instances');
  await enter('terminal');
  await sees('Nothing has been said yet');
  await fill('Prompt', 'The total of an empty cart throws. Fix it.');
  await page.keyboard.press('Enter');

  const card = page.getByRole('region', { name: 'Approval' });
  await sees(/^\+.*price, 0\)/, card);
  await sees(/risk$/, card);
  await terminal.sees('Allow edit?');
  await sees('waiting');
  await shoot(page, 'console');
  await press('Yes, once');
  await sees(MARKUP, card);
  expect(terminal.exists('made')).toBe(false);
  await press('Yes, once');
  // An answer at the terminal takes the card away.
  await sees('touch refused', card);
  await terminal.sees(/touch refused[\s\S]*y yes/);
  terminal.type('n');
  await sees(`Fixed. ${MARKUP}`);
  await card.waitFor({ state: 'detached' });
  expect([terminal.exists('made'), terminal.exists('refused')]).toEqual([true, false]);
  expect(terminal.read('src/price.js')).toContain('price, 0)');
  await stayedSafe();

  await panel('Audit');
  await press('Why', page.getByRole('row', { name: /touch made/ }));
  await expect.poll(() => page.locator('td .detail').textContent()).toMatch(/votes ask: the rule edit/);
  await shoot(page, 'audit');
  await stayedSafe();
  await panel('Timeline');
  await page.getByRole('button', { name: /^edit, / }).click();
  await sees(/Why: ask.*approved by user/);
  await shoot(page, 'timeline');

  terminal.enter('/exit');
  await sees('That instance has ended.');
});

test("a goal is set up, and the daemon's task is approved", SLOW, async () => {
  const project = await testProject({
    homeFiles: { '.tenon/config.yaml': "model: openai/mock\nplugins: { permissions: { ask: ['bash(touch *)'] } }" },
    script: [{ calls: [{ name: 'bash', args: { command: 'touch shipped' } }] }, `Shipped. ${MARKUP}`],
  });
  const { link } = await startStudio(project);
  onTestFinished(async () => void (await project.tenon(['daemon', 'stop'])));
  const { page, sees, press, fill, panel, enter, stayedSafe } = await visit(link);
  await enter('studio');
  await panel('Goals');
  await sees('No goals yet');
  await shoot(page, 'goals-empty');
  await fill('Title', `Release ${MARKUP}`);
  await press('Add goal');
  await fill('Task', 'Publish the package');
  await fill('After tasks', '99');
  await page.getByLabel('Needs approval').check();
  await press('Add task');
  await sees(/99/, page.getByRole('alert'));
  await shoot(page, 'goals-error');
  await fill('After tasks', '');
  await press('Add task');
  await page.getByRole('cell', { name: 'Publish the package' }).waitFor();
  await press('Pause');
  await press('Resume');

  await panel('Daemon');
  await sees('The daemon has not run here yet');
  await press('Start daemon');
  await sees(/Started, as process/);
  await shoot(page, 'daemon');
  await panel('Goals');
  await sees('Start task 1?');
  await press('Approve');
  await panel('← All instances');
  await sees('waiting', page.locator('.instances'));
  await enter('daemon');
  await sees('touch shipped', page.getByRole('region', { name: 'Approval' }));
  expect(project.exists('shipped')).toBe(false);
  await shoot(page, 'daemon-console');
  await press('Approve');
  await sees(`Shipped. ${MARKUP}`);
  expect(project.exists('shipped')).toBe(true);

  await panel('Goals');
  await press(`Release ${MARKUP}`);
  await sees(/100% done/);
  await sees(`Shipped. ${MARKUP}`);
  await shoot(page, 'goals');
  await stayedSafe();
  await press('Delete');
  await sees('No goals yet');
  await panel('Daemon');
  await press('Stop daemon');
  await sees('That instance has ended.');
});

test('skills, commands, scripts, plugins and memories are managed', SLOW, async () => {
  const project = await testProject({
    homeFiles: { '.tenon/plugins/mine.mjs': "export default { name: 'mine', setup() {} };" },
  });
  await project.tenon(['trust', '--yes']);
  const studio = await startStudio(project);
  const { page, sees, press, fill, panel, enter, stayedSafe } = await visit(studio.url);
  await fill('Token', 'wrong');
  await press('Sign in');
  await sees('That token is wrong');
  await shoot(page, 'sign-in');
  await fill('Token', studio.token);
  await press('Sign in');
  await enter('studio');

  for (const [kind, title, file, path, text] of [
    ['skill', 'Skills', 'SKILL.md', 'skills/ship/SKILL.md', `---\nname: ship\ndescription: '${MARKUP}'\n---\nShip.\n`],
    ['command', 'Commands', 'ship.md', 'commands/ship.md', `Ship ${MARKUP}\n`],
    ['script', 'Scripts', 'run.sh', 'scripts/ship/run.sh', `echo '${MARKUP}'\n`],
  ]) {
    await panel(title);
    await press(`New ${kind}`);
    await fill('Name', 'ship');
    await fill('Description', 'Cut a release. Use when asked to ship.');
    await press('Create');
    await fill(file, text);
    await shoot(page, `${kind}-editor`);
    await press('Save');
    const row = page.getByRole('listitem').filter({ has: page.getByText(/^\/?ship$/) });
    if (kind === 'script') await press('Run', row);
    await sees(MARKUP, row);
    expect(project.read(`.tenon/${path}`)).toBe(text);
    await shoot(page, `${kind}s`);
    await stayedSafe();
    await press('Delete', row);
    await row.waitFor({ state: 'detached' });
    expect(project.exists(`.tenon/${path}`)).toBe(false);
  }

  await panel('Capabilities');
  await sees('bash', page.getByRole('region', { name: 'Tools' }));
  await sees('code-review', page.getByRole('region', { name: 'Skills' }));
  await shoot(page, 'capabilities');
  await panel('Plugins');
  await press('Remove', page.getByRole('listitem').filter({ hasText: 'mine.mjs' }));
  await sees('Removed mine in every project');
  await page.getByText('mine.mjs').waitFor({ state: 'detached' });
  await shoot(page, 'plugins');
  expect((await project.tenon(['plugin', 'list'])).stdout).not.toContain('mine.mjs');

  await panel('Memory');
  await sees('Nothing is remembered yet');
  for (const text of ['Deploys go out on Tuesdays', MARKUP]) {
    await fill('Text', text);
    await fill('Tags', 'ops');
    await page.getByLabel('Category').selectOption('fact');
    await press('Remember');
    await sees(text, page.getByRole('list'));
  }
  await sees('Fact2');
  await shoot(page, 'memory');
  await stayedSafe();
  await fill('Search', 'tuesdays');
  await expect.poll(() => page.getByRole('listitem').count()).toBe(1);
  await press('Delete');
  await sees('No memory fits');
  await sees('Total1');

  // With no model chosen, a prompt fails in words.
  await panel('Console');
  await fill('Prompt', 'Hello');
  await press('Send');
  await page.getByRole('alert').waitFor();
  studio.child.kill();
  await sees('Studio is not answering');
  await shoot(page, 'offline');
});

test('a telemetry report shows lanes, decisions and the log, and loads nothing', SLOW, async () => {
  const project = await testProject({
    files: { 'a.txt': 'a', 'b.txt': 'b' },
    script: [
      { calls: ['a.txt', 'b.txt', MARKUP].map((path) => ({ name: 'read', args: { path } })) },
      { calls: [{ name: 'task', args: { tasks: [{ goal: 'Look at a.txt', access: 'read' }] } }] },
      { calls: [{ name: 'read', args: { path: 'a.txt' } }] },
      'It says a.',
      `Done. ${MARKUP}`,
    ],
  });
  await project.tenon(['telemetry', '-o', 'empty.html']);
  await project.run('--yes', '-p', `Compare the files ${MARKUP}`);
  await project.tenon(['telemetry', '-o', 'report.html']);
  await (await visit(`file://${project.cwd}/empty.html`)).sees('Nothing has run here yet');

  const { page, sees, press, fill, stayedSafe } = await visit(`file://${project.cwd}/report.html`);
  await sees(`Compare the files ${MARKUP}`);
  await sees('Model calls5');
  await page.locator('.span.agent').click();
  await sees('done', page.locator('.detail'));
  await shoot(page, 'report');
  await press('Zoom in');
  await fill('Filter', 'failed');
  await expect.poll(() => page.getByRole('region', { name: 'Event log' }).getByRole('row').count()).toBe(2);
  await stayedSafe();
});
