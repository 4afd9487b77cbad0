import type { State } from 'tenon-agent/plugins/state';
import type { Store } from './store.ts';

let jsonl: typeof import('./jsonl.ts') | undefined;

/** The store of `.jsonl` files. It is imported on first use, so a program that keeps no files does not carry it. */
export function onDisk(state: State): Store {
  const store = async (): Promise<Store> => {
    jsonl ??= await import('./jsonl.ts');
    return jsonl.jsonlStore(state);
  };
  return {
    create: async (header) => (await store()).create(header),
    open: async (id) => (await store()).open(id),
    read: async (...asked) => (await store()).read(...asked),
    list: async (workspace, filter) => (await store()).list(workspace, filter),
    delete: async (id) => (await (await store()).delete?.(id)) ?? false,
    pathOf: (id) => jsonl?.jsonlStore(state).pathOf?.(id),
    stampOf: (id, workspace) => jsonl?.jsonlStore(state).stampOf?.(id, workspace),
  };
}
