import { createContext } from 'preact';
import { useContext, useEffect, useState } from 'preact/hooks';
import { forThePage } from './words.ts';

/** `status` is 0 when Studio itself cannot be reached. With a `question`, the request needs a yes to that. */
export type Failure = Error & { status: number; question?: string };
export type Loaded<Data> = { path: string; data?: Data; error?: Failure; warnings?: string[]; reload(): void };

/** Decodes a part of an address. One that was typed may have a stray %, or an escape that is no text. These stay. */
export const unescaped = (part: string): string =>
  part.replace(/(%[\da-f]{2})+/gi, (escapes) => {
    try {
      return decodeURIComponent(escapes);
    } catch {
      return escapes;
    }
  });

/**
 * Takes a token or Studio's whole link, without the quotes and spaces that copying adds. It is kept for every tab of
 * this address. A cookie would go to every other port of this host too.
 */
export function keepToken(pasted: string): void {
  const [, linked] = /#token=([\w.~%!*()-]+)/.exec(pasted) ?? [];
  const token = linked ? unescaped(linked) : pasted;
  localStorage.setItem('token', token.replace(/[^ -~]/g, '').replace(/^[\s"'`]+|[\s"'`]+$/g, ''));
}

/** Builds a URL path and escapes the values, so that none can add a segment. */
export const at = (steps: TemplateStringsArray, ...values: (string | number)[]): string =>
  String.raw({ raw: steps }, ...values.map(encodeURIComponent));

export async function request<Data>(method: string, path: string, body?: object, signal?: AbortSignal) {
  const authorization = `Bearer ${localStorage.getItem('token')}`;
  const init = { method, signal, headers: { authorization }, body: body && JSON.stringify(body) };
  const response = await fetch(`api/${path}`, init).catch(() => {
    throw Object.assign(new Error('Studio is not answering. Is "tenon studio" still running?'), { status: 0 });
  });
  const data = await response.json().catch(() => undefined);
  if (!response.ok)
    throw Object.assign(new Error(forThePage(data?.error ?? response.statusText)), {
      status: response.status,
      question: data?.question,
    });
  const warnings = response.headers.get('x-warning')?.split(', ').map(decodeURIComponent).map(forThePage);
  return { data: data as Data, warnings };
}

/** The API path of the instance that is being shown. */
export const Base = createContext('');

export type Send = <Data = unknown>(method: string, path: string, body?: object) => Promise<Data>;

/** If a command has a question, the user is asked, and on a yes it is run again. */
export function useSend(): Send {
  const base = useContext(Base);
  return async <Data>(method: string, path: string, body?: object) => {
    const { data } = await request<Data>(method, base + path, body).catch((failure: Failure) => {
      if (!failure.question || method === 'GET') throw failure;
      if (!confirm(failure.question)) throw new Error('Nothing was changed.');
      return request<Data>(method, base + path, { ...body, agreed: failure.question });
    });
    return data;
  };
}

/** Fetches `path`, and again `everyMs` after each answer. While another path loads, the last one's data stays. */
export function useLoaded<Data>(path: string, everyMs?: number): Loaded<Data> {
  const base = useContext(Base);
  const [state, setState] = useState<Omit<Loaded<Data>, 'path' | 'reload'>>({});
  const [round, setRound] = useState(0);
  useEffect(() => {
    const left = new AbortController();
    let timer: ReturnType<typeof setTimeout>;
    async function load(): Promise<void> {
      const next = await request<Data>('GET', base + path, undefined, left.signal).catch((error: Failure) => ({
        error,
      }));
      if (left.signal.aborted) return;
      setState((last) => ('error' in next ? { data: last.data, ...next } : next));
      if (everyMs) timer = setTimeout(whenSeen, everyMs);
    }
    function whenSeen(): void {
      if (document.hidden) document.addEventListener('visibilitychange', whenSeen, { once: true, signal: left.signal });
      else load();
    }
    load();
    return () => {
      left.abort();
      clearTimeout(timer);
    };
  }, [base, path, everyMs, round]);
  return { ...state, path, reload: () => setRound((last) => last + 1) };
}
