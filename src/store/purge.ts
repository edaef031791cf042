import pMap from "p-map";
import type { Ports } from "../ports.ts";
import type { UserData } from "../spec/index.ts";
import { DOCUMENT_TYPES, partitionOf } from "./documents.ts";
import { contentOf, plainItem } from "./format.ts";
import { disclaim, ownedIds } from "./owners.ts";
import type { Identity, ResourceRecord } from "./record.ts";
import { readRecord, recordKey } from "./records.ts";
import { type Key, queryAll, type Table } from "./table.ts";

const PURGES = "purge";
const LONGEST_REQUEST_MS = 120_000;

function markerKey(owner: Identity, during: "create" | "delete" = "delete"): Key {
  return { pk: PURGES, sk: `${partitionOf(owner)}#${during}` };
}

/** Forgets a resource, its user data included. False if the record has changed since it was read. */
export async function removeRecord(table: Table, record: ResourceRecord): Promise<boolean> {
  const { kind, name, uid } = record;
  // The marker lets a scan finish the purge if we crash once the record is gone.
  await table.put(plainItem(markerKey(record), { kind, name, uid }), { is: "absent" });
  if (!(await table.delete(recordKey(record), { is: "equal", attribute: "writeId", value: record.writeId })))
    return false;
  await Promise.all(ownedIds(record).map((id) => disclaim(table, id, record)));
  await purge(table, record);
  return true;
}

/** A new resource's user data is stored before its record. If the record never follows, a scan removes it. */
export async function purgeUnlessCreated<T>(
  { table, now }: Ports,
  owner: Identity,
  userData: UserData,
  create: () => Promise<T | undefined>,
): Promise<T | undefined> {
  if (Object.keys(userData).length === 0) return create();
  const key = markerKey(owner, "create");
  await table.put(plainItem(key, { ...owner, notBefore: now() + LONGEST_REQUEST_MS }), { is: "absent" });
  const created = await create();
  if (created !== undefined) await table.delete(key);
  return created;
}

export async function finishPurges(table: Table, now: number): Promise<void> {
  for (const marker of await queryAll(table, { pk: PURGES })) {
    const { notBefore, ...owner } = contentOf<Identity & { notBefore?: number }>(marker);
    if (now < (notBefore ?? 0)) continue;
    const exists = (await readRecord(table, owner))?.uid === owner.uid;
    if (!exists) await purge(table, owner);
    if (notBefore !== undefined) await table.delete(markerKey(owner, "create"));
  }
}

/** Events are left to expire. */
async function purge(table: Table, owner: Identity): Promise<void> {
  for (const type of [...DOCUMENT_TYPES, "revision"]) {
    const items = await queryAll(table, { pk: partitionOf(owner), prefix: `${type}#` });
    await pMap(items, ({ pk, sk }) => table.delete({ pk, sk }), { concurrency: 8 });
  }
  await table.delete(markerKey(owner));
}
