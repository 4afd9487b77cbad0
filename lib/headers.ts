/**
 * The bearer token in a request's headers, if it has one.
 *
 * @example
 * bearerToken(new Headers({ authorization: 'Bearer abc' })); // 'abc'
 */
export const bearerToken = (headers: Headers): string | undefined =>
  /^bearer +(.+)$/i.exec(headers.get('authorization') ?? '')?.[1];
