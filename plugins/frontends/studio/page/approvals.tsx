import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { GoalTask } from 'tenon-agent/plugins/goals';
import type { SavedSession } from 'tenon-agent/plugins/history';
import type { InstanceQuestion } from 'tenon-agent/plugins/instances';
import type { PendingCall } from 'tenon-agent/plugins/sessions';
import { date } from '#widgets/format.ts';
import { Badge, type Parent } from '#widgets/parts.tsx';
import { at, useLoaded, useSend } from './api.ts';
import { Diff } from './blocks.tsx';
import { Action } from './controls.tsx';
import { Field, Form } from './forms.tsx';
import { visible } from './words.ts';

const MAX_BUTTONS = 6;
const MS = { poll: 1000, rest: 1500 };

const isDiff = (text: string | undefined): text is string => /^@@ /m.test(text ?? '');

const Arguments = ({ input }: { input: unknown }): VNode => (
  <dl class="arguments">
    {Object.entries(input ?? {}).flatMap(([key, value]) => [
      <dt key={`key ${key}`}>{visible(key)}</dt>,
      <dd key={`value ${key}`}>
        <pre>{visible(typeof value === 'string' ? value : JSON.stringify(value))}</pre>
      </dd>,
    ])}
  </dl>
);

/** What would be done. A diff says what the arguments say, so those are drawn only on request. */
function Subject({ input, detail }: { input?: unknown; detail?: string }): VNode | null {
  const [unfolded, unfold] = useState(false);
  if (!isDiff(detail))
    return input !== undefined ? <Arguments input={input} /> : detail ? <pre>{visible(detail)}</pre> : null;
  return (
    <>
      <Diff text={detail} />
      {input !== undefined && (
        <details onToggle={({ currentTarget }) => unfold(currentTarget.open)}>
          <summary>Arguments</summary>
          {unfolded && <Arguments input={input} />}
        </details>
      )}
    </>
  );
}

type Asked = { title: string; about?: (string | false | undefined)[]; risk?: string; input?: unknown; detail?: string };

const Approval = ({ title, about = [], risk, input, detail, children }: Parent & Asked): VNode => (
  <section class="card approval" aria-label="Approval">
    <header>
      <h2>{visible(title)}</h2>
      {risk && <Badge word={risk}>{risk} risk</Badge>}
    </header>
    <div class="subject">
      {about.some(Boolean) && <p class="quiet said">{visible(about.filter(Boolean).join('\n'))}</p>}
      <Subject input={input} detail={detail} />
    </div>
    {children}
  </section>
);

/** What a live session asks. */
export function QuestionCard(props: InstanceQuestion & { root: string }): VNode {
  const { id, question, detail, choices, initial, careful, call, root } = props;
  const send = useSend();
  const answer = (given: number | string | null) => send('POST', at`questions/${id}`, { answer: given });
  const reason = question.replace(/Allow \S+\? (Risk: \w+\. )?/, '').replace(`(${root}/`, '(');
  const usual = careful ? (choices?.length ?? 0) - 1 : 0;
  const numbered = choices?.map((label, index) => `${index + 1}. ${label}`);
  return (
    <Approval title={call ? `Allow ${call.tool}?` : question} about={[call && reason]} {...call} detail={detail}>
      {choices && choices.length <= MAX_BUTTONS ? (
        <div class="row">
          {choices.map((label, index) => (
            <Action
              key={index}
              look={index === usual ? 'primary' : careful ? 'danger' : undefined}
              focused={careful && index === usual}
              run={() => answer(index)}
            >
              {visible(label)}
            </Action>
          ))}
        </div>
      ) : (
        <Form
          verb="Answer"
          cancel={() => answer(null)}
          run={({ text = '' }) => answer(numbered?.indexOf(text) ?? text)}
        >
          <Field label="Your answer" name="text" initial={initial} options={numbered} />
        </Form>
      )}
    </Approval>
  );
}

/** A request that is stored, and waits for a yes or a no. A critical one needs a second yes. */
function StoredCard({ reply, ...asked }: Asked & { reply(approved: boolean, reason?: string): unknown }): VNode {
  const [reason, setReason] = useState('');
  const [doubting, doubt] = useState(false);
  if (doubting)
    return (
      <Approval key="again" {...asked} title="This may not be possible to undo. Really go ahead?">
        <div class="row">
          <Action look="danger" run={() => reply(true)}>
            Yes
          </Action>
          <Action look="primary" focused run={() => doubt(false)}>
            No
          </Action>
        </div>
      </Approval>
    );
  return (
    <Approval {...asked}>
      <div class="row">
        <Action look="primary" run={() => (asked.risk === 'critical' ? doubt(true) : reply(true))}>
          Approve
        </Action>
        <Action run={() => reply(false, reason.trim() || undefined)}>Deny</Action>
        <input
          class="grow"
          aria-label="Reason"
          placeholder="Why not, or what instead? (optional)"
          value={reason}
          onInput={({ currentTarget }) => setReason(currentTarget.value)}
        />
      </div>
    </Approval>
  );
}

/** What the daemon's tasks ask. */
export function WaitingTasks(): VNode {
  const send = useSend();
  const { data = [], reload } = useLoaded<(GoalTask & { goalTitle: string })[]>('tasks/waiting', 1000);
  const cards = data.map(({ id, title, goalTitle, description, script, args, request }) => {
    const call = request?.kind === 'call' ? request : undefined;
    // The request's id is sent too, so that the answer applies only to the request that was shown.
    const reply = (approved: boolean, reason?: string) =>
      send('POST', at`tasks/${id}/${approved ? 'approve' : 'deny'}`, { request: request?.id, reason }).then(reload);
    const why = call ? call.reason && `Asked because ${call.reason}.` : description;
    return (
      <StoredCard
        key={`${id} ${request?.id}`}
        title={call ? `Allow ${call.tool}?` : `Start task ${id}?`}
        about={[`${goalTitle} › task ${id}: ${title}`, why]}
        risk={call?.risk}
        input={call ? call.input : script && { script, ...args }}
        detail={call?.diff}
        reply={reply}
      />
    );
  });
  return <>{cards}</>;
}

/** When a session other than these last changed. Each change is told a moment late, when its run has settled. */
function useLastChange(apartFrom: string[]): number {
  const { data = [] } = useLoaded<SavedSession[]>(`sessions?limit=${apartFrom.length + 1}`, MS.poll);
  const latest = data.find(({ id }) => !apartFrom.includes(id))?.updated ?? 0;
  const [rested, setRested] = useState(0);
  useEffect(() => void setTimeout(setRested, MS.rest, latest), [latest]);
  return rested;
}

/**
 * The calls that suspended runs wait on, apart from those in the `busy` sessions, which ask for themselves. The
 * list has those sessions' questions too, which would outstay their answers. So it is read again only when another
 * session has changed, or the component's key has.
 */
export function SuspendedCalls({ busy }: { busy: string[] }): VNode {
  const send = useSend();
  const [answered, setAnswered] = useState<string[]>([]);
  const updated = useLastChange(busy);
  const { data = [] } = useLoaded<(PendingCall & { session: string; title?: string })[]>(
    `approvals?updated=${updated}`,
  );
  const open = data.filter(({ session, approvalId }) => !busy.includes(session) && !answered.includes(approvalId));
  const cards = open.map(({ session, title, approvalId: call, toolName, input, preview, verdict, agent, time }) => {
    const risks = verdict.votes.flatMap(({ risk }) => risk ?? []);
    const reason = verdict.votes.find(({ vote }) => vote === 'ask')?.reason ?? verdict.reason;
    const reply = (approved: boolean, reason?: string) =>
      send('POST', 'approvals', { session, call, approved, reason }).then(() => setAnswered([...answered, call]));
    return (
      <StoredCard
        key={call}
        title={`Allow ${toolName}?`}
        about={[[title || session, agent].filter(Boolean).join(' › '), `Asked on ${date(time)} because ${reason}.`]}
        risk={risks.includes('critical') ? 'critical' : risks[0]}
        input={input}
        detail={preview}
        reply={reply}
      />
    );
  });
  return <>{cards}</>;
}
