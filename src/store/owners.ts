// Small items that lead from what EC2 names (an id, a client token) back to us.
import { distinct } from "../lib/collections.ts";
import { type Abandoned, fleetIdsOf, type Identity, type Resource, servingOf } from "../model/resource.ts";
import type { Key, Table } from "../runtime/table.ts";
import { contentOf, expiring, plainItem } from "./format.ts";

export interface Owner extends Identity {
  claimedAt: number;
}

function ownerKey(id: string): Key {
  return { pk: `owner#${id}`, sk: "owner" };
}

/** The ids that events about this resource will carry. */
export function ownedIds(resource: Resource | undefined): string[] {
  if (!resource) return [];
  const fleets = [...fleetIdsOf(resource), ...resource.kept];
  return distinct([...fleets.map(({ id }) => id), servingOf(resource)?.observed?.instanceId]);
}

export async function findOwner(table: Table, id: string): Promise<Owner | undefined> {
  const item = await table.get(ownerKey(id));
  return item && contentOf<Owner>(item);
}

/** False when someone else has claimed the id, unless that claim is `stale`. */
export function claim(
  table: Table,
  id: string,
  { kind, name, uid }: Identity,
  now: number,
  stale?: Owner,
): Promise<boolean> {
  const owner: Owner = { kind, name, uid, claimedAt: now };
  const item = plainItem(ownerKey(id), owner, { uid });
  return table.put(item, stale ? { is: "equal", attribute: "uid", value: stale.uid } : { is: "absent" });
}

export async function disclaim(table: Table, id: string, owner: Identity): Promise<void> {
  await table.delete(ownerKey(id), { is: "equal", attribute: "uid", value: owner.uid });
}

function abandonedKey(token: string): Key {
  return { pk: `abandoned#${token}`, sk: "abandoned" };
}

/** The only proof the scan accepts that a fleet with no record is a leftover: we gave up on its token. */
export async function markAbandoned(table: Table, abandoned: Abandoned, now: number): Promise<void> {
  await table.put(plainItem(abandonedKey(abandoned.token), abandoned, expiring(now, 90)), { is: "absent" });
}

export async function findAbandoned(table: Table, tokens: readonly string[]): Promise<Map<string, Abandoned>> {
  const items = await table.getMany(distinct(tokens).map(abandonedKey));
  return new Map(items.map((item) => contentOf<Abandoned>(item)).map((abandoned) => [abandoned.token, abandoned]));
}
