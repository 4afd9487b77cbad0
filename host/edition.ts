import type { Launch } from 'tenon-agent/plugins/config';
import manifest from '../package.json' with { type: 'json' };
import { catalog } from './catalog.generated.ts';
import { presets } from './presets.ts';

/** The product's name and version, what is typed to run it, and the built-in commands that this build lacks. */
export const product: { name: string; command: string; version: string; leftOut: readonly string[] } = {
  name: 'tenon',
  command: 'tenon',
  version: manifest.version,
  leftOut: [],
};

/** The plugins, presets and modules of this build. `tenon trim` replaces this module and the catalog with its own. */
export const edition: Pick<Launch, 'catalog' | 'presets' | 'modules' | 'baseLayers'> = {
  catalog,
  presets,
  async modules() {
    return {
      'tenon-agent': await import('./index.ts'),
      'tenon-agent/kernel': await import('tenon-agent/kernel'),
      'tenon-agent/lib': await import('tenon-agent/lib'),
    };
  },
};
