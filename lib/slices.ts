/** Several jobs may each take a slice in one turn of the event loop, and a tool call needs many turns. */
const SLICE_MS = 2;

/**
 * Runs `step` on each item, until it returns false, and lets the event loop turn every few milliseconds. For small
 * files, synchronous calls in slices take a fraction of the time of asynchronous ones. A step may return a promise.
 * Work with a longer `sliceMs` gets ahead of other such work.
 *
 * @example
 * await inSlices(paths, (path) => sizes.push(statSync(path).size));
 */
export async function inSlices<Item>(
  items: Iterable<Item>,
  step: (item: Item) => unknown,
  sliceMs = SLICE_MS,
): Promise<void> {
  let until = Date.now() + sliceMs;
  for (const item of items) {
    const result = step(item);
    if ((result instanceof Promise ? await result : result) === false) return;
    if (Date.now() < until) continue;
    await new Promise((resolve) => setImmediate(resolve));
    until = Date.now() + sliceMs;
  }
}

/**
 * Maps items through `work`, `limit` at a time, so that round trips overlap. After a failure it starts no more, and
 * throws once those under way have ended.
 *
 * @example
 * const pages = await severalAtOnce(urls, 8, (url) => fetch(url));
 */
export async function severalAtOnce<Item, Result>(
  items: readonly Item[],
  limit: number,
  work: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  const failures: unknown[] = [];
  const rest = items.entries();
  async function worker(): Promise<void> {
    for (const [at, item] of rest) if (failures.length === 0) results[at] = await work(item);
  }
  await Promise.all(Array.from({ length: limit }, () => worker().catch((error) => failures.push(error))));
  if (failures.length > 0) throw failures[0];
  return results;
}
