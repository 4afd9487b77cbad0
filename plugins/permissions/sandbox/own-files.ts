import { dirname } from 'node:path';
import { contains, fileStatus, foldersUp } from 'tenon-agent/lib';
import type { Session } from 'tenon-agent/plugins/sessions';
import type { TreeView } from 'tenon-agent/plugins/tree';
import type { PathLimits } from 'tenon-agent/plugins/workspace';

/** Undo covers every smaller file that is not ignored or is in an output folder, so it does not matter who made one. */
const ALWAYS_COVERED_BYTES = 2 ** 20;

declare module 'tenon-agent/plugins/sessions' {
  interface Entries {
    /** Paths that confined commands made and undo may not cover, each with the time of its last change. */
    sandbox_files: { changed: Record<string, number> };
  }
}

/** What a session's confined commands made in one workspace. The session stores it, so that it holds after a resume. */
export class OwnFiles {
  readonly #view: TreeView;
  readonly #session: Session | undefined;
  /** The `ctimeMs` of each path when a confined command last changed it. */
  readonly #times = new Map<string, number | undefined>();
  readonly #unsaved = new Set<string>();

  constructor(view: TreeView, session?: Session) {
    this.#view = view;
    this.#session = session;
    for (const entry of session?.entries ?? []) {
      const changed = entry.type === 'sandbox_files' ? Object.entries(entry.changed) : [];
      for (const [path, time] of changed) if (contains(view.root, path)) this.#times.set(path, time);
    }
    for (const path of this.#times.keys()) if (fileStatus(path)) this.check(path);
  }

  /** Whether a confined command made it, and nobody else has changed it since. It then holds nothing of the user's. */
  has(path: string): boolean {
    return this.#times.has(path) && this.#times.get(path) === fileStatus(path)?.ctimeMs;
  }

  /** Whether that holds for the path and for all that is in it. A folder's own time tells only of the names in it. */
  hasAll(top: string): boolean {
    if (!this.has(top)) return false;
    if (this.#view.statusOf(top)?.kind !== 'folder') return true;
    const isKnown = (path: string): boolean => this.#view.unread.get(path) !== 'too many files';
    return [...this.#times.keys()].every(
      (path) => !contains(top, path) || (isKnown(path) && (this.has(path) || !fileStatus(path))),
    );
  }

  add(path: string): void {
    this.#times.set(path, fileStatus(path)?.ctimeMs);
    this.#unsaved.add(path);
  }

  /** Takes note that a confined command has changed the path, if one made it. */
  touch(path: string): void {
    if (this.#times.has(path)) this.add(path);
  }

  /** A file that somebody else has changed is theirs, and so are the folders that hold it. */
  check(path: string): void {
    if (!this.has(path)) for (const held of foldersUp(path, this.#view.root)) this.delete(held);
  }

  delete(path: string): void {
    this.#times.delete(path);
  }

  async save(limits: PathLimits): Promise<void> {
    const changed: Record<string, number> = {};
    for (const path of this.#unsaved) {
      const time = this.#times.get(path);
      if (time && this.#mayBeClosed(path, limits)) changed[path] = time;
    }
    this.#unsaved.clear();
    if (Object.keys(changed).length > 0) await this.#session?.append({ type: 'sandbox_files', changed });
  }

  /** Whether the sandbox may keep commands from the path, unless it knows that one made it. */
  #mayBeClosed(path: string, limits: PathLimits): boolean {
    const view = this.#view;
    const { kind, size = 0 } = view.statusOf(path) ?? {};
    if (size > ALWAYS_COVERED_BYTES) return true;
    if (!view.isIgnored(path)) return false;
    const output = view.outputFolderOf(path);
    const isCovered = output !== undefined && !view.isIgnored(dirname(output));
    return !isCovered || kind === 'other' || limits.of(path) !== undefined;
  }
}
