import type { VNode } from 'preact';
import { useContext, useEffect, useMemo, useState } from 'preact/hooks';
import type { Goal } from 'tenon-agent/plugins/goals';
import type { ConsoleItem, InstanceUpdate } from 'tenon-agent/plugins/instances';
import { counted } from '#widgets/format.ts';
import { Empty } from '#widgets/parts.tsx';
import { Base, request, type Send, useSend } from './api.ts';
import { QuestionCard, SuspendedCalls, WaitingTasks } from './approvals.tsx';
import { Blocks, classOf, useFollowing } from './blocks.tsx';
import { Composer } from './composer.tsx';
import { Action, Alert } from './controls.tsx';
import type { PanelProps } from './instance.tsx';
import { Item } from './items.tsx';

const PAGE_OF_ITEMS = 300;
const PAUSE_MS = { news: 60, failure: 2000 };
const CHARACTERS_PER_MS = 250;

/** A reply comes whole each time that it has grown, so a long one is asked for less often. */
const pauseAfter = (items: ConsoleItem[]): number =>
  items.reduce(
    (ms, { text, thinking = '' }) => Math.max(ms, (text.length + thinking.length) / CHARACTERS_PER_MS),
    PAUSE_MS.news,
  );

/** The last `limit` items of the console. Each request is answered when there is something new. */
function useConsole(limit: number): { news?: InstanceUpdate; error?: string } {
  const base = useContext(Base);
  const [state, setState] = useState<ReturnType<typeof useConsole>>({});
  useEffect(() => {
    const left = new AbortController();
    const items = new Map<number, ConsoleItem>();
    async function next(after: number): Promise<InstanceUpdate> {
      const path = `${base}console?after=${after}&limit=${limit}`;
      const { data } = await request<InstanceUpdate>('GET', path, undefined, left.signal);
      if (data.reset) items.clear();
      for (const item of data.items) items.set(item.id, item);
      for (const id of [...items.keys()].slice(0, -limit)) items.delete(id);
      setState({ news: { ...data, items: [...items.values()] } });
      return data;
    }
    (async () => {
      for (let after = 0; !left.signal.aborted; ) {
        const update: InstanceUpdate | undefined = await next(after).catch(({ status, message }) => {
          if (status) setState(({ news }) => ({ news, error: message }));
          return undefined;
        });
        after = update?.revision ?? 0;
        await new Promise((go) => setTimeout(go, update ? pauseAfter(update.items) : PAUSE_MS.failure));
      }
    })();
    return () => left.abort();
  }, [base, limit]);
  return state;
}

/** A daemon would start a task again that was only interrupted, so its goal is paused. */
async function pauseRunningGoals(send: Send): Promise<void> {
  const running = (await send<Goal[]>('GET', 'goals')).filter(
    ({ status, counts }) => status === 'active' && counts.running,
  );
  const titles = running.map(({ title }) => `"${title}"`).join(', ');
  if (running.length > 0 && confirm(`Pause ${titles}? You can resume under Goals.`))
    for (const { id } of running) await send('POST', `goals/${id}/pause`);
}

const Unchanged = ({ item }: { item: ConsoleItem }): VNode => useMemo(() => <Item item={item} />, [item]);

export function Console({ instance, others, displayed }: PanelProps): VNode {
  const { kind, root } = instance;
  const send = useSend();
  const [limit, setLimit] = useState(PAGE_OF_ITEMS);
  const { news, error } = useConsole(limit);
  const { items = [], waiting = [], questions = [], earlier = 0, status = 'idle', session = '' } = news ?? {};
  const type = (message: string) => () => send('POST', 'prompt', { message });
  async function stop(): Promise<string[]> {
    const { unsent } = await send<{ unsent: string[] }>('POST', 'abort');
    if (kind === 'daemon') await pauseRunningGoals(send);
    return unsent;
  }
  // Only the instance that has a session open can go on with it, and while it works it asks for itself.
  const open = [instance, ...others].flatMap(({ sessions = [] }) =>
    sessions.flatMap((one) => (one.open ? one.id : [])),
  );
  const busy = status === 'idle' ? open.filter((id) => id !== session) : [...open, session];
  const suspensions = items.filter((item) => item.status === 'awaiting_approval').length;
  return (
    <>
      <div class="card console" role="log" {...useFollowing<HTMLDivElement>()}>
        {earlier > 0 && (
          <Action look="link" run={() => setLimit(2 * limit)}>
            {`Show more of ${counted(earlier, 'earlier item')}`}
          </Action>
        )}
        {news && items.length === 0 && (
          <Empty title="Nothing has been said yet">Send a prompt, and watch the work here.</Empty>
        )}
        {items.map((item) => (
          <Unchanged key={item.id} item={item} />
        ))}
        {waiting.map((text, at) => (
          <p key={at} class="said prompt unsent" dir="auto">
            <span class="source">Waiting</span>
            {text}
          </p>
        ))}
      </div>
      <Alert>{error}</Alert>
      <div class="asks">
        {questions.map((question) => (
          <QuestionCard key={question.id} {...question} root={root} />
        ))}
        {kind === 'daemon' && <WaitingTasks />}
        {news && <SuspendedCalls key={`${session} ${suspensions} ${others.length}`} busy={busy} />}
      </div>
      {displayed?.widgets.map(({ name, body }) => (
        <div key={name} class="widget">
          <Blocks blocks={body} />
        </div>
      ))}
      <Composer draft={`${kind} prompt`} working={status !== 'idle'} stop={stop} />
      <footer class="row">
        <div class="row grow quiet">
          {displayed?.status.map(({ name, text, tone }) => (
            <span key={name} class={`text ${classOf(tone)}`}>
              {text}
            </span>
          ))}
        </div>
        <Action look="link" run={type('/new')}>
          New session
        </Action>
        <Action look="link" run={type('/resume')}>
          Resume a session
        </Action>
      </footer>
    </>
  );
}
