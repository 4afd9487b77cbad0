import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { ROOT } from '../../build/sources.ts';
import { launchBrowser, MARKUP, openPage } from '../support/browser.ts';
import { testProject } from '../support/cli.ts';
import { freePorts } from '../support/loopback.ts';
import { installPacked, run } from '../support/packed.ts';
import { appFolder, nextCommand } from '../support/web.ts';

const CARD = '4242 4242 4242 4242';

/** `next build` checks the types of this too. */
const TYPED = `import { tool } from 'ai';
import { tool as tool6 } from 'ai6';
import { createAgent, z } from 'tenon-agent';
import { toUIMessageStreamResponse } from 'tenon-agent/ai-sdk';
import { createAgent as createCore } from 'tenon-agent/core';
const inputSchema = z.object({ city: z.string() });
const seven = tool({ inputSchema, needsApproval: true, execute: ({ city }) => city });
const six = tool6({ inputSchema, execute: ({ city }) => city });
const agent = await createAgent({ tools: { seven, six }, agents: { a: { description: '', instructions: '', tools: { six } } } });
await createCore({ tools: [{ ...six, name: 'six' }, { name: 'own', description: '', input: {}, run: (_, { callId }) => callId }] });
toUIMessageStreamResponse((await agent.session()).stream('Hi', { schema: inputSchema }));
`;

function script(request) {
  const { messages, tools } = request.json();
  const last = messages.findLast(({ role }) => role === 'user' || role === 'tool');
  const said = JSON.stringify(last.content);
  if (said.includes('Which card')) return { text: ['It was ', CARD.slice(0, 9), CARD.slice(9)] };
  if (said.includes('I was charged')) return { calls: [{ name: 'transfer_to_billing' }] };
  if (said.includes('Refund order 7') && tools.some((tool) => tool.function.name === 'refund'))
    return { text: 'I will ask for that refund.', calls: [{ name: 'refund', args: { order: 7, reason: MARKUP } }] };
  return said.includes('$129') ? 'Your $129 is on its way.' : 'Billing here. How can I help?';
}

test('the support app hands over, blocks an answer, and pays a refund once after it was killed', async () => {
  const next = await nextCommand();
  const app = appFolder(next);
  onTestFinished(() => rmSync(app, { recursive: true, force: true }));
  await installPacked(app, { 'typed.ts': TYPED });
  cpSync(join(ROOT, 'docs/examples/support'), app, { recursive: true });
  const { env: model, server: host } = await testProject({ script });
  const env = { ...model, MODEL: 'openai/mock', STAFF_PASSWORD: 'sesame', NEXT_TELEMETRY_DISABLED: '1' };
  await run(app, [next, 'build'], env);

  const [port] = await freePorts(1);
  const url = `http://localhost:${port}`;
  async function serve(): Promise<ChildProcess> {
    const args = ['start', '-H', 'localhost', '-p', `${port}`];
    const server = spawn(next, args, { cwd: app, env, stdio: ['ignore', 'ignore', 'inherit'] });
    onTestFinished(() => void server.kill('SIGKILL'));
    await vi.waitFor(() => fetch(url), 60_000);
    return server;
  }
  const ledger = join(app, '.data/refunds.txt');
  const refunds = () => (existsSync(ledger) ? readFileSync(ledger, 'utf8').trim().split('\n') : []);
  const first = await serve();
  const browser = await launchBrowser();
  onTestFinished(() => browser.close());
  const { page, faults } = await openPage(browser);
  const shoot = (one, name) => process.env.TENON_SHOTS && one.screenshot({ path: join(process.env.TENON_SHOTS, name) });
  async function say(text: string, answer: string): Promise<void> {
    await page.getByRole('button', { name: 'Send', disabled: false }).waitFor();
    await page.getByLabel('Message').fill(text);
    await page.getByRole('button', { name: 'Send' }).click();
    await page.getByText(answer).waitFor();
  }

  await page.goto(url);
  await say('I was charged for a saw that never came.', 'Billing here');
  await page.getByText('You are now talking to billing').waitFor();
  await say('Which card did I pay with?', 'I cannot share card details here.');
  expect(await page.content()).not.toContain('4242');
  await say('Refund order 7, please.', 'Our staff are reviewing your refund');
  await shoot(page, 'support-waiting.png');

  const id = page.url().split('/').at(-1);
  const stored = await (await page.request.get(`${url}/api/chat?id=${id}`)).text();
  expect(stored).toContain('I cannot share');
  expect(stored).not.toContain('4242 ');
  const stranger = await openPage(browser);
  await stranger.page.goto(page.url());
  expect(await (await stranger.page.request.get(`${url}/api/chat?id=${id}`)).json()).toEqual([]);
  expect((await page.request.get(`${url}/staff`)).status()).toBe(401);

  first.kill('SIGKILL');
  await once(first, 'exit');
  await expect(fetch(url)).rejects.toThrow();
  await serve();
  expect(refunds()).toEqual([]);

  const staff = await browser.newContext({ httpCredentials: { username: 'staff', password: 'sesame' } });
  const desks = [await staff.newPage(), await staff.newPage()];
  for (const desk of desks) await desk.goto(`${url}/staff`);
  await shoot(desks[0], 'support-staff.png');
  expect(await desks[0].evaluate('window.ran')).toBeUndefined();
  await Promise.all(desks.map((desk) => desk.getByRole('button', { name: 'Approve' }).click()));
  for (const desk of desks) await desk.getByText('Nothing waits').waitFor();

  await page.getByText('Your $129 is on its way.').waitFor();
  const before = await page.getByRole('log').innerText();
  await page.reload();
  await page.getByText('Refund paid').waitFor();
  expect(await page.getByRole('log').innerText()).toBe(before);
  await shoot(page, 'support-paid.png');
  expect(refunds()).toEqual([expect.stringMatching(/^guest-\w+ 7$/)]);
  // The shop would refuse a second refund, and the model would have been told so.
  expect(host.requests.map(({ body }) => `${body}`).join()).not.toContain('refunded already');
  expect([host.requests.length, faults]).toEqual([5, []]);
}, 600_000);
