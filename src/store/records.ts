import type { ResourceEvent } from "../api/model.ts";
import { sameJson } from "../lib/collections.ts";
import type { Key, Page, Table } from "../runtime/table.ts";
import type { Kind } from "../spec/index.ts";
import type { Ports } from "../workflow/ports.ts";
import { type Draft, draftOf } from "./draft.ts";
import { contentOf, isReadable, plainItem } from "./format.ts";
import { archive } from "./history.ts";
import { claim, disclaim, ownedIds } from "./owners.ts";
import type { Ref, ResourceRecord } from "./record.ts";

const MAX_CONFLICTS = 50;

export class Contention extends Error {
  override readonly name = "Contention";
}

export interface RecordPage extends Page<ResourceRecord> {
  /** Names whose record a newer release wrote. */
  unreadable: string[];
}

export function recordKey({ kind, name }: Ref): Key {
  return { pk: kind, sk: name };
}

export async function readRecord(table: Table, ref: Ref): Promise<ResourceRecord | undefined> {
  const item = await table.get(recordKey(ref));
  return item && contentOf<ResourceRecord>(item);
}

export async function listRecords(table: Table, kind: Kind, after?: string, limit?: number): Promise<RecordPage> {
  const { items, next } = await table.query({ pk: kind, after, limit });
  return {
    items: items.filter(isReadable).map((item) => contentOf<ResourceRecord>(item)),
    unreadable: items.filter((item) => !isReadable(item)).map((item) => item.sk),
    next,
  };
}

/** Runs `attempt` again for as long as it answers undefined, which means that another writer came first. */
export async function untilWritten<T>(ref: Ref, attempt: (round: number) => Promise<T | undefined>): Promise<T> {
  for (let round = 0; round < MAX_CONFLICTS; round++) {
    const result = await attempt(round);
    if (result !== undefined) return result;
  }
  throw new Contention(`${ref.kind} ${ref.name} is being changed by many writers at once. Try again.`);
}

/** Edits a record until the write goes through. `edit` may run more than once; `reread` may throw to give up. */
export function editRecord(
  ports: Ports,
  known: ResourceRecord,
  reread: () => Promise<ResourceRecord>,
  edit: (draft: Draft) => void,
): Promise<ResourceRecord> {
  return untilWritten(known, async (round) => {
    const record = round === 0 ? known : await reread();
    const draft = draftOf(record, ports.now());
    edit(draft);
    return saveDraft(ports, record, draft);
  });
}

/** Writes the draft if the record is still `old`, and answers undefined if not. An unchanged draft writes nothing. */
export async function saveDraft(
  ports: Ports,
  old: ResourceRecord | undefined,
  draft: Draft,
): Promise<ResourceRecord | undefined> {
  if (old && draft.notes.length === 0 && sameJson(old, draft.record)) return old;
  const { table } = ports;
  const events = eventsOf(draft, old);
  const journal = events.length > 0 ? events : draft.record.journal;
  const next: ResourceRecord = { ...draft.record, journal, writeId: ports.randomId(), writtenAt: ports.now() };

  const [idsBefore, idsAfter] = [ownedIds(old), ownedIds(next)];
  const gained = idsAfter.filter((id) => !idsBefore.includes(id));
  await Promise.all([old && archive(table, old, next), ...gained.map((id) => claim(table, id, next, draft.now))]);

  const item = plainItem(recordKey(next), next, { writeId: next.writeId });
  const written = await table.put(
    item,
    old ? { is: "equal", attribute: "writeId", value: old.writeId } : { is: "absent" },
  );
  // When a reply is lost the SDK sends the write again, and it then conflicts with itself.
  if (!written && (await readRecord(table, next))?.writeId !== next.writeId) return undefined;

  for (const { level, reason, message, generation } of events) {
    const fields = { kind: next.kind, name: next.name, generation, execution: (next.lease ?? old?.lease)?.execution };
    ports.log[level === "info" ? "info" : "warn"](reason, { ...fields, detail: message });
  }
  await Promise.all(idsBefore.filter((id) => !idsAfter.includes(id)).map((id) => disclaim(table, id, next)));
  return next;
}

function eventsOf({ record, notes, now }: Draft, old: ResourceRecord | undefined): ResourceEvent[] {
  const last = old?.journal.at(-1)?.sequence ?? 0;
  return notes.map((entry, index) => ({
    sequence: last + index + 1,
    at: new Date(now).toISOString(),
    generation: record.desired.generation,
    level: "info",
    step: old?.lease?.step,
    ...entry,
  }));
}
