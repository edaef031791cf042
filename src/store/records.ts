import type { StoredEvent } from "../model/events.ts";
import { EMPTY_OUTBOX, type Ref, type Resource } from "../model/resource.ts";
import type { Item, Key, Page, Query, Table } from "../runtime/table.ts";
import { type Kind, same } from "../spec/index.ts";
import { contentOf, FORMAT, isReadable, plainItem } from "./format.ts";
import { archive, readRevisions } from "./history.ts";
import { fromFormat1 } from "./migrations/from-format-1.ts";
import { claim, disclaim, markAbandoned, ownedIds } from "./owners.ts";
import type { Ports } from "./ports.ts";
import { indexEvents } from "./timeline.ts";

const MAX_CONFLICTS = 50;

export class Contention extends Error {
  override readonly name = "Contention";
}

export interface RecordPage extends Page<Resource> {
  /** Names whose record a newer release wrote, or that is damaged. */
  unreadable: string[];
}

export type Edit = (resource: Resource, now: number) => Resource;

export function recordKey({ kind, name }: Ref): Key {
  return { pk: kind, sk: name };
}

/** An older record is migrated as it is read, and stored in today's format when it next changes. */
function resourceIn(item: Item): Resource {
  const stored = item.format === 1 ? fromFormat1(contentOf(item)) : contentOf<Omit<Resource, "outbox">>(item);
  return { ...stored, outbox: EMPTY_OUTBOX };
}

export async function readRecord(table: Table, ref: Ref): Promise<Resource | undefined> {
  const item = await table.get(recordKey(ref));
  return item && resourceIn(item);
}

/** Those that exist and can be read, each once and in no order. */
export async function readRecords(table: Table, refs: readonly Ref[]): Promise<Resource[]> {
  const keys = new Map(refs.map((ref) => [`${ref.kind}/${ref.name}`, recordKey(ref)]));
  return (await table.getMany([...keys.values()])).flatMap((item) => readableIn(item) ?? []);
}

export async function listRecords(
  table: Table,
  kind: Kind,
  page: Pick<Query, "after" | "limit" | "mayLag"> = {},
): Promise<RecordPage> {
  const { items, next } = await table.query({ pk: kind, ...page });
  const records = items.map(readableIn);
  return {
    items: records.filter((record) => record !== undefined),
    unreadable: items.filter((_, index) => !records[index]).map((item) => item.sk),
    next,
  };
}

export async function* recordPages(table: Table, kind: Kind): AsyncGenerator<RecordPage> {
  let after: string | undefined;
  do {
    const page = await listRecords(table, kind, { after });
    yield page;
    after = page.next;
  } while (after !== undefined);
}

/** One bad item must not take its page with it. Reading it by its name gives the error. */
function readableIn(item: Item): Resource | undefined {
  if (!isReadable(item)) return undefined;
  try {
    const resource = resourceIn(item);
    return resource.desired && Array.isArray(resource.fleets) && Array.isArray(resource.kept) ? resource : undefined;
  } catch (error) {
    if (error instanceof SyntaxError || error instanceof TypeError) return undefined;
    throw error;
  }
}

/** Runs `attempt` again for as long as it answers undefined, which means that another writer came first. */
export async function untilWritten<T>(
  ref: Record<keyof Ref, string>,
  attempt: (round: number) => Promise<T | undefined>,
): Promise<T> {
  for (let round = 0; round < MAX_CONFLICTS; round++) {
    const result = await attempt(round);
    if (result !== undefined) return result;
  }
  throw new Contention(`${ref.kind} ${ref.name} is being changed by many writers at once. Try again.`);
}

/** Edits a record until the write goes through. `edit` may run more than once; `reread` may throw to give up. */
export function editRecord(
  ports: Ports,
  known: Resource,
  reread: () => Promise<Resource>,
  edit: Edit,
): Promise<Resource> {
  return untilWritten(known, async (round) => {
    const old = round === 0 ? known : await reread();
    return saveRecord(ports, old, edit(old, ports.now()));
  });
}

/** Writes `edited` if the record is still `old`, and answers undefined if not. An unchanged record writes nothing. */
export async function saveRecord(
  ports: Ports,
  old: Resource | undefined,
  edited: Resource,
): Promise<Resource | undefined> {
  if (old === edited || (old && same(old, edited))) return old;
  const { table } = ports;
  const now = ports.now();
  const events = numbered(edited, old, now);
  const journal = events.length > 0 ? events : edited.journal;
  const next: Resource = { ...edited, journal, outbox: EMPTY_OUTBOX, writeId: ports.randomId(), writtenAt: now };

  const [idsBefore, idsAfter] = [ownedIds(old), ownedIds(next)];
  const claims = idsAfter.filter((id) => !idsBefore.includes(id)).map((id) => claim(table, id, next, now));
  const indexed = indexEvents(table, next, old?.journal.at(-1), events[0]);
  await Promise.all([old && archive(table, old, next), indexed, keepProofs(ports, edited), ...claims]);

  const item = plainItem(recordKey(next), { ...next, outbox: undefined }, { format: FORMAT, writeId: next.writeId });
  const written = await table.put(
    item,
    old ? { is: "equal", attribute: "writeId", value: old.writeId } : { is: "absent" },
  );
  if (!written && !(await isStoredAlready(table, old, next))) return undefined;

  for (const { level, reason, message, generation } of events) {
    const fields = { kind: next.kind, name: next.name, generation, execution: (next.lease ?? old?.lease)?.execution };
    ports.log[level === "info" ? "info" : "warn"](reason, { ...fields, detail: message });
  }
  await Promise.all(idsBefore.filter((id) => !idsAfter.includes(id)).map((id) => disclaim(table, id, next)));
  return next;
}

/** When a reply is lost the SDK sends the write again, and it then conflicts with itself. */
async function isStoredAlready(table: Table, old: Resource | undefined, next: Resource): Promise<boolean> {
  const stored = await readRecord(table, next);
  if (stored?.writeId === next.writeId) return true;
  // Other writes may have followed ours. Most edits can be made again, but a rollback made twice undoes itself.
  if (stored?.uid !== next.uid || same(old?.desired, next.desired)) return false;
  const { items } = await readRevisions(table, stored, {
    after: next.desired.generation - 1,
    limit: 1,
    descending: false,
  });
  return same(items[0], next.desired);
}

/** Before the record forgets a token, the table must know that we gave it up. */
export async function keepProofs({ table, now }: Ports, { outbox }: Resource): Promise<void> {
  await Promise.all(outbox.abandoned.map((abandoned) => markAbandoned(table, abandoned, now())));
}

export function numbered({ outbox, desired }: Resource, old: Resource | undefined, now: number): StoredEvent[] {
  const last = old?.journal.at(-1)?.sequence ?? 0;
  const about = { at: new Date(now).toISOString(), generation: desired.generation, step: old?.lease?.step };
  return outbox.events.map((event, index) => ({ sequence: last + index + 1, ...about, ...event }));
}
