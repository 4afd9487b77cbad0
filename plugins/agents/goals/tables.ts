import { NotFoundError } from 'tenon-agent/kernel';
import type { Db, Statements, Value } from 'tenon-agent/plugins/db';
import type { GoalTask, Spending, TaskState } from './types.ts';

/**
 * The migrations, which are the same on every database. Text from people and models is stored as JSON. A goal's `rev`
 * rises with each change that a person makes, and a task's `rev` is the one that queued it. `due` marks a goal that a
 * worker should review.
 */
export const STEPS = [
  `CREATE TABLE tenon_goals (
     project TEXT NOT NULL, id INTEGER NOT NULL, spec TEXT NOT NULL, priority INTEGER NOT NULL, source TEXT, key TEXT,
     created BIGINT NOT NULL, status TEXT NOT NULL DEFAULT 'active', rev INTEGER NOT NULL DEFAULT 0,
     due INTEGER NOT NULL DEFAULT 0, worker TEXT, fence INTEGER NOT NULL DEFAULT 0, PRIMARY KEY (project, id));
   CREATE UNIQUE INDEX tenon_goals_key ON tenon_goals (project, key) WHERE key IS NOT NULL;
   CREATE INDEX tenon_goals_free ON tenon_goals (project, priority DESC, id)
     WHERE due = 1 AND status = 'active' AND worker IS NULL;
   CREATE INDEX tenon_goals_held ON tenon_goals (project, worker) WHERE worker IS NOT NULL;
   CREATE TABLE tenon_tasks (
     project TEXT NOT NULL, id INTEGER NOT NULL, goal INTEGER NOT NULL, spec TEXT NOT NULL, rev INTEGER NOT NULL,
     status TEXT NOT NULL DEFAULT 'pending', attempt INTEGER NOT NULL DEFAULT 1, failures INTEGER NOT NULL DEFAULT 0,
     session TEXT, result TEXT, error TEXT, request TEXT, reply TEXT, cost DOUBLE PRECISION NOT NULL DEFAULT 0,
     updated BIGINT NOT NULL, PRIMARY KEY (project, id));
   CREATE INDEX tenon_tasks_goal ON tenon_tasks (project, goal, rev);
   CREATE INDEX tenon_tasks_asking ON tenon_tasks (project, goal) WHERE request IS NOT NULL;
   CREATE TABLE tenon_counts (
     project TEXT NOT NULL, name TEXT NOT NULL, value DOUBLE PRECISION NOT NULL, PRIMARY KEY (project, name))`,
  'ALTER TABLE tenon_tasks ADD COLUMN unpriced INTEGER NOT NULL DEFAULT 0',
];

/** SQL conditions on a task. */
export const OPEN = "status IN ('pending', 'running')";
export const WAITING = 'request IS NOT NULL AND reply IS NULL';

const JSON_COLUMNS = ['session', 'result', 'error', 'request', 'reply'];
export const stored = (column: string, value: unknown): Value =>
  value === null || !JSON_COLUMNS.includes(column) ? (value as Value) : JSON.stringify(value);

export const spending = (cost: number, unpriced: number): Spending => ({
  cost: unpriced ? null : cost,
  pricedCost: cost,
});

function taskOf({ spec, cost, unpriced, ...row }: Record<string, Value>): GoalTask {
  for (const column of JSON_COLUMNS) row[column] = JSON.parse(String(row[column]));
  const status = row.request && !row.reply ? 'waiting' : row.status;
  return { ...JSON.parse(String(spec)), ...row, status, ...spending(Number(cost), Number(unpriced)) };
}

export type GoalRow = {
  id: number;
  spec: string;
  priority: number;
  created: number;
  status: 'active' | 'paused' | 'completed';
  rev: number;
  fence: number;
};

/** SQL statements about one project, whose id is always the parameter `$1`. */
export class Rows {
  readonly #sql: Statements;
  readonly #project: string;

  constructor(sql: Statements, project: string) {
    this.#sql = sql;
    this.#project = project;
  }

  query<Row>(text: string, ...values: Value[]): Promise<Row[]> {
    return this.#sql.query<Row>(text, [this.#project, ...values]);
  }

  run(text: string, ...values: Value[]): Promise<number> {
    return this.#sql.run(text, [this.#project, ...values]);
  }

  async findGoal(id: number): Promise<GoalRow | undefined> {
    return (await this.query<GoalRow>('SELECT * FROM tenon_goals WHERE project = $1 AND id = $2', id))[0];
  }

  async goal(id: number): Promise<GoalRow> {
    const found = await this.findGoal(id);
    if (!found) throw new NotFoundError(`There is no goal ${id}. See: tenon goal list`);
    return found;
  }

  /** Returns the matching tasks in the order they were added. */
  async tasks(where: string, ...values: Value[]): Promise<GoalTask[]> {
    const text = `SELECT id, goal, spec, status, attempt, failures, ${JSON_COLUMNS}, cost, unpriced, updated
      FROM tenon_tasks WHERE project = $1 AND ${where}`;
    return (await this.query<Record<string, Value>>(text, ...values)).map(taskOf).sort((a, b) => a.id - b.id);
  }

  async task(id: number): Promise<GoalTask> {
    const [found] = await this.tasks('id = $2', id);
    if (!found) throw new NotFoundError(`There is no task ${id}. See: tenon goal status GOAL`);
    return found;
  }

  /** Changes the tasks whose `column` is `id` and that meet `where`, and says how many there were. */
  set(column: 'id' | 'goal', id: number, where: string, change: Partial<TaskState & { rev: number }>): Promise<number> {
    const fields = Object.entries({ ...change, updated: Date.now() });
    const assignments = fields.map(([name], at) => `${name} = $${at + 3}`);
    return this.run(
      `UPDATE tenon_tasks SET ${assignments} WHERE project = $1 AND ${column} = $2 AND ${where}`,
      ...[id, ...fields.map(([name, value]) => stored(name, value))],
    );
  }

  endAll(goal: number, error: string): Promise<number> {
    return this.set('goal', goal, OPEN, { status: 'aborted', error, request: null, reply: null });
  }

  /** Adds to a stored number or, with `raise`, makes it at least this. */
  async count(name: string, value: number, raise = false): Promise<number> {
    const [old, given] = ['tenon_counts.value', 'excluded.value'];
    const next = raise ? `CASE WHEN ${old} > ${given} THEN ${old} ELSE ${given} END` : `${old} + ${given}`;
    const text = `INSERT INTO tenon_counts VALUES ($1, $2, $3)
      ON CONFLICT (project, name) DO UPDATE SET value = ${next} RETURNING value`;
    return (await this.query<{ value: number }>(text, JSON.stringify(name), value))[0]?.value ?? 0;
  }
}

export interface Tables {
  db: Db;
  rows: Rows;
  /** Runs a transaction, and syncs it. A project's run one at a time, so what one reads stays true until it ends. */
  change<Result>(work: (rows: Rows) => Promise<Result>): Promise<Result>;
}

export const tablesOf = (db: Db, project: string): Tables => ({
  db,
  rows: new Rows(db, project),
  async change(work) {
    const result = await db.transaction(`goals ${project}`, (sql) => work(new Rows(sql, project)));
    await db.sync();
    return result;
  },
});
