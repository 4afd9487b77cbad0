import { mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import type { Scope } from 'tenon-agent/kernel';
import type { Provider } from 'tenon-agent/plugins/models';

const FILES = {
  'average.js': `exports.average = (numbers) => {
  const total = numbers.reduce((sum, number) => sum + number, 0);
  return total / (numbers.length + 1);
};
`,
  'test.js': `const found = require('./average.js').average([2, 4, 6]);
console.log(found === 4 ? 'ok' : \`average([2, 4, 6]) is \${found}, expected 4\`);
process.exitCode = found === 4 ? 0 : 1;
`,
};

const STEPS = [
  { text: 'First I will run the test.', name: 'bash', input: { command: 'node test.js' } },
  { text: 'It fails, so I will read the code.', name: 'read', input: { path: 'average.js' } },
  {
    text: 'It divides by one too many.',
    name: 'edit',
    input: { path: 'average.js', old_string: '(numbers.length + 1)', new_string: 'numbers.length' },
  },
  { text: 'Now the test again.', name: 'bash', input: { command: 'node test.js' } },
];

/** A provider that plays the demo's steps in order. Only its last reply depends on what happened. */
const scripted: Provider = {
  name: 'demo',
  async stream({ messages }) {
    const results = messages.filter((message) => message.type === 'tool');
    const step = STEPS[results.length];
    if (step) return { text: step.text, calls: [{ id: '', name: step.name, input: step.input }], finish: 'stop' };
    if (results.at(-1)?.isError) throw new Error('the test still fails; the lines above say why');
    return { text: 'Fixed average.js: it divided by one too many. The test passes now.', calls: [], finish: 'stop' };
  },
};

/** Runs the real `run` command in a temporary folder, and returns its exit status. */
export async function demo(caller: Scope, signal: AbortSignal): Promise<number> {
  for (const tool of new Set(STEPS.map(({ name }) => name))) await caller.tools.load(tool);
  await caller.commands.load('run');

  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'tenon-demo-')));
  const scope = caller.child('demo');
  scope.onDispose(() => rmSync(folder, { recursive: true }));
  for (const [name, text] of Object.entries(FILES)) writeFileSync(join(folder, name), text);

  const { env, userHome } = caller.get('settings');
  scope.provide('settings', {
    cwd: folder,
    root: folder,
    addDirs: [],
    userHome,
    keys: {},
    model: 'demo/scripted',
    discover: false,
    trusted: false,
    yes: true,
    env: { ...env, PATH: [dirname(process.execPath), env.PATH].join(delimiter) },
  });
  scope.provide('workspace', caller.get('workspace').at(folder));
  scope.registry('providers').add(scripted);

  process.stderr.write(
    `The model in this demo is scripted. The loop and the tools are real, and work in ${folder}, which is removed afterwards.\n\n`,
  );
  const input = { prompt: ['fix the failing test'], session: false };
  return Number((await scope.commands.get('run')?.run(input, { scope, signal })) ?? 1);
}
