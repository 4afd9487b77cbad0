import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { definePlugin } from 'tenon-agent/kernel';
import * as z from 'zod/mini';
import { type Cached, cached } from './cache.ts';
import { type Document, type DocumentFormat, document, edit } from './files.ts';
import { type Lock, tryLock } from './lock.ts';
import { sync } from './sync.ts';

export type { Cached, Document, DocumentFormat, Lock };

/** Tenon's home folder, and files that several processes can change at once without losing anything. */
export interface State {
  readonly home: string;
  /** A JSON file in the home folder that carries its format's version. */
  document<Data extends object>(format: DocumentFormat<Data>): Document<Data>;
  /** A JSON file below `cache`, for what can be worked out again. */
  cache<Data>(name: string): Cached<Data>;
  /** Reads, changes and replaces a text file under its lock. A new file is private to the user (0600). */
  edit(path: string, change: (text: string | undefined) => string | Promise<string>): Promise<void>;
  /** Takes a lock, or names its owner. A dead owner's lock is taken over at once. */
  tryLock(path: string): Lock | { owner: string };
  /**
   * Resolves once what has been written to a file would outlast a power cut, and its name too if it `isNew`. It does
   * not block, and callers that come together share one wait.
   */
  sync(path: string, isNew?: boolean): Promise<void>;
}

declare module 'tenon-agent/kernel' {
  interface Services {
    state: State;
  }
}

/** The home folder, with locked and atomic files. */
export default definePlugin({
  name: 'state',
  tenants: true,
  options: z.object({
    /** Tenon's home folder. Default: `~/.tenon`. */
    home: z.optional(z.string()),
  }),
  uses: ['launch'],
  provides: ['state'],
  setup(scope, options) {
    const home = resolve(options.home ?? join(homedir(), '.tenon'));
    scope.provide('state', {
      home,
      edit,
      tryLock,
      sync,
      document: (format) => document(join(home, format.name), format),
      cache: (name) => cached(join(home, 'cache', `${name}.json`), scope.find('launch')?.version),
    });
  },
});
