import { expect, onTestFinished, test } from 'vitest';
import { MARKUP } from '../../support/browser.ts';
import { testProject } from '../../support/cli.ts';
import { bash } from '../../support/model-server.ts';
import { startStudio } from '../../support/studio.ts';
import { inStudio, SLOW, shoot, visit } from '../../support/studio-page.ts';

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
