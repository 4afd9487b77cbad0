import type { Scope } from 'tenon-agent/kernel';
import { asList, asMap } from 'tenon-agent/lib';
import type { ImportStep } from './types.ts';

type ForeignConfig = Record<string, unknown>;
type Llm = { provider?: string; endpoint?: string; baseUrl?: string; model?: string; defaultModel?: string };

/** These tools need no rule inside the workspace, and a rule for them would allow reading the rest of the disk. */
const READING = /^(fs\.(read|list)|project\.detect)$/;
const texts = (value: unknown): string[] => asList(value).map(String);

/** Turns the settings of Jiva, pikaara or @praveencs/agent into the commands that set the same here. */
export class Translation {
  readonly #scope: Scope;
  readonly #project: boolean;
  readonly #moves: ImportStep[] = [];

  constructor(scope: Scope, project: boolean) {
    this.#scope = scope;
    this.#project = project;
  }

  /** Settings that Tenon's config already has are left out, and API keys are never imported. */
  async of(settings: unknown): Promise<ImportStep[]> {
    const { models, llm, brain, codeMode, subagents, mcpServers, policy, permissions } = asMap(settings);
    await this.#model('model', asMap(asMap(models).reasoning ?? llm));
    await this.#model('plugins.vision.model', asMap(asMap(models).multimodal));
    this.#set('helper', asMap(brain).helper);
    this.#set('plugins.loop.maxTurns', asMap(codeMode).maxIterations);
    this.#set('plugins.subagents.concurrency', asMap(subagents).concurrency);
    for (const [name, entry] of Object.entries(asMap(mcpServers))) this.#server(name, asMap(entry));
    for (const [list, key] of Object.entries({ deny: 'denyList', ask: 'alwaysAsk', allow: 'autoAllow' })) {
      for (const item of texts(asMap(policy)[key]))
        if (list !== 'allow' || !READING.test(item)) this.#rule(list, item.replace(/:(.+)/s, '($1)'));
      for (const glob of texts(asMap(permissions)[list])) this.#rule(list, `bash(${glob})`);
    }
    return this.#moves;
  }

  /** What one project or one run sets does not stand in for what the user has set everywhere. */
  #values(path: string[]): unknown[] {
    const layers = this.#scope
      .get('config')
      .layers.filter(({ level }) => !level || (this.#project && level === 'project'));
    return layers.flatMap(({ config }) => path.reduce<unknown>((at, key) => asMap(at)[key], config) ?? []);
  }

  #set(key: string, value: unknown): void {
    if (!value || this.#values(key.split('.')).length > 0) return;
    this.#moves.push({ command: 'config set', words: [key, String(value), ...(this.#project ? ['--project'] : [])] });
  }

  async #model(
    key: string,
    { provider, endpoint, baseUrl = endpoint, defaultModel, model = defaultModel }: Llm,
  ): Promise<void> {
    if (!model || this.#values(key.split('.')).length > 0) return;
    const address = baseUrl && URL.canParse(baseUrl) ? new URL(baseUrl) : undefined;
    const known = await this.#scope.get('auth').status(this.#scope);
    const host = known.find(({ name, origin }) => (address ? origin === address.origin : name === provider));
    const name = host?.name ?? (address?.port === '11434' ? 'ollama' : address ? 'custom' : provider);
    if (address && name === 'custom')
      this.#set(
        'plugins.hosts.custom.baseUrl',
        address.origin + address.pathname.replace(/\/chat\/completions\/?$/, ''),
      );
    this.#set(key, name ? `${name}/${model}` : model);
    if (host?.needsKey && host.source === 'none') this.#moves.push({ byHand: `tenon login ${name}` });
  }

  #server(name: string, entry: ForeignConfig): void {
    // Tenon has tools of its own for files, and those keep to its rules.
    if (name === 'filesystem' || entry.enabled === false) return;
    if (this.#values(['plugins', 'mcp', 'servers', name]).length > 0) return;
    const hidden = (key: string, value: unknown): unknown =>
      /^(env|headers)$/.test(key) ? Object.fromEntries(Object.keys(asMap(value)).map((one) => [one, '…'])) : value;
    const words = (json: string): string[] => [name, json, ...(this.#project ? ['--project'] : [])];
    this.#moves.push({
      command: 'mcp add',
      words: words(JSON.stringify(entry)),
      shown: words(JSON.stringify(entry, hidden)),
    });
  }

  #rule(list: string, rule: string): void {
    if (this.#values(['plugins', 'permissions', list]).includes(rule)) return;
    if (/^(bash|cmd\.run)\(.*[|;&]/s.test(rule))
      this.#moves.push({ byHand: `# ${list} ${JSON.stringify(rule)} spans several commands: write a rule for each` });
    else this.#moves.push({ command: `permissions ${list}`, words: [rule, ...(this.#project ? [] : ['--global'])] });
  }
}
