import type { AgentEvent, ToolOutcome } from 'tenon-agent/kernel';
import { asMap, inBrief, oneLine, printable, shellQuoted, shellWord, subjectOf } from 'tenon-agent/lib';
import type { StopReason } from 'tenon-agent/plugins/loop';
import type { Session } from 'tenon-agent/plugins/sessions';
import type {} from 'tenon-agent/plugins/subagents';

const STOPPED: Partial<Record<StopReason, string>> = {
  aborted: 'Interrupted.',
  max_turns: 'Stopped at the limit on turns.',
  max_cost: 'Stopped at the limit on cost.',
  timeout: 'Stopped at the limit on time.',
  stuck: 'Stopped: the calls kept repeating or failing, without progress.',
  length: "The answer was cut off by the model's output limit.",
  refusal: 'The model declined to answer.',
  blocked: 'A guardrail or a hook blocked this.',
};

/** Says which call was not run, and what would allow it. */
function unanswered({ verdict }: ToolOutcome): string {
  const votes = verdict?.votes ?? [];
  const reason = oneLine(votes.find((vote) => vote.reason)?.reason ?? 'no rule allows it', 400);
  const curable = votes.every(({ vote, wouldAllow }) => vote !== 'ask' || wouldAllow);
  const rules = (curable && votes.find((vote) => vote.wouldAllow)?.wouldAllow) || [];
  const flags = rules.map((rule) => `--allow ${shellQuoted(rule)}`).join(' ');
  const ordinary = !votes.some(({ secret, risk }) => secret || risk === 'critical');
  const remedy = flags ? `pass ${flags}` : `run in a terminal${ordinary ? ', or pass --yes' : ''}`;
  return `Not run: it needs approval (${reason}), and nobody can be asked. To allow it, ${remedy}`;
}

/** What the model was told, and the line of a plugin that threw it, unless the text names that already. */
function failure(result: string, { error }: ToolOutcome): string {
  const { location } = asMap(error);
  const line = inBrief(result, 240);
  return typeof location === 'string' && !line.includes(location) ? `${line} (${location})` : line;
}

function describe(event: AgentEvent, quiet: boolean): string | undefined {
  switch (event.type) {
    case 'reply':
      return !quiet && event.message.calls.length > 0 ? event.message.text.trim() : undefined;
    case 'tool_call_start':
      return quiet ? undefined : `> ${event.toolName} ${oneLine(subjectOf(event.input), 120)}`;
    case 'tool_call_end':
      if (event.outcome.status === 'unanswered' && /nobody can be asked/.test(event.result))
        return `  ${event.toolName}: ${unanswered(event.outcome)}`;
      if (/denied|refused|unanswered/.test(event.outcome.status))
        return `  ${event.toolName}: ${oneLine(event.result, 600)}`;
      return event.isError && !quiet ? `  failed: ${failure(event.result, event.outcome)}` : undefined;
    case 'unapproved':
      return event.message;
    case 'task_progress':
      return quiet ? undefined : `[${event.label}] ${event.status}: ${oneLine(event.error ?? event.goal, 120)}`;
    case 'model_retry':
      if (event.next) return undefined; // Whoever chose another model has said so.
      return `${event.model}: ${oneLine(event.error, 200)} (trying again${event.waitMs ? ` in ${Math.ceil(event.waitMs / 1000)} s` : ''})`;
    case 'agent_end': {
      if (event.stopReason === 'awaiting_approval') {
        const calls = event.pending.map(({ toolName, input }) => `${toolName} ${oneLine(subjectOf(input), 120)}`);
        return `Waiting for approval: ${calls.join('; ')}\nSee "tenon approval list", then: tenon approval approve ${event.sessionId}`;
      }
      const why = STOPPED[event.stopReason];
      return why && `${why} To go on: tenon --resume ${shellWord(event.sessionId)} "continue"`;
    }
    default:
      return undefined;
  }
}

/** Tells stderr what is going on. When `quiet`, only what went wrong. */
export function follow(session: Session, quiet: boolean): void {
  session.subscribe((event) => {
    const line = describe(event, quiet);
    if (!line) return;
    const agent = event.type !== 'task_progress' && (event.agent ?? session.scope.find('speaker')?.(session.scope));
    process.stderr.write(`${printable(agent ? `[${agent}] ${line}` : line)}\n`);
  });
}
