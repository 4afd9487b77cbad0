import type { Scope } from 'tenon-agent/kernel';
import { maskError } from 'tenon-agent/lib';
import { attempt, NO_TOOLS } from './attempt.ts';
import { callsOf } from './calls.ts';
import { fitSettings } from './fit.ts';
import type { AssistantMessage } from './messages.ts';
import { aliasOf } from './resolve.ts';
import type { Retries } from './retries.ts';
import { route } from './route.ts';
import type { Experience, ModelRequest } from './types.ts';

export async function complete(scope: Scope, first: ModelRequest, experience: Experience): Promise<AssistantMessage> {
  const { resolve } = scope.get('models');
  let retries: Retries | undefined;
  for (let request = first; ; ) {
    const { purpose, system = '', tools = NO_TOOLS, messages, signal, once = false } = request;
    signal.throwIfAborted();
    const named = typeof request.model === 'object' ? request.model : await resolve(scope, request.model);
    const alias = aliasOf(scope, request.model)?.name;
    const routed = await route(scope, named, { purpose, messages, signal, system, tools, alias, once });
    const model = fitSettings(scope, request.settings ? { ...routed, ...request.settings } : routed, experience);
    try {
      const reply = await attempt(scope, model, request, experience);
      if (reply.finish !== 'aborted') experience.reached.add(model.provider);
      return { ...reply, type: 'assistant', model: model.id, calls: callsOf(reply, messages) };
    } catch (error) {
      maskError(error, scope);
      retries ??= new (await import('./retries.ts')).Retries(scope, experience);
      request = await retries.after(error, model, request);
    }
  }
}
