import type { Readable } from 'node:stream';
import { StringDecoder } from 'node:string_decoder';
import type { Scope } from 'tenon-agent/kernel';
import { timerDelay } from 'tenon-agent/lib';
import { start } from './start.ts';
import type { ProgramResult, RunProgramOptions } from './types.ts';

const MAX_BYTES = 16 * 1024 * 1024;

/** Keeps the first bytes of a stream and drains the rest. A character that the limit splits is left out. */
function gather(
  stream: Readable,
  { maxBytes = MAX_BYTES, onOutput }: RunProgramOptions,
): () => { text: string; cut: boolean } {
  const decoder = new StringDecoder();
  let [text, room] = ['', maxBytes];
  stream.on('data', (chunk: Buffer) => {
    const more = room > 0 ? decoder.write(chunk.subarray(0, room)) : '';
    if (more) onOutput?.(more);
    text += more;
    room -= chunk.length;
  });
  return () => ({ text: room < 0 ? text : text + decoder.end(), cut: room < 0 });
}

export async function run(scope: Scope, program: RunProgramOptions, plugin: Scope): Promise<ProgramResult> {
  const { input, timeoutMs, signal } = program;
  signal?.throwIfAborted();
  const child = await start(scope, { ...program, ignore: input === undefined ? ['stdin'] : [] }, plugin);
  const [readOut, readErr] = [gather(child.stdout, program), gather(child.stderr, program)];
  if (input !== undefined) child.stdin.end(input);

  let stopping: Promise<unknown> | undefined;
  const stop = (): void => {
    stopping ??= child.stop();
  };
  const timer = timeoutMs === undefined ? undefined : setTimeout(stop, timerDelay(timeoutMs));
  if (signal?.aborted) stop();
  signal?.addEventListener('abort', stop);
  const exit = await child.exited;
  clearTimeout(timer);
  signal?.removeEventListener('abort', stop);
  await stopping;
  signal?.throwIfAborted();

  const [out, err] = [readOut(), readErr()];
  return { ...exit, stdout: out.text, stderr: err.text, cut: out.cut || err.cut, timedOut: stopping !== undefined };
}
