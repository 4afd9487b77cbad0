import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratch } from 'tenon-agent/testing';
import { vi } from 'vitest';
import { freePorts } from './loopback.ts';
import { fromCondaForge } from './programs.ts';
import { tinyModel } from './tiny-model.ts';

const program = async () => process.env.LLAMA_SERVER || fromCondaForge('llama-server', ['llama.cpp=*=cpu*']);

/** A real llama-server with the tiny model, for which one token is one byte. */
export async function startLlama(model: { calls?: boolean } = {}) {
  const { cwd, remove } = scratch();
  writeFileSync(join(cwd, 'tiny.gguf'), tinyModel(model));
  const [command, [port]] = [await program(), await freePorts(1)];
  const flags = `-m tiny.gguf -c 4096 --jinja -np 1 -t 1 --seed 1 --offline --host 127.0.0.1 --port ${port}`.split(' ');
  const child = spawn(command, flags, { cwd, stdio: 'ignore' });
  await once(child, 'spawn');
  const closed = once(child, 'close');
  const stop = () => {
    child.kill('SIGKILL');
    return closed.then(remove);
  };
  const origin = `http://127.0.0.1:${port}`;
  const healthy = () =>
    fetch(`${origin}/health`).then(
      ({ ok }) => ok,
      () => false,
    );
  await vi.waitUntil(healthy, { timeout: 60_000 }).catch(async () => {
    await stop();
    throw new Error(`${command} did not start`);
  });
  return { origin, stop };
}
