import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { create } from 'tar';
import { type Files, scratch, writeFiles } from 'tenon-agent/testing';
import { onTestFinished } from 'vitest';
import { listen } from './loopback.ts';

type Manifest = { name: string; version: string; description?: string; keywords?: string[]; [key: string]: unknown };

/**
 * An npm registry on this machine, with the package documents and the `/-/v1/search` of npm's REGISTRY-API.md. `env`
 * points npm at it.
 */
export async function testRegistry() {
  const { cwd, remove } = scratch();
  const versions: Manifest[] = [];
  const searches: string[] = [];

  function search(text: string): object {
    searches.push(text);
    const latest = [...new Map(versions.map((one) => [one.name, one])).values()];
    const objects = latest
      .filter(({ name, description, keywords }) =>
        text
          .split(' ')
          .every((word) =>
            word.startsWith('keywords:')
              ? keywords?.includes(word.slice(9))
              : `${name} ${description}`.toLowerCase().includes(word),
          ),
      )
      .map(({ name, version, description, keywords }) => ({
        package: { name, version, description, keywords, date: new Date(0), links: {}, maintainers: [] },
        score: { final: 1, detail: { quality: 1, popularity: 1, maintenance: 1 } },
        searchScore: 1,
      }));
    return { objects, total: objects.length, time: new Date(0) };
  }

  const server = createServer((request, response) => {
    const { pathname, searchParams } = new URL(request.url ?? '', 'http://127.0.0.1');
    if (/^\/\d+\.tgz$/.test(pathname)) return response.end(readFileSync(join(cwd, pathname)));
    response.setHeader('content-type', 'application/json');
    if (pathname === '/-/v1/search') return response.end(JSON.stringify(search(searchParams.get('text') ?? '')));
    const name = decodeURIComponent(pathname.slice(1));
    const own = versions.filter((one) => one.name === name);
    if (own.length === 0) return response.writeHead(404).end('{}');
    const all = Object.fromEntries(own.map((one) => [one.version, one]));
    return response.end(JSON.stringify({ name, 'dist-tags': { latest: own.at(-1)?.version }, versions: all }));
  });
  const url = `http://127.0.0.1:${await listen(server)}`;
  onTestFinished(() => void server.close(remove));

  function publish(manifest: Manifest, files: Files = {}): void {
    const [folder, file] = [join(cwd, String(versions.length)), `${versions.length}.tgz`];
    writeFiles(join(folder, 'package'), { ...files, 'package.json': JSON.stringify(manifest) });
    create({ file: join(cwd, file), cwd: folder, gzip: true, sync: true }, ['package']);
    const shasum = createHash('sha1')
      .update(readFileSync(join(cwd, file)))
      .digest('hex');
    versions.push({ ...manifest, dist: { tarball: `${url}/${file}`, shasum } });
  }

  const env = { npm_config_registry: url, npm_config_audit: 'false', npm_config_update_notifier: 'false' };
  return { env, searches, publish, close: () => server.close() };
}
