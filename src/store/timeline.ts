// An index of all resources' events by time. An entry only says where to look: it is written before the events are
// committed, and is held against them when it is read. So a crash or a lost race neither loses an event nor invents one.
import { digest } from "../lib/digest.ts";
import type { StoredEvent } from "../model/events.ts";
import type { Identity } from "../model/resource.ts";
import type { Page, Table } from "../runtime/table.ts";
import { compare } from "../spec/values.ts";
import { partitionOf } from "./documents.ts";
import { contentOf, expiring, plainItem } from "./format.ts";
import { EVENT_DAYS } from "./history.ts";

/** Keys that rise with time all land at one end of their partition, so resources are spread over several. */
const SHARDS = 8;

/** Stands for the events of one resource that follow each other within one second, starting at `sequence`. */
export interface TimelineEntry extends Identity {
  second: string;
  sequence: number;
}

export const POSITION_PATTERN: RegExp = /^[\d:T-]{19}#(fleet|instance)#[\w-]{1,63}#[^#]{1,300}#\d{12}$/;

export function secondOf({ at }: StoredEvent): string {
  return at.slice(0, 19);
}

/** Sorts by second, then by resource, then by sequence. */
export function positionOf(owner: Identity, event: StoredEvent): string {
  return `${secondOf(event)}#${partitionOf(owner)}#${String(event.sequence).padStart(12, "0")}`;
}

/** Call before `first` is committed. A resource costs at most one write a second, however busy it is. */
export async function indexEvents(
  table: Table,
  { kind, name, uid }: Identity,
  before: StoredEvent | undefined,
  first: StoredEvent | undefined,
): Promise<void> {
  if (!first || (before && secondOf(before) === secondOf(first))) return;
  const entry: TimelineEntry = { kind, name, uid, second: secondOf(first), sequence: first.sequence };
  const key = {
    pk: `timeline#${Number.parseInt(digest(name).slice(0, 4), 16) % SHARDS}`,
    sk: positionOf(entry, first),
  };
  await table.put(plainItem(key, entry, expiring(Date.parse(first.at), EVENT_DAYS)), { is: "absent" });
}

/** The newest entries before a position. It reads at most `limit` from each shard, however many resources there are. */
export async function readTimeline(
  table: Table,
  before: string | undefined,
  limit: number,
): Promise<Page<TimelineEntry>> {
  const pages = await Promise.all(
    Array.from({ length: SHARDS }, (_, shard) =>
      table.query({ pk: `timeline#${shard}`, after: before, limit, descending: true }),
    ),
  );
  // A shard that has more may hold entries that are newer than the older ones of the others.
  const horizon = pages.reduce((newest, { next = "" }) => (next > newest ? next : newest), "");
  const known = pages.flatMap(({ items }) => items).sort((a, b) => compare(b.sk, a.sk));
  const items = known.filter(({ sk }) => sk >= horizon).slice(0, limit);
  const hasMore = horizon !== "" || items.length < known.length;
  return { items: items.map((item) => contentOf<TimelineEntry>(item)), next: hasMore ? items.at(-1)?.sk : undefined };
}
