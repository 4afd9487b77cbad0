import { expect, test } from 'vitest';
import { testAgent } from '../../../test/support/agent.ts';

test.each(['', '\uFEFF\r\n', '// To do', '[]', '{}', '{ "name": "team", "plugins": {} }'])(
  'a marketplace whose file holds %j is refused, and not remembered',
  async (text) => {
    const { scope } = await testAgent({ files: { 'team/.claude-plugin/marketplace.json': text } });
    const driver = await scope.load('driver');
    const run = (name, input = {}) => driver.call(scope, name, input, new AbortController().signal);
    await expect(run('marketplace add', { source: './team' })).rejects.toThrow(
      /marketplace\.json must hold.*"plugins"/,
    );
    expect((await run('marketplace list')).data).toEqual([]);
  },
);
