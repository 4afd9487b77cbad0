import { dirname, relative } from 'node:path';
import { messageOf, type Scope } from 'tenon-agent/kernel';
import { contains } from 'tenon-agent/lib';
import type { Note } from 'tenon-agent/plugins/loop';
import type { Condition, ResourceFile, TurnContext } from 'tenon-agent/plugins/resources';
import { filesAbove, standingFiles } from './sources.ts';

export const PREFIX = 'instructions:';
/** Size limits in characters, including imports. */
const MAX = { each: 64_000, together: 256_000 };

type ConditionalFile = { file: ResourceFile; body: string; condition: Condition };

/** The instructions in force for one user message. No file is read twice in that time. */
export class Instructions {
  readonly notes: Note[] = [];
  readonly #scope: Scope;
  readonly #signal: AbortSignal;
  readonly #files = new Set<string>();
  readonly #folders = new Set<string>();
  readonly #waiting = new Set<ConditionalFile>();
  #room = MAX.together;

  private constructor(scope: Scope, signal: AbortSignal) {
    this.#scope = scope;
    this.#signal = signal;
  }

  static async read(scope: Scope, named: string | undefined, signal: AbortSignal): Promise<Instructions> {
    const instructions = new Instructions(scope, signal);
    const { general, directive } = standingFiles(scope, named);
    // What the session has been told stays in force, across a resume too.
    const told = [...(scope.find('session')?.transcript.notes ?? [])]
      .filter(([key, { rebuilds }]) => key.startsWith(PREFIX) && !rebuilds)
      .map(([key]) => key.slice(PREFIX.length));
    const topics = scope.get('resources').files(scope, 'instructions');
    // Those of several personas add up.
    const strongest = topics.filter((file) => file.root || topics.find(({ name }) => name === file.name) === file);

    for (const file of general) await instructions.#add(file);
    for (const file of strongest) await instructions.#consider(file, told.includes(file.path));
    for (const file of directive) await instructions.#add(file);
    await instructions.follow({ text: '', paths: [] }, told);
    return instructions;
  }

  /** Adds the files whose conditions this turn meets, and the nested files among `told`. */
  async follow(context: TurnContext, told: readonly string[] = []): Promise<void> {
    const scope = this.#scope;
    const nested = [
      ...told.flatMap((path) => filesAbove(scope, dirname(path), new Set()).filter((file) => file.path === path)),
      ...context.paths.flatMap((path) => filesAbove(scope, path, this.#folders)),
    ];
    for (const file of nested) await this.#add(file);
    for (const waiting of this.#waiting) {
      if (!(await scope.get('resources').meets(scope, waiting.condition, context))) continue;
      this.#waiting.delete(waiting);
      await this.#add(waiting.file, waiting.body);
    }
  }

  async #consider(file: ResourceFile, told: boolean): Promise<void> {
    const resources = this.#scope.get('resources');
    try {
      const text = await resources.read(this.#scope, file);
      const { data, body } = text.trimStart().startsWith('---')
        ? await resources.parse(text)
        : { data: {}, body: text };
      const fields = resources.fields(data);
      const [paths = [], keywords = []] = [fields.list('paths'), fields.list('keywords')];
      const base =
        file.level === 'project' ? file.path.replace(/[\\/]\.(tenon|pikaara)[\\/]instructions[\\/].*/, '') : undefined;
      if (told || paths.length + keywords.length === 0) await this.#add(file, body);
      else this.#waiting.add({ file, body, condition: { paths, keywords, base } });
    } catch (error) {
      resources.report(this.#scope, [{ path: file.path, cause: messageOf(error) }]);
    }
  }

  async #add(file: ResourceFile, body?: string): Promise<void> {
    const { path } = file;
    if (this.#files.has(path)) return;
    this.#files.add(path);
    const scope = this.#scope;
    const resources = scope.get('resources');
    try {
      const own = (body ?? (await resources.read(scope, file))).trim();
      if (!own) return;
      const imported = own.includes('@')
        ? await resources.imports(scope, { ...file, text: own }, this.#files, this.#signal)
        : [];
      const whole = [own, ...imported.map(({ text }) => text)].join('\n\n');
      const limit = Math.min(MAX.each, this.#room);
      let text = whole.slice(0, limit);
      this.#room -= text.length;
      if (whole.length > limit) {
        text += '\n[Cut here. Read the file for the rest.]';
        const cause = `instructions may have ${MAX.each} characters a file and ${MAX.together} in all`;
        resources.report(scope, [{ path: `The end of ${path}`, cause }]);
      }
      const { root, cwd } = scope.get('settings');
      const shown = contains(root, path) ? relative(cwd, path) : path;
      // Rebuilding is what lets a persona leave nothing behind.
      this.notes.push({
        key: PREFIX + path,
        text: `Instructions from ${shown}:\n${text}`,
        rebuilds: file.root && true,
      });
    } catch (error) {
      resources.report(scope, [{ path, cause: messageOf(error) }]);
    }
  }
}
