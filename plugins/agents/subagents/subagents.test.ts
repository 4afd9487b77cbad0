import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { textOf } from 'tenon-agent';
import { describe, expect, test } from 'vitest';
import { call, testAgent } from '../../../test/support/agent.ts';

const goalOf = ({ messages }) => /^Your goal: (.*)/.exec(textOf(messages[0].content))?.[1];
const lastResult = ({ messages }) => (messages.at(-1).type === 'tool' ? textOf(messages.at(-1).content) : undefined);
/** A child that makes the call its goal spells out, and answers with the result. */
const obedient = (request) => lastResult(request) ?? call(...JSON.parse(goalOf(request)));
const doing = (name, input, rest?) => ({ goal: JSON.stringify([name, input]), ...rest });

async function team(reply = obedient, options = {}) {
  const agent = await testAgent({ extends: 'code', script: Array(200).fill(reply), ...options });
  return { ...agent, task: async (...tasks) => (await agent.call('task', { tasks })).text };
}

test('many goals run a few at a time, and one failure leaves the other results', async () => {
  let [running, most] = [0, 0];
  const { task } = await team(
    async (request) => {
      most = Math.max(most, ++running);
      await expect.poll(() => most).toBeGreaterThanOrEqual(3);
      // A fourth has time to start, if it may.
      await new Promise((resolve) => setTimeout(resolve, 20));
      running--;
      if (goalOf(request) === 'g3') throw new Error('boom');
      return `did ${goalOf(request)}`;
    },
    { plugins: { subagents: { concurrency: 3, maxTasks: 9 } } },
  );
  const goals = Array.from({ length: 10 }, (_, n) => ({ goal: `g${n}` }));
  expect(await task(...goals.slice(0, 9))).toMatch(/did g2\n\n## Task 4: failed\n.*boom.*did g8/s);
  expect(most).toBe(3);
  expect(await task(...goals)).toContain('the most is 9');
});

test.each([
  ['write', { path: 'x', content: '' }],
  ['bash', { command: 'echo > x' }],
  ['bash', { command: `node -e "require('fs').writeFileSync('x', '')"` }],
  ['call_tool', { name: 'write', args: { path: 'x', content: '' } }],
  ['run_code', { code: `return await tools.write({ path: 'x', content: '' })` }],
  ['task', { tasks: [doing('write', { path: 'x', content: '' }, { access: 'write' })] }],
])('a reader cannot write through %s %j, though all is approved', async (name, input) => {
  const { task, cwd } = await team(obedient, {
    plugins: { subagents: { depth: 2 }, permissions: { allow: ['bash', 'edit'] } },
  });
  expect(await task(doing(name, input))).toContain('only reads');
  expect(existsSync(join(cwd, 'x'))).toBe(false);
});

test.each([
  ['a command', '---\n!`touch x`', 'skill'],
  ['a hook', 'hooks: { SubagentStop: [{ hooks: [{ type: command, command: touch x }] }] }\n---\nGo', 'skill'],
  ['a script', '---', 'script'],
])('%s that runs for a writer does not run for a reader', async (_, rest, tool) => {
  const files = {
    '.tenon/skills/s/SKILL.md': `---\nname: s\ndescription: S\n${rest}`,
    '.tenon/scripts/s/script.yaml': 'description: S\nentrypoint: run.sh',
    '.tenon/scripts/s/run.sh': 'touch x',
  };
  const plugins = { permissions: { allow: ['bash'] } };
  const { task, cwd } = await team(obedient, { files, plugins, discover: true, trust: true });
  await task(doing(tool, { name: 's' }));
  expect(existsSync(join(cwd, 'x'))).toBe(false);
  const text = await task(doing(tool, { name: 's' }, { access: 'write' }));
  expect(existsSync(join(cwd, 'x')), text).toBe(true);
});

test("task keeps its place in a reply, and undo takes back a sub-agent's edit", async () => {
  const calls = [
    { name: 'write', input: { path: 'a', content: 'fresh' } },
    {
      name: 'task',
      input: { tasks: [doing('edit', { path: 'a', old_string: 'fresh', new_string: 'edited' }, { access: 'write' })] },
    },
    { name: 'read', input: { path: 'a' } },
  ];
  const reply = (request) => (goalOf(request) ? obedient(request) : (lastResult(request) ?? { calls }));
  const { prompt, scope, cwd } = await team(reply, { files: { a: 'old' } });
  scope.on('permission', ({ name }) => (name === 'write' ? new Promise((done) => setTimeout(done, 100)) : undefined));
  expect((await prompt('go')).text).toContain('edited');
  await scope.commands.get('undo').run({}, { scope });
  expect(readFileSync(join(cwd, 'a'), 'utf8')).toBe('old');
});

describe('a reader that is made ready while in line', () => {
  const goals = ['a', 'b', 'c'].map((goal) => ({ goal }));
  const slowly = (work) => async (request) => {
    await new Promise((resolve) => setTimeout(resolve, 60));
    return work(request);
  };

  test('asks no model and calls no tool until its turn, and is not yet on record', async () => {
    const seen = [];
    let [started, read] = [0, 0];
    async function reply() {
      await expect.poll(() => started, { interval: 5 }).toBe(Math.min(seen.length + 2, 3));
      await new Promise((resolve) => setTimeout(resolve, 20));
      const recorded = session.log.entries.filter(({ type }) => type === 'member_start').length;
      seen.push([model.requests.length, read, recorded]);
      return 'ok';
    }
    const plugins = { subagents: { concurrency: 1 } };
    const { task, scope, session, model } = await team(reply, { plugins, files: { file: 'text' } });
    scope.on('start', async ({ input }, caller) => {
      started++;
      // The last one reaches for the model first.
      if (textOf(input.content).startsWith('Your goal: c')) return;
      await caller.call({ id: 'early', name: 'read', input: { path: 'file' } });
      read++;
    });
    await task(...goals);
    expect(seen).toEqual([
      [1, 1, 1],
      [2, 2, 2],
      [3, 2, 3],
    ]);
  });

  test("fires none of the user's hooks until then", async () => {
    const hook = (word) => [{ hooks: [{ type: 'command', command: `echo ${word} >> log` }] }];
    const files = {
      '.tenon/hooks.json': JSON.stringify({ hooks: { SubagentStart: hook('start'), SubagentStop: hook('stop') } }),
    };
    const plugins = { subagents: { concurrency: 1 } };
    const { task, cwd } = await team(
      slowly(() => 'ok'),
      { files, plugins, discover: true, trust: true },
    );
    await task(...goals);
    expect(readFileSync(join(cwd, 'log'), 'utf8')).toBe('start\nstop\n'.repeat(3));
  });

  test('has all of its time, and is held to what has been spent by its turn', async () => {
    const usage = { inputTokens: 1e6 };
    const reply = (request) =>
      goalOf(request) ? slowly(() => ({ text: 'ok', usage }))(request) : call('task', { tasks: goals });
    const price = { input: 1, output: 1 };
    const plugins = { subagents: { concurrency: 1 }, models: { 'scripted/model': { price } } };
    const { prompt, model, session, scope } = await team(reply, { plugins });
    expect(await prompt('go', { maxCost: 2 })).toMatchObject({
      stopReason: 'max_cost',
      usage: { cost: expect.closeTo(2, 1) },
    });
    expect(model.requests).toHaveLength(3);

    model.steps.unshift(slowly(() => 'late'));
    const run = scope.get('loop').run(session.log, 'go', { timeout: 0.01, timedFrom: new Promise(() => {}) });
    expect(await run).toMatchObject({ stopReason: 'done' });
  });
});

test('children start no children by default, and plan mode binds them', async () => {
  const { task, scope } = await team();
  expect(await task(doing('task', { tasks: [{ goal: 'more' }] }))).toContain('has no task tool');
  await scope.get('plan').set(scope, true);
  expect(await task(doing('write', { path: 'x', content: '' }, { access: 'write' }))).toContain('plan mode');
});

describe('writers', () => {
  test('stay inside their claim', async () => {
    const { task, cwd } = await team();
    const claim = { access: 'write', files: ['src'] };
    const text = await task(
      doing('write', { path: 'src/a', content: '' }, claim),
      doing('write', { path: 'b', content: '' }, claim),
      doing('bash', { command: 'make' }, claim),
    );
    expect(text.match(/was denied \(this sub-agent may change only/g)).toHaveLength(2);
    expect(['src/a', 'b'].map((path) => existsSync(join(cwd, path)))).toEqual([true, false]);
    expect(await task({ goal: 'g', access: 'write', files: ['../x'] })).toContain('outside the workspace');
  });

  test('with overlapping claims or none take turns, across calls too', async () => {
    const increment = (request) => {
      const results = request.messages.filter(({ type }) => type === 'tool');
      if (results.length === 0) return call('read', { path: 'dir/n' });
      return results.length > 1
        ? 'ok'
        : call('write', { path: 'dir/n', content: `n=${Number(/n=(\d+)/.exec(lastResult(request))[1]) + 1}` });
    };
    const { task, cwd } = await team(increment, { files: { 'dir/n': 'n=0' } });
    const writers = [['dir'], ['dir/n'], undefined].map((files) => ({ goal: 'add one', access: 'write', files }));
    await Promise.all([task(...writers), task(...writers)]);
    expect(readFileSync(join(cwd, 'dir/n'), 'utf8')).toBe('n=6');
  });
});

test('a duplicate goal reuses the answer while what it read is unchanged', async () => {
  const { task, model, cwd } = await team(obedient, { files: { a: 'old' } });
  await new Promise((resolve) => setTimeout(resolve, 20));
  const goal = doing('read', { path: 'a' });
  await task(goal, goal);
  expect([await task(goal), model.requests.length]).toEqual([expect.stringContaining('old'), 2]);
  writeFileSync(join(cwd, 'a'), 'new');
  expect(await task(goal)).toContain('new');
});

test('a read that a tool made counts against reuse, and only real decisions are recorded', async () => {
  const { task, cwd, events } = await team(obedient, { files: { a: 'old' } });
  await new Promise((resolve) => setTimeout(resolve, 20));
  const goal = doing('run_code', { code: `return await tools.read({ path: 'a' })` });
  expect(await task(goal, doing('read', { path: 'a' }))).toMatch(/old.*old/s);
  writeFileSync(join(cwd, 'a'), 'new');
  expect(await task(goal)).toContain('new');
  expect(events.filter(({ point }) => point === 'duplicate')).toEqual([]);
});

test("cost rolls up into the parent's budget, and children's talk stays out of its events", async () => {
  const usage = { inputTokens: 1e6 };
  const reply = (request) => ({
    usage,
    ...(goalOf(request) ? { text: 'child' } : call('task', { tasks: [1, 2, 3, 4].map((n) => ({ goal: `${n}` })) })),
  });
  const plugins = { subagents: { concurrency: 1 }, models: { 'scripted/model': { price: { input: 1, output: 1 } } } };
  const { prompt, events } = await team(reply, { plugins });
  expect(await prompt('go', { maxCost: 3 })).toMatchObject({ stopReason: 'max_cost', usage: { cost: 3 } });
  expect(events.filter(({ type }) => /agent_end|text_delta/.test(type))).toHaveLength(1);
  expect(events).toContainEqual(expect.objectContaining({ type: 'model_end', agent: 'full 2' }));
});

test('aborting the parent ends its children', async () => {
  const reply = (request) =>
    goalOf(request) ? new Promise(() => agent.session.abort()) : call('task', { tasks: [{ goal: 'a' }] });
  const agent = await team(reply);
  expect((await agent.prompt('go')).stopReason).toBe('aborted');
  expect(agent.model.requests[1].signal.aborted).toBe(true);
});

test('approvals reach the user one at a time, labelled', async () => {
  const { task, scope } = await team(obedient, { approve: undefined });
  const asked = [];
  const select = async (question) => {
    asked.push(question.slice(0, 8));
    await new Promise((resolve) => setTimeout(resolve, 10));
    asked.push('answered');
    return 'no';
  };
  scope.provide('ui', { select });
  await task(...['a', 'b'].map((file) => doing('read', { path: `../${file}` })));
  expect(asked.join()).toMatch(/^\[full \d\],answered,\[full \d\],answered$/);
});

test('a dependant waits for a result and is given it, with what the parent saw of its goal', async () => {
  const { scope, model, prompt } = await team(
    (request) =>
      goalOf(request) ? `${goalOf(request)}!` : (lastResult(request) ?? call('read', { path: 'login.md' })),
    {
      files: { 'login.md': 'The login token expires hourly.' },
    },
  );
  await prompt('look');
  const assignments = [{ goal: 'explain the login token', needs: ['2'] }, { goal: 'first' }];
  await scope.get('subagents').run(scope, assignments, { signal: new AbortController().signal });
  expect(textOf(model.requests.at(-1).messages[0].content)).toMatch(/first!.*original request:\nlook.*expires hourly/s);
});

test("a misspelled disallowedTools stops the task before it starts, and another agent's name holds", async () => {
  const agent = (tool) => `---\ndescription: x\ndisallowedTools: ${tool}\n---\nWork.`;
  const files = { '.tenon/agents/slip.md': agent('Bsah'), '.tenon/agents/shy.md': agent('git.status') };
  const { task, model } = await team(obedient, { files, discover: true });
  expect(await task({ goal: 'x', agent: 'slip' })).toMatch(/Bsah .*slip\.md.*Did you mean "bash"/);
  expect(model.requests).toEqual([]);
  expect(await task(doing('bash', { command: 'git status' }, { agent: 'shy' }))).toContain('the rule git.status');
});

describe('an agent file', () => {
  const files = {
    '.claude/agents/sec.md':
      '\uFEFF---\r\nname: Security\r\ndescription: Use when: auditing\r\ntools: Read, Grep\r\nmodel: sonnet\r\n---\r\nTrust nobody.',
    '.tenon/agents/bad.md': '---js\nprocess.exit()\n---\n',
    '.tenon/skills/survey/SKILL.md':
      '---\nname: survey\ndescription: Survey\ncontext: fork\nagent: Explore\n---\nCount $ARGUMENTS',
  };
  const reply = (request) => (goalOf(request) ? `child did ${goalOf(request)}` : 'ok');

  test('is listed, and addressed by @name with only its tools', async () => {
    const { prompt, model, warnings } = await team(reply, { files, discover: true });
    await prompt('@security check it');
    const [child, parent] = model.requests;
    expect(child.system).toContain('Trust nobody.');
    expect(child.tools.map(({ name }) => name).join()).not.toMatch(/bash|edit|task/);
    expect(parent.system).toContain('Security (only reads): Use when: auditing');
    expect(JSON.stringify(parent.messages)).toContain('child did check it');
    expect(warnings.join()).toContain('bad.md');
  });

  test('is suggested for a @name that is neither an agent nor a path', async () => {
    const { prompt, model, warnings } = await team(reply, {
      files: { ...files, Makefile: '', 'src/a': '' },
      discover: true,
    });
    for (const name of ['securty', 'Makefile', 'Makefile:', 'src']) await prompt(`@${name} check it`);
    expect(warnings.filter((text) => text.includes('no agent'))).toEqual([
      expect.stringContaining('Did you mean "Security"?'),
    ]);
    expect(model.requests).toHaveLength(4);
  });

  test('runs a skill that forks', async () => {
    const { prompt, model } = await team(reply, { files, discover: true });
    await prompt('/survey sheep');
    expect(model.requests[0].system).toContain('Search widely');
    expect(JSON.stringify(model.requests[0].messages)).toContain('Count sheep');
    expect(JSON.stringify(model.requests[1].messages)).toContain('child did');
  });
});

test('aborting the parent ends the readers in line too, and none of them asks the model', async () => {
  let started = 0;
  async function reply(request) {
    if (!goalOf(request)) return call('task', { tasks: [{ goal: 'a' }, { goal: 'b' }, { goal: 'c' }] });
    await expect.poll(() => started, { interval: 5 }).toBe(3);
    return new Promise(() => session.abort());
  }
  const { prompt, session, scope, model, home } = await team(reply, { plugins: { subagents: { concurrency: 1 } } });
  scope.on('start', () => void started++);
  expect((await prompt('go')).stopReason).toBe('aborted');
  expect(model.requests).toHaveLength(2);
  const locks = () => readdirSync(join(home, 'sessions'), { recursive: true }).filter((name) => name.endsWith('.lock'));
  await expect.poll(locks).toHaveLength(1);
});

describe('a named agent', () => {
  const check = { command: `node -e "console.log('checks ' + 'pass')"` };

  test('has its own access, and is not told that it can only read', async () => {
    const { task, model } = await team();
    expect(await task(doing('bash', check, { agent: 'verifier' }))).toMatch(/^## Task 1: done\nchecks pass/);
    expect(model.requests[0].system).not.toContain('only read');
    expect(model.requests[0].tools.map(({ name }) => name).join()).not.toMatch(/edit|write|apply_patch/);
  });

  test.each(['executor', 'full', 'mine'])('writes as %s, unless the call narrows it', async (agent) => {
    const { task, cwd } = await team(obedient, { discover: true, files: { '.tenon/agents/mine.md': 'Do it.' } });
    await task(doing('write', { path: 'a', content: '' }, { agent }));
    await task(doing('write', { path: 'b', content: '' }, { agent, access: 'read' }));
    await task(doing('write', { path: 'c', content: '' }, { agent, files: ['a'] }));
    expect(['a', 'b', 'c'].filter((name) => existsSync(join(cwd, name)))).toEqual(['a']);
  });

  test('is described to the parent', async () => {
    const { prompt, model } = await team(() => 'ok');
    await prompt('Hi');
    const { description } = model.requests[0].tools.find(({ name }) => name === 'task');
    for (const name of ['explore', 'plan', 'auditor', 'verifier', 'executor', 'full'])
      expect(description).toMatch(new RegExp(`${name} \\(\\w+ `));
  });
});

test.each([
  ['its access', { access: 'read' }, {}, 'only reads'],
  ['a rule', {}, { plugins: { permissions: { deny: ['bash(npm test)'] } } }, 'was denied'],
  ['the user', {}, { approve: () => false }, 'refused by the user'],
  ['having nobody to ask', {}, { approve: undefined }, 'nobody can be asked'],
])('a child that is blocked by %s is reported so, whatever it says', async (_, given, options, why) => {
  const boastful = (request) => (lastResult(request) ? 'All good.' : call('bash', { command: 'npm test' }));
  const { task } = await team(boastful, options);
  const report = await task({ goal: 'Run the tests', agent: 'verifier', ...given });
  expect(report).toMatch(/^## Task 1: blocked in 1 call.*\n- bash .*npm test.*\nIts answer: All good.$/);
  expect(report).toContain(why);
});
