import type { StoredEvent } from "../model/events.ts";
import type { Identity, Resource, Submission } from "../model/resource.ts";
import type { Page, Table } from "../runtime/table.ts";
import { partitionOf } from "./documents.ts";
import { contentOf, expiring, plainItem } from "./format.ts";

export const EVENT_DAYS = 30;

export interface HistoryQuery {
  /** Continue past this number, in the direction of the query. */
  after?: number;
  limit: number;
  descending: boolean;
}

function sortKey(type: "event" | "revision", position: number): string {
  return `${type}#${String(position).padStart(12, "0")}`;
}

/**
 * Copies out of the record what the next write will overwrite. The record holds the newest events and revision, so
 * one conditional write commits a change together with its history, and a crash at any point loses neither.
 */
export async function archive(table: Table, old: Resource, next: Resource): Promise<void> {
  const pk = partitionOf(old);
  const events = old.journal.at(-1)?.sequence === next.journal.at(-1)?.sequence ? [] : old.journal;
  const revisions = old.desired.generation === next.desired.generation ? [] : [old.desired];
  const items = revisions.map((revision) => plainItem({ pk, sk: sortKey("revision", revision.generation) }, revision));
  await Promise.all([
    archiveEvents(table, old, events, next.writtenAt),
    ...items.map((item) => table.put(item, { is: "absent" })),
  ]);
}

export async function archiveEvents(
  table: Table,
  owner: Identity,
  events: readonly StoredEvent[],
  now: number,
): Promise<void> {
  const [pk, expiry] = [partitionOf(owner), expiring(now, EVENT_DAYS)];
  const items = events.map((event) => plainItem({ pk, sk: sortKey("event", event.sequence) }, event, expiry));
  await Promise.all(items.map((item) => table.put(item, { is: "absent" })));
}

export function readEvents(
  table: Table,
  record: Identity & Pick<Resource, "journal">,
  query: HistoryQuery,
): Promise<Page<StoredEvent>> {
  return readHistory(table, record, "event", record.journal, (event) => event.sequence, query);
}

export function readRevisions(table: Table, record: Resource, query: HistoryQuery): Promise<Page<Submission>> {
  return readHistory(table, record, "revision", [record.desired], (revision) => revision.generation, query);
}

async function readHistory<T>(
  table: Table,
  record: Identity,
  type: "event" | "revision",
  newest: readonly T[],
  positionOf: (entry: T) => number,
  { after, limit, descending }: HistoryQuery,
): Promise<Page<T>> {
  const direction = descending ? -1 : 1;
  const page = await table.query({
    pk: partitionOf(record),
    prefix: `${type}#`,
    after: after === undefined ? undefined : sortKey(type, after),
    limit: limit + 1,
    descending,
  });
  // Until the archive is exhausted, the record's own entries would leave a hole in an ascending page.
  const fromRecord = page.next !== undefined && !descending ? [] : newest;
  const entries = [...page.items.map((item) => contentOf<T>(item)), ...fromRecord];
  const ordered = [...new Map(entries.map((entry) => [positionOf(entry), entry])).values()]
    .filter((entry) => after === undefined || (positionOf(entry) - after) * direction > 0)
    .sort((a, b) => (positionOf(a) - positionOf(b)) * direction);
  const items = ordered.slice(0, limit);
  const last = items.at(-1);
  const hasMore = ordered.length > limit || page.next !== undefined;
  return { items, next: hasMore && last ? String(positionOf(last)) : undefined };
}
