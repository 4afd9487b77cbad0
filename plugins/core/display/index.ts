import { definePlugin, type Scope } from 'tenon-agent/kernel';
import type {} from 'tenon-agent/plugins/driver';
import * as z from 'zod/mini';
import { callView } from './calls.ts';
import { panel, read, soundTheme } from './read.ts';
import { Watchers } from './watchers.ts';

/** Collects the status items, widgets, panels, keys and themes that plugins add, for front ends to draw. */
export default definePlugin({
  name: 'display',
  tenants: true,
  options: z.object({
    /** The name of a theme that a plugin adds. */
    theme: z.optional(z.string()),
  }),
  provides: ['display'],
  setup(scope, options) {
    let chosen = options.theme;
    /** One that was chosen in the conversation goes with its plugin. One that the config names is missed. */
    const theme = (caller: Scope): string | undefined =>
      !chosen || caller.registry('themes').get(chosen) ? chosen : options.theme;
    const watchers = new Watchers((caller, shown) => read(caller, theme(caller), shown));
    scope.on('event', (event) => watchers.notice(event));
    scope.provide('display', {
      panel,
      call: callView,
      read: (caller) => read(caller, theme(caller)),
      watch: (caller, listener) => watchers.add(caller, listener),
      theme: (caller) => soundTheme(caller, theme(caller)),
      setTheme(name) {
        chosen = name;
        scope.emit({ type: 'redraw' });
      },
    });
  },
});
