import { messageOf } from 'tenon-agent/kernel';
import { isModelTier, THINKING_LEVELS } from 'tenon-agent/lib';
import type { Thinking } from 'tenon-agent/plugins/config';
import type { Model } from 'tenon-agent/plugins/models';
import type { Activation } from './types.ts';

const EFFORTS = new Map<string, Thinking>([
  ...THINKING_LEVELS.map((level) => [level, level] as const),
  ['max', 'xhigh'],
]);

async function modelOf(
  { scope, fields, trusted }: Activation,
  aliases: Record<string, string>,
): Promise<Model | undefined> {
  const wanted = fields.text('model');
  const models = scope.find('models');
  if (!wanted || !models) return undefined;
  if (Object.hasOwn(aliases, wanted)) return models.resolve(scope, aliases[wanted]);
  // The session's model stays, since the user has mapped the tier to none.
  if (isModelTier(wanted)) return undefined;
  const { provider } = await models.resolve(scope);
  if (wanted.startsWith('claude-') && provider !== 'anthropic') return undefined;
  const id = wanted.includes('/') ? wanted : `${provider}/${wanted}`;
  if (!trusted && !id.startsWith(`${provider}/`)) throw new Error('only a trusted project may name another provider');
  return models.resolve(scope, id);
}

/**
 * Applies the `model` and `effort` fields. If a value is unavailable, the user is warned and the session keeps its own.
 */
export async function chooseModel(
  activation: Activation,
  aliases: Record<string, string>,
): Promise<{ model?: Model; thinking?: Thinking }> {
  const { scope, fields } = activation;
  const effort = fields.text('effort')?.toLowerCase();
  const thinking = EFFORTS.get(effort ?? '');
  if (effort && !thinking)
    scope.warn(`${scope.name}: effort "${effort}" is ignored; use ${[...EFFORTS.keys()].join(', ')}`);
  const model = await modelOf(activation, aliases).catch(
    (error) => void scope.warn(`${scope.name}: its model is ignored: ${messageOf(error)}`),
  );
  return { model, thinking };
}
