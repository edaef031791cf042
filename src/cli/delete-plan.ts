import type { DeletePlan } from "../api/model.ts";
import type { Collection } from "../client/collection.ts";
import { hasStatus } from "../client/errors.ts";
import { fateOfInstances } from "./format/resource.ts";

export function planDelete(collection: Collection, name: string): Promise<DeletePlan> {
  return collection.planDelete(name).catch((error: unknown) => planFromStatus(collection, name, error));
}

/** A stack from before a delete had a plan has no such route. Its status says less, but a delete must stay possible. */
async function planFromStatus(collection: Collection, name: string, error: unknown): Promise<DeletePlan> {
  if (!hasStatus(error, 404)) throw error;
  const { resource, etag = "*" } = await collection.get(name);
  const { fleets, left_on_delete: left, cost = { hourly_usd: null } } = resource.status;
  const none = { count: 0, stopped: 0, instance_ids: [] };
  return {
    action: "delete",
    summary: `It ${fateOfInstances(resource)}.`,
    fleet_ids: fleets.map(({ id }) => id),
    ends: none,
    stays: { ...none, ...left },
    cost: { from: cost, to: { hourly_usd: left ? null : 0 } },
    notes: ["The stack is older than this program, and cannot count the instances. `spotkeeper deploy` upgrades it."],
    refusal: null,
    etag,
  };
}
