import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { scratch, writeFiles } from 'tenon-agent/testing';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { testProject } from '../support/cli.ts';
import { freePorts } from '../support/loopback.ts';
import { installPacked, run } from '../support/packed.ts';
import { binaryFromNpm, fromNpm } from '../support/programs.ts';
import { expectRefund, SDK_ENTRIES, supportAgent } from '../support/support-agent.ts';

vi.setConfig({ testTimeout: 120_000, hookTimeout: 300_000 });

const { cwd, remove } = scratch();
beforeAll(() => installPacked(cwd));
afterAll(remove);

const QUIET = { DO_NOT_TRACK: '1', DENO_NO_UPDATE_CHECK: '1', NO_COLOR: '1' };
const RUNTIMES = {
  Bun: async () => [await binaryFromNpm('bun', '1.5.0', /@oven.*bin.bun$/), '--no-install'],
  Deno: async () => [await binaryFromNpm('deno', '2.9.6', /@deno.*.deno$/), 'run', '--allow-all'],
};

describe.each(Object.entries(RUNTIMES))('on %s', (_, command) => {
  test.each(SDK_ENTRIES)('a program on %s runs', async (entry) => {
    writeFiles(cwd, { 'main.js': `${supportAgent(entry)} console.log(await ask(process.env));` });
    await expectRefund(async (env) => (await run(cwd, [...(await command()), 'main.js'], { ...env, ...QUIET })).stdout);
  });

  test('-p searches, edits, runs commands and a plugin, and goes on with its session', async () => {
    const call = (name, args) => ({ calls: [{ name, args }] });
    const project = await testProject({
      files: {
        'a.txt': 'a needle\n',
        'tenon.config.ts': `import { defineTool, z } from 'tenon-agent';
          const double = defineTool({ name: 'double', description: 'Doubles', input: z.object({ n: z.number() }), run: ({ n }) => n * 2 });
          export default { plugins: [{ name: 'mine', setup: (scope) => scope.tools.add(double) }] };`,
      },
      script: [
        call('grep', { pattern: 'needle' }),
        call('read', { path: 'a.txt' }),
        call('edit', { path: 'a.txt', old_string: 'needle', new_string: 'thread' }),
        call('bash', { command: 'cat a.txt' }),
        call('bash', { command: 'sleep 600 & echo left' }),
        call('double', { n: 21 }),
        'Done.',
        'Again.',
      ],
    });
    const tenon = [...(await command()), join(cwd, 'node_modules/tenon-agent/dist/tenon.cjs'), '-m', 'openai/mock'];
    const prompt = (...args) =>
      run(project.cwd, [...tenon, '--trust', '--yes', '-p', ...args], { ...project.env, ...QUIET });
    expect((await prompt('Look around')).stdout).toBe('Done.\n');
    expect((await prompt('-c', 'Once more')).stdout).toBe('Again.\n');
    const results = project.server.requests[7].json().messages.filter(({ role }) => role === 'tool');
    expect(results.map(({ content }) => content)).toEqual(
      ['a needle', 'a needle', 'a.txt', 'a thread', 'left', '42'].map((text) => expect.stringContaining(text)),
    );
    expect(project.read('a.txt')).toBe('a thread\n');
  });
});

/** Starts a worker whose source defines `ask(env)`, and gives a function that calls that in a request. */
async function inWorkerd(source: string): Promise<(env: object) => Promise<string>> {
  const [port] = await freePorts(1);
  writeFiles(cwd, {
    'worker.js': `${source} export default { fetch: async (request) => new Response(await ask(await request.json())) };`,
    'worker.capnp': `using Workerd = import "/workerd/workerd.capnp";
      const config :Workerd.Config = (
        services = [
          (name = "main", worker = (
            modules = [(name = "worker", esModule = embed "bundled.js")],
            compatibilityDate = "2026-01-01",
            compatibilityFlags = ["nodejs_compat"])),
          (name = "internet", network = (allow = ["local"])),
        ],
        sockets = [(name = "http", address = "127.0.0.1:${port}", http = (), service = "main")]);`,
  });
  const asWrangler = ['--bundle', '--format=esm', '--conditions=workerd,worker,browser', '--external:node:*'];
  await run(cwd, [await fromNpm('esbuild', ['esbuild@0.28.2']), 'worker.js', ...asWrangler, '--outfile=bundled.js']);
  const workerd = await binaryFromNpm('workerd', '1.20261217.1', /@cloudflare.*bin.workerd$/);
  const server = spawn(workerd, ['serve', 'worker.capnp'], {
    cwd,
    stdio: ['ignore', 'ignore', 'inherit'],
  });
  onTestFinished(() => void server.kill('SIGKILL'));
  const post = (env) => fetch(`http://127.0.0.1:${port}`, { method: 'POST', body: JSON.stringify(env) });
  return async (env) => (await vi.waitFor(() => post(env), 20_000)).text();
}

describe('in workerd', () => {
  test('core runs a provider and a zod tool, request after request', async () => {
    const ask = await inWorkerd(supportAgent('tenon-agent/core'));
    await expectRefund(ask);
    await expectRefund(ask);
  });

  test('one agent serves many requests, and refuses a call that it cannot check', async () => {
    const ask = await inWorkerd(`import { createAgent } from 'tenon-agent/core';
      import openai from 'tenon-agent/plugins/openai';
      const plain = { name: 'plain', description: '', input: { type: 'object' }, needsApproval: false, run: () => 'ran' };
      let agent;
      async function ask(env) {
        agent ??= await createAgent({ model: 'openai/mock', plugins: [openai], tools: [plain], env });
        const session = await agent.session({ id: 'chat', create: true });
        return (await session.prompt('Go').finally(session.close)).text;
      }`);
    const { env, server } = await testProject({ script: [{ calls: [{ name: 'plain' }] }, 'One', 'Two'] });
    expect([await ask(env), await ask(env)]).toEqual(['One', 'Two']);
    const [, , result, ...later] = server.requests[2].json().messages;
    expect([result.content, later.length]).toEqual([
      expect.stringMatching(/Code generation from strings disallowed/),
      2,
    ]);
  });
});
