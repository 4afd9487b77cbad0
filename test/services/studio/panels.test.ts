import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { bash } from '../../support/model-server.ts';
import { inStudio, SLOW, shoot } from '../../support/studio-page.ts';

const daemonWith = (goal) =>
  `plugins:\n  daemon:\n    triggers:\n      # Every night\n      nightly: { goal: ${goal} }\n`;

test(
  "a task takes a description and arguments, asks in its goal's name, and ends only after a question",
  SLOW,
  async () => {
    const report = `## Report\n\n${Array.from({ length: 12 }, (_, at) => `- Point ${at}`).join('\n')}`;
    const { project, page, card, questions, button, fill, sees, press, panel, enter } = await inStudio({
      config: "plugins: { permissions: { ask: ['bash(touch *)'], allow: [bash, script] } }",
      homeFiles: {
        '.tenon/scripts/wait/script.yaml': 'entrypoint: run.sh\nargs: [seconds]',
        '.tenon/scripts/wait/run.sh': 'echo "Waiting $SCRIPT_ARG_SECONDS"; sleep $SCRIPT_ARG_SECONDS',
      },
      script: [bash('touch x'), report],
    });
    onTestFinished(async () => void (await project.tenon(['daemon', 'stop'])));
    await panel('Goals');
    await fill('Title', 'Ship 2.0');
    await press('Add goal');
    await fill('Task', 'Write the report');
    await fill('Task description', 'Keep it short');
    for (const [label, wrong, error] of [
      ['After tasks', 'abc', /^After tasks: "abc" is not/],
      ['After tasks', '9', /no task 9 to depend on\.$/],
      ['Retries', '500', /^Retries: /],
    ]) {
      await fill(label, wrong);
      await press('Add task');
      await sees(error, page.getByRole('alert'));
      await fill(label, '');
    }
    await press('Add task');
    await page.getByRole('cell', { name: 'Write the report' }).waitFor();
    await page.keyboard.type('Wait');
    await fill('After tasks', '1');
    await fill('Script', 'wait');
    await fill('seconds', '60');
    await press('Add task');
    await sees('script wait seconds=60');

    await project.tenon(['daemon', 'start']);
    await sees('Ship 2.0 › task 1: Write the report', card);
    await fill('Reason', 'No files, please');
    await shoot(page, 'goals-approval');
    await press('Deny');
    const result = page.locator('td .markdown');
    await sees('Point 11', result);
    expect(await result.evaluate((one) => one.scrollHeight - one.clientHeight)).toBe(0);
    expect(String(project.server.requests[1].body)).toMatch(/Keep it short.*No files, please/);
    await shoot(page, 'goals-result');

    const places = () =>
      Promise.all(['Retry', 'Complete', 'Delete'].map(async (name) => (await button(name).boundingBox()).x));
    // The goal's counts are fetched apart from its tasks.
    await sees('50% done');
    const before = await places();
    questions.agree = false;
    await press('Complete');
    expect(questions.asked).toEqual(['Mark "Ship 2.0" as completed, and end its 1 unfinished task?']);
    questions.agree = true;

    await panel('← All instances');
    await enter('daemon');
    await sees('Waiting 60');
    await sees('script', page.locator('.call strong'));
    await shoot(page, 'daemon-working');
    await press('Stop');
    await panel('Goals');
    await sees('paused');
    expect(await places()).toEqual(before);
    await button('Resume').dblclick();
    await sees(/^(active|failed)$/);
    expect(await places()).toEqual(before);
  },
);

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

test(
  'a double click on Retry retries once and ends nothing, and a missing model is said without flags',
  SLOW,
  async () => {
    const { project, page, log, questions, button, say, sees, panel } = await inStudio({
      homeFiles: { '.tenon/config.yaml': '' },
    });
    await say('Hello');
    await sees(/^No model is configured\. To choose one, run "tenon setup" in a terminal\.$/, log);

    for (const line of ['add Ship', 'task 1 Publish', 'complete 1']) await project.tenon(['goal', ...line.split(' ')]);
    await panel('Goals');
    await sees('completed');
    const sent = [];
    page.on('request', (request) => request.method() !== 'GET' && sent.push(request.url().split('/').at(-1)));
    await button('Retry').dblclick({ delay: 150 });
    await sees('active');
    expect([sent, questions.asked]).toEqual([['retry'], []]);
  },
);
