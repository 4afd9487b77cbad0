import { type Approval, type ApprovalRequest, messageOf, type Scope } from 'tenon-agent/kernel';
import { printable } from 'tenon-agent/lib';
import type { Choice, Ui } from 'tenon-agent/plugins/driver';
import type { Policy } from 'tenon-agent/plugins/permissions';

type DialogAnswer = 'once' | 'session' | 'always' | 'no' | 'explain';

const approved: Approval = { approved: true, by: 'user' };
const refused = (reason?: string): Approval => ({ approved: false, by: 'user', reason });

/** The diff, or else every argument exactly as it is. Nothing is cut, and nothing can hide as a control character. */
async function detailOf({ name, input }: ApprovalRequest, scope: Scope): Promise<string> {
  const preview = await (async () => scope.tools.get(name)?.preview?.(input, scope))().catch(() => undefined);
  const fields = Object.entries(input instanceof Object ? input : { input });
  const lines = fields.map(([key, value]) => `${key}: ${typeof value === 'string' ? value : JSON.stringify(value)}`);
  const text = preview || lines.join('\n').replaceAll('\r', '\\u{d}');
  return printable(scope.redact(text));
}

/** Whether the policy alone stood in the way, so that a new rule could let this call and its like through. */
const upToPolicy = ({ verdict }: ApprovalRequest): boolean =>
  verdict.votes.every(({ vote, wouldAllow }) => vote !== 'ask' || wouldAllow);

/** Has the user edit and keep each rule. False if they back out. */
async function keep(rules: string[], request: ApprovalRequest, scope: Scope, ui: Ui, policy: Policy): Promise<boolean> {
  for (let initial of rules) {
    for (;;) {
      const rule = await ui.input('Always allow in this project:', { initial, signal: request.signal });
      if (!rule) return false;
      const failure = await policy.grant(scope, [rule], 'always').catch(messageOf);
      if (!failure) break;
      ui.notify(failure);
      initial = rule;
    }
  }
  return true;
}

export async function askUser(request: ApprovalRequest, scope: Scope, ui: Ui): Promise<Approval> {
  const { name, verdict, signal } = request;
  signal.throwIfAborted();
  const policy = scope.find('policy');
  const critical = verdict.votes.some(({ risk }) => risk === 'critical');
  const vote = verdict.votes.find(({ wouldAllow }) => wouldAllow) ?? verdict.votes.find(({ risk }) => risk);
  const rules = policy && !critical && upToPolicy(request) ? (vote?.wouldAllow ?? []) : [];
  // An answer given while this call waited its turn may cover it too.
  const now = rules.length > 0 ? policy?.judge(request, scope) : undefined;
  if (now?.vote === 'allow') return { approved: true, by: `the rule ${now.rule}` };

  const lasting: Choice<DialogAnswer>[] = [
    { value: 'session', label: `This session: ${rules.join(', ')}` },
    { value: 'always', label: 'Always in this project (you can edit the rule)' },
  ];
  const choices: Choice<DialogAnswer>[] = [
    { value: 'once', label: 'Yes, once' },
    ...(rules.length > 0 ? lasting : []),
    { value: 'no', label: 'No' },
    { value: 'explain', label: 'Refuse, and tell the model why' },
  ];
  const reason = verdict.votes.find((one) => one.vote === 'ask')?.reason ?? vote?.reason ?? verdict.reason;
  const risk = critical ? 'critical' : vote?.risk;
  const label = scope.find('session')?.label;
  const question = printable(
    `${label ? `[${label}] ` : ''}Allow ${name}? ${risk ? `Risk: ${risk}. ` : ''}Asked because ${reason}.`,
  );
  const detail = await detailOf(request, scope);

  for (;;) {
    const answer = await ui.select(question, choices, { detail, signal, call: request });
    if (answer === 'explain') return refused(await ui.input('Why not, or what instead?', { signal }));
    if (answer === undefined || answer === 'no') return refused();
    if (critical)
      return (await ui.confirm('This may not be possible to undo. Really go ahead?', { detail, signal, careful: true }))
        ? approved
        : refused();
    if (answer === 'session') await policy?.grant(scope, rules, 'session');
    if (answer !== 'always' || !policy || (await keep(rules, request, scope, ui, policy))) return approved;
  }
}
