import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, existsSync, mkdtempSync, readdirSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { AwsClient } from 'aws4fetch';
import pg from 'pg';
import { afterAll, beforeAll, vi } from 'vitest';
import { freePorts } from './loopback.ts';
import { fromCondaForge } from './programs.ts';

const HOST = '127.0.0.1';
const STARTING = { timeout: 90_000, interval: 100 };
const run = promisify(execFile);

async function end(child: ChildProcess, signal: NodeJS.Signals): Promise<void> {
  if (child.kill(signal)) await once(child, 'exit');
}

/** PostgreSQL refuses to run as root. It then runs as nobody, so root's own cache will not do. */
const IS_ROOT = process.getuid?.() === 0;

async function postgresPrograms(): Promise<string> {
  const debian = '/usr/lib/postgresql';
  const found = (existsSync(debian) ? readdirSync(debian) : [])
    .filter((version) => Number(version) >= 14)
    .map((version) => join(debian, version, 'bin/initdb'))
    .find(existsSync);
  const prefix = IS_ROOT ? '/var/cache/tenon-dev/postgresql' : undefined;
  return dirname(realpathSync(found ?? (await fromCondaForge('initdb', ['postgresql'], prefix))));
}

/** A real PostgreSQL on loopback. */
export async function startPostgres() {
  const folder = mkdtempSync(join(tmpdir(), 'tenon-postgres-'));
  const user = IS_ROOT ? { uid: 65534, gid: 65534 } : {};
  if (user.uid) chownSync(folder, user.uid, user.gid);
  const [bin, [port], data] = [await postgresPrograms(), await freePorts(1), join(folder, 'data')];
  const as = { ...user, cwd: folder, env: { LC_ALL: 'C' } };
  await run(join(bin, 'initdb'), ['-D', data, '-U', 'tenon', '-A', 'trust', '-E', 'UTF8', '--no-sync'], as);
  const urlOf = (database: string): string => `postgres://tenon@${HOST}:${port}/${database}`;

  async function query(url: string, text: string) {
    const client = new pg.Client(url).on('error', () => {});
    await client.connect();
    return (await client.query(text).finally(() => client.end())).rows;
  }

  let server: ChildProcess;
  async function start(): Promise<void> {
    const args = ['-D', data, '-h', HOST, '-p', `${port}`, '-k', '', '-c', 'fsync=off'];
    server = spawn(join(bin, 'postgres'), args, { ...as, stdio: 'ignore' });
    await vi.waitFor(() => query(urlOf('postgres'), 'SELECT'), STARTING);
  }
  await start();

  let made = 0;
  /** Without a checkpoint or a goodbye, as in a crash. */
  const crash = (): Promise<void> => end(server, 'SIGQUIT');
  return {
    query,
    start,
    crash,
    stop: () => crash().then(() => rmSync(folder, { recursive: true, force: true })),
    /** The URL of an empty database. */
    async database(): Promise<string> {
      const name = `test${++made}`;
      await query(urlOf('postgres'), `CREATE DATABASE ${name}`);
      return urlOf(name);
    },
  };
}

/** One PostgreSQL for all the tests of the file that calls this. */
export function sharedPostgres(): Awaited<ReturnType<typeof startPostgres>> {
  const postgres = {} as Awaited<ReturnType<typeof startPostgres>>;
  beforeAll(async () => void Object.assign(postgres, await startPostgres()), 600_000);
  afterAll(() => postgres.stop?.());
  return postgres;
}

/** SeaweedFS on loopback, with the bucket `tenon`. It checks signatures. */
export async function startS3() {
  const weed = await fromCondaForge('weed', ['seaweedfs']);
  const folder = mkdtempSync(join(tmpdir(), 'tenon-s3-'));
  const key = { accessKeyId: 'tenon', secretAccessKey: 'a-secret-for-tests' };
  const credentials = [{ accessKey: key.accessKeyId, secretKey: key.secretAccessKey }];
  const identities = [{ name: 'tenon', credentials, actions: ['Admin', 'Read', 'Write', 'List'] }];
  writeFileSync(join(folder, 's3.json'), JSON.stringify({ identities }));
  const names = ['s3', 'master', 'volume', 'filer'].flatMap((part) => [`${part}.port`, `${part}.port.grpc`]);
  const ports = await freePorts(names.length);
  const server = spawn(
    weed,
    [
      ...['server', `-dir=${folder}`, `-ip=${HOST}`, `-ip.bind=${HOST}`, '-master.telemetry=false'],
      ...['-master.peers=none', '-master.volumeSizeLimitMB=64', '-volume.max=32', '-volume.minFreeSpace=0'],
      ...[
        '-s3',
        '-s3.config=s3.json',
        '-s3.port.iceberg=0',
        '-s3.localSocket=s3.sock',
        '-filer.localSocket=filer.sock',
      ],
      ...names.map((name, at) => `-${name}=${ports[at]}`),
    ],
    { cwd: folder, env: { HOME: folder, AWS_EC2_METADATA_DISABLED: 'true' }, stdio: 'ignore' },
  );
  const endpoint = `http://${HOST}:${ports[0]}`;
  const client = new AwsClient({ ...key, service: 's3', region: 'us-east-1', retries: 0 });
  const stop = () => end(server, 'SIGKILL').then(() => rmSync(folder, { recursive: true, force: true }));
  const ready = async (): Promise<void> => {
    await client.fetch(`${endpoint}/tenon`, { method: 'PUT' });
    const { ok, status } = await client.fetch(`${endpoint}/tenon/ready`, { method: 'PUT', body: 'yes' });
    if (!ok) throw new Error(`SeaweedFS answers ${status}.`);
  };
  await vi.waitFor(ready, STARTING).catch((error) => stop().then(() => Promise.reject(error)));
  return { endpoint, key, client, stop };
}
