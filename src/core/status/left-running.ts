// What a delete leaves running, and billed.
import { sum } from "../../lib/collections.ts";
import { hasId } from "../../model/fleet.ts";
import { countIn, isBilled, listedInstances, type ReadBack } from "../../model/observation.ts";
import type { Resource } from "../../model/resource.ts";
import type { Policy } from "../../spec/index.ts";
import { terminates } from "../rollout/retire.ts";

export interface LeftRunning {
  count: number;
  /** The cancelled fleets, by whose ids EC2 still finds them. */
  fleet_ids: string[];
  /** As many as were stored. */
  instance_ids: string[];
}

/** The fleets in play that a delete cancels without their instances. */
export function sparedFleets({ fleets }: Resource, policy: Policy): string[] {
  return fleets.filter(hasId).flatMap((fleet) => (terminates(fleet, policy) ? [] : fleet.id));
}

/** As of the last read of the instances. Those that a replacement left are never ended, whatever the policy is now. */
export function leftRunning(
  resource: Resource,
  policy: Policy,
  readBack: ReadBack | undefined,
): LeftRunning | undefined {
  const { pools, keptPools = [], otherCounts, kept } = resource;
  const staying = [...kept.map(({ id }) => id), ...sparedFleets(resource, policy)];
  // The fleet that served at that read has no count of its own. Nor has a kept one in what an earlier release stored.
  const served = policy.terminatesInstances ? 0 : countIn(pools);
  const others = otherCounts ? sum(staying.map((id) => otherCounts[id] ?? 0)) : countIn(keptPools);
  if (served + others === 0) return undefined;
  const fleet_ids = staying.filter((id) => (otherCounts?.[id] ?? (otherCounts ? served : 1)) > 0);
  const listed = readBack && listedInstances(readBack);
  const instances = [
    ...(readBack?.keptBy ? [] : (readBack?.kept ?? [])),
    ...fleet_ids.flatMap((id) => listed?.get(id) ?? []),
  ];
  return {
    count: served + others,
    fleet_ids,
    instance_ids: instances.filter((facts) => isBilled({ facts })).map(({ id }) => id),
  };
}
