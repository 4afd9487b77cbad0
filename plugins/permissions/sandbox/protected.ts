import { type Dirent, existsSync, readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { type FileStatus, fileStatus, inSlices, isUnchanged } from 'tenon-agent/lib';
import type { Follower, TreeView } from 'tenon-agent/plugins/tree';
import type { PathLimit, PathLimits } from 'tenon-agent/plugins/workspace';

/** Why a path needs a mount of its own. A `socket`, or a named pipe, leads to a program outside the sandbox. */
export type Protection = PathLimit | 'socket';

export const hides = (protection: Protection | undefined): boolean =>
  protection === 'secret' || protection === 'unreadable' || protection === 'socket';

/** They hold what is public, or what a compiler made. */
const HOLDS_NO_SECRETS = /^(node_modules|\.?venv|vendor|__pycache__|\..*cache)$/;

function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

/** What a folder holds, down to `depth` levels. */
export const pathsIn = (folder: string, depth: number): string[] =>
  entriesOf(folder).flatMap((entry) => {
    const path = join(folder, entry.name);
    const enters = depth > 1 && entry.isDirectory() && !HOLDS_NO_SECRETS.test(entry.name);
    return enters ? [path, ...pathsIn(path, depth - 1)] : path;
  });

type Listing = { status: FileStatus | undefined; folders: string[]; hidden: string[] };

/** The paths in one folder that the rules protect. After the first look, it costs only what has changed. */
export class ProtectedPaths {
  readonly #view: TreeView;
  readonly #limits: PathLimits;
  readonly #found = new Map<string, Protection>();
  readonly #listings = new Map<string, Listing>();
  #follower: Follower | undefined;
  #updating: Promise<unknown> = Promise.resolve();

  constructor(view: TreeView, limits: PathLimits) {
    this.#view = view;
    this.#limits = limits;
  }

  /** What a protected folder holds is listed only if it is hidden and the folder is not. */
  async current(): Promise<ReadonlyMap<string, Protection>> {
    const update = (): Promise<void> => this.#update().then(() => this.#noteUnread());
    this.#updating = this.#updating.then(update, update);
    await this.#updating;
    return this.#found;
  }

  close(): void {
    this.#follower?.stop();
    this.#follower = undefined;
  }

  async #update(): Promise<void> {
    const view = this.#view;
    await view.sync();
    if (this.#follower) return inSlices(this.#follower.take().keys(), (path) => this.#note(path, view.statusOf(path)));
    this.#follower = view.follow();
    this.#note(view.root, fileStatus(view.root));
    await inSlices(view.entries(), ([path, status]) => this.#note(path, status));
  }

  #note(path: string, status: FileStatus | undefined): void {
    this.#found.delete(path);
    if (!status) return;
    const protection = this.#limits.of(path);
    // A build copies files of any name into its output, and must be able to do so again.
    if (protection === 'runs later' && this.#view.outputFolderOf(dirname(path))) return;
    const outer = protection && path !== this.#view.root && this.#limits.of(dirname(path));
    if (status.kind === 'other' && !hides(protection)) this.#found.set(path, 'socket');
    else if (protection && (!outer || hides(protection) !== hides(outer))) this.#found.set(path, protection);
  }

  /** The view reports no change in a folder that it leaves out, into which a build may have copied a `.env`. */
  async #noteUnread(): Promise<void> {
    const tops = [...this.#view.unread].flatMap(([path, why]) =>
      why === 'generated' || why === 'too many files' ? path : [],
    );
    const maySearch = (path: string): boolean => !HOLDS_NO_SECRETS.test(basename(path));
    const below = tops.filter(maySearch).flatMap((path) => this.#noteInside(path));
    await inSlices(below.filter(maySearch), (path) => this.#noteInside(path));
  }

  /** Notes what is hidden in a folder, which is listed again only if it has changed. Returns the folders in it. */
  #noteInside(folder: string): string[] {
    const status = existsSync(folder) ? fileStatus(folder) : undefined;
    let listing = this.#listings.get(folder);
    if (!listing || !isUnchanged(listing.status, status)) {
      const entries = entriesOf(folder).map((entry) => ({ entry, path: join(folder, entry.name) }));
      listing = {
        status,
        folders: entries.flatMap(({ entry, path }) => (entry.isDirectory() ? path : [])),
        hidden: entries.map(({ path }) => path).filter((path) => hides(this.#limits.of(path))),
      };
      this.#listings.set(folder, listing);
    }
    for (const path of listing.hidden) this.#found.set(path, this.#limits.of(path) as Protection);
    return listing.folders;
  }
}
