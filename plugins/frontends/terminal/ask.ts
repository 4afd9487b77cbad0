import { openSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { Writable } from 'node:stream';
import { ReadStream } from 'node:tty';
import { printable } from 'tenon-agent/lib';
import type { Ui } from 'tenon-agent/plugins/driver';

const DRAIN_MS = 30;

/** One line from the keyboard, even when stdin is a pipe. Undefined on ctrl-d or abort. Throws if the terminal closes. */
export const askLine: Ui['input'] = async (question, { detail, initial = '', secret, signal } = {}) => {
  const keyboard = process.stdin.isTTY ? process.stdin : new ReadStream(openSync('/dev/tty', 'r'));
  let isGone = false;
  const lose = (): void => {
    isGone = true;
  };
  keyboard.on('end', lose).on('error', lose);
  // What was typed before the question appeared must not answer it.
  keyboard.setRawMode(true).resume();
  await new Promise((resolve) => setTimeout(resolve, DRAIN_MS));

  const prompt = `${printable(question)} `;
  process.stderr.write(`${detail ? `${printable(detail)}\n` : ''}${secret ? prompt : ''}`);
  const output = secret ? new Writable({ write: (_chunk, _encoding, done) => done() }) : process.stderr;
  const lines = createInterface({ input: keyboard, output, terminal: true, signal });
  const answer = await new Promise<string | undefined>((resolve) => {
    for (const event of ['close', 'error']) lines.on(event, () => resolve(undefined));
    lines.on('SIGINT', () => process.kill(process.pid, 'SIGINT'));
    lines.question(prompt, resolve);
    lines.write(initial);
  });
  lines.close();
  if (isGone) throw new Error('The terminal was closed before anybody answered.');
  keyboard.off('end', lose).off('error', lose);
  if (secret || answer === undefined) process.stderr.write('\n');
  if (keyboard !== process.stdin) keyboard.destroy();
  return answer?.trim();
};
