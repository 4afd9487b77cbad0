import type {
  AgentContext,
  AvailableCommand,
  ContentBlock,
  SessionModeState,
  SessionUpdate,
  StopReason,
} from '@agentclientprotocol/sdk';
import { type AgentEvent, messageOf, type Scope } from 'tenon-agent/kernel';
import { codeBlock } from 'tenon-agent/lib';
import type { AgentSession } from 'tenon-agent/plugins/driver';
import type { RunResult } from 'tenon-agent/plugins/loop';
import { ended, started, touched } from './calls.ts';
import { readPrompt, replayed, said } from './messages.ts';
import { editorUi } from './ui.ts';

const STOPS: Record<RunResult['stopReason'], [StopReason, notice?: string]> = {
  done: ['end_turn'],
  awaiting_approval: ['end_turn', 'A call waits for approval. See: tenon approval list'],
  error: ['end_turn'],
  aborted: ['cancelled'],
  length: ['max_tokens'],
  refusal: ['refusal'],
  blocked: ['refusal'],
  max_turns: ['max_turn_requests'],
  max_cost: ['max_turn_requests', 'Stopped: the limit on cost was reached.'],
  timeout: ['max_turn_requests', 'Stopped: the limit on time was reached.'],
  stuck: ['end_turn', 'Stopped: the calls kept repeating or failing.'],
};

const MODES = [
  { id: 'ask', name: 'Ask', description: 'Act, and ask before what no rule allows' },
  { id: 'plan', name: 'Plan', description: 'Only read, until a plan is approved' },
];

/** One session, as the editor sees it. */
export class Thread {
  readonly session: AgentSession;
  readonly #scope: Scope;
  readonly #client: AgentContext;
  #sent: Promise<unknown> = Promise.resolve();
  #midReply = false;

  constructor(session: AgentSession, client: AgentContext, hasForms: boolean) {
    this.session = session;
    this.#client = client;
    this.#scope = session.log.scope;
    this.#scope.provide(
      'ui',
      editorUi(this.#scope, client, hasForms, (message) => this.tell(message)),
    );
    this.#scope.get('history').autoTitle(session.log);
    session.log.subscribe((event) => this.#show(event));
    this.#scope.on('hold', ({ id, effects }) => {
      this.#send({ sessionUpdate: 'tool_call_update', toolCallId: id, status: 'in_progress', ...touched(effects) });
    });
  }

  get modes(): SessionModeState | undefined {
    const plan = this.#scope.find('plan');
    return plan && { currentModeId: plan.isOn(this.#scope) ? 'plan' : 'ask', availableModes: MODES };
  }

  tell(message: string): void {
    this.#send(said('agent_message_chunk', `\n\n${codeBlock(message)}\n\n`));
  }

  async replay(): Promise<void> {
    const entries = this.session.log.branch();
    const calls = entries.flatMap((entry) => (entry.type === 'assistant' ? entry.calls : []));
    const byId = new Map(calls.map((call) => [call.id, call]));
    for (const entry of entries) this.#send(...replayed(this.#scope, entry, byId));
    await this.#sent;
  }

  /** An editor's command is one word, so a group is offered once, with its members as the hint. */
  async offerCommands(): Promise<void> {
    const commands = new Map<string, AvailableCommand>();
    const all = (await this.#scope.find('slash')?.list(this.#scope)) ?? [];
    for (const { name: whole, description, hint } of all) {
      const [name = '', member] = whole.split(' ');
      const earlier = commands.get(name);
      const hints = [earlier?.input?.hint, member ?? hint].filter(Boolean).join(' | ');
      const about = member ? (earlier?.description ?? `The ${name} commands`) : description;
      commands.set(name, { name, description: about, input: hints ? { hint: hints } : null });
    }
    this.#send({ sessionUpdate: 'available_commands_update', availableCommands: [...commands.values()] });
  }

  /** Resolves once every update of the turn has been sent. */
  prompt(blocks: readonly ContentBlock[]): Promise<StopReason> {
    return this.session.perform(async (signal) => {
      const mode = this.modes?.currentModeId;
      try {
        return await this.#work(blocks, signal);
      } catch (error) {
        if (signal.aborted) return 'cancelled';
        throw error;
      } finally {
        const currentModeId = this.modes?.currentModeId;
        if (currentModeId && currentModeId !== mode)
          this.#send({ sessionUpdate: 'current_mode_update', currentModeId });
        await this.#sent;
      }
    });
  }

  async #work(blocks: readonly ContentBlock[], signal: AbortSignal): Promise<StopReason> {
    const { message, attachments } = readPrompt(blocks);
    const acted = await this.#scope.find('slash')?.run(this.#scope, message, signal);
    if (acted) {
      this.#send(said('agent_message_chunk', acted.text ? codeBlock(acted.text) : 'Done.'));
      this.offerCommands().catch((error) => this.tell(messageOf(error)));
      return signal.aborted ? 'cancelled' : 'end_turn';
    }
    const [stop, notice] = STOPS[(await this.session.prompt(message, { attachments, signal })).stopReason];
    if (notice) this.tell(notice);
    return stop;
  }

  #show(event: AgentEvent & { agent?: string }): void {
    const { type, agent } = event;
    if (type === 'text_delta') this.#send(said('agent_message_chunk', event.delta));
    else if (type === 'thinking_delta') this.#send(said('agent_thought_chunk', event.delta));
    else if (type === 'session_title') this.#send({ sessionUpdate: 'session_info_update', title: event.title });
    else if (type === 'tool_call_start')
      this.#send(started(this.#scope, { id: event.callId, name: event.toolName, input: event.input }, agent));
    else if (type === 'tool_call_end')
      this.#send(...ended(this.#scope, { ...event.outcome, id: event.callId }).slice(0, agent ? 1 : undefined));
    // What has been streamed cannot be taken back.
    else if (type === 'model_retry' && !agent && this.#midReply) this.tell(`${event.error}\nThe reply starts again.`);
    if (/^(text_delta|reply|model_retry|agent_end)$/.test(type) && !agent) this.#midReply = type === 'text_delta';
  }

  #send(...updates: SessionUpdate[]): void {
    for (const update of updates)
      this.#sent = this.#client.notify('session/update', { sessionId: this.session.id, update }).catch(() => {});
  }
}
