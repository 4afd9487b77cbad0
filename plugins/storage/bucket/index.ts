import { definePlugin } from 'tenon-agent/kernel';
import type { Store } from 'tenon-agent/plugins/sessions';
import { options } from './options.ts';

const lazily = (load: () => Promise<Store>): Required<Omit<Store, 'manyProjects' | 'pathOf' | 'stampOf'>> => ({
  create: async (header) => (await load()).create(header),
  open: async (id) => (await load()).open(id),
  read: async (id) => (await load()).read(id),
  list: async (workspace, filter) => (await load()).list(workspace, filter),
  delete: async (id) => (await load()).delete?.(id) as Promise<boolean>,
  tenant: (id) => lazily(async () => (await load()).tenant?.(id) as Store),
});

/** Keeps sessions in S3 or Google Cloud Storage. */
export default definePlugin({
  name: 'bucket',
  needsRestart: true,
  options,
  needs: ['settings', 'state', 'http'],
  provides: ['store'],
  setup(scope, given) {
    let store: Promise<Store> | undefined;
    const load = (): Promise<Store> => (store ??= import('./store.ts').then(({ connect }) => connect(scope, given)));
    scope.provide('store', lazily(load));
  },
});
