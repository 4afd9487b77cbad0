import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { MARKUP } from '../../support/browser.ts';
import { bash } from '../../support/model-server.ts';
import { startStudio } from '../../support/studio.ts';
import { inStudio, SLOW, shoot, visit } from '../../support/studio-page.ts';
import { testTerminal } from '../../support/tmux.ts';

const config = 'plugins: { permissions: { ask: [bash, edit] } }';

test(
  'a long write keeps its buttons in view, a critical command defaults to No, and a wait is apart',
  SLOW,
  async () => {
    const content = Array.from({ length: 150 }, (_, at) => `const line${at} = ${at};\n`).join('');
    const { project, page, card, log, button, field, say, sees, press, panel } = await inStudio({
      files: { '.git/x': '' },
      config,
      script: [{ calls: [{ name: 'write', args: { path: 'long.js', content } }] }, bash('rm -r .git'), 'Left alone.'],
    });
    await say('Write it');
    await sees('Allow write?', card);
    expect((await card.textContent()).match(/line149/g)).toHaveLength(1);
    for (const width of [390, 1280]) {
      await page.setViewportSize({ width, height: 800 });
      for (const name of ['Yes, once', 'No', 'Send']) {
        const { y, height } = await button(name).boundingBox();
        expect(y + height).toBeLessThan(800);
      }
    }
    await shoot(page, 'approval');
    await sleep(1500);
    await press('Yes, once');
    await sees('rm -r .git', card);
    expect(await field('Prompt').evaluate((box) => box === document.activeElement)).toBe(true);
    await press('Yes, once');
    await sees('Really go ahead?', card);
    await sees('rm -r .git', card);
    await shoot(page, 'approval-critical');
    await page.keyboard.press('Enter');
    await sees('Left alone.');
    expect([project.exists('long.js'), project.exists('.git')]).toEqual([true, true]);

    await sees(/^\d+ ms · waited [\d.]+ s$/, log);
    await panel('Audit');
    const row = page.getByRole('row', { name: /long\.js/ });
    await sees(/^[\d.]+ s$/, row.locator('[data-heading=Waited]'));
    await sees(/^\d+ ms$/, row.locator('[data-heading=Took]'));
  },
);

test('calls that wait in runs which have ended are listed, and their answers resume the runs', SLOW, async () => {
  const { project, page, card, log, fill, sees, press, say, status } = await inStudio({
    config,
    script: [bash('echo refund >> ledger'), 'Refunded.', bash('touch deleted'), 'Kept.'],
  });
  expect((await project.run('--later', '-p', 'Refund order 7')).status).toBe(3);
  await sees('Refund order 7', card);
  await sees('echo refund >> ledger', card);
  await shoot(page, 'approval-suspended');
  await press('Approve');
  await sees('Refunded.', log);
  expect(project.read('ledger')).toBe('refund\n');
  await status('idle');

  await project.run('--later', '-p', 'Delete the account');
  await say('/resume Delete the');
  await sees('asking', log);
  await sees('touch deleted', card);
  await fill('Reason', 'The customer came back');
  await press('Deny');
  await sees('Kept.', log);
  expect(String(project.server.requests.at(-1).body)).toContain('The customer came back');
  expect([project.exists('deleted'), await card.count()]).toEqual([false, 0]);
});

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
