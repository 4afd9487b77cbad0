import { appendFileSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { type Events, textOf } from 'tenon-agent/kernel';
import type { AssistantMessage, Usage, UserMessage } from 'tenon-agent/plugins/models';
import type { Session } from 'tenon-agent/plugins/sessions';
import type { EvalRecord, Shadow } from './types.ts';

/** Characters of each text. The session has the rest. */
const MAX = 20_000;

function sum(usages: readonly Usage[]): Usage {
  const total = (key: keyof Usage): number => usages.reduce((all, usage) => all + (usage[key] ?? 0), 0);
  return {
    inputTokens: total('inputTokens'),
    outputTokens: total('outputTokens'),
    cacheReadTokens: total('cacheReadTokens'),
    cacheWriteTokens: total('cacheWriteTokens'),
    cost: usages.some(({ cost }) => cost === null) ? null : total('cost'),
  };
}

/** Follows one run, and writes its record when it ends. */
export class Recording {
  readonly #session: Session;
  readonly #request: string;
  readonly #began = Date.now();
  readonly #usages: Usage[] = [];
  readonly #models: string[] = [];
  #answeredAt: number | undefined;
  #shadow: Shadow | undefined;

  constructor(session: Session, input: UserMessage) {
    this.#session = session;
    this.#request = textOf(input.content.slice(0, 1));
    const stop = session.scope.on('event', (event, caller) => {
      if (event.type === 'model_end' && event.purpose !== 'shadow') this.#usages.push(event.usage);
      if (caller.find('session') !== session) return;
      if (event.type === 'reply') {
        this.#models.push(event.message.model);
        [this.#answeredAt, this.#shadow] = [Date.now(), undefined];
      } else if (event.type === 'agent_end') {
        stop();
        this.#write(event);
      }
    });
  }

  async compare(model: string, reply: AssistantMessage, signal: AbortSignal): Promise<void> {
    const { shadow } = await import('./shadow.ts');
    this.#shadow = await shadow(this.#session, { model, request: this.#request, reply, signal });
  }

  #write({ text, stopReason }: Events['agent_end']): void {
    const { scope, id, header } = this.#session;
    const record: EvalRecord = {
      version: 1,
      time: new Date(this.#began).toISOString(),
      workspace: header.workspace,
      session: id,
      request: this.#request,
      model: this.#models.at(-1) ?? scope.get('settings').model ?? '',
      answer: text,
      stopReason,
      turns: this.#models.length,
      ms: ((stopReason === 'done' && this.#answeredAt) || Date.now()) - this.#began,
      usage: sum(this.#usages),
      shadow: this.#shadow,
    };
    const line = JSON.stringify(record, (_, value) =>
      typeof value === 'string' ? scope.redact(value).slice(0, MAX) : value,
    );
    const folder = join(scope.get('state').home, 'evals');
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    appendFileSync(join(folder, `${record.time.slice(0, 7)}.jsonl`), `${line}\n`, { mode: 0o600 });
  }
}
