/** A name that means one file on every system: no capitals, no dot at the end, and none of Windows' devices. */
const PLAIN = /^(?!(con|prn|aux|nul|com\d|lpt\d)(\.|$))[a-z\d_][a-z\d_.-]{0,127}(?<!\.)$/;

/**
 * A file name for any text, such as a session's id. Two texts never share one, even on a disk that ignores letter case
 * or Unicode forms. Only a name with a `~` differs from its text.
 *
 * @example
 * safeName('auth0|a@b.c'); // 'auth0_a_b_c~' and a hash
 */
export function safeName(text: string): string {
  if (PLAIN.test(text)) return text;
  const hash = process.getBuiltinModule('node:crypto').createHash('sha256').update(JSON.stringify(text)).digest('hex');
  return `${text.replace(/\W/g, '_').slice(0, 40)}~${hash.slice(0, 32)}`;
}

/**
 * The names under which a session's files may lie: its `safeName`, and then the id itself if release 0.1.0 took it.
 *
 * @example
 * storedNames('Ticket-7'); // [safeName('Ticket-7'), 'Ticket-7']
 */
export const storedNames = (id: string): string[] =>
  !PLAIN.test(id) && /^\w[\w.-]{0,127}$/.test(id) ? [safeName(id), id] : [safeName(id)];

/**
 * Whether an entry of a list means this name, in any letter case. An entry that ends in `*` means every name that
 * starts that way.
 *
 * @example
 * matchesName('mcp__docs__*', 'mcp__docs__search'); // true
 */
export function matchesName(pattern: string, name: string): boolean {
  const [wanted, given] = [pattern.toLowerCase(), name.toLowerCase()];
  return wanted.endsWith('*') ? given.startsWith(wanted.slice(0, -1)) : given === wanted;
}

/**
 * A short FNV-1a hash, for where a clash would do no harm. It spares the 3 ms that loading `node:crypto` takes.
 *
 * @example
 * const key = quickHash(session.id);
 */
export function quickHash(text: string): string {
  let hash = 0xcbf29ce484222325n;
  for (const byte of new TextEncoder().encode(text)) hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  return hash.toString(36);
}

/**
 * A key or an event's name in one form, however people spell it.
 *
 * @example
 * looseName('allowed-tools') === looseName('allowedTools'); // true
 */
export const looseName = (name: string): string => name.replace(/[-_ ]/g, '').toLowerCase();
