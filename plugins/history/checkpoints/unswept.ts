// The system reports no write through a memory map, but it does date one. So a sweep, which looks at every file, finds
// it later, and its time tells which command made it. Until then the mirror keeps what the file held.
import { appendFileSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Scope } from 'tenon-agent/kernel';
import { type FileStatus, inSlices, tryJson } from 'tenon-agent/lib';
import type { TreeView } from 'tenon-agent/plugins/tree';
import { INODES, LAG_MS } from './doubts.ts';
import { type Period, recordGap, unrecorded } from './gaps.ts';
import { Mirror } from './mirror.ts';
import { baseOf, pathsIn } from './records.ts';

type MirrorSource = () => Promise<Mirror | undefined>;

/** The commands that have ended since a mirror's last sweep. They are listed in its folder, so anyone can make the sweep. */
export class Unswept {
  readonly commands: Period[];
  readonly #folder: string;
  readonly #file: string;

  constructor(mirrorFolder: string) {
    this.#folder = mirrorFolder;
    this.#file = join(mirrorFolder, 'unswept.jsonl');
    const lines = existsSync(this.#file) ? readFileSync(this.#file, 'utf8').split('\n') : [];
    // A full disk may have cut a line short.
    this.commands = lines.map(tryJson).filter((command) => command !== undefined) as Period[];
  }

  /** Those of every mirror that has any. */
  static all(scope: Scope): Unswept[] {
    return pathsIn(join(baseOf(scope), 'mirrors'))
      .map((folder) => new Unswept(folder))
      .filter(({ commands }) => commands.length > 0);
  }

  add(command: Period): void {
    appendFileSync(this.#file, `${JSON.stringify(command)}\n`, { mode: 0o600 });
    this.commands.push(command);
  }

  clear(): void {
    rmSync(this.#file, { force: true });
    this.commands.length = 0;
  }

  /** The command that ran when a file last changed. */
  authorOf(status: FileStatus | undefined): Period | undefined {
    if (status?.kind !== 'file') return undefined;
    return this.commands.findLast(({ began, ended }) => status.ctimeMs >= began - LAG_MS && status.ctimeMs <= ended);
  }

  /** Records what the commands did to these paths, as far as their checkpoints lack it. */
  async record(paths: Iterable<string>, view: TreeView, open: MirrorSource, scope: Scope): Promise<void> {
    const byCommand = new Map<Period | undefined, string[]>(this.commands.map((command) => [command, []]));
    await inSlices(paths, (path) => byCommand.get(this.authorOf(view.statusOf(path)))?.push(path));
    for (const command of this.commands) {
      const found = await unrecorded(command, byCommand.get(command) ?? [], scope);
      const before = found.length > 0 && (await open());
      if (!before) continue;
      const inPlace = found.filter((path) => {
        const was = before.get(path);
        return was?.kind === 'file' && was.stamp[0] % INODES === (view.statusOf(path)?.ino ?? -1) % INODES;
      });
      await recordGap(command, { before, view, paths: inPlace }, scope);
    }
  }

  /** Makes the sweep that a process has left undone. The caller holds the mirror's lock. */
  async sweepForOwner(scope: Scope): Promise<void> {
    const last = this.commands.at(-1);
    if (!last || !existsSync(last.heading.root)) return this.clear();
    const view = (await scope.load('tree')).view(last.heading.root);
    view.suspectFiles(last.ended);
    await view.sync();
    const paths: string[] = [];
    await inSlices(view.folders(), ([folder, entries]) => {
      for (const [name, status] of entries) if (this.authorOf(status)) paths.push(join(folder, name));
    });
    let mirror: ReturnType<MirrorSource> | undefined;
    try {
      await this.record(paths, view, () => (mirror ??= Mirror.reopen(this.#folder, scope)), scope);
      this.clear();
    } finally {
      (await mirror)?.close('all');
    }
  }

  /** Makes that sweep, unless a process has the mirror and so will make it. */
  async sweepIfLeft(scope: Scope): Promise<void> {
    const lock = scope.get('state').tryLock(join(this.#folder, 'lock'));
    if ('owner' in lock) return;
    try {
      // The list may have changed before the lock was taken.
      await new Unswept(this.#folder).sweepForOwner(scope);
      this.commands.length = 0;
    } finally {
      lock.release();
    }
  }
}
