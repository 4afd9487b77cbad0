import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startStudio } from '../../support/studio.ts';
import { inStudio, SLOW, shoot } from '../../support/studio-page.ts';

const script = (name, code, more = '') => ({
  [`.tenon/scripts/${name}/script.yaml`]: `description: The ${name} script\nentrypoint: run.sh\n${more}`,
  [`.tenon/scripts/${name}/run.sh`]: code,
});

test(
  'an edit saves both files or neither, a broken script can be mended, and drafts outlive Studio',
  SLOW,
  async () => {
    const { project, studio, page, row, field, fill, sees, press, panel, enter } = await inStudio({
      files: { ...script('lint', 'echo old\n'), ...script('test', ''), ...script('torn', '', 'args: [') },
    });
    await fill('Prompt', 'Half a thought');
    await panel('Scripts');
    await sees('It cannot run', row('torn'));
    await shoot(page, 'scripts-broken');
    await press('Edit', row('torn'));
    await fill('script.yaml', 'entrypoint: run.sh\n');
    await press('Save');
    await row('torn').getByRole('button', { name: 'Run' }).waitFor();

    await press('Edit', row('lint'));
    await fill('run.sh', 'echo new\n');
    for (const [yaml, cause] of [
      ['description: none', 'no entrypoint'],
      ['name: test\nentrypoint: run.sh', '"test" is taken'],
    ]) {
      await fill('script.yaml', yaml);
      await press('Save');
      await sees(cause, page.getByRole('alert'));
      expect(project.read('.tenon/scripts/lint/run.sh')).toBe('echo old\n');
    }
    await page.goBack();
    await sees('unsaved changes', row('lint'));

    studio.child.kill();
    await studio.done;
    const again = await startStudio(project, new URL(studio.url).port);
    await fill('Token', ` “${again.token}” `);
    await press('Sign in');
    await enter('studio');
    await expect.poll(() => field('Prompt').inputValue()).toBe('Half a thought');
    await panel('Scripts');
    await press('Edit', row('lint'));
    await fill('script.yaml', 'entrypoint: run.sh\n');
    await press('Save');
    await row('lint').waitFor();
    expect(project.read('.tenon/scripts/lint/run.sh')).toBe('echo new\n');
    expect(await row('lint').textContent()).not.toContain('unsaved');

    const tab = await page.context().newPage();
    await tab.goto(again.url);
    await tab.locator('.instances').waitFor();

    // An address that cannot be decoded still gives a page.
    for (const [hash, shown] of [
      ['#/%ff', 'That instance has ended'],
      ['#token=%ff', 'Sign in'],
    ]) {
      await tab.goto(new URL(hash, again.url).href);
      await tab.reload();
      await tab.getByText(shown).first().waitFor();
    }
  },
);

test('a script runs once it is trusted, takes arguments, and goes on through a reload', SLOW, async () => {
  const code =
    'seq 300; printf "\\033[31mHi $SCRIPT_ARG_WHO\\033[0m\\n"; until [ -e go ]; do sleep 0.1; done; echo Later; sleep 60';
  const { project, page, row, fill, sees, press, panel } = await inStudio({
    files: script('greet', code, 'args: { who: { required: true } }'),
  });
  await panel('Scripts');
  await fill('who', 'Ann Lee');
  await press('Run');
  await sees('trust the project');
  await sees('.tenon/scripts/greet/run.sh', page.getByRole('region', { name: 'Not trusted yet' }));
  await shoot(page, 'scripts-untrusted');
  await press('Trust this project');
  await page.getByText('untrusted').waitFor({ state: 'detached' });
  await press('Run');
  const output = row('greet').locator('.output');
  await expect.poll(() => output.textContent()).toMatch(/\n300\nHi Ann Lee$/);
  expect((await output.boundingBox()).height).toBeLessThan(400);
  await page.reload();
  writeFileSync(join(project.cwd, 'go'), '');
  await sees('Later', output);
  await shoot(page, 'scripts-running');
  await press('Stop');
  await sees('stopped', row('greet'));

  await project.tenon(['trust', '--revoke']);
  await press('New script');
  await fill('Name', 'fresh');
  await press('Create');
  await press('Back');
  await sees('untrusted', row('fresh'));
  await project.tenon(['trust']);
  await press('Run', row('fresh'));
  await sees('Exit status 0', row('fresh'));
});
