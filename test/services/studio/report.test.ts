import { expect, test } from 'vitest';
import { MARKUP } from '../../support/browser.ts';
import { testProject } from '../../support/cli.ts';
import { SLOW, shoot, visit } from '../../support/studio-page.ts';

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
