import { type Scope, UsageError } from 'tenon-agent/kernel';
import type { Model, ModelJob, RouteCall } from 'tenon-agent/plugins/models';
import type { Entries } from 'tenon-agent/plugins/sessions';
import { isAuto, resolveAll, tierOf, usualModels, warnOfIdleTiers } from './candidates.ts';
import { Estimate, estimateNext, requestIn, tierFor } from './estimate.ts';
import type { Sensitivity } from './sensitivity.ts';
import { type Considered, type RouterOptions, TIERS, type Tier } from './types.ts';
import { breach, checkVendors } from './vendors.ts';

type PricedModel = Considered & { model: Model };
type RouteChoice = Omit<Entries['route'], 'purpose' | 'agent'>;
/** What is remembered of a session: the tier of its latest request, and the last route of each purpose. */
type SessionRoutes = { request?: number; tier?: Tier; routes: Map<string, string> };

const NO_MODELS =
  'There is no model for "auto" to choose. Add a key with "tenon login", or list models in plugins.router.models: those of a local server or another base URL must be listed.';

/** The cheapest of those that are good enough comes first. If none is, the best does. */
function ranked(candidates: readonly PricedModel[], needed: Tier): PricedModel[] {
  const height = ({ tier }: PricedModel): number => TIERS.indexOf(tier);
  const shortfall = (candidate: PricedModel): number => Math.max(0, TIERS.indexOf(needed) - height(candidate));
  const cost = (candidate: PricedModel): number => candidate.cost ?? Number.MAX_VALUE;
  return candidates
    .filter(({ out }) => !out)
    .sort((a, b) => shortfall(a) - shortfall(b) || cost(a) - cost(b) || +b.cached - +a.cached || height(a) - height(b));
}

function noneQualifies(reasons: readonly Pick<Considered, 'id' | 'out'>[]): Error {
  const lines = reasons.map(({ id, out }) => `  ${id}: ${out}`);
  const advice = 'Name one that may with -m or /model, add one to plugins.router.models, or start a new session.';
  return Object.assign(new Error(['No model may take this request.', ...lines, advice].join('\n')), { exitCode: 1 });
}

interface Routing {
  /** What `auto` stands for just now. It asks no model. */
  auto(scope: Scope, job: ModelJob): Promise<Model>;
  objection(scope: Scope, model: Model): string | undefined;
  substitute(scope: Scope, model: Model, job: ModelJob): Promise<Model | undefined>;
  /** The first `route` tap: the models to choose from, best first. */
  propose(models: Model[], call: RouteCall, scope: Scope): Promise<Model[]>;
  /** The last `route` tap: drops what is ruled out, and records the choice. */
  settle(models: Model[], call: RouteCall, scope: Scope): Promise<Model[]>;
}

export function createRouting(options: RouterOptions, sensitivity: Sensitivity): Routing {
  const memories = new WeakMap<object, SessionRoutes>();
  /** How `propose` came to its list, for `settle` to record once the choice is final. */
  const drafts = new WeakMap<RouteCall, RouteChoice>();
  let checked = false;

  function memoryOf(scope: Scope): SessionRoutes {
    const owner = scope.find('session') ?? scope;
    const memory = memories.get(owner) ?? { routes: new Map() };
    memories.set(owner, memory);
    return memory;
  }

  function objection(scope: Scope, model: Model): string | undefined {
    for (const mark of sensitivity.marks(scope).values()) {
      const broken = breach(scope, model, mark);
      if (broken) return `${broken}, because ${mark.cause}`;
    }
    return breach(scope, model, { excludeVendors: options.excludeVendors });
  }

  /** The models that the user has named. Only `auto` goes on to those they merely have a key for. */
  async function candidates(scope: Scope, estimate: Estimate, auto: boolean): Promise<PricedModel[]> {
    const named = [scope, scope.find('session')?.top.scope].map((one) => one?.get('settings').model);
    const usual = !options.models && (auto || named.some(isAuto)) ? await usualModels(scope) : [];
    const models = [...(await resolveAll(scope, [...(auto ? [] : named), ...(options.models ?? [])])), ...usual];
    if (auto && models.length === 0) throw new UsageError(NO_MODELS);
    return [...new Map(models.map((one) => [one.id, one])).values()].map((model) => ({
      model,
      id: model.id,
      tier: tierOf(model, options),
      cost: estimate.cost(model),
      cached: estimate.isCached(model),
      out: objection(scope, model) ?? estimate.misfit(model),
    }));
  }

  /** If a request fits none, the largest window is the one to shorten it for. */
  const largest = (scope: Scope, all: readonly PricedModel[]): Model | undefined =>
    all
      .map(({ model }) => model)
      .filter((model) => !objection(scope, model))
      .sort((a, b) => (b.contextWindow ?? 0) - (a.contextWindow ?? 0))[0];

  /** Asked once for each of the user's messages. The costs are shown to the decision model, never left to it. */
  async function tierNeeded(scope: Scope, all: readonly PricedModel[]): Promise<Tier> {
    const memory = memoryOf(scope);
    const { id, text } = requestIn(scope);
    if (memory.request === id && memory.tier) return memory.tier;
    const best = TIERS.map((tier) => ({ tier, ...ranked(all, tier).map(({ id, cost }) => ({ id, cost }))[0] }));
    if (new Set(best.map(({ id }) => id)).size === 1) return tierFor(text);
    const tier = (await scope.decide({
      kind: 'choice',
      point: 'routing',
      options: TIERS,
      rule: () => tierFor(text),
      question: 'Which is the lowest tier of model that will do this request well?',
      state: { request: text.slice(0, 4000).toWellFormed(), models: best },
    })) as Tier;
    Object.assign(memory, { request: id, tier });
    return tier;
  }

  /** Only a change is recorded. Says whether this was one. */
  async function record(scope: Scope, { purpose }: RouteCall, route: RouteChoice): Promise<boolean> {
    const { routes } = memoryOf(scope);
    const gist = `${route.model} ${route.reason}`;
    if (routes.get(purpose) === gist) return false;
    routes.set(purpose, gist);
    const session = scope.find('session');
    await session?.top.append({ type: 'route', purpose, agent: session.label, ...route });
    return true;
  }

  return {
    objection,

    async auto(scope, job) {
      const all = await candidates(scope, estimateNext(scope, job), true);
      const { id, text } = requestIn(scope);
      const { request, tier = 'mid' } = memoryOf(scope);
      const [best] = ranked(all, job === 'helper' ? 'small' : request === id ? tier : tierFor(text));
      const chosen = best?.model ?? largest(scope, all);
      if (!chosen) throw noneQualifies(all);
      return chosen;
    },

    async substitute(scope, model, job) {
      const all = await candidates(scope, estimateNext(scope, job), false);
      return ranked(all, tierOf(model, options))[0]?.model ?? largest(scope, all);
    },

    async propose(models, request, scope) {
      const [wanted] = models;
      if (!wanted) return models;
      const isTurn = request.purpose === 'turn';
      if (request.purpose !== 'decision') await sensitivity.noteMessages(scope, request.messages);
      const auto = request.alias === 'auto';
      const limited = options.excludeVendors.length > 0 || sensitivity.marks(scope).size > 0;
      if (!auto && (request.once || !limited)) return models;

      const all = await candidates(scope, new Estimate(scope, request), auto);
      const tier = !auto ? tierOf(wanted, options) : isTurn ? await tierNeeded(scope, all) : 'small';
      const others = ranked(all, tier).map((candidate) => candidate.model);
      const considered = all.map(({ model, ...rest }) => rest);
      const barred = auto ? undefined : objection(scope, wanted);
      // Spares stand behind a named model, in case a `route` tap puts one that is ruled out in its place.
      if (!auto && !barred) return [...models, ...others];

      const reason = barred
        ? `${wanted.id} is ruled out: ${barred}`
        : `the cheapest turn at the tier ${tier}, or nearest`;
      drafts.set(request, { model: others[0]?.id, reason, considered });
      // The first comes twice, so that it is still there after a tap has replaced it.
      if (others[0]) return [others[0], ...others];
      await record(scope, request, { reason: barred ? reason : 'none qualifies', considered });
      throw noneQualifies(
        [{ id: wanted.id, out: barred }, ...all.filter(({ id }) => auto || id !== wanted.id)].filter(({ out }) => out),
      );
    },

    async settle(models, request, scope) {
      if (!checked) {
        const vendors = [options, ...options.sensitive].flatMap(({ excludeVendors = [] }) => excludeVendors);
        checkVendors(scope, vendors);
        checked = true;
        await warnOfIdleTiers(scope, options);
      }
      await sensitivity.store(scope);
      const verdicts = models.map((model) => ({ model, id: model.id, out: objection(scope, model) }));
      const allowed = verdicts.filter(({ out }) => !out).map(({ model }) => model);
      const [chosen] = allowed;
      const [first] = verdicts;
      const draft = drafts.get(request);
      const reason = first?.out
        ? `${first.id} is ruled out: ${first.out}`
        : draft?.model === chosen?.id && draft?.reason;
      if (reason) {
        const changed = await record(scope, request, {
          model: chosen?.id,
          reason,
          considered: draft?.considered ?? [],
        });
        if (changed && chosen && reason.includes(' is ruled out: '))
          scope.warn(`${reason}. Going on with ${chosen.id}.`);
      }
      if (first && !chosen) throw noneQualifies(verdicts);
      return allowed;
    },
  };
}
