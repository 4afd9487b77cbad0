import { expect, test } from 'vitest';
import { testAgent } from '../../../test/support/agent.ts';
import { serve } from '../../../test/support/loopback.ts';
import { fetchIn } from './fetch.ts';

test.each([200, 204, 205, 304])('an empty answer with status %i is passed on', async (status) => {
  const origin = await serve((_, response) => response.writeHead(status).end());
  const { scope } = await testAgent();
  await scope.load('http');
  const response = await fetchIn(scope)(`${origin}/`);
  expect([response.status, await response.text()]).toEqual([status, '']);
});
