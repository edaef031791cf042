import pMap from "p-map";
import { chunks } from "../lib/collections.ts";

const CALLS_AT_ONCE = 10;

/**
 * Reads about any number of things, `size` to a call. One call after another, a fleet of 10,000 would outlast a Lambda;
 * all at once, it would spend the account's burst.
 */
export async function readInChunks<V, T>(
  values: readonly V[],
  size: number,
  read: (some: V[]) => Promise<T[]>,
): Promise<T[]> {
  return (await pMap(chunks(values, size), read, { concurrency: CALLS_AT_ONCE })).flat();
}
