import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { asMap, fileStatus, inSlices } from 'tenon-agent/lib';
import type { Follower, TreeView } from 'tenon-agent/plugins/tree';

type Manifest = { data: Record<string, unknown>; scripts: Record<string, unknown>; indent: string };

export const isManifest = (path: string): boolean => basename(path) === 'package.json';

/** Undefined for any other file, and for one that a package manager could not read either. */
function manifestAt(path: string): Manifest | undefined {
  if (!isManifest(path) || fileStatus(path)?.kind !== 'file') return undefined;
  try {
    const text = new TextDecoder().decode(readFileSync(path));
    const data = asMap(JSON.parse(text));
    return { data, scripts: asMap(data.scripts), indent: /^[ \t]+/m.exec(text)?.[0] ?? '' };
  } catch {
    return undefined;
  }
}

/** The accepted scripts of each `package.json` in a workspace. No mount can protect a part of a file. */
export class Manifests {
  readonly #view: TreeView;
  /** An entry outlives its file, which may only have been moved. */
  readonly #scripts = new Map<string, Manifest['scripts']>();
  #follower: Follower | undefined;

  constructor(view: TreeView) {
    this.#view = view;
  }

  /** Accepts every file as it is. After the first time, it costs only what has changed. */
  async acceptAll(): Promise<void> {
    const paths = this.#follower?.take() ?? this.#view.entries();
    this.#follower ??= this.#view.follow();
    await inSlices<[string, unknown]>(paths, ([path]) => this.accept(path));
  }

  paths(): Iterable<string> {
    return this.#scripts.keys();
  }

  accept(path: string): void {
    const manifest = manifestAt(path);
    if (manifest) this.#scripts.set(path, manifest.scripts);
  }

  /** The file's text with the forbidden changes to its scripts taken back. Undefined if there are none. */
  withoutNewScripts(path: string, isForbidden: (name: string) => boolean): string | undefined {
    const manifest = manifestAt(path);
    if (!manifest) return undefined;
    const { data, scripts, indent } = manifest;
    const accepted = [...this.#scripts.values()];
    const names = Object.keys(scripts).filter(
      (name) => isForbidden(name) && !accepted.some((known) => known[name] === scripts[name]),
    );
    if (names.length === 0) return undefined;
    for (const name of names) scripts[name] = this.#scripts.get(path)?.[name];
    return `${JSON.stringify(data, null, indent)}\n`;
  }

  close(): void {
    this.#follower?.stop();
  }
}
