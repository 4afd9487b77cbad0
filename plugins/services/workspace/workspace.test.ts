import * as fs from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { testAgent } from '../../../test/support/agent.ts';
import { soon } from '../../../test/support/wait.ts';

const tick = () => new Promise((resolve) => setTimeout(resolve, 10));

/** An agent with a tool that declares the effects it is given, and runs until it is let go. */
async function withProbe(files = {}, plugins = {}) {
  const started: string[] = [];
  const gates = new Map();
  const probe = {
    name: 'probe',
    description: 'Holds its effects',
    input: { type: 'object' },
    effects: ({ kind, target }) => [kind].flat().map((kind) => ({ kind, target })),
    run: ({ id }) => (id ? new Promise((resolve) => started.push(id) && gates.set(id, resolve)) : 'done'),
  };
  const agent = await testAgent({ files, plugins, tools: [probe] });
  const start = async (id, kind, target, scope = agent.scope, signal = undefined) => {
    const outcome = scope.call({ id, name: 'probe', input: { id, kind, target } }, { signal });
    await tick();
    return { outcome };
  };
  // The first call of each kind loads code and searches the workspace, so a later one could overtake it.
  for (const kind of ['opaque', 'write', 'read']) await agent.call('probe', { kind, target: 'warm-up' });
  const finish = async (id) => {
    await soon(() => expect(started).toContain(id));
    await tick(gates.get(id)('done'));
  };
  return { ...agent, started, start, finish };
}

describe('paths', () => {
  test('effects name where a path really leads', async () => {
    const { cwd, home, call } = await withProbe({ 'deep/inner/a': '', 'deep/x': '' });
    fs.symlinkSync('deep/inner', join(cwd, 'link'));
    fs.symlinkSync('../away/new', join(cwd, 'dangling'));
    fs.symlinkSync('loop', join(cwd, 'loop'));
    const effectOf = async (target) => (await call('probe', { kind: 'write', target })).effects[0];
    expect(await effectOf('deep/x')).toEqual({ kind: 'write', target: join(cwd, 'deep/x') });
    expect(await effectOf('link/a')).toMatchObject({ target: join(cwd, 'deep/inner/a'), via: join(cwd, 'link/a') });
    expect((await effectOf('link/../x')).target).toBe(join(cwd, 'deep/x'));
    expect((await effectOf('link/../new/file')).target).toBe(join(cwd, 'deep/new/file'));
    expect((await effectOf('missing/../link/b')).target).toBe(join(cwd, 'deep/inner/b'));
    expect((await effectOf('dangling')).target).toBe(join(cwd, '../away/new'));
    expect((await effectOf('loop')).target).toBe(join(cwd, 'loop'));
    expect((await effectOf('~/notes')).target).toBe(join(home, '../notes'));
  });

  test('a neighbour whose name starts the same is outside', async () => {
    const { cwd, scope } = await testAgent();
    const workspace = scope.get('workspace');
    expect([join(cwd, 'a'), `${cwd}-other/a`].map(workspace.includes)).toEqual([true, false]);
    expect([join(cwd, 'a'), join(cwd, '~'), `${cwd}-b`].map(workspace.shown)).toEqual(['a', './~', `${cwd}-b`]);
  });
});

describe('locks', () => {
  test('readers share, and a waiting writer is not overtaken', async () => {
    const { start, finish, started } = await withProbe();
    await start('r1', 'read', 'dir');
    await start('r2', 'read', 'dir/a');
    await start('w', 'write', 'dir/a');
    await start('r3', 'read', 'dir/a');
    await start('other', 'write', 'b');
    await finish('r1');
    await soon(() => expect(started).toEqual(['r1', 'r2', 'other']));
    for (const id of ['r2', 'w', 'r3', 'other']) await finish(id);
    await soon(() => expect(started.slice(3)).toEqual(['w', 'r3']));
  });

  test("a read passes another session's command, and what waits for it, but nothing else does", async () => {
    const { agent, start, finish, started } = await withProbe();
    const [other, third] = [(await agent.session()).log.scope, (await agent.session()).log.scope];
    await start('command', 'opaque', 'build');
    await soon(() => expect(started).toEqual(['command']));
    await start('write', 'write', 'a', third);
    await start('next command', 'opaque', 'test', third);
    await start('read', 'read', 'a', other);
    await start('own read', 'read', 'b');
    await soon(() => expect(started).toEqual(['command', 'read']));
    await finish('command');
    await soon(() => expect(started).toEqual(['command', 'read', 'own read']));
    for (const id of ['read', 'own read']) await finish(id);
    await start('late read', 'read', 'a', other);
    await soon(() => expect(started.slice(3)).toEqual(['write']));
    await finish('write');
    await soon(() => expect(started.slice(4)).toEqual(['next command', 'late read']));
    for (const id of ['next command', 'late read']) await finish(id);
  });

  test.each([
    [false, ['first', 'second']],
    [true, ['first']],
  ])('with checkpoints %s, the programs that run at once are %j', async (checkpoints, together) => {
    const { agent, start, finish, started } = await withProbe({}, { checkpoints });
    const [a, b] = [(await agent.session()).log.scope, (await agent.session()).log.scope];
    const program = ['exec', 'opaque', 'write'];
    await start('first', program, 'x', a);
    await soon(() => expect(started).toEqual(['first']));
    await start('second', program, 'y', b);
    await start('same file', program, 'x', (await agent.session()).log.scope);
    await start('same session', program, 'z', a);
    await soon(() => expect(started).toEqual(together));
    for (const id of ['first', 'second', 'same file', 'same session']) await finish(id);
  });

  test("without undo, an opaque call holds up its own session and file tools, but not other sessions' calls", async () => {
    const { agent, start, finish, started } = await withProbe({}, { checkpoints: false });
    const session = async () => (await agent.session()).log.scope;
    const own = await session();
    await start('slow', 'opaque', 'refund', own);
    await start('opaque', 'opaque', 'refund', await session());
    await start('row', 'external', 'db:orders/1', await session());
    await start('same row', 'external', 'db:orders/1', await session());
    await start('same session', 'opaque', 'refund', own);
    await start('file', 'write', 'a', await session());
    await soon(() => expect(started).toEqual(['slow', 'opaque', 'row']));
    for (const id of ['slow', 'opaque', 'row', 'same row', 'same session', 'file']) await finish(id);
  });

  test('two names of one file take turns, and an aborted waiter leaves the queue', async () => {
    const { cwd, scope, start, finish, started } = await withProbe({ a: '' });
    fs.linkSync(join(cwd, 'a'), join(cwd, 'b'));
    const controller = new AbortController();
    await start('read', 'read', 'a');
    const { outcome } = await start('write', 'write', 'b', scope, controller.signal);
    await start('later', 'read', 'b');
    await soon(() => expect(started).toEqual(['read']));
    controller.abort();
    expect((await outcome).status).toBe('aborted');
    await finish('read');
    await finish('later');
    await soon(() => expect(started).toEqual(['read', 'later']));
  });

  test('an opaque call runs alone in its own workspace only', async () => {
    const { cwd, scope, start, finish, started } = await withProbe();
    const other = scope.child('worktree');
    other.provide('workspace', scope.get('workspace').at(join(cwd, '../home')));
    await start('opaque', 'opaque', 'make');
    await soon(() => expect(started).toEqual(['opaque']));
    await start('elsewhere', 'write', 'a', other);
    await start('reaching in', 'read', join(cwd, 'a'), other);
    await start('here', 'read', 'a');
    await soon(() => expect(started).toEqual(['opaque', 'elsewhere']));
    for (const id of ['opaque', 'elsewhere', 'reaching in', 'here']) await finish(id);
    await soon(() => expect(started).toHaveLength(4));
  });
});

describe('writes', () => {
  test('keep the mode, the owner and links, and leave nothing behind', async () => {
    const { cwd, home, scope } = await testAgent({ files: { run: 'old', shared: 'a long old text' } });
    const at = (name) => join(cwd, name);
    if (process.getuid() === 0) fs.chownSync(at('run'), 1234, 1234);
    fs.chmodSync(at('run'), 0o2751);
    fs.symlinkSync('run', at('link'));
    fs.linkSync(at('shared'), at('twin'));
    const { mode, uid, gid } = fs.statSync(at('run'));
    await scope.get('workspace').write('link', Buffer.from([0xff, 0]));
    await scope.get('workspace').write('shared', 'néw');
    expect(fs.statSync(at('run'))).toMatchObject({ mode, uid, gid });
    expect([...fs.readFileSync(at('run'))]).toEqual([0xff, 0]);
    expect(fs.readlinkSync(at('link'))).toBe('run');
    expect(fs.readFileSync(at('twin'), 'utf8')).toBe('néw');
    expect(fs.readdirSync(cwd).sort()).toEqual(['link', 'run', 'shared', 'twin']);
    expect(fs.readdirSync(join(home, 'recovery'))).toEqual([]);
  });

  /** Linux's form of an ACL: the owner and user 4321 may read and write, and the owning group may not. */
  const ACL = Buffer.from(
    [
      '02000000',
      '01000600ffffffff',
      '02000600e1100000',
      '04000000ffffffff',
      '10000600ffffffff',
      '20000000ffffffff',
    ].join(''),
    'hex',
  );

  test.runIf(process.platform === 'linux')('keep an ACL and extended attributes, and add none', async ({ skip }) => {
    const { getAttributeSync, listAttributesSync, setAttributeSync } = await import('@napi-rs/xattr');
    const files = { tagged: 'old', closed: 'old', 'open/older': 'old', plain: 'old' };
    const { cwd, scope } = await testAgent({ files });
    const at = (name) => join(cwd, name);
    try {
      setAttributeSync(at('tagged'), 'user.origin', Buffer.from([0xff, 0]));
      setAttributeSync(at('closed'), 'system.posix_acl_access', ACL);
      setAttributeSync(at('open'), 'system.posix_acl_default', ACL);
    } catch {
      skip('The temporary folder has no extended attributes.');
    }
    const reader = fs.openSync(at('plain'));
    for (const name of Object.keys(files)) {
      await scope.get('workspace').write(name, 'new');
      expect(fs.readFileSync(at(name), 'utf8')).toBe('new');
    }
    expect([...getAttributeSync(at('tagged'), 'user.origin')]).toEqual([0xff, 0]);
    expect(getAttributeSync(at('closed'), 'system.posix_acl_access')).toEqual(ACL);
    expect(listAttributesSync(at('open/older'))).not.toContain('system.posix_acl_access');
    expect(fs.readdirSync(cwd).sort()).toEqual(['closed', 'open', 'plain', 'tagged']);
    // A file that has none is still replaced as a whole.
    expect(fs.readFileSync(reader, 'utf8')).toBe('old');
    fs.closeSync(reader);
  });

  test('refuse a read-only file and a folder by name', async () => {
    const { cwd, scope } = await testAgent({ files: { 'dir/locked': 'old' } });
    fs.chmodSync(join(cwd, 'dir/locked'), 0o444);
    await expect(scope.get('workspace').write('dir/locked', 'new')).rejects.toThrow(/dir\/locked: it is read-only/);
    await expect(scope.get('workspace').write('dir', 'new')).rejects.toThrow(/dir: it is a folder/);
    expect(fs.readFileSync(join(cwd, 'dir/locked'), 'utf8')).toBe('old');
  });
});
