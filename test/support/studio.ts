import { expect } from 'vitest';
import type { testProject } from './cli.ts';

/** Runs `tenon studio` on a free port unless one is given, until the test ends. */
export async function startStudio({ start }: Pick<Awaited<ReturnType<typeof testProject>>, 'start'>, port = '0') {
  const started = start(['studio', '--port', port]);
  await expect.poll(() => started.output.stdout || started.output.stderr).toMatch(/#token=.*\n/);
  const [link = '', url = '', token = ''] = /(http:\S+)#token=(\S+)/.exec(started.output.stdout) ?? [];
  async function api(method: string, path: string, body?: unknown, headers = {}) {
    const response = await fetch(`${url}api/${path}`, {
      method,
      headers: { authorization: `Bearer ${token}`, ...headers },
      body: typeof body === 'string' ? body : JSON.stringify(body),
    });
    return { status: response.status, data: JSON.parse((await response.text()) || 'null') };
  }
  return { ...started, link, url, token, api };
}
