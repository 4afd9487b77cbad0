/** Something a tool call will touch. Policy, locks and checkpoints look at effects, never at tool names. */
export interface Effect {
  /**
   * `read` and `write` are for files, and `external` is for what is not one, such as a database's row. `opaque` means
   * "may touch anything". A tool that declares no effects gets one.
   */
  kind: 'read' | 'write' | 'exec' | 'net' | 'external' | 'opaque';
  /**
   * A path, a command, a URL, or a name such as `db:orders/1`; for `opaque`, what could not be seen through. A folder or
   * a name stands for all that is below it.
   */
  target: string;
  /** The absolute path as it was spelled, when links lead from there to `target`. */
  via?: string;
  /** On `exec`: all that the command does is among the call's other effects. */
  understood?: boolean;
  /** On `exec` and `opaque`: the tool will run it in a sandbox that lets it change nothing. On `external`: it only reads. */
  readOnly?: boolean;
}
