// What a delete leaves running, and billed.
import { sum } from "../../lib/collections.ts";
import { hasId } from "../../model/fleet.ts";
import type { ReadBack } from "../../model/observation.ts";
import type { Resource } from "../../model/resource.ts";
import type { Policy } from "../../spec/index.ts";

export interface LeftRunning {
  count: number;
  /** The cancelled fleets, by whose ids EC2 still finds them. */
  fleet_ids: string[];
  /** As many as were stored. */
  instance_ids: string[];
}

/** As of the last read of the instances. Those that a replacement left are never ended, whatever the policy is now. */
export function leftRunning(
  resource: Resource,
  policy: Policy,
  readBack: ReadBack | undefined,
): LeftRunning | undefined {
  const keepsOwn = !policy.terminatesInstances;
  const pools = [...(resource.keptPools ?? []), ...(keepsOwn ? resource.pools : [])];
  if (pools.length === 0) return undefined;
  const served = resource.fleets
    .filter(hasId)
    .filter((fleet) => keepsOwn && (fleet.role === "serving" || (fleet.role === "retiring" && fleet.inService)));
  const instances = [...(readBack?.kept ?? []), ...((keepsOwn && readBack?.instances) || [])];
  return {
    count: sum(pools.map(({ count }) => count)),
    fleet_ids: [...resource.kept, ...served].map(({ id }) => id),
    instance_ids: instances.filter(({ state }) => state === "pending" || state === "running").map(({ id }) => id),
  };
}
