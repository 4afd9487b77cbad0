import type { Scope } from 'tenon-agent/kernel';
import type { GraphTask, Settled } from 'tenon-agent/plugins/graph';
import type { PendingCall } from 'tenon-agent/plugins/sessions';

/** Whether a sub-agent may only read, or may also change things. */
export type Access = 'read' | 'write';

/** A kind of sub-agent. */
export interface AgentKind {
  name: string;
  description: string;
  /** Added to its system prompt. */
  prompt: string;
  /** The access that it has, unless an assignment narrows that to `read`. */
  access: Access;
  tools?: readonly string[];
  disallowedTools?: readonly string[];
  model?: string;
  persona?: string;
  /** Set if an untrusted project defines it. Its persona then gets no privileges. */
  untrusted?: boolean;
  maxTurns?: number;
  /** The program defines it. An agent that has such, and cannot read files, is offered none of the built-in ones. */
  specialist?: boolean;
  /** Its file. A built-in has none. */
  path?: string;
  /** The name of the persona that it comes with. */
  root?: string;
}

/** One sub-agent's job. It is stored, so that it can go on after a crash. */
export interface Assignment extends Omit<GraphTask, 'id' | 'claims'> {
  /** Default: its place in the list, from 1. */
  id?: string;
  goal: string;
  agent?: string;
  /** Default: the agent's own, or `read` if none is named. */
  access?: Access;
  /** With `write`: the only files and folders that it may change. */
  files?: readonly string[];
  /** Assignments that share a lock run one at a time. */
  locks?: readonly string[];
  /** Its working folder. */
  cwd?: string;
  maxTurns?: number;
  /** The id of a sub-agent's session to continue. */
  session?: string;
  /** Names an entry of the `placements` registry. */
  placement?: string;
  /** The key of an earlier sub-agent's place, such as a worktree, to continue in. */
  place?: string;
}

/** A sub-agent's last message, and a summary of what it did. */
export interface SubagentAnswer {
  text: string;
  /** The sub-agent's own session. */
  session: string;
  /** The tools that really ran. */
  tools: string[];
  /** A line for each call that was denied or not approved. If there is any, the goal may not have been reached. */
  blocked?: string[];
  /** Set if this is an earlier sub-agent's answer to the same goal. */
  reused?: boolean;
}

/** One sub-agent of a team, and how it ended. */
export type TeamMember = { id: string; goal: string } & Settled<SubagentAnswer>;

/** A team's number in the session, and its members' results. It has not finished if it `waitsFor` any call. */
export type Team = { team: number; members: TeamMember[]; waitsFor?: PendingCall[] };

/** The options for running a team. */
export interface TeamOptions {
  signal: AbortSignal;
  /** The caller's own data, for the sub-agents' tools. */
  context?: unknown;
  /** Runs fewer sub-agents at once than the plugin's limit. */
  concurrency?: number;
  /** The model's call that this team works for. With it, a member may suspend, and goes on when that call is made again. */
  callId?: string;
}

/** Where a sub-agent works, if not in its parent's workspace: a git worktree, say. It then needs no claim. */
export interface Placement {
  name: string;
  /** `key` is the same when the sub-agent is resumed. `parent` is the scope that it works for. */
  open(parent: Scope, key: string, signal: AbortSignal): Promise<OpenPlacement>;
}

/** The workspace that a placement has opened for one sub-agent. */
export interface OpenPlacement {
  root: string;
  /** Merges the work back, however it ended. What it returns is added to the answer. If it throws, the task fails. */
  close(succeeded: boolean): Promise<string | undefined>;
}

/** The `subagents` service, which finds agents and runs teams of them. */
export interface Subagents {
  agents(scope: Scope): Promise<AgentKind[]>;
  /** Finds an agent by name, `full` by default. Throws if there is none. */
  agent(scope: Scope, name?: string): Promise<AgentKind>;
  /**
   * Runs a team for the calling session. It rejects an invalid team before anything starts, and otherwise always
   * resolves.
   */
  run(scope: Scope, assignments: readonly Assignment[], teamwork: TeamOptions): Promise<Team>;
  /** Throws the error that `run` would throw for an invalid team. */
  check(scope: Scope, assignments: readonly Assignment[]): Promise<void>;
  /** Finishes the calling session's teams that a crash cut short. Those who had finished are not asked again. */
  resume(scope: Scope, teamwork: TeamOptions): Promise<Team[]>;
  /** The results as text for the calling session's model. */
  report(scope: Scope, members: readonly TeamMember[]): Promise<string>;
}

declare module 'tenon-agent/kernel' {
  interface Services {
    subagents: Subagents;
    /**
     * Resolves when a sub-agent that only reads may start. Its `input`, `start`, `context` and `toolList` hooks may run
     * while it still waits in line, so a tap that starts something should await this first.
     */
    slot: Promise<unknown>;
  }

  interface Registries {
    agents: AgentKind;
    placements: Placement;
  }

  interface Events {
    task_progress: {
      team: number;
      label: string;
      goal: string;
      status: 'running' | TeamMember['status'];
      error?: string;
    };
  }
}

declare module 'tenon-agent/plugins/sessions' {
  interface Entries {
    /** `team` counts from 1 in each session. */
    team: { team: number; assignments: readonly Assignment[]; concurrency?: number; callId?: string };
    member_start: { team: number; member: string; session: string; place?: string };
    member_end: { team: number; member: string; settled: Settled<SubagentAnswer> };
    team_end: { team: number };
    /** Each member has ended or waits for an approval. */
    team_waits: { team: number };
  }
}
