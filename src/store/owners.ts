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
  return distinct([...launchersOf(resource), servingOf(resource)?.observed?.instanceId]);
}

function launchersOf(resource: Resource): string[] {
  return [...fleetIdsOf(resource), ...resource.kept].map(({ id }) => id);
}

export async function findOwner(table: Table, id: string): Promise<Owner | undefined> {
  const item = await table.get(ownerKey(id));
  return item && contentOf<Owner>(item);
}

/** By id. One that nobody owns is left out. */
export async function currentOwners(table: Table, ids: readonly string[]): Promise<Map<string, Owner>> {
  const items = await table.getMany(ids.map(ownerKey));
  return new Map(items.map((item) => [item.pk.slice(ownerKey("").pk.length), contentOf<Owner>(item)]));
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

function formerOwnerKey(id: string): Key {
  return { pk: `former#${id}`, sk: "former" };
}

/** An instance can be interrupted just before its fleet leaves the record, and the scan see that just after. */
export async function markFormerlyOwned(
  table: Table,
  before: Resource,
  after: Resource | undefined,
  until: number,
): Promise<void> {
  const { kind, name, uid } = before;
  const left = launchersOf(before).filter((id) => !after || !launchersOf(after).includes(id));
  const items = left.map((id) => plainItem(formerOwnerKey(id), { kind, name, uid }, { until, ...expiring(until, 1) }));
  await Promise.all(items.map((item) => table.put(item, { is: "atMost", attribute: "until", value: until })));
}

/** By fleet id: whose it is, or was at some time after `since`. */
export async function findOwners(table: Table, ids: readonly string[], since: number): Promise<Map<string, Identity>> {
  const items = await table.getMany([...ids.map(formerOwnerKey), ...ids.map(ownerKey)]);
  const former = items.filter(({ sk, until }) => sk === "former" && Number(until) >= since);
  return new Map(
    [...former, ...items.filter(({ sk }) => sk === "owner")].map((item) => {
      const { kind, name, uid } = contentOf<Identity>(item);
      return [item.pk.slice(item.sk.length + 1), { kind, name, uid }];
    }),
  );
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
