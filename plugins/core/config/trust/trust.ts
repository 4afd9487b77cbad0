import { dirname, isAbsolute, join, relative } from 'node:path';
import { contains } from 'tenon-agent/lib';
import type { Document, State } from 'tenon-agent/plugins/state';
import type { DeclarationsByKey } from '../declarations.ts';
import { isAdditive } from '../read/merge.ts';
import type { ConfigLayer, Trust } from '../types.ts';
import { leaves } from '../values.ts';
import { trustFilesIn } from './files.ts';

/** A project's config, read without running any code. `code` lists the files that were therefore skipped. */
export type StaticConfig = { layers: ConfigLayer[]; code: string[] };

export interface TrustSubject {
  root: string;
  /** The folders from the working folder up to the root. */
  folders: string[];
  read(): Promise<StaticConfig>;
  catalog: DeclarationsByKey;
  /** The catalog, and the user's own plugins that have been imported by now. */
  declarations: DeclarationsByKey;
}

type Digests = Record<string, string>;
type TrustRecords = Document<{ projects: Record<string, Digests> }>;

/** Everything in the project that takes effect at start-up once it is trusted. */
async function powersOf(project: TrustSubject, { layers, code }: StaticConfig): Promise<Digests> {
  const { folders, catalog, declarations } = project;
  const named = layers.flatMap(({ config }) => Object.keys(config.plugins).filter(isAbsolute));
  const paths = [...code, ...named, ...trustFilesIn(folders, Object.values(declarations), 'atStart')];
  if (paths.length === 0 && layers.length === 0) return {};
  const { digest, digestFiles } = await import('./powers.ts');
  const powers = digestFiles(project.root, paths);
  // Adding to a harmless list, such as a plugin's deny rules, can only restrict the agent.
  const onlyRestricts = (path: string[]): boolean =>
    isAdditive(catalog, path) && (catalog[path[1] ?? '']?.harmless?.includes(path.slice(2).join('.')) ?? false);
  for (const { source, preset, config } of layers) {
    const values = leaves({ plugins: config.plugins }).filter(([path]) => path[1] && !onlyRestricts(path));
    if (values.length > 0 || preset !== undefined)
      powers[`${relative(project.root, source)}#`] = digest(JSON.stringify([preset, values]));
  }
  return powers;
}

const changes = (now: Digests, then: Digests): string[] =>
  Object.keys(now).flatMap((name) => (now[name] === then[name] ? [] : name.replace(/#$/, '')));

/** The record of trust in one project. */
export interface ProjectTrust extends Omit<Trust, 'grant'> {
  /** What has changed since the project was trusted; undefined if it never was. */
  changed(config: StaticConfig): Promise<string[] | undefined>;
  /** What has changed since the project was trusted, as the files are now. */
  lapsed(): Promise<string[]>;
}

/** Keeps and checks the user's trust in one project. `forThisRun` is `--trust`. */
export function projectTrust(state: State, project: TrustSubject, forThisRun: boolean): ProjectTrust {
  const { root } = project;
  // The second file can be large, and is read only when something that it lists is about to be used.
  const open = (name: string): TrustRecords => state.document({ name, version: 1, empty: { projects: {} } });
  const [atStart, onUse] = [open('trust.json'), open('trust-files.json')];
  const record = (records: TrustRecords, change: (digests: Digests) => Digests | undefined): Promise<unknown> =>
    records.update(({ projects: { [root]: digests = {}, ...others } }) => {
      const next = change(digests);
      return { projects: next ? { ...others, [root]: next } : others };
    });
  const filesAt = async (paths: string[]): Promise<Digests> => (await import('./powers.ts')).digestFiles(root, paths);

  async function changed(config: StaticConfig): Promise<string[] | undefined> {
    if (forThisRun) return [];
    const trusted = atStart.read().projects[root];
    return trusted && changes(await powersOf(project, config), trusted);
  }

  return {
    changed,
    lapsed: async () => (await changed(await project.read())) ?? [],
    async review() {
      const powers = await powersOf(project, await project.read());
      const files = {
        ...powers,
        ...(await filesAt(trustFilesIn(project.folders, Object.values(project.declarations), 'onUse'))),
      };
      return {
        files: forThisRun ? [] : [...new Set(changes(files, onUse.read().projects[root] ?? {}))],
        async grant() {
          await record(onUse, () => files);
          await record(atStart, () => powers);
          return changes(powers, {});
        },
      };
    },
    async revoke() {
      for (const records of [atStart, onUse]) await record(records, () => undefined);
    },
    async covers(path) {
      if (forThisRun) return true;
      const trusted = onUse.read().projects[root];
      return trusted !== undefined && contains(root, path) && changes(await filesAt([path]), trusted).length === 0;
    },
    async accept(path) {
      if (!atStart.read().projects[root]) return;
      // The list of the plugins in its folder changes with it. The others' files still need trust of their own.
      const mine = ([name]: [string, string]): boolean =>
        contains(path, join(root, name.replace(/#$/, ''))) || name === `${relative(root, dirname(path))}#`;
      const powers = Object.entries(await powersOf(project, await project.read())).filter(mine);
      const files = await filesAt([path]);
      await record(onUse, (earlier) => ({ ...earlier, ...files, ...Object.fromEntries(powers) }));
      await record(atStart, (earlier) => ({ ...earlier, ...Object.fromEntries(powers) }));
    },
  };
}
