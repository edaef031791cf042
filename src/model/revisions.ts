import { same } from "../spec/values.ts";

interface Revision {
  generation: number;
  spec: unknown;
  outcome?: string;
}

/**
 * By default a rollback returns to the newest revision for which this holds. After a failure that is not newer than
 * `proven`, so that it is not an edit that was never tried.
 */
export function isDefaultRevision(revision: Revision, newest: Revision, proven = Number.POSITIVE_INFINITY): boolean {
  return revision.generation <= proven && revision.outcome !== "failed" && !same(revision.spec, newest.spec);
}

/** The revision that a rollback returns to. `newestFirst` starts with today's, and is read no further than needed. */
export async function findRevision<Found extends Revision>(
  name: string,
  newestFirst: AsyncIterable<Found>,
  generation: number | undefined,
  refuse: (message: string) => Error,
  proven?: number,
): Promise<Found> {
  let newest: Found | undefined;
  for await (const revision of newestFirst) {
    newest ??= revision;
    if (generation === undefined ? isDefaultRevision(revision, newest, proven) : revision.generation === generation)
      return revision;
    if (generation !== undefined && revision.generation < generation) break;
  }
  throw refuse(
    generation === undefined
      ? `${name} has no earlier revision with another spec to roll back to, other than any that failed.`
      : `${name} has no generation ${generation}. Choose one from 1 to ${newest?.generation ?? 1}.`,
  );
}
