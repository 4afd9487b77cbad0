import { type Scope, UsageError } from 'tenon-agent/kernel';
import { bearerToken } from 'tenon-agent/lib';
import type { Gate } from 'tenon-agent/plugins/listener';
import type { ServerOptions } from './options.ts';
import { Refusal } from './refusal.ts';
import type { Caller } from './types.ts';

export interface Authenticator {
  /** The owner's token, if it was generated. */
  generated?: string;
  identify(headers: Headers): Promise<Caller>;
}

const TENANT = /^\P{Cc}{1,256}$/u;

/** A browser can put no header on a WebSocket, so there the token may come as a subprotocol. */
const tokenIn = (headers: Headers): string | undefined =>
  bearerToken(headers) ?? /(?:^|[ ,])bearer\.([^ ,]+)/.exec(headers.get('sec-websocket-protocol') ?? '')?.[1];

export async function createAuth(
  scope: Scope,
  { auth, token, jwt }: ServerOptions,
  gate: Gate,
): Promise<Authenticator> {
  if (!auth && !gate.local)
    throw new UsageError('A server without auth is for this machine alone. Turn auth on, or drop "host" and "hosts".');
  const owner = await scope.get('listener').token(scope, token);
  const verify = jwt && (await import('./jwt.ts')).verifier(scope, jwt);
  return {
    generated: auth && owner.generated && !verify ? owner.value : undefined,
    async identify(headers) {
      const given = tokenIn(headers);
      const named = headers.get('x-tenant-id') ?? undefined;
      if (!auth || owner.matches(given)) {
        if (named === undefined || TENANT.test(named)) return { tenant: named };
        throw new Refusal(400, 'X-Tenant-Id must have 1 to 256 characters.');
      }
      if (!given) throw new Refusal(401, 'A token is needed. Send it as: Authorization: Bearer TOKEN');
      if (!verify) throw new Refusal(401, 'That token is wrong.');
      const { tenant, expires, claims } = await verify(given);
      if (typeof tenant !== 'string' || !TENANT.test(tenant))
        throw new Refusal(401, `The token's "${jwt.tenantClaim}" claim must name a tenant, in 1 to 256 characters.`);
      if (named !== undefined && named !== tenant) throw new Refusal(403, 'This token is for another tenant.');
      return { tenant, expires, claims };
    },
  };
}
