import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { subjects } from '../../../test/support/dialects.ts';
import { events, raw, skipWaits, testHost } from '../../../test/support/host.ts';
import { sse } from '../../../test/support/model-server.ts';
import { PNG, PNG_BYTES } from '../../../test/support/samples.ts';

const TURNS = 500;

const DONE = 'data: [DONE]\n\n';
const write = (turn, path = `out/${turn}.txt`) => ({
  name: 'write',
  args: JSON.stringify({ path, content: `Turn ${turn}\n` }),
  id: `w${turn}`,
});

/** By format: a model that speaks it, and how a reply in it says that it is a refusal. */
const FORMATS = {
  chat: ['openai/m', '"stop"', '"content_filter"'],
  responses: ['openai/m', '"response":{', '"response":{"incomplete_details":{"reason":"content_filter"},'],
  anthropic: ['anthropic/m', '"end_turn"', '"refusal"'],
};
const frames = (answer, format) => subjects[format].stream(answer).split(/(?<=\n\n)/);
const whole = (answer, format) => raw(subjects[format].stream(answer));

/** Each way in which the host fails, given the answer that it should have sent. */
const FAULTS = {
  overloaded: () => ({ status: 529 }),
  retryAfter: () => ({ status: 429, headers: { 'retry-after': '90' } }),
  waitInBody: () => ({ status: 429, message: 'Please try again in 11.054s' }),
  retryDelay: () => raw([{ error: { message: 'See billing', details: [{ retryDelay: '20s' }] } }], 429),
  gatewayPage: () => raw('<h1>Bad Gateway</h1>', 502),
  inStream: () => events({ error: { code: 'server_is_overloaded', message: 'Later' } }),
  reset: () => (response) => response.destroy(),
  cut: (answer, format) =>
    raw(
      frames(answer, format)
        .join('')
        .replace(/(finish_reason|"usage":\{"output|"completed","output).*/s, ''),
    ),
  stalled: () => () => vi.advanceTimersByTime(600_000),
  empty: (_, format) => whole({}, format),
  malformed: (_, format) =>
    format === 'chat' ? { finish: 'function_call_filter: MALFORMED_FUNCTION_CALL' } : raw('data: {"type":\n\n'),
  repeatedCall: ({ calls }, format) => whole({ calls: [...calls, ...calls] }, format),
  noFinish: (answer, format) =>
    raw(
      frames(answer, format)
        .filter((frame) => !/finish_reason|stop_reason|message_stop/.test(frame))
        .join('') + DONE,
    ),
  oddFrames: (answer, format) => raw(frames(answer, format).join(`data: null\n\n: ping\n\n${sse({ choices: null })}`)),
  refusal(_, format) {
    const [, usual, refused] = FORMATS[format];
    return raw(subjects[format].stream({ text: ['I'], calls: [write(0, 'out/refused.txt')] }).replace(usual, refused));
  },
  overflow: () => ({ status: 400, message: 'Input length 131393 exceeds the maximum allowed input length' }),
  networkGone: null,
};

test.each(Object.keys(FORMATS))(
  `${TURNS} turns in the %s format, of which one in five fails, end with the right files and no call run twice`,
  async (format) => {
    const seed = Number(process.env.SEED ?? 20);
    const draws = fc.sample(fc.noBias(fc.nat(5 * Object.keys(FAULTS).length - 1)), { seed, numRuns: TURNS * 4 });
    const met = new Set();
    let fault = null;
    let written = 0;

    // The model goes on from what the history shows, so a lost or doubled result would show in the files.
    function script({ body }) {
      if (body.includes(PNG)) return { status: 400, message: 'content must be a string' };
      if (!body.includes('"tools":')) return whole({ text: ['A summary.'] }, format);
      const done = Number([...String(body).matchAll(/"(?:tool_call|call|tool_use)_id":"w(\d+)"/g)].at(-1)?.[1] ?? 0);
      const looks = done % 100 === 50 && !body.includes(`"r${done}"`);
      const call = looks ? { name: 'read', args: '{"path":"a.png"}', id: `r${done}` } : write(done + 1);
      const answer = done === TURNS ? { text: ['All done'] } : { calls: [call] };
      if (!fault || done === TURNS || (fault === 'overflow' && (done < 100 || met.has(fault))))
        return whole(answer, format);
      met.add(fault);
      return FAULTS[fault](answer, format);
    }
    const { prompt, scope, cwd, events } = await testHost(FORMATS[format][0], script, {
      extends: 'minimal',
      files: { 'a.png': PNG_BYTES },
      plugins: {
        ladder: true,
        openai: { api: format === 'chat' ? 'chat' : 'responses' },
        models: { '*': { retryFor: 3000 } },
      },
    });
    skipWaits(scope);
    const http = scope.get('http');
    scope.replace('http', {
      async fetch(...request) {
        fault = written > 0 && Object.keys(FAULTS)[draws.pop()];
        if (fault !== 'networkGone') return http.fetch(...request);
        met.add(fault);
        throw Object.assign(new Error('cannot reach the host'), { code: 'ENOTFOUND' });
      },
    });
    scope.on('event', (event) => event.type === 'tool_call_start' && event.toolName === 'write' && written++);

    let result = await prompt('Write the files');
    while (result.stopReason === 'refusal') result = await prompt('Go on');

    expect(result).toMatchObject({ stopReason: 'done', text: 'All done' });
    expect([...met].sort()).toEqual(Object.keys(FAULTS).sort());
    const turns = Array.from({ length: TURNS }, (_, at) => at + 1);
    const ran = events.filter(({ type, toolName }) => type === 'tool_call_start' && toolName === 'write');
    expect(ran.map(({ input }) => input.path)).toEqual(turns.map((turn) => `out/${turn}.txt`));
    expect(readdirSync(join(cwd, 'out'))).toHaveLength(TURNS);
    for (const turn of turns) expect(readFileSync(join(cwd, `out/${turn}.txt`), 'utf8')).toBe(`Turn ${turn}\n`);
  },
  120_000,
);
