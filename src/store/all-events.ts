// Reads the events of all resources, deleted ones included, by way of the timeline.
import pMap from "p-map";
import { groupBy } from "../lib/collections.ts";
import type { StoredEvent } from "../model/events.ts";
import type { Identity } from "../model/resource.ts";
import type { Page, Table } from "../runtime/table.ts";
import { partitionOf } from "./documents.ts";
import { readEvents } from "./history.ts";
import { readRecords } from "./records.ts";
import { positionOf, readTimeline, secondOf, type TimelineEntry } from "./timeline.ts";

const EVENTS_PER_READ = 10;

export interface OwnedEvent {
  owner: Identity;
  event: StoredEvent;
}

/** Newest first. A page can be short, or even empty, and still have a `next`. */
export async function readAllEvents(
  table: Table,
  before: string | undefined,
  limit: number,
): Promise<Page<OwnedEvent>> {
  const page = await readTimeline(table, before, limit);
  // The records come first: what leaves a record after this read is in the archive by the next.
  const records = groupBy(await readRecords(table, page.items), partitionOf);
  const runs = await pMap(
    page.items,
    async (owner) => {
      const events = await eventsOf(table, owner, records.get(partitionOf(owner))?.[0]?.journal ?? []);
      return events.reverse().map((event) => ({ owner, event }));
    },
    { concurrency: 16 },
  );
  const all = runs.flat().filter(({ owner, event }) => before === undefined || positionOf(owner, event) < before);
  const items = all.slice(0, limit);
  const last = items.at(-1);
  return { items, next: last && all.length > limit ? positionOf(last.owner, last.event) : page.next };
}

/** None if the write that the entry announced never happened. */
async function eventsOf(table: Table, entry: TimelineEntry, journal: StoredEvent[]): Promise<StoredEvent[]> {
  const run: StoredEvent[] = [];
  for (let limit = EVENTS_PER_READ; ; limit *= 2) {
    const after = run.at(-1)?.sequence ?? entry.sequence - 1;
    const { items, next } = await readEvents(table, { ...entry, journal }, { after, limit, descending: false });
    for (const event of items) {
      if (secondOf(event) !== entry.second || event.sequence !== entry.sequence + run.length) return run;
      run.push(event);
    }
    if (next === undefined) return run;
  }
}
