import { printable } from 'tenon-agent/lib';
import type { WaitingCall } from 'tenon-agent/plugins/sessions';

type Listed = Omit<WaitingCall, 'sessionId'> & { session: string };

/** Nothing is cut, and each line of the model's is indented, so that it cannot pass for another call. */
function shown({ session, approvalId, toolName, input, preview, verdict, agent, time }: Listed): string {
  const reason = verdict.votes.find(({ vote }) => vote === 'ask')?.reason ?? verdict.reason;
  const detail = [`Asked at ${new Date(time).toISOString()} because ${reason}.`, preview ?? JSON.stringify(input)];
  const head = `${session} ${approvalId}  ${agent ? `[${agent}] ` : ''}${toolName}`;
  return printable([head, ...detail].join('\n').replaceAll('\n', '\n  '));
}

export const listing = (calls: Listed[]): string =>
  calls.length === 0
    ? 'No call waits for approval.'
    : [...calls.map(shown), 'To answer: tenon approval approve SESSION [CALL], or deny.'].join('\n\n');
