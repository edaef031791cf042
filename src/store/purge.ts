// Removes what a resource stored besides its record, user data included. A marker asks the scan to do it, once no
// request that began while the resource existed can still be running, and so still need it.
import pMap from "p-map";
import { type Identity, note, type Resource } from "../model/resource.ts";
import { describeError } from "../runtime/log.ts";
import { queryAll, type Table } from "../runtime/table.ts";
import type { UserData } from "../spec/index.ts";
import { DOCUMENT_TYPES, partitionOf } from "./documents.ts";
import { contentOf, plainItem } from "./format.ts";
import { archiveEvents } from "./history.ts";
import { closeMeter } from "./meter.ts";
import { disclaim, ownedIds } from "./owners.ts";
import type { Ports } from "./ports.ts";
import { keepProofs, numbered, readRecord, recordKey } from "./records.ts";
import { indexEvents } from "./timeline.ts";

const PURGES = "purge";
const PURGES_PER_SCAN = 200;
const LONGEST_REQUEST_MS = 120_000;

/** Answers the way to take the marker back. */
async function mark({ table, now }: Ports, { kind, name, uid }: Identity): Promise<() => Promise<boolean>> {
  const key = { pk: PURGES, sk: partitionOf({ kind, name, uid }) };
  const dueAt = now() + LONGEST_REQUEST_MS;
  await table.put(plainItem(key, { kind, name, uid }, { dueAt }), { is: "atMost", attribute: "dueAt", value: dueAt });
  return () => table.delete(key, { is: "equal", attribute: "dueAt", value: dueAt });
}

/** `last` is what the last pass made of `record`. False if the record has changed since it was read. */
export async function removeRecord(ports: Ports, record: Resource, last: Resource): Promise<boolean> {
  const { table } = ports;
  const now = ports.now();
  await Promise.all([
    mark(ports, record),
    keepProofs(ports, last),
    archiveEvents(table, record, record.journal, now),
    closeMeter(ports, record),
  ]);
  const removed = await table.delete(recordKey(record), { is: "equal", attribute: "writeId", value: record.writeId });
  if (!removed) return false;
  await Promise.all([noteEnd(ports, record, last), ...ownedIds(record).map((id) => disclaim(table, id, record))]);
  return true;
}

/** The record is gone, so there is no trying again, and a failure must not hide that it went. */
async function noteEnd({ table, now, log }: Ports, record: Resource, last: Resource): Promise<void> {
  const ended = last.releasing
    ? note(last, "Released", "It is no longer managed, and is left running.")
    : note(last, "Deleted", "It is deleted.");
  const events = numbered(ended, record, now());
  try {
    await indexEvents(table, record, record.journal.at(-1), events[0]);
    await archiveEvents(table, record, events, now());
  } catch (error) {
    log.warn("Could not store the last events", { kind: record.kind, name: record.name, error: describeError(error) });
  }
}

/** A new resource's user data is stored before its record, which may never follow. */
export async function purgeUnlessCreated<T>(
  ports: Ports,
  owner: Identity,
  userData: UserData,
  create: () => Promise<T | undefined>,
): Promise<T | undefined> {
  if (Object.keys(userData).length === 0) return create();
  const unmark = await mark(ports, owner);
  const created = await create();
  if (created !== undefined) await unmark();
  return created;
}

export async function finishPurges(table: Table, now: number): Promise<void> {
  const due = (await queryAll(table, { pk: PURGES })).filter((marker) => Number(marker.dueAt) <= now);
  for (const marker of due.slice(0, PURGES_PER_SCAN)) {
    const dueAt = Number(marker.dueAt);
    const owner = contentOf<Identity>(marker);
    if ((await readRecord(table, owner))?.uid !== owner.uid) await purge(table, owner);
    await table.delete({ pk: marker.pk, sk: marker.sk }, { is: "equal", attribute: "dueAt", value: dueAt });
  }
}

/** Events are left to expire. */
async function purge(table: Table, owner: Identity): Promise<void> {
  for (const type of [...DOCUMENT_TYPES, "revision"]) {
    const items = await queryAll(table, { pk: partitionOf(owner), prefix: `${type}#` });
    await pMap(items, ({ pk, sk }) => table.delete({ pk, sk }), { concurrency: 8 });
  }
}
