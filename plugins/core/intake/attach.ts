import { isUtf8 } from 'node:buffer';
import { readFileSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import {
  type CallOptions,
  type FilePart,
  messageOf,
  type Part,
  type Scope,
  Stage,
  textOf,
  UsageError,
} from 'tenon-agent/kernel';
import { encodingOf, fileTarget, isPdf } from 'tenon-agent/lib';
import * as z from 'zod/mini';
import { onDisk } from './mentions.ts';
import { ATTACH, bounded, bytesOf, imageFormat, imageOf, recheck } from './parts.ts';
import { pdfOf } from './pdf.ts';

const MAX_BYTES = 20 * 2 ** 20;
const TOO_LARGE = 'it is over 20 MiB; attach a part of it';

const asText = (part: Part): Part => (part.type === 'file' ? { type: 'text', text: textOf([part]) } : part);

/** A PDF is sent as a file only if its text came through whole, with no secret masked and nothing cut. */
const orWhole = (checked: Part[], read: Part[]): Part[] =>
  read[0]?.type === 'file' && textOf(checked) === textOf(read) ? read : checked;

async function partsOf(scope: Scope, file: string, shownAs: string, signal: AbortSignal): Promise<Part[]> {
  const found = statSync(file, { throwIfNoEntry: false });
  if (!found) throw new Error('there is no such file');
  if (!found.isFile())
    throw new Error(found.isDirectory() ? 'it is a folder; name a file' : 'it is not a regular file');
  if (found.size > MAX_BYTES) throw new Error(TOO_LARGE);
  const bytes = readFileSync(file);
  if (imageFormat(bytes)) return imageOf(bytes);
  if (isPdf(bytes)) return [await pdfOf(scope, bytes, shownAs, signal)];
  const text = new TextDecoder(encodingOf(bytes)).decode(bytes);
  if (text.includes('\0')) throw new Error('it is neither text nor a PDF, nor a PNG, JPEG, GIF or WebP image');
  if (encodingOf(bytes) === 'utf-8' && !isUtf8(bytes)) {
    // A log with a stray byte is still of use. Markdown is prose, and often instructions.
    if (/\.md$/i.test(file)) throw new Error('it is not UTF-8 text; save it as UTF-8');
    scope.warn(`${shownAs} is not UTF-8 text, so the model sees \ufffd in place of some characters. Save it as UTF-8.`);
  }
  return [{ type: 'text', text: `<file path=${JSON.stringify(shownAs)}>\n${text}\n</file>` }];
}

/**
 * Reads a file that the user named. Naming it counts as an allow rule, but it is still a tool call, so deny rules
 * apply.
 */
export async function attachFile(caller: Scope, path: string, options: CallOptions): Promise<Part[]> {
  const settings = caller.get('settings');
  const target = onDisk(caller, path);
  const scope = caller.child(ATTACH);
  scope.provide('settings', { ...settings, tools: undefined });
  scope.on('permission', () => ({ vote: 'allow', reason: 'the user attached it' }));
  let read: Part[] = [];
  scope.tools.add({
    name: ATTACH,
    description: 'Attach a file',
    input: z.object({ path: z.string() }),
    effects: () => [{ kind: 'read', target: fileTarget(target) }],
    async run(_, { effects, signal }) {
      read = await partsOf(scope, resolve(settings.cwd, effects[0]?.target ?? path), path, signal);
      return { content: read.map(asText) };
    },
  });
  let checked: Part[] = [];
  // The file is part of a message that no filter has passed yet, so it stays out of the call's event.
  scope.on(
    'toolResult',
    (result) => {
      if (result.isError) return result;
      checked = result.content.map((part) =>
        part.type === 'text' ? { ...part, text: scope.redact(part.text) } : part,
      );
      return { isError: false, content: [{ type: 'text', text: 'Attached.' }] };
    },
    { stage: Stage.last },
  );
  const { content, isError } = await scope.call({ id: ATTACH, name: ATTACH, input: { path } }, options);
  await scope.dispose();
  if (isError) throw new UsageError(`Cannot attach ${path}: ${textOf(content)}`);
  return orWhole(checked, read);
}

async function attachPdf(
  scope: Scope,
  { data, name = 'document.pdf' }: FilePart,
  limit: number,
  signal: AbortSignal,
): Promise<Part[]> {
  try {
    const bytes = typeof data === 'string' ? bytesOf(data) : Buffer.from(data);
    if (bytes.length > MAX_BYTES) throw new Error(TOO_LARGE);
    if (imageFormat(bytes)) return await imageOf(bytes);
    if (!isPdf(bytes)) throw new Error('its data must be a PDF in base64');
    const pdf = await pdfOf(scope, bytes, String(name), signal);
    return orWhole(await attachPart(scope, asText(pdf), limit, signal), [pdf]);
  } catch (error) {
    throw new UsageError(`Cannot attach ${name}: ${messageOf(error)}`);
  }
}

/** Checks a part that the caller made. */
export async function attachPart(scope: Scope, part: Part, limit: number, signal: AbortSignal): Promise<Part[]> {
  if (part?.type === 'text' && typeof part.text === 'string') {
    if (part.text.length > limit) scope.warn(`An attachment is over ${limit} characters, so its middle is cut.`);
    return bounded(scope, [part], limit, 'Ask the user for them if they matter.');
  }
  if (part?.type === 'file') return attachPdf(scope, part, limit, signal);
  if (part?.type !== 'image')
    throw new UsageError(
      'An attachment must be a path, { type: "text", text } or { type: "image" | "file", mediaType, data }.',
    );
  try {
    return await recheck(part);
  } catch (error) {
    throw new UsageError(`Cannot attach an image: ${messageOf(error)}`);
  }
}
