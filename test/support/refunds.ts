import { expect } from 'vitest';
import { client, eventsOf, JWT, tokenFor } from './api.ts';
import { testProject } from './cli.ts';
import { soon } from './wait.ts';

/** Notes each refund, with whom it is for. */
const PLUGIN = `import { appendFileSync } from 'node:fs';
export default { name: 'shop', tenants: true, setup: (scope) => scope.tools.add({
  name: 'refund', description: 'Refund', input: { type: 'object' }, needsApproval: true,
  run: (_, { context }) => (appendFileSync('refunds', (context?.claims?.sub ?? 'owner') + '\\n'), 'Refunded'),
}) };`;

/** A project whose agent, `agent.json`, answers each message with one refund. */
export function refundProject(plugins: object = {}) {
  const server = { token: 'owner', jwt: JWT };
  const config = { extends: 'bare', model: 'openai/mock', plugins: { server, './shop.mjs': true, ...plugins } };
  return testProject({
    files: { refunds: '', 'shop.mjs': PLUGIN, 'agent.json': JSON.stringify(config) },
    script: (request) => {
      const { messages } = request.json();
      const result = messages.find(({ role }: { role: string }) => role === 'tool');
      return result ? `Told: ${result.content}` : { calls: [{ name: 'refund', args: {} }] };
    },
  });
}

/**
 * Two tenants' refunds wait, one suspended and one with its stream open, when the server is killed. Staff then approve
 * each twice at once, at as many `replicas`.
 */
export async function checkRefundsOutlastKill(plugins: object, replicas = 1): Promise<void> {
  const project = await refundProject(plugins);
  async function serve() {
    const running = project.start(['serve', '--port', '0', '--config', 'agent.json']);
    await soon(() => expect(running.output.stdout || running.output.stderr).toContain('Listening'));
    const url = /http\S+/.exec(running.output.stdout)?.[0];
    const as = async (tenant: string) => client(await tokenFor(tenant), url);
    return { ...running, owner: client('owner', url), as };
  }
  const first = await serve();
  const refund = { message: 'Refund', approvals: true };
  expect((await (await first.as('ada')).json('/api/chat', refund)).body.stopReason).toBe('awaiting_approval');
  for await (const { type } of eventsOf(await (await first.as('bob')).raw('/api/chat/stream', refund)))
    if (type === 'approval_request') break;
  first.child.kill('SIGKILL');
  await first.done;

  const servers = await Promise.all(Array.from({ length: replicas }, serve));
  const [one = first, other = one] = servers;
  const { body: waiting } = await one.owner.json('/api/approvals');
  expect(waiting).toMatchObject([{ tenant: 'ada' }, { tenant: 'bob' }]);
  expect((await other.owner.json('/api/approvals')).body).toEqual(waiting);
  for (const { tenant, turnId, approvalId } of waiting) {
    const yes = { turnId, approvalId, approved: true };
    const sent = await Promise.all([one, other].map(({ owner }) => owner.json('/api/chat/approve', yes)));
    expect(sent.map(({ status }) => status)).toContain(200);
    const customer = await other.as(tenant);
    await soon(async () =>
      expect((await customer.json(`/api/chat/turn?turnId=${turnId}`)).body).toMatchObject({ text: 'Told: Refunded' }),
    );
  }
  expect([project.read('refunds'), (await one.owner.json('/api/approvals')).body]).toEqual(['ada\nbob\n', []]);
}
