import * as z from 'zod/mini';

const count = (fallback: number) => z._default(z.int().check(z.positive()), fallback);
const seconds = (fallback: number) => z._default(z.number().check(z.gte(0), z.lte(86_400)), fallback);
const list = z._default(z.array(z.string()), []);
const text = z.optional(z.string().check(z.minLength(1)));

export const options = z.object({
  /** The address to listen on. */
  host: z._default(z.string(), '127.0.0.1'),
  /** Default: `$PORT`, else 8080. */
  port: z.optional(z.int().check(z.gte(0), z.lte(65_535))),
  /** The names that it answers to, besides loopback's. */
  hosts: list,
  /** The sites whose pages may call it. */
  origins: list,
  /** `false` lets anybody on this machine in, as the owner. */
  auth: z._default(z.boolean(), true),
  /** The owner's token. Default: `$TENON_TOKEN`. */
  token: text,
  /** How tenants' tokens are checked. */
  jwt: z.optional(
    z.object({
      /** A shared secret of 32 characters or more. */
      secret: text,
      /** The URL of the issuer's public keys. */
      jwks: z.optional(z.url()),
      /** A Firebase project's id. It stands for `jwks`, `issuer` and `audience`. */
      firebase: text,
      /** The `iss` that a token must have. */
      issuer: text,
      /** The `aud` that a token must have. */
      audience: text,
      /** The claim that names the tenant. */
      tenantClaim: z._default(z.string(), 'sub'),
    }),
  ),
  /** How many turns may run or wait. Each keeps about four files open, so check `ulimit -n`. */
  maxActive: count(1000),
  /** Bytes in a request or a WebSocket message. Raise it for large images. */
  maxBody: count(2 ** 20),
  /** Seconds that an unused session and its background commands stay alive. With a store, they end after each turn. */
  idle: seconds(60),
  /** Seconds that turns get to end when the server stops. */
  drain: seconds(25),
  /** Seconds that a stream stays open while a call waits for approval. */
  approvalTimeout: seconds(300),
});

export type ServerOptions = z.output<typeof options>;
