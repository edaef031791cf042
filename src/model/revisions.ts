import { same } from "../spec/values.ts";

/**
 * The revision that a rollback returns to: `generation`, or by default the newest with another spec than today's that
 * did not fail. After a failure the default is not newer than `proven`, so that it is not an edit that was never tried.
 * `newestFirst` starts with today's, and is read no further than needed.
 */
export async function findRevision<Revision extends { generation: number; spec: unknown; outcome?: string }>(
  name: string,
  newestFirst: AsyncIterable<Revision> | Iterable<Revision>,
  generation: number | undefined,
  refuse: (message: string) => Error,
  proven: number = Number.POSITIVE_INFINITY,
): Promise<Revision> {
  let newest: Revision | undefined;
  for await (const revision of newestFirst) {
    newest ??= revision;
    const isDefault =
      revision.generation <= proven && revision.outcome !== "failed" && !same(revision.spec, newest.spec);
    if (generation === undefined ? isDefault : revision.generation === generation) return revision;
    if (generation !== undefined && revision.generation < generation) break;
  }
  throw refuse(
    generation === undefined
      ? `${name} has no earlier revision with another spec to roll back to, other than any that failed.`
      : `${name} has no generation ${generation}. Choose one from 1 to ${newest?.generation ?? 1}.`,
  );
}
