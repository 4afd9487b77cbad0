import type { StopReason } from 'tenon-agent/plugins/loop';
import type { Usage } from 'tenon-agent/plugins/models';
import type { TeamMember } from 'tenon-agent/plugins/subagents';

/** One sub-agent, as its parent's session has recorded it. */
export interface MemberRecord {
  /** Its team's number and its position in that team, such as `2.1`. */
  id: string;
  agent: string;
  goal: string;
  /** `unfinished` means that it is still running, or was interrupted by a crash. */
  status: TeamMember['status'] | 'waiting' | 'unfinished';
  /** Its answer, or why there is none. */
  text?: string;
  session?: string;
  /** The key of its worktree. */
  place?: string;
  /** In ms since 1970. */
  started?: number;
  ms?: number;
}

/** One team, as its parent's session has recorded it. */
export interface TeamRecord {
  id: string;
  /** The session that it works for. */
  session: string;
  status: 'done' | 'failed' | 'unfinished';
  started: number;
  members: MemberRecord[];
}

/** A team that a command has just run. */
export type TeamOutcome = TeamRecord & { stopReason: StopReason; usage: Usage; exitCode: number };
