import { readFileSync, statSync } from 'node:fs';
import type { CheckedCall, Scope, Vote } from 'tenon-agent/kernel';
import { MASK, mutates } from 'tenon-agent/lib';
import type { Session } from 'tenon-agent/plugins/sessions';
import { textsIn } from './rules.ts';
import type { Secrets } from './secrets.ts';

/** The mask, also with its brackets escaped, as they would be for `sed` or a shell. */
const SPELLED = /\[redacted\\*\]/;
const MAX_FILE_BYTES = 16 * 2 ** 20;
const MAX_PATH = 4096;

const REFUSAL =
  `this call would write ${MASK}, which is shown to you in place of a secret and is not its value. ` +
  'Change only the text beside it, with a file tool, or refer to the secret by its name. ' +
  "If you mean that very text, spell it another way, such as '[' + 'redacted]'.";

function contentOf(path: string): Buffer | undefined {
  try {
    const found = statSync(path);
    return found.isFile() && found.size <= MAX_FILE_BYTES ? readFileSync(path) : undefined;
  } catch {
    return undefined;
  }
}

/** What the files that a call writes hold now. For an opaque call, any file that it names may be one of them. */
function writtenFiles({ effects }: CheckedCall, texts: string[], scope: Scope): (Buffer | undefined)[] {
  const written = effects.filter(({ kind }) => kind === 'write').map(({ target }) => contentOf(target));
  if (!effects.some(({ kind }) => kind === 'opaque')) return written;
  const workspace = scope.get('workspace');
  const named = [
    ...effects.filter(({ kind }) => kind === 'read').map(({ target }) => target),
    ...texts.filter((text) => text.length < MAX_PATH).map((text) => workspace.real(text)),
  ];
  return [...written, ...named.filter(workspace.includes).flatMap((path) => contentOf(path) ?? [])];
}

/** Keeps the mask that a model was shown from being written out as if it were the secret's value. */
export class MaskGuard {
  readonly #secrets: Secrets;
  /** How many entries each session had at its first call. What those hid is no longer known. */
  readonly #earlier = new WeakMap<Session, number>();

  constructor(secrets: Secrets) {
    this.#secrets = secrets;
  }

  /** Whether the session, or a sub-agent of it, may have been shown a mask. Until then, that text is only text. */
  wasShown(scope: Scope): boolean {
    if (this.#secrets.hasRedacted(scope)) return true;
    const session = scope.find('session')?.top;
    const earlier = session?.entries.slice(0, this.#earlier.get(session)) ?? [];
    return earlier.some((entry) => entry.type === 'tool' && textsIn(entry.content).some((text) => text.includes(MASK)));
  }

  vote(call: CheckedCall, scope: Scope): Vote | undefined {
    const session = scope.find('session')?.top;
    if (session && !this.#earlier.has(session)) this.#earlier.set(session, session.entries.length);
    if (!call.effects.some(mutates) || scope.tools.get(call.name)?.handlesMasks) return undefined;
    const texts = textsIn(call.input);
    if (!texts.some((text) => SPELLED.test(text))) return undefined;

    const files = writtenFiles(call, texts, scope);
    const atRisk = files.some((file) => file && this.#secrets.within(file, scope).length > 0);
    const isLiteral = files.length > 0 && files.every((file) => file?.includes(MASK));
    return atRisk || (!isLiteral && this.wasShown(scope)) ? { vote: 'deny', reason: REFUSAL } : undefined;
  }
}
