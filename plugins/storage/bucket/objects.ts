import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, type Scope } from 'tenon-agent/kernel';
import type {} from 'tenon-agent/plugins/http';
import { ADDRESS, type BucketOptions } from './options.ts';

type Headers = Record<string, string>;

/** What differs between the clouds. */
export interface Cloud {
  base: string;
  /** Makes a PUT fail with 412 if the object exists. */
  ifAbsent: Headers;
  sign(method: string, url: string, headers: Headers): Promise<Headers>;
}

/** The objects in a bucket. Keys must not need escaping in a URL or in XML. */
export interface Objects {
  /** `ageMs` is by the server's clock, to the second. */
  get(key: string): Promise<{ text: string; ageMs: number } | undefined>;
  put(key: string, text: string): Promise<void>;
  /** False if the key holds something else. Of writers that race, one wins. */
  add(key: string, text: string): Promise<boolean>;
  remove(key: string): Promise<void>;
  /** Lists keys in the order of their names. */
  list(prefix: string, max?: number): Promise<string[]>;
}

/** How many requests of one job are under way at once. */
export const AT_ONCE = 32;
const ATTEMPTS = 6;
const PAGE = 1000;
/** 409 is S3's answer to conditional writes that overlap. */
const passes = (status: number): boolean => status >= 500 || [408, 409, 429].includes(status);
const tagged = (xml: string, tag: string): string[] =>
  [...xml.matchAll(new RegExp(`<${tag}>([^<]*)<`, 'g'))].map(([, text = '']) => text);

export async function objectsAt(scope: Scope, options: BucketOptions): Promise<Objects> {
  const [, scheme = '', bucket = '', folder = ''] = ADDRESS.exec(options.url) ?? [];
  const root = folder.replace(/\/+/g, '/').slice(1) + (folder && '/');
  const make = scheme.toLowerCase() === 's3' ? (await import('./s3.ts')).s3 : (await import('./google.ts')).google;
  const cloud = make(scope, bucket, options);
  const failure = (cause: string): Error => new Error(`${options.url}: ${cause}. Check plugins.bucket and its key.`);

  async function send(method: string, path: string, body?: string, condition: Headers = {}) {
    const url = `${cloud.base}/${path}`;
    for (let attempt = 1; ; attempt++) {
      const headers = await cloud.sign(method, url, condition);
      const answer = await scope
        .get('http')
        .fetch(scope, url, { method, headers, body, idleMs: 30_000, redirect: 'manual' })
        .then(async (response) => ({ ...response, xml: await response.text(Number.POSITIVE_INFINITY) }))
        .catch((error) => (attempt < ATTEMPTS ? undefined : Promise.reject(failure(messageOf(error)))));
      if (answer && (!passes(answer.status) || attempt === ATTEMPTS)) {
        const { ok, status, xml: text, headers: received } = answer;
        const [code = ''] = ok ? [] : tagged(text, 'Code');
        if (ok || status === 412 || (status === 404 && method !== 'PUT' && code === 'NoSuchKey'))
          return { ok, text, received };
        throw failure(
          `the server answered ${[status, code, ...tagged(text, 'Message')].join(' ').trim().replace(/\.$/, '')}`,
        );
      }
      await sleep(25 * 2 ** attempt * (1 + Math.random()));
    }
  }

  const objects: Objects = {
    async get(key) {
      const { ok, text, received } = await send('GET', root + key);
      const time = (header: string): number => Date.parse(received.get(header) ?? '');
      return ok ? { text, ageMs: time('date') - time('last-modified') } : undefined;
    },
    put: async (key, text) => void (await send('PUT', root + key, text)),
    // If a write's response was lost, its retry is refused because the first attempt succeeded.
    add: async (key, text) =>
      (await send('PUT', root + key, text, cloud.ifAbsent)).ok || (await objects.get(key))?.text === text,
    remove: async (key) => void (await send('DELETE', root + key)),
    async list(prefix, max = Number.POSITIVE_INFINITY) {
      const keys: string[] = [];
      for (let more = true; more && keys.length < max; ) {
        const query = new URLSearchParams({
          'list-type': '2',
          prefix: root + prefix,
          'max-keys': `${Math.min(max, PAGE)}`,
        });
        if (keys.length > 0) query.set('start-after', keys.at(-1) as string);
        const { text } = await send('GET', `?${query}`);
        const page = tagged(text, 'Key');
        keys.push(...page);
        more = page.length > 0 && tagged(text, 'IsTruncated')[0] === 'true';
      }
      return keys.map((key) => key.slice(root.length));
    },
  };
  return objects;
}
