// A resource's revisions, each with how it fared. That is stored on the revision after it, in the same write.
import { outcomeOf } from "../core/status/outcome.ts";
import { type Outcome, type Resource, type Submission, servingOf } from "../model/resource.ts";
import type { Table } from "../runtime/table.ts";
import { readRevisions } from "../store/history.ts";

type Judged = Submission & Partial<Outcome>;

/** With a `generation` it skips from today's to that one, to save reading those between, and its outcome is unknown. */
export async function* newestFirst(table: Table, record: Resource, generation?: number): AsyncGenerator<Judged> {
  let newer = record.desired;
  yield { ...newer, ...outcomeOf(record) };
  const limit = generation === undefined ? 100 : 1;
  let after: number | undefined = generation === undefined ? newer.generation : generation + 1;
  while (after !== undefined) {
    const page = await readRevisions(table, record, { after, limit, descending: true });
    for (const revision of page.items) {
      yield { ...revision, ...outcomeAt(record, revision.generation, newer) };
      newer = revision;
    }
    after = page.next === undefined ? undefined : Number(page.next);
  }
}

export function outcomeAt(record: Resource, generation: number, next: Submission | undefined): Outcome | undefined {
  if (generation === record.desired.generation) return outcomeOf(record);
  return next?.generation === generation + 1 ? next.before : undefined;
}

/** Of the revisions with the spec that the serving fleet runs, the newest that did not fail, or else the newest. */
export async function servingGeneration(table: Table, record: Resource): Promise<number | undefined> {
  const fleet = servingOf(record);
  if (!fleet || fleet.state === "ended") return undefined;
  const { taintedAt = 0 } = record;
  let newest: number | undefined;
  for await (const { generation, spec, outcome } of newestFirst(table, record)) {
    const needsAnotherFleet = fleet.generation < taintedAt && generation >= taintedAt;
    if (spec === fleet.applied.spec && !needsAnotherFleet) {
      if (outcome !== "failed") return generation;
      newest ??= generation;
    }
    if (generation <= fleet.generation && newest !== undefined) break;
  }
  return newest;
}
