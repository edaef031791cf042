// Proof that we let a fleet go on purpose. EC2's reads can show our tags on it for minutes afterwards.
import type { Key, Table } from "../runtime/table.ts";
import { contentOf, expiring, plainItem } from "./format.ts";

// The longest that a read may lag, and then the longest that a scan may work from that read.
const STALE_TAGS_MS = 10 * 60_000;
// As long as a token that we gave up on is remembered.
const KEPT_DAYS = 90;

export interface Release {
  id: string;
  at: number;
}

function keyOf(id: string): Key {
  return { pk: `released#${id}`, sk: "released" };
}

export async function markReleased(table: Table, id: string, at: number): Promise<void> {
  const item = plainItem(keyOf(id), { id, at }, { at, ...expiring(at, KEPT_DAYS) });
  await table.put(item, { is: "atMost", attribute: "at", value: at });
}

export async function findRelease(table: Table, id: string): Promise<Release | undefined> {
  const item = await table.get(keyOf(id));
  return item && contentOf<Release>(item);
}

/** Tags of ours that a read shows any later are really there. */
export function explainsTags(release: Release | undefined, now: number): boolean {
  return release !== undefined && now < release.at + STALE_TAGS_MS;
}
