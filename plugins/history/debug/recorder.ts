import { appendFileSync, mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { messageOf, type Scope } from 'tenon-agent/kernel';
import { asMap, eraseRecords, logsIn } from 'tenon-agent/lib';
import type { Attempt, Message, ProviderError, ProviderRequest, Reply } from 'tenon-agent/plugins/models';

const VERSION = 1;

type Earlier = { id: number; setting: string; messages: readonly Message[] };

/** Erases a session's requests from every recording, and the replies to them. */
export async function erase(session: string, scope: Scope): Promise<void> {
  for (const path of await logsIn(join(scope.get('state').home, 'debug'))) {
    const requests = new Set<unknown>();
    await eraseRecords(path, (record) => {
      const { id, session: of } = asMap(record);
      if (of === session) requests.add(id);
      return requests.has(id);
    });
  }
}

/** One file of JSON lines. A request that extends an earlier one names it, and holds only what is new. */
export class DebugRecorder {
  readonly #file: string;
  /** The last request of each conversation, by its first message. */
  readonly #earlier = new WeakMap<object, Earlier>();
  #requests = 0;
  #broken = false;

  constructor(scope: Scope) {
    const name = `${new Date().toISOString().replaceAll(':', '-')}-${process.pid}.jsonl`;
    this.#file = join(scope.get('state').home, 'debug', name);
    scope.warn(`Recording requests in ${this.#file}`);
  }

  async record(request: ProviderRequest, next: Attempt, scope: Scope): Promise<Reply> {
    const { model, purpose, system, tools, messages } = request;
    const [id, setting, owner] = [++this.#requests, JSON.stringify([system, tools]), messages[0] ?? request];
    const last = this.#earlier.get(owner);
    const extended = last?.setting === setting && last.messages.every((one, at) => one === messages[at]);
    this.#earlier.set(owner, { id, setting, messages: [...messages] });
    this.#write(scope, {
      type: 'request',
      id,
      purpose,
      session: scope.find('session')?.id,
      model,
      ...(extended
        ? { extends: last.id, messages: messages.slice(last.messages.length) }
        : { system, tools, messages }),
    });
    const startedAt = Date.now();
    try {
      const reply = await next(request);
      // What passes the filters is recorded with the next request.
      const isFiltered =
        purpose === 'turn' &&
        scope
          .registry('messageFilters')
          .list()
          .some((filter) => filter.reply);
      const kept = isFiltered ? { withheld: true, finish: reply.finish, usage: reply.usage } : reply;
      this.#write(scope, { type: 'reply', id, ms: Date.now() - startedAt, ...kept });
      return reply;
    } catch (error) {
      const { status, code }: Partial<ProviderError> = asMap(error);
      this.#write(scope, { type: 'error', id, ms: Date.now() - startedAt, status, code, message: messageOf(error) });
      throw error;
    }
  }

  #write(scope: Scope, record: object): void {
    if (this.#broken) return;
    const line = JSON.stringify({ version: VERSION, time: new Date(), ...record }, (_, value) => {
      if (typeof value === 'string') return scope.redact(value);
      return /^(image|file)$/.test(value?.type) && value.data
        ? { ...value, data: `${value.data.length} characters` }
        : value;
    });
    try {
      mkdirSync(dirname(this.#file), { recursive: true, mode: 0o700 });
      appendFileSync(this.#file, `${line}\n`, { mode: 0o600 });
    } catch (error) {
      this.#broken = true;
      scope.warn(`Requests are no longer recorded: ${messageOf(error)}`);
    }
  }
}
