import type { Credential, Message, ProviderRequest } from 'tenon-agent/plugins/models';
import { fitMessage, fitTools, jsonOf } from './fit.ts';
import type { Format } from './types.ts';

type AnyFormat = Format<never>;

/** The start of a conversation's request body. It only grows, so a request in flight can share its bytes. */
class Prefix {
  readonly #basis: readonly unknown[];
  readonly #messages: Message[] = [];
  #bytes = Buffer.alloc(0);
  #size = 0;
  #listIsEmpty: boolean;

  constructor(basis: readonly unknown[], opening: object) {
    const open = jsonOf(opening).slice(0, -']}'.length);
    this.#basis = basis;
    this.#listIsEmpty = open.endsWith('[');
    this.#append(open);
  }

  leadsTo(basis: readonly unknown[], messages: readonly Message[]): boolean {
    const same = (ours: readonly unknown[], theirs: readonly unknown[]) => ours.every((one, at) => one === theirs[at]);
    return same(this.#basis, basis) && same(this.#messages, messages);
  }

  /** Takes in the messages up to the assistant's last, and returns the whole body. */
  complete(messages: readonly Message[], format: AnyFormat, fields: object): [Uint8Array, Uint8Array] {
    const settled = messages.findLastIndex(({ type }) => type === 'assistant') + 1;
    const fresh = messages.slice(this.#messages.length, settled);
    const added = this.#items(fresh, format, false);
    this.#append(added);
    this.#listIsEmpty &&= !added;
    for (const message of fresh) this.#messages.push(message);
    const rest = `${this.#items(messages.slice(settled), format, true)}],${JSON.stringify(fields).slice(1)}`;
    return [this.#bytes.subarray(0, this.#size), Buffer.from(rest)];
  }

  #items(messages: readonly Message[], format: AnyFormat, last: boolean): string {
    const fitted = messages.map((message) => fitMessage(message, format.shortIds));
    const items = jsonOf(format.encode(fitted, last)).slice(1, -1);
    return items && !this.#listIsEmpty ? `,${items}` : items;
  }

  #append(json: string): void {
    const size = this.#size + Buffer.byteLength(json);
    if (size > this.#bytes.length) {
      const grown = Buffer.allocUnsafe(size * 2);
      this.#bytes.copy(grown, 0, 0, this.#size);
      this.#bytes = grown;
    }
    this.#size += this.#bytes.write(json, this.#size);
  }
}

/** By a conversation's first message, so that the bytes go when it does. */
const prefixes = new WeakMap<object, Prefix>();

/** The request's JSON. A turn pays only for what is new in it, however long the history. */
export function bodyOf(request: ProviderRequest, format: AnyFormat, credential: Credential | undefined): Uint8Array[] {
  const { model, system, tools, messages } = request;
  const subscription = credential?.subscription === true;
  const basis = [model.id, format.path, format.variant, system, tools, subscription];
  const owner = messages[0] ?? request;
  let prefix = prefixes.get(owner);
  if (!prefix?.leadsTo(basis, messages)) {
    prefix = new Prefix(basis, format.opening(system, fitTools(tools, format.plainSchemas), subscription));
    prefixes.set(owner, prefix);
  }
  return prefix.complete(messages, format, format.fields(credential));
}
