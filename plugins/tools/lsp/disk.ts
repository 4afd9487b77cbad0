import { basename, extname, relative, sep } from 'node:path';
import type { Scope } from 'tenon-agent/kernel';
import { contains } from 'tenon-agent/lib';
import type { Follower, TreeView } from 'tenon-agent/plugins/tree';
import type { LocatedServer } from './types.ts';

const PASSED_OVER = /^(\..*|node_modules|target|venv|__pycache__)$/;

/** The types of file change, numbered as in the protocol. */
export const FILE = { created: 1, changed: 2, deleted: 3 } as const;
export type FileEvent = { path: string; type: (typeof FILE)[keyof typeof FILE] };

type Followed = { view: TreeView; follower: Follower };

async function follow(scope: Scope, folder: string): Promise<Followed> {
  const { root } = scope.get('workspace');
  const view = (await scope.load('tree')).view(contains(root, folder) ? root : folder);
  await view.sync();
  return { view, follower: view.follow() };
}

/** Most servers leave watching the disk to their client. This asks only after something may have changed it. */
export class Disk {
  suspect = false;
  readonly #placed: LocatedServer;
  /** Undefined if the agent ended first. */
  readonly #followed: Promise<Followed | undefined>;

  constructor(scope: Scope, placed: LocatedServer) {
    this.#placed = placed;
    this.#followed = follow(scope, placed.root).catch(() => undefined);
  }

  async changes(): Promise<FileEvent[]> {
    const followed = await this.#followed;
    if (!this.suspect || !followed) return [];
    this.suspect = false;
    await followed.view.sync();
    return [...followed.follower.take()].flatMap(([path, earlier]) => {
      const [was, is] = [earlier?.kind === 'file', followed.view.statusOf(path)?.kind === 'file'];
      if ((!was && !is) || !this.#concerns(path)) return [];
      return { path, type: !is ? FILE.deleted : was ? FILE.changed : FILE.created };
    });
  }

  close(): void {
    void this.#followed.then((followed) => followed?.follower.stop());
  }

  #concerns(path: string): boolean {
    const { root, server } = this.#placed;
    const folders = relative(root, path).split(sep).slice(0, -1);
    if (!contains(root, path) || folders.some((name) => PASSED_OVER.test(name))) return false;
    return Boolean(
      server.extensionToLanguage[extname(path).toLowerCase()] || server.rootMarkers?.includes(basename(path)),
    );
  }
}
