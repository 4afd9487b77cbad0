import type { ApprovalRequest, Effect, Scope } from 'tenon-agent/kernel';
import type { Child, Env, Exit } from 'tenon-agent/plugins/processes';

/** The options of the `shell` plugin. */
export interface ShellOptions {
  /** The bash to run. */
  path: string;
  /** Seconds, for calls that name no timeout. */
  timeout: number;
  /** The most bytes of output in one result. */
  maxOutput: number;
}

/** The arguments of one `bash` call. */
export interface CommandCall {
  command: string;
  /** The folder to run in. Default: the working folder. */
  cwd?: string;
  timeout?: number;
  background?: boolean;
  /** A pattern to wait for in a job's output, or `exit`. It implies `background`, and `timeout` then limits the wait. */
  wait_for?: string;
  /** The command only shows files, so a carriage return in its output is content and redraws nothing. */
  showsFiles?: boolean;
  /** While a command runs in the foreground, it is given the end of the output so far, a few times a second. */
  onOutput?(tail: string): void;
}

/** What a `bash` call tells the model and the front ends. */
export type CommandReport = { content: string; isError: boolean; details: Partial<Exit> & { job?: number } };

/** A bash that has been given its line. */
export type Started = Pick<Child, 'stdout' | 'exited'> & { stop(): Promise<unknown> } & Pick<Confined, 'notes'>;

/** A command as a sandbox wants it run. */
export interface Confined {
  /** The line to run in place of the command's own. */
  line: string;
  /** Where its temporary files are kept. */
  temp?: string;
  /** Called once the command has ended and nothing that it left behind holds its output open. */
  release(): Promise<unknown>;
  /** What to tell the model along with this output, such as that the sandbox was in the way. */
  notes?(output: string, failed: boolean): Promise<string[]>;
}

/** Puts a shell line in a sandbox. `env` has all the variables that the line would start with. */
export interface Confinement {
  confine(line: string, scope: Scope, env: Env): Promise<Confined>;
}

/** The sandbox for commands that nobody has approved. */
export interface DefaultSandbox {
  /** Whether a command with these effects, whose paths are real, could do its work where it can change nothing. */
  fitsReadOnly(effects: readonly Effect[], scope: Scope, cwd?: string): Promise<boolean>;
  /** Whether this scope's programs are likely to run in it. That it works is known only once one has. */
  isExpected(scope: Scope): boolean;
  /** Starts the sandbox, if a command is likely to need it. */
  prepare?(scope: Scope): Promise<void>;
  /** Whether it would run a call that is otherwise asked about. */
  takes(request: Pick<ApprovalRequest, 'name' | 'input' | 'effects' | 'verdict'>, scope: Scope): Promise<boolean>;
  /** For a call whose approval is `confined`, or whose effects are `readOnly`. */
  confinementFor(effects: readonly Effect[]): Confinement;
}

/** One scope's commands and jobs. Nothing here asks permission: it is for tools, which have been through the door. */
export interface Shell {
  /** By default it runs in this scope, confined by the `sandbox` service if there is one. */
  run(call: CommandCall, signal: AbortSignal, site?: CommandSite): Promise<CommandReport>;
  /** Answers `jobs`, `job N`, `job N from BYTE` and `job N stop`. */
  job(call: CommandCall, signal: AbortSignal): Promise<CommandReport>;
  /** The jobs that are running, as `jobs` lists them. Undefined if there are none. */
  running(): string | undefined;
  /** The line with a leading `job N |` turned into a read of that job's file. */
  withJobFile(command: string): string;
  /** The folders of this scope's output files and those of the sessions above it. A sandbox must let commands read them. */
  readonly outputFolders: readonly string[];
}

/** Where a command runs: the scope that owns its processes and gives its workspace, and what confines it. */
export type CommandSite = { scope: Scope; confinement: Confinement | undefined };

declare module 'tenon-agent/kernel' {
  interface Services {
    shell: {
      of(scope: Scope): Promise<Shell>;
      /** All that a line would touch, if it ran in `cwd` or else in the working folder. */
      effects(line: string, scope: Scope, cwd?: string): Promise<Effect[]>;
    };
    /** It is there only when every command is confined. */
    sandbox: Confinement;
    defaultSandbox: DefaultSandbox;
    /** The folders that hold commands' long output. A scope that has no shell yet sees those of the session above it. */
    outputFolders: readonly string[];
  }

  interface Registries {
    /** Modes that deny every change, such as plan mode. While one is on, programs run in a read-only sandbox if they can. */
    readOnlyModes: { name: string; isOn(scope: Scope): boolean };
  }

  interface Tool<Input> {
    /** Whether it will run this call in the `defaultSandbox` if its approval says `confined`. */
    confinable?(input: Input): boolean;
  }

  interface Approval {
    /** The call is approved only for running in the `defaultSandbox`. */
    confined?: boolean;
  }
}
