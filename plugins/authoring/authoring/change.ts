import { createHash } from 'node:crypto';
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { type Scope, UsageError } from 'tenon-agent/kernel';
import { contains } from 'tenon-agent/lib';
import type { AuthoredKind, AuthoredSource, EditItemInput } from './index.ts';
import { type AuthoredItem, filesOf, itemNamed, listed, whyReadOnly } from './items.ts';

const stampOf = (bytes: Uint8Array): string => createHash('sha256').update(bytes).digest('hex').slice(0, 16);

export async function show(
  scope: Scope,
  kind: AuthoredKind,
  name: string,
  signal: AbortSignal,
): Promise<AuthoredSource> {
  const item = await itemNamed(scope, kind, name, signal);
  const place = scope
    .get('resources')
    .places(scope, `${kind}s`)
    .find(({ path }) => contains(path, item.path));
  const files = [...filesOf(kind, item)].map(async ([file, path]) => {
    const text = await scope
      .get('resources')
      .read(scope, { trust: 'user', level: 'root', within: item.path, ...place, path });
    return { file, text, stamp: stampOf(readFileSync(path)), fixed: whyReadOnly(scope, kind, item, path) };
  });
  return { name, path: item.path, files: await Promise.all(files) };
}

type FileEdit = Pick<EditItemInput, 'file' | 'text' | 'stamp'>;

/** Throws unless the file may be given this text. */
async function prepare(scope: Scope, kind: AuthoredKind, item: AuthoredItem, { file, text, stamp }: FileEdit) {
  const files = filesOf(kind, item);
  const path = file === undefined ? [...files.values()][0] : files.get(file);
  if (!path)
    throw new UsageError(`"${item.name}" has no file "${file}" to edit. It has: ${[...files.keys()].join(', ')}`);
  const refusal = whyReadOnly(scope, kind, item, path);
  if (refusal) throw new UsageError(refusal);
  const before = readFileSync(path);
  if (stamp && stamp !== stampOf(before))
    throw new UsageError(`${path} has changed since you opened it. Copy your text, and open it again.`);
  if (/\.md$/i.test(path)) {
    await scope
      .get('resources')
      .parse(text)
      .catch((error) => {
        throw new UsageError(`Not saved: ${error.message}`);
      });
  }
  return { path, before, after: before.includes('\r\n') ? text.replace(/\r?\n/g, '\r\n') : text };
}

/** The item as it is listed after an edit. Throws if the edit broke it, or hid one of the `others` by taking its name. */
async function readBack(
  scope: Scope,
  kind: AuthoredKind,
  item: AuthoredItem,
  others: AuthoredItem[],
  signal: AbortSignal,
) {
  const causes: string[] = [];
  const undo = scope.on('event', (event) => event.type === 'warning' && causes.push(event.message));
  const saved = (await listed(scope, kind, signal).finally(undo)).find((one) => one.path === item.path);
  if (!saved || saved.problem) {
    const cause =
      saved?.problem ?? causes.find((one) => one.includes(item.path)) ?? 'check its name and its required fields';
    throw new UsageError(`Not saved, because the ${kind} could not be read like that: ${cause}`);
  }
  const rival = saved.name !== item.name && others.find(({ name }) => name.toLowerCase() === saved.name.toLowerCase());
  if (rival)
    throw new UsageError(`Not saved, because the name "${saved.name}" is taken by ${rival.path}. Choose another.`);
  return saved;
}

/** Edits an item's files, and puts all of them back if it is no longer sound. */
export async function edit(scope: Scope, kind: AuthoredKind, input: EditItemInput, signal: AbortSignal) {
  const { name, manifest, manifestStamp } = input;
  const item = await itemNamed(scope, kind, name, signal);
  const others = (await listed(scope, kind, signal)).filter(({ path }) => path !== item.path);
  const main = await prepare(scope, kind, item, input);
  const changes = [main];
  if (manifest !== undefined) {
    const file = [...filesOf(kind, item).keys()].at(-1);
    changes.push(await prepare(scope, kind, item, { file, text: manifest, stamp: manifestStamp }));
  }

  // Editing one file of an untrusted skill or script is no reason to trust the rest of it.
  const trusted = await scope.find('trust')?.covers(item.path);
  const workspace = scope.get('workspace');
  try {
    for (const { path, after } of changes) await workspace.write(path, after);
    const saved = await readBack(scope, kind, item, others, signal);
    if (trusted) await scope.get('trust').accept(item.path);
    else if (!contains(scope.get('settings').root, item.path)) await scope.find('config')?.markChanged('user');
    return { name: saved.name, path: main.path, stamp: stampOf(readFileSync(main.path)) };
  } catch (error) {
    for (const { path, before } of changes) if (!before.equals(readFileSync(path))) await workspace.write(path, before);
    throw error;
  }
}

export async function remove(scope: Scope, kind: AuthoredKind, name: string, signal: AbortSignal) {
  const item = await itemNamed(scope, kind, name, signal);
  const refusal = whyReadOnly(scope, kind, item, item.path);
  if (refusal) throw new UsageError(refusal);
  const removed = join(scope.get('state').home, 'removed');
  mkdirSync(removed, { recursive: true, mode: 0o700 });
  const copy = join(mkdtempSync(join(removed, `${kind}-`)), basename(item.path));
  cpSync(item.path, copy, { recursive: true, verbatimSymlinks: true });
  rmSync(item.path, { recursive: true });
  return { name, path: item.path, copy };
}
