import * as fs from 'node:fs';
import { join } from 'node:path';
import { createPatch } from 'diff';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { testAgent } from '../../../../test/support/agent.ts';

const patchOf = (...lines) => ['*** Begin Patch', ...lines, '*** End Patch'].join('\n');
const update = (path, ...lines) => [`*** Update File: ${path}`, ...lines].join('\n');

async function withFiles(files, options = {}) {
  const made = await testAgent({ extends: 'minimal', files, ...options });
  const at = (path) => join(made.cwd, path);
  const onDisk = (path) => (fs.existsSync(at(path)) ? fs.readFileSync(at(path), 'utf8') : undefined);
  return { ...made, at, onDisk, patch: (...lines) => made.call('apply_patch', { input: patchOf(...lines) }) };
}

describe('the tool', () => {
  test('adds, updates, moves and deletes, and declares each as an effect', async () => {
    const { patch, at, onDisk } = await withFiles({ a: 'one\ntwo', run: 'old\n', gone: 'x' });
    fs.chmodSync(at('run'), 0o755);
    const { text, effects, details } = await patch(
      '*** Add File: new/b\n+b\n+',
      update('a', '@@', ' one', '-two', '+2'),
      update('run', '*** Move to: bin/run', '@@', '-old', '+new'),
      '*** Delete File: gone',
    );
    expect(text).toBe('Created new/b.\nEdited a.\nMoved run to bin/run.\nDeleted gone.');
    expect(['new/b', 'a', 'run', 'bin/run', 'gone'].map(onDisk)).toEqual([
      'b\n\n',
      'one\n2',
      undefined,
      'new\n',
      undefined,
    ]);
    expect(fs.statSync(at('bin/run')).mode & 0o777).toBe(0o755);
    const written = effects.filter(({ kind }) => kind === 'write').map(({ target }) => target);
    expect(written).toEqual(['new/b', 'a', 'run', 'bin/run', 'gone'].map(at));
    expect(details.diff).toContain('--- a\n+++ a\n');
  });

  test('anchors and the end of the file tell like places apart', async () => {
    const { patch, onDisk } = await withFiles({ a: 'def f():\n  x\ndef g():\n  x\ndef h():\n  x\n  x\n' });
    await patch(update('a', '@@ def g():', '-  x', '+  y', '@@', '-  x', '+  z', '*** End of File'));
    expect(onDisk('a')).toBe('def f():\n  x\ndef g():\n  y\ndef h():\n  x\n  z\n');
  });

  test('a loose match keeps the context as it is, and must be the only one', async () => {
    const { patch, onDisk } = await withFiles({ a: '\tone  \n\ttwo\n\tx \n\tx \n' });
    await patch(update('a', '   one', '-  two', '+\t2'));
    expect((await patch(update('a', '-x', '+y'))).text).toMatch(/lines 3 and 4/);
    expect(onDisk('a')).toBe('\tone  \n\t2\n\tx \n\tx \n');
  });

  test.each([
    [update('b', '-three little pigs', '+3'), /Cannot patch b: hunk 1: .*nearest place is:\n1\tthree little figs/],
    [update('b', '@@ class B', '+3'), /no line reads "class B"/],
    [update('none', '-x'), /no such file/],
    [update('b', 'three'), /must start with a space/],
    [update('b', '*** Move to: a'), /a exists/],
    [update('locked', '-x', '+y'), /read-only.*No file was changed/],
    ['*** Delete File: link', /symbolic link/],
    ['*** Delete File: .env', /^Denied/],
    [update('.env', '*** Move to: open.txt'), /^Denied/],
  ])('one part that fails changes nothing: %s', async (part, message) => {
    const { patch, at, onDisk } = await withFiles({ a: 'one\n', b: 'three little figs\n', locked: 'x\n', '.env': '' });
    fs.chmodSync(at('locked'), 0o444);
    fs.symlinkSync('b', at('link'));
    expect((await patch(update('a', '-one', '+1'), '*** Add File: c\n+c', part)).text).toMatch(message);
    expect(['a', 'b', 'c'].map(onDisk)).toEqual(['one\n', 'three little figs\n', undefined]);
  });

  test('damaged UTF-16 cannot be changed, but can be deleted', async () => {
    const { patch, onDisk } = await withFiles({ a: Buffer.from('\ufeffx\n\ud800', 'utf16le') });
    expect((await patch(update('a', '-x', '+y'))).text).toMatch(/damaged UTF-16/);
    expect([(await patch('*** Delete File: a')).status, onDisk('a')]).toEqual(['ok', undefined]);
  });

  test('a patch that was cut off is not applied', async () => {
    const { call, onDisk } = await withFiles({});
    expect((await call('apply_patch', { input: '*** Begin Patch\n*** Add File: a\n+x' })).text).toMatch(/End Patch/);
    expect(onDisk('a')).toBeUndefined();
  });

  test('the hunks of any diff give the new text', async () => {
    const { patch, at, onDisk } = await withFiles({});
    const text = fc.uniqueArray(fc.nat(30), { minLength: 1, maxLength: 20 }).map((lines) => `${lines.join('\n')}\n`);
    const applies = async (old, now) => {
      fc.pre(old !== now);
      fs.writeFileSync(at('a'), old);
      await patch(update('a', ...createPatch('a', old, now, '', '', { context: 1 }).split('\n').slice(4)));
      expect(onDisk('a')).toBe(now);
    };
    await fc.assert(fc.asyncProperty(text, text, applies), { seed: 7, numRuns: 50 });
  });
});

describe('in bash', () => {
  const patch = patchOf(update('a', '-one', '+$two `x`'));
  const here = `apply_patch <<'EOF'\n${patch}\nEOF`;

  test.each([
    ['a', { command: here }],
    ['a', { command: `applypatch <<PATCH\n${patch}\nPATCH\n` }],
    ['a', { command: `apply_patch '${patch}'` }],
    ['a', { command: `cat <<'EOF' | apply_patch\n${patch}\nEOF` }],
    ['a', { command: ['apply_patch', patch] }],
    ['a', { command: `apply_patch '${patch}' >/dev/null 2>&1` }],
    ['my pkg/a', { command: `cd "my pkg" && ${here}` }],
    ['my pkg/a', { command: here, cwd: 'my pkg' }],
    ['my pkg/a', { command: ['bash', '-lc', `cd 'my pkg' && ${here}`] }],
  ])('patches %s unasked, given %j', async (path, input) => {
    const { call, at, onDisk } = await withFiles({ a: 'one\n', 'my pkg/a': 'one\n' }, { approve: undefined });
    expect(await call('bash', input)).toMatchObject({ status: 'ok', effects: [{ kind: 'write', target: at(path) }] });
    expect(onDisk(path)).toBe('$two `x`\n');
  });

  test.each([
    ['exec_command', { cmd: here, workdir: 'pkg' }],
    ['shell', { command: ['apply_patch', patch], workdir: 'pkg' }],
    ['apply_patch', { patch: patch.replace(': a', ': pkg/a') }],
    ['apply_patch', patch.replace(': a', ': pkg/a')],
  ])("another agent's shape of %s works too: %j", async (name, input) => {
    const { call, onDisk } = await withFiles({ a: 'one\n', 'pkg/a': 'one\n' });
    expect((await call(name, input)).text).toBe('Edited pkg/a.');
    expect(['a', 'pkg/a'].map(onDisk)).toEqual(['one\n', '$two `x`\n']);
  });

  test('no other command is dropped, and a patch that is only text stays text', async () => {
    const { call, onDisk } = await withFiles({ a: 'one\n' });
    for (const command of [`${here}\ntouch b`, `touch b && ${here}`, `cd nowhere && ${here}`])
      expect((await call('bash', { command })).text).toMatch(/Nothing was run/);
    await call('bash', { command: `cat > notes <<'END'\n${here}\nEND` });
    expect(['a', 'b', 'notes'].map(onDisk)).toEqual(['one\n', undefined, `${here}\n`]);
  });

  test.each([
    "apply_patch > log <<'EOF'",
    "apply_patch <<'EOF' 2>> log",
    "apply_patch <<'EOF' < other",
    "apply_patch 3<<'EOF'",
    "apply_patch one.patch two.patch <<'EOF'",
    "cd . > log && apply_patch <<'EOF'",
    "cat <<'EOF' > log | apply_patch",
    "cat <<'EOF' | apply_patch >& log",
    "X=$(touch log) apply_patch <<'EOF'",
  ])('no redirect is dropped: %s', async (line) => {
    const { call, onDisk } = await withFiles({ a: 'one\n' });
    expect((await call('bash', { command: `${line}\n${patch}\nEOF` })).text).toMatch(/Nothing was run.*no redirect/);
    expect(['a', 'log'].map(onDisk)).toEqual(['one\n', undefined]);
  });

  test('a rule about edits holds', async () => {
    const { call } = await withFiles({ a: 'one\n' }, { plugins: { permissions: { deny: ['edit(a)'] } } });
    expect((await call('bash', { command: here })).status).toBe('denied');
  });
});

describe.each(['minimal', 'code'])('what the %s preset offers', (preset) => {
  const editors = ({ tools }) => tools.map(({ name }) => name).filter((name) => /^(edit|apply_patch)$/.test(name));

  test.each([
    ['gpt-5.1', 'claude-sonnet', 'apply_patch'],
    ['claude-sonnet', 'gpt-5.1', 'edit'],
  ])('a session that begins with %s, and goes on with %s, keeps %s', async (first, later, editor) => {
    const options = { extends: preset, model: `scripted/${first}`, script: ['1', '2'] };
    const { prompt, model, scope } = await withFiles({}, options);
    await prompt('One');
    scope.provide('settings', { ...scope.get('settings'), model: `scripted/${later}` });
    await prompt('Two');
    expect(model.requests.map((request) => request.model.name)).toEqual([first, later]);
    expect(model.requests.map(editors)).toEqual([[editor], [editor]]);
  });
});
