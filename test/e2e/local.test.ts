import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { writeFiles } from 'tenon-agent/testing';
import { expect, test } from 'vitest';
import { testProject } from '../support/cli.ts';
import { soon } from '../support/wait.ts';

const BYTES = Buffer.from('0123456789'.repeat(1000));
const HELLO = ['-m', 'local/default', 'hello'];
// Stands in for the runtime, which these tests stop short of.
const RUNTIME = '.tenon/peers/node-llama-cpp@3.22.3/node_modules/node-llama-cpp';
const homeFiles = {
  [`${RUNTIME}/package.json`]: '{}',
  [`${RUNTIME}/index.js`]: 'throw new Error("reached the runtime")',
};

async function hosting(script) {
  const project = await testProject({ script, homeFiles });
  const local = { url: `${project.server.url}/m.gguf`, sha256: createHash('sha256').update(BYTES).digest('hex') };
  writeFiles(project.home, { 'config.json': JSON.stringify({ plugins: { local } }) });
  return project;
}

test('nothing is downloaded without consent, and a cut download goes on from where it stopped', async () => {
  const { tenon, server, home } = await hosting([
    (response) => {
      response.writeHead(200, { 'content-length': BYTES.length }).write(BYTES.subarray(0, 4000));
      const sizes = () => readdirSync(join(home, 'models')).map((name) => statSync(join(home, 'models', name)).size);
      soon(() => expect(sizes()).toContain(4000)).finally(() => response.destroy());
    },
    (response) => response.writeHead(206).end(BYTES.subarray(Number(/\d+/.exec(response.req.headers.range)))),
  ]);
  expect(await tenon(HELLO)).toMatchObject({ status: 2, stderr: expect.stringContaining('--yes') });
  expect(server.requests).toEqual([]);
  expect((await tenon([...HELLO, '--yes'])).stderr).toContain('reached the runtime');
  expect(server.requests[1].headers.range).toBe('bytes=4000-');
  expect(readFileSync(join(home, 'models/m.gguf'))).toEqual(BYTES);
});

test('a download with the wrong bytes is not kept', async () => {
  const { tenon, home } = await hosting([(response) => response.end('<html>')]);
  expect((await tenon([...HELLO, '--yes'])).stderr).toContain('SHA-256');
  expect(readdirSync(join(home, 'models'))).toEqual([]);
});

test("an untrusted project's config cannot choose a model file", async () => {
  const { tenon } = await testProject({
    homeFiles,
    files: { 'm.gguf': '', 'tenon.config.yaml': 'model: local/m.gguf' },
  });
  expect((await tenon(['hello'])).stderr).toContain('tenon trust');
  expect((await tenon(['hello', '--trust'])).stderr).toContain('reached the runtime');
});

test("an untrusted project's persona cannot choose a model file", async () => {
  const files = {
    'tenon.config.yaml': 'persona: odd',
    '.tenon/personas/odd/.claude-plugin/plugin.json': { model: 'local/odd.gguf' },
    'odd.gguf': 'GGUF',
  };
  const { tenon } = await testProject({ files });
  expect(await tenon(['-p', 'hi'])).toMatchObject({ status: 2, stderr: expect.stringContaining('names a model file') });
});
