import type { Readable } from 'node:stream';
import { type Effect, messageOf, type ToolContext, type ToolOutput } from 'tenon-agent/kernel';
import { isPdf } from 'tenon-agent/lib';
import type {} from 'tenon-agent/plugins/config';
import type { HttpResponse } from 'tenon-agent/plugins/http';
import { addressOf, guardedLookup, objection } from './address.ts';

const TOOL = 'web_fetch';
const MAX = { bytes: 5 * 2 ** 20, pdfBytes: 20 * 2 ** 20, characters: 30_000, redirects: 8, ms: 30_000 };
const REDIRECTS = [301, 302, 303, 307, 308];
const ACCEPT = 'text/markdown, text/html;q=0.9, */*;q=0.8';

/** How many redirects led to the call that each of these calls is making. */
const followed = new Map<string, number>();

type Download = { bytes: Buffer; cut: boolean };

async function bytesOf(body: Readable): Promise<Download> {
  const chunks: Buffer[] = [];
  let [size, limit] = [0, MAX.bytes];
  for await (const chunk of body) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > limit && isPdf(Buffer.concat(chunks, 1024))) limit = MAX.pdfBytes;
    if (size > limit) break;
  }
  return { bytes: Buffer.concat(chunks, Math.min(size, limit)), cut: size > limit };
}

function decoded(bytes: Buffer, type: string, isHtml: boolean): string {
  const declared = `${type} ${isHtml ? (/<meta[^>]*charset[^>]*>/i.exec(bytes.toString('latin1', 0, 1024)) ?? '') : ''}`;
  return new TextDecoder(/charset=["']?([\w-]+)/i.exec(declared)?.[1]).decode(bytes);
}

/** The text of a PDF, as far as the page that passes `end`. */
async function pdfText(
  url: string,
  { bytes, cut }: Download,
  end: number,
  { scope, signal }: ToolContext,
): Promise<string> {
  try {
    if (cut)
      throw new Error(`it is over ${MAX.pdfBytes / 2 ** 20} MiB. Download it with a command, and read the file.`);
    const reader = await scope.tryLoad('pdf');
    if (!reader) throw new Error('this agent lacks the pdf plugin. Download it with a command instead.');
    let text = '';
    for await (const page of reader.pages(bytes, signal)) {
      text += text ? `\n${page.text}` : page.text;
      if (text.length > end) break;
    }
    return text;
  } catch (error) {
    throw new Error(`Cannot read the PDF at ${url}: ${messageOf(error)}`, { cause: error });
  }
}

async function pageText({ url, headers }: HttpResponse, bytes: Buffer): Promise<string> {
  const type = headers.get('content-type') ?? '';
  if (!/^text\//i.test(type) && bytes.subarray(0, 8000).includes(0))
    throw new Error(`${url} is ${type || 'binary'}, not text. Download it with a command instead.`);
  const isHtml = /html/i.test(type);
  const source = decoded(bytes, type, isHtml);
  return isHtml ? (await import('./markdown.ts')).markdownOf(source, url) : source;
}

async function present(response: HttpResponse, offset: number, context: ToolContext): Promise<ToolOutput> {
  const { url, status, ok, body } = response;
  const download = await bytesOf(body);
  const { bytes, cut } = download;
  const intake = context.scope.find('intake');
  if (ok && intake?.isImage(bytes)) return { content: await intake.image(bytes) };
  const end = offset + (ok ? MAX.characters : 1000);
  const text = await (isPdf(bytes) ? pdfText(url, download, end, context) : pageText(response, bytes));
  const more = isPdf(bytes) ? 'There is more' : `${text.length - end} more characters`;
  const last = cut ? '[Only the first 5 MiB were read.]' : '';
  const note = ok && text.length > end ? `[${more}: offset ${end}]` : last;
  const page = text.slice(offset, end) || `[No text here. The page has ${text.length} characters.]`;
  return { content: [ok ? url : `${url} answered ${status}.`, page, note].filter(Boolean).join('\n\n'), isError: !ok };
}

/** The approval of one address holds for its origin, unless a rule objects to the new address. */
function isCovered(from: URL, to: URL, { scope }: ToolContext): boolean {
  const effects: Effect[] = [{ kind: 'net', target: to.href }];
  const { vote } = scope.find('policy')?.judge({ name: TOOL, input: { url: to.href }, effects }, scope) ?? {};
  return to.origin === from.origin && vote === 'abstain';
}

export async function fetchPage(offset: number, context: ToolContext): Promise<ToolOutput> {
  const { scope, callId, effects } = context;
  const timeout = AbortSignal.timeout(MAX.ms);
  const signal = AbortSignal.any([context.signal, timeout]);
  const publicOnly = scope.find('tenant') !== undefined;
  const request = {
    signal,
    redirect: 'manual',
    lookup: guardedLookup(publicOnly),
    headers: { accept: ACCEPT },
  } as const;
  let url = new URL(effects[0]?.target ?? '');
  try {
    for (let hops = followed.get(callId.replace(/\.\d+$/, '')) ?? 0; ; hops++) {
      const closed = objection(url.hostname, url.hostname.replace(/^\[|\]$/g, ''), publicOnly);
      if (closed) throw closed;
      const response = await scope.get('http').fetch(scope, url, request);
      const location = REDIRECTS.includes(response.status) && response.headers.get('location');
      if (!location) return await present(response, offset, context);
      response.body.destroy();
      if (hops === MAX.redirects) throw new Error(`${url.origin} redirects more than ${MAX.redirects} times.`);
      const [from, to] = [url, addressOf(new URL(location, url).href)];
      url = to;
      if (isCovered(from, to, context)) continue;
      followed.set(callId, hops + 1);
      const { content, isError, status } = await context.call(TOOL, { url: to.href, offset });
      const ran = status === 'ok' || status === 'failed';
      return { content: ran ? content : [{ type: 'text', text: `It redirects to ${to}.` }, ...content], isError };
    }
  } catch (error) {
    throw timeout.aborted ? new Error(`${url} took over ${MAX.ms / 1000} s.`) : error;
  } finally {
    followed.delete(callId);
  }
}
