import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { MARKUP } from '../../support/browser.ts';
import { testProject } from '../../support/cli.ts';
import { startStudio } from '../../support/studio.ts';
import { inStudio, SLOW, shoot, visit } from '../../support/studio-page.ts';

const daemonWith = (goal) =>
  `plugins:\n  daemon:\n    triggers:\n      # Every night\n      nightly: { goal: ${goal} }\n`;

test("the triggers are the config's, and removing a plugin loses nothing and breaks nothing", SLOW, async () => {
  const { project, page, row, questions, sees, press, panel } = await inStudio({ config: daemonWith('Old goal') });
  onTestFinished(async () => void (await project.tenon(['daemon', 'stop'])));
  const file = join(project.home, 'config.yaml');
  await panel('Daemon');
  await press('Start daemon');
  await sees('Old goal', row('nightly'));
  writeFileSync(file, daemonWith('Fresh work'));
  await press('Stop daemon');
  await press('Start daemon');
  await sees('Fresh work', row('nightly'));
  await press('Stop daemon');
  await sees('stopped');
  writeFileSync(file, daemonWith('Later work'));
  await sees('Later work', row('nightly'));
  await press('Add its goal now');
  await panel('Goals');
  await sees('Later work');

  await panel('Plugins');
  await press('Remove', row('workspace'));
  await sees(/needed by .*files/, row('workspace'));
  expect(questions.asked).toEqual(['Remove "workspace" in every project of yours?']);
  await press('Remove', row('daemon'));
  await row('daemon').waitFor({ state: 'detached' });
  expect(await page.evaluate(() => document.activeElement.tagName)).not.toBe('BODY');
  expect((await project.tenon(['daemon', 'triggers'])).stdout).not.toContain('Later work');
  await project.tenon(['plugin', 'add', 'daemon']);
  expect(readFileSync(file, 'utf8')).toBe(daemonWith('Later work'));
});

test('memories are found by the starts of words, all of them, as they are now', SLOW, async () => {
  const { project, studio, page, fill, sees, press, panel } = await inStudio();
  const [{ id }] = (await studio.api('GET', 'instances')).data;
  for (let at = 0; at < 55; at++) await studio.api('POST', `instances/${id}/memory`, { text: `Deployment ${at}` });
  await panel('Memory');
  await fill('Text', 'We write C sharp');
  await fill('Tags', 'c#, #dotnet');
  await press('Remember');
  await sees('#c# · #dotnet');
  await fill('Search', 'deploym');
  await sees('These are the best 50.');
  await press('Show more');
  const count = () => page.getByRole('listitem').count();
  await expect.poll(count).toBe(55);
  await project.tenon(['memory', 'add', 'Deployments are on Fridays']);
  await sees('on Fridays');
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
