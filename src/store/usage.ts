// Usage and interruptions, in a partition for each day. They belong to no record, so they outlive it, until they expire.
import pMap from "p-map";
import { chunks } from "../lib/collections.ts";
import { dayOf, daysOf, type Interruption, type Judged, REPORT_DAYS, type UsageEntry } from "../model/usage.ts";
import type { Item, Table } from "../runtime/table.ts";
import { contentOf, expiring, packedItem, plainItem } from "./format.ts";

type Series = "usage" | "interruptions";

const JUDGED = { pk: "interruptions", sk: "judged" };
const INTERRUPTIONS_PER_ITEM = 2_000;

function placeIn(series: Series, at: number, id: string): Item {
  return { pk: `${series}#${dayOf(at)}`, sk: `${new Date(at).toISOString()}#${id}` };
}

/** Under the time when it ends, so that all that reach into a period are filed after its start. */
export async function fileUsage(table: Table, entry: UsageEntry, now: number): Promise<void> {
  const key = placeIn("usage", now, `${entry.uid}#${entry.spans[0]?.from}`);
  await table.put(plainItem(key, entry, expiring(now, REPORT_DAYS + 1)), { is: "absent" });
}

/** However many there are, they take a write or two. */
export async function fileInterruptions(table: Table, all: readonly Interruption[], now: number): Promise<void> {
  for (const some of chunks(all, INTERRUPTIONS_PER_ITEM)) {
    const key = placeIn("interruptions", now, `${some[0]?.key}#${some.length}`);
    await table.put(packedItem(key, some, expiring(now, REPORT_DAYS + 1)), { is: "absent" });
  }
}

/** Undefined if there are more than `most`. */
export function readUsage(table: Table, from: number, to: number, most: number): Promise<UsageEntry[] | undefined> {
  return readSeries<UsageEntry>(table, "usage", from, to, most);
}

export async function readInterruptions(table: Table, from: number, to: number): Promise<Interruption[]> {
  return (await readSeries<Interruption[]>(table, "interruptions", from, to, Number.POSITIVE_INFINITY))?.flat() ?? [];
}

async function readSeries<T>(
  table: Table,
  series: Series,
  from: number,
  to: number,
  most: number,
): Promise<T[] | undefined> {
  const found: T[] = [];
  const readDay = async (day: string, index: number): Promise<void> => {
    let after = index === 0 ? new Date(from).toISOString() : undefined;
    do {
      if (found.length > most) return;
      const page = await table.query({ pk: `${series}#${day}`, after });
      for (const item of page.items) found.push(contentOf<T>(item));
      after = page.next;
    } while (after !== undefined);
  };
  await pMap(daysOf(from, to), readDay, { concurrency: 16 });
  return found.length > most ? undefined : found;
}

export async function readJudged(table: Table): Promise<Judged> {
  const item = await table.get(JUDGED);
  return item ? contentOf<Judged>(item) : { round: 0, instances: {} };
}

/** Of two scans that overlap, the first to write is kept. */
export async function saveJudged(table: Table, { round }: Judged, instances: Judged["instances"]): Promise<void> {
  const next: Judged = { round: round + 1, instances };
  await table.put(packedItem(JUDGED, next, { round: next.round }), { is: "atMost", attribute: "round", value: round });
}
