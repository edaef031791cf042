import pMap from "p-map";
import { DOCUMENT_TYPES, partitionOf } from "./documents.ts";
import { contentOf, plainItem } from "./format.ts";
import { disclaim, ownedIds } from "./owners.ts";
import type { Identity, ResourceRecord } from "./record.ts";
import { readRecord, recordKey } from "./records.ts";
import { type Key, queryAll, type Table } from "./table.ts";

const PURGES = "purge";

function markerKey(owner: Identity): Key {
  return { pk: PURGES, sk: partitionOf(owner) };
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

export async function finishPurges(table: Table): Promise<void> {
  for (const marker of await queryAll(table, { pk: PURGES })) {
    const owner = contentOf<Identity>(marker);
    if ((await readRecord(table, owner))?.uid !== owner.uid) await purge(table, owner);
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
