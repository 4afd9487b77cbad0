import { spawn } from 'node:child_process';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { scratch, writeFiles } from 'tenon-agent/testing';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { testProject } from '../support/cli.ts';
import { freePorts } from '../support/loopback.ts';
import { installPacked, run } from '../support/packed.ts';
import { fromNpm } from '../support/programs.ts';
import { expectRefund, SDK_ENTRIES, supportAgent } from '../support/support-agent.ts';
import { appFolder, nextCommand } from '../support/web.ts';

vi.setConfig({ testTimeout: 300_000, hookTimeout: 300_000 });

describe('esbuild', () => {
  const { cwd, userHome: elsewhere, remove } = scratch();
  let esbuild: string;
  beforeAll(async () => {
    esbuild = await fromNpm('esbuild', ['esbuild@0.28.2']);
    await installPacked(cwd);
  });
  afterAll(remove);

  async function bundle(source: string, ...flags: string[]): Promise<void> {
    writeFiles(cwd, { 'main.js': source });
    const { stderr } = await run(cwd, [
      esbuild,
      'main.js',
      '--bundle',
      '--platform=node',
      '--log-level=warning',
      ...flags,
    ]);
    expect(stderr).toBe('');
  }

  const cases = SDK_ENTRIES.flatMap((entry) => [[entry, 'esm', 'mjs'] as const, [entry, 'cjs', 'cjs'] as const]);
  test.each(cases)('a bundle of %s as %s runs where nothing is installed', async (entry, format, extension) => {
    const file = join(elsewhere, `main.${extension}`);
    await bundle(
      `${supportAgent(entry)} ask(process.env).then(console.log);`,
      `--format=${format}`,
      `--outfile=${file}`,
    );
    await expectRefund(async (env) => (await run(elsewhere, [process.execPath, file], env)).stdout);
  });

  test.each(['esm', 'cjs'])(
    'a coding agent in %s searches, runs commands and loads a TypeScript config',
    async (format) => {
      const file = join(cwd, format === 'esm' ? 'coder.mjs' : 'coder.cjs');
      const source = `import { createAgent } from 'tenon-agent';
      createAgent({ config: 'agent.ts', approve: () => true }).then(async (agent) => {
        await (await agent.session()).prompt('Look around');
        await agent.dispose();
      });`;
      await bundle(source, `--format=${format}`, `--outfile=${file}`);
      const calls = [
        { name: 'grep', args: { pattern: 'needle' } },
        { name: 'bash', args: { command: 'echo $((6 * 7))' } },
      ];
      const project = await testProject({
        files: {
          'a.txt': 'a needle\n',
          'agent.ts':
            "import { defineConfig } from 'tenon-agent'; export default defineConfig({ model: 'openai/mock' as string });",
        },
        script: [{ calls }, 'Done.'],
      });
      await run(project.cwd, [process.execPath, file], project.env);
      const results = project.server.requests[1].json().messages.filter(({ role }) => role === 'tool');
      expect(results.map(({ content }) => content)).toEqual(
        ['a needle', '42'].map((text) => expect.stringContaining(text)),
      );
    },
  );

  /** The minified bytes of a program that uses all of these modules, apart from chunks that load late. */
  async function weight(...modules: string[]): Promise<number> {
    const source = modules.map((name, at) => {
      const names = { kernel: '{ createScope as _, defineTool }', core: '{ createAgent as _, defineTool }' }[name];
      return `import ${(names ?? '_').replace('_', `_${at}`)} from 'tenon-agent/${name}'; console.log(_${at});`;
    });
    await bundle(source.join('\n'), '--format=esm', '--minify', '--splitting', '--outdir=out', '--metafile=meta.json');
    const { outputs } = JSON.parse(readFileSync(join(cwd, 'meta.json'), 'utf8'));
    const early = new Set(['out/main.js']);
    for (const file of early)
      for (const { path, kind, external } of outputs[file].imports)
        if (kind === 'import-statement' && !external) early.add(path);
    return [...early].reduce((sum, file) => sum + outputs[file].bytes, 0);
  }

  test('a program on the kernel is at most 60 KB, one on core 150 KB, and a plugin adds only itself', async () => {
    expect(await weight('kernel')).toBeLessThanOrEqual(60_000);
    expect(await weight('core', 'plugins/openai')).toBeLessThanOrEqual(150_000);
    const core = await weight('core');
    for (const [plugin, most] of Object.entries({ anthropic: 10_000, postgres: 10_000, todo: 10_000, mcp: 30_000 }))
      expect((await weight('core', `plugins/${plugin}`)) - core, plugin).toBeLessThan(most);
  });
});

describe('Next', () => {
  let next: string;
  let app: string;
  const routeOf = (entry: string): string => entry.replace('/', '-');
  const quiet = { PATH: process.env.PATH, NEXT_TELEMETRY_DISABLED: '1' };

  beforeAll(async () => {
    next = await nextCommand();
    app = appFolder(next);
    const routes = SDK_ENTRIES.map((entry) => [
      `app/${routeOf(entry)}/route.js`,
      `${supportAgent(entry)} export const POST = async (request) => new Response(await ask(await request.json()));`,
    ]);
    await installPacked(app, Object.fromEntries(routes));
  });
  afterAll(() => rmSync(app, { recursive: true, force: true }));

  test.each(['--turbopack', '--webpack'])('next build %s needs no config, and its routes answer', async (bundler) => {
    const { stdout, stderr } = await run(app, [next, 'build', bundler], quiet);
    expect(stdout + stderr).not.toMatch(/warning/i);
    const [port] = await freePorts(1);
    const server = spawn(next, ['start', '-H', '127.0.0.1', '-p', `${port}`], {
      cwd: app,
      env: quiet,
      stdio: ['ignore', 'ignore', 'inherit'],
    });
    onTestFinished(() => void server.kill());
    await vi.waitFor(() => fetch(`http://127.0.0.1:${port}`), 60_000);
    for (const entry of SDK_ENTRIES) {
      await expectRefund(async (env) => {
        const body = JSON.stringify({ ...env, TENON_HOME: env.HOME });
        return (await fetch(`http://127.0.0.1:${port}/${routeOf(entry)}`, { method: 'POST', body })).text();
      });
    }
  });
});
