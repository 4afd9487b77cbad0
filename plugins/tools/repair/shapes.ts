// The shapes of other agents' calls that renaming keys cannot mend: those of Claude Code, Codex, Gemini CLI and pi.
import { type JsonSchema, UsageError } from 'tenon-agent/kernel';
import { asMap, isMap, shellWord, tryJson } from 'tenon-agent/lib';
import { folded, isMilliseconds } from './names.ts';

type RawArguments = Record<string, unknown>;
/** `note` is added to the call's result. */
export type MendedInput = { input: unknown; note?: string };

/** A call's arguments while they are reshaped. It touches only keys that the tool's own schema lacks. */
class Arguments {
  readonly values: RawArguments;
  /** The name that the call used, which says whose conventions it follows. */
  readonly asked: string;
  /** Tells the model of a guess at what it meant. */
  note: string | undefined;
  readonly #schema: JsonSchema;

  constructor(asked: string, input: RawArguments, schema: JsonSchema) {
    this.asked = asked;
    this.values = { ...input };
    this.#schema = schema;
  }

  takes(key: string): boolean {
    return Object.hasOwn(this.#schema.properties ?? {}, key);
  }

  /** Removes the first of these keys that was given, in any spelling, and gives its value. */
  take(...names: string[]): unknown {
    const key = this.#find(names);
    const value = key === undefined ? undefined : this.values[key];
    if (key !== undefined) delete this.values[key];
    return value ?? undefined;
  }

  /** Removes keys that only comment on the call, or only ask for what happens anyway. */
  drop(names: string, harmless: (value: unknown) => boolean = () => true): void {
    for (const name of names.split(' ')) {
      const key = this.#find([name]);
      if (key !== undefined && harmless(this.values[key])) delete this.values[key];
    }
  }

  /** Gives our key the value of another, unless ours is taken or `convert` can make nothing of it. */
  move(names: string, ours: string, convert: (value: unknown) => unknown = (value) => value): void {
    const key = this.#find(names.split(' '));
    if (key === undefined || this.values[key] == null || !this.takes(ours)) return;
    const value = convert(this.values[key]);
    if (value === undefined || (this.values[ours] ?? value) !== value) return;
    delete this.values[key];
    this.values[ours] = value;
  }

  /** A flag such as `-C` has one spelling, since `-c` is another. */
  #find(names: string[]): string | undefined {
    const spelled = (key: string): string => (key.startsWith('-') && key.length === 2 ? key : folded(key));
    const foreign = Object.keys(this.values).filter((key) => !this.takes(key));
    return foreign.find((key) => names.some((name) => spelled(name) === spelled(key)));
  }
}

const isTrue = (value: unknown): boolean => String(value).toLowerCase() === 'true';
const isFalse = (value: unknown): boolean => String(value).toLowerCase() === 'false';
const negated = (value: unknown): boolean | undefined => (isTrue(value) ? false : isFalse(value) || undefined);
const toSeconds = (ms: unknown): number | undefined => (Number(ms) >= 0 ? Number(ms) / 1000 : undefined);
const listIn = (value: unknown): unknown => (typeof value === 'string' ? (tryJson(value) ?? value) : value);

/** A program and its arguments, as one line. */
function lineOf(words: string[]): string {
  const [program = '', flag = '', script] = words;
  if (words.length === 1) return program;
  if (words.length === 3 && /^(\/\S*bin\/)?(ba|z)?sh$/.test(program) && /^-l?c$/.test(flag)) return String(script);
  return words.map(shellWord).join(' ');
}

function bash(call: Arguments): void {
  const { values } = call;
  call.move('cmd', 'command');
  const words = listIn(values.command);
  if (Array.isArray(words) && words.length > 0 && words.every((word) => /^(string|number)$/.test(typeof word)))
    values.command = lineOf(words.map(String));

  // Claude Code's tool takes milliseconds. Ours was offered in seconds, whatever other keys come with it.
  const timeout = Number(values.timeout);
  if (call.asked === 'Bash' ? timeout > 0 && timeout % 1000 === 0 : isMilliseconds(timeout)) {
    values.timeout = timeout / 1000;
    call.note = `[timeout ${timeout} was read as milliseconds, so ${values.timeout} s. For that many seconds, send timeout_seconds.]`;
  }
  call.move('timeout_ms timeout_millis', 'timeout', toSeconds);
  call.move('timeout_seconds timeout_secs timeout_sec timeout_s', 'timeout');
  // Codex returns after this long and leaves the command running.
  if (values.timeout == null && call.takes('wait_for')) {
    call.move('yield_time_ms', 'timeout', toSeconds);
    if (values.timeout != null) values.wait_for ??= 'exit';
  }

  const unconfined = (value: unknown): boolean => isTrue(value) || value === 'require_escalated';
  const escalations = 'sandbox_permissions with_escalated_permissions dangerouslyDisableSandbox';
  call.move(escalations, 'sandbox', (value) => (unconfined(value) ? false : undefined));
  call.drop(escalations, (value) => !call.takes('sandbox') || isFalse(value) || value === 'use_default');
  call.drop('description explanation justification prefix_rule login max_output_tokens yield_time_ms');
  call.drop('tty', isFalse);
  call.drop('shell', (value) => /(^|\/)(ba)?sh$/.test(String(value)));
}

function read(call: Arguments): void {
  const { values } = call;
  if (/^(ls|listdir)/.test(folded(call.asked)) && Object.keys(values).length === 0) values.path = '.';
  const range = listIn(values.view_range ?? values.line_range);
  if (Array.isArray(range) && range.length === 2 && call.take('view_range', 'line_range'))
    [values.start_line, values.end_line] = range;
  call.move('start_line line_start from_line first_line start line', 'offset');
  const ends = 'end_line line_end to_line last_line end';
  call.drop(ends, (value) => Number(value) === -1);
  call.move(ends, 'limit', (last) => {
    const count = Number(last) - Math.max(1, Number(values.offset ?? 1)) + 1;
    return count > 0 ? count : undefined;
  });
}

function edit(call: Arguments): void {
  call.drop('instruction instructions description explanation');
  call.drop('expected_replacements', (value) => Number(value) === 1);
  if (call.take('expected_replacements') !== undefined)
    throw new UsageError(
      'Not run: edit cannot check expected_replacements. Give replace_all, or one edit for each place.',
    );
}

function search(call: Arguments): void {
  call.move('case_sensitive', 'ignore_case', negated);
  call.move('respect_git_ignore', 'no_ignore', negated);
  call.drop('respect_gemini_ignore explanation description');
  call.drop('hidden recursive', isTrue);
}

const OUTPUTS = new Map([
  ['content', 'lines'],
  ['files_with_matches', 'files'],
]);

function grep(call: Arguments): void {
  const { values } = call;
  search(call);
  call.move('-i', 'ignore_case');
  call.move('-F', 'literal');
  call.move('is_regex is_regexp', 'literal', negated);
  call.move('-C', 'context');
  call.move('-B', 'before');
  call.move('-A', 'after');
  call.move('output_mode mode', 'output');
  call.move('-l names_only files_only files_with_matches', 'output', (value) => (isTrue(value) ? 'files' : undefined));
  call.move('-c count', 'output', (value) => (isTrue(value) ? 'count' : undefined));
  call.drop('-l names_only files_only files_with_matches -c count -o', isFalse);
  call.drop('-n line_numbers');
  if (call.asked === 'grep_files' && call.takes('output')) values.output ??= 'files';
  if (typeof values.output === 'string') values.output = OUTPUTS.get(values.output) ?? values.output;
  call.move('include includes include_pattern globs', 'glob');
  if (Array.isArray(values.glob)) values.glob = values.glob.length > 1 ? `{${values.glob}}` : values.glob[0];
}

function todo(call: Arguments): void {
  call.drop('explanation');
  call.move('plan items', 'todos');
  const todos = listIn(call.values.todos);
  if (!Array.isArray(todos)) return;
  call.values.todos = todos.map((item) => {
    if (!isMap(item)) return item;
    const { activeForm: _form, id: _id, priority: _priority, ...rest } = item;
    const key = ['content', 'step', 'description', 'title'].find((name) => name in rest) ?? 'content';
    const { [key]: content, ...others } = rest;
    return { content, ...others };
  });
}

function ask({ values }: Arguments): void {
  const questions = listIn(values.questions);
  if (!Array.isArray(questions) || !questions.every(isMap)) return;
  values.questions = questions.map(({ header: _header, id: _id, ...question }) => question);
}

function task(call: Arguments): void {
  const { values } = call;
  const goal = 'tasks' in values ? undefined : call.take('prompt');
  if (goal !== undefined) {
    call.drop('description');
    call.drop('run_in_background', isFalse);
    const agent = call.take('subagent_type');
    const rest = Object.fromEntries(Object.keys(values).map((key) => [key, call.take(key)]));
    values.tasks = [agent && agent !== 'general-purpose' ? { ...rest, goal, agent } : { ...rest, goal }];
  } else if (Array.isArray(values.tasks)) {
    values.tasks = values.tasks.map((one) => (typeof one === 'string' && !/^\s*\{/.test(one) ? { goal: one } : one));
  }
}

/** Each reshapes calls of the tool of that name, provided that it takes `key` as ours does. */
const SHAPES = new Map<string, { key: string; reshape(call: Arguments): void }>([
  ['bash', { key: 'command', reshape: bash }],
  ['read', { key: 'path', reshape: read }],
  ['edit', { key: 'old_string', reshape: edit }],
  ['grep', { key: 'pattern', reshape: grep }],
  ['glob', { key: 'pattern', reshape: search }],
  ['todo', { key: 'todos', reshape: todo }],
  ['ask', { key: 'questions', reshape: ask }],
  ['task', { key: 'tasks', reshape: task }],
]);

function jobLine(call: Arguments): string {
  const given = call.take('bash_id', 'shell_id', 'task_id', 'session_id', 'job_id', 'id', 'pid');
  const id = /^(?:[a-z]+[ _-]?)?(\d+)$/i.exec(String(given))?.[1];
  if (!id) throw new UsageError(`${call.asked} needs the number of a job. To list them, run "jobs" with bash.`);
  return `job ${id}`;
}

function jobOutput(call: Arguments): void {
  const { values } = call;
  const [line, filter, block] = [jobLine(call), call.take('filter'), call.take('block')];
  values.command = filter ? `${line} | ${lineOf(['rg', '-e', String(filter)])}` : line;
  // TaskOutput waits for 30 seconds unless it is told not to.
  const waits = block === undefined ? folded(call.asked) === 'taskoutput' : isTrue(block);
  if (values.timeout != null || waits) values.timeout = isFalse(block) ? 0 : toSeconds(values.timeout ?? 30_000);
}

function stopJob(call: Arguments): void {
  call.values.command = `${jobLine(call)} stop`;
}

/** Codex polls by writing nothing, and interrupts by writing Ctrl-C. */
function writeToJob(call: Arguments): void {
  const [line, chars = ''] = [jobLine(call), call.take('chars')];
  if (chars !== '' && chars !== '\x03')
    throw new UsageError('Nothing was written: jobs have no input. Run the command again with its input piped in.');
  call.values.command = chars ? `${line} stop` : line;
  call.values.timeout = toSeconds(call.take('yield_time_ms') ?? 5000);
  call.drop('max_output_tokens');
}

function listJobs({ values }: Arguments): void {
  values.command = 'jobs';
}

/** Tools that do here what a `job` line does, by folded name. They are not names for `bash`: a rule on one is not on it. */
export const JOB_TOOLS: ReadonlyMap<string, (call: Arguments) => void> = new Map([
  ['bashoutput', jobOutput],
  ['taskoutput', jobOutput],
  ['readbackgroundoutput', jobOutput],
  ['killshell', stopJob],
  ['killbash', stopJob],
  ['taskstop', stopJob],
  ['writestdin', writeToJob],
  ['listbackgroundprocesses', listJobs],
]);

/** The input for our `tool`, of a call that was made under the name `asked`. */
export function fromForeign(asked: string, tool: string, input: unknown, schema: JsonSchema): MendedInput {
  const call = new Arguments(asked, asMap(input), schema);
  const shape = SHAPES.get(tool);
  const reshape = (tool === 'bash' && JOB_TOOLS.get(folded(asked))) || shape?.reshape;
  if (shape && call.takes(shape.key) && !schema.additionalProperties) reshape?.(call);
  // Gemini CLI adds this to every tool. Calls whose effects conflict take turns here anyway.
  if (schema.properties && !schema.additionalProperties) call.drop('wait_for_previous');
  return { input: call.values, note: call.note };
}
