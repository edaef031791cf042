// AWS does not say whether `FulfilledCapacity` includes On-Demand units. An observation's `fulfilled` always does.

import type { SpotFleetRequestConfigData } from "@aws-sdk/client-ec2";
import type { Ec2 } from "../../aws/ec2.ts";
import { sum } from "../../lib/collections.ts";
import { SLACK } from "../../model/capacity.ts";
import { isBilled, type Observation, type Observed } from "../../model/observation.ts";
import { taggedInstances } from "./instances.ts";

/** A pool with no `type` takes any. Undefined where a unit is a vCPU or a MiB, which an instance's type does not tell. */
export type Weights = readonly { type?: string; units: number }[] | undefined;

/** An observation that still has EC2's own count. */
export interface Counted {
  observation: Observation;
  weights: Weights;
}

export function weightsOf(config: SpotFleetRequestConfigData | undefined): Weights {
  if ((config?.TargetCapacityUnitType ?? "units") !== "units") return undefined;
  return (config?.LaunchTemplateConfigs ?? [])
    .flatMap(({ Overrides = [] }) => Overrides)
    .map(({ InstanceType, WeightedCapacity }) => ({ type: InstanceType, units: WeightedCapacity ?? 1 }));
}

/** Makes one call for all the fleets whose count is in doubt, and none if there is no such fleet. */
export async function withWholeCounts(ec2: Ec2, fleets: readonly Counted[]): Promise<Observation[]> {
  const doubtful = fleets.filter(({ observation, weights }) => weights && isInDoubt(observation.observed));
  const instances = await taggedInstances(
    ec2,
    doubtful.map(({ observation }) => observation.id),
  );
  return fleets.map(({ observation, weights }) => {
    const spot = (instances.get(observation.id) ?? []).filter((one) => isBilled(one) && one.facts.lifecycle === "spot");
    const types = spot.map(({ facts }) => facts.instance_type);
    const fulfilled = wholeCount(observation.observed, weights, types);
    return { ...observation, observed: { ...observation.observed, fulfilled } };
  });
}

/** Read as including the On-Demand units, the count leaves Spot short. Read the other way, it might not. */
export function isInDoubt({ target, onDemandTarget, fulfilled, onDemandFulfilled }: Observed): boolean {
  const spot = fulfilled - onDemandFulfilled;
  return onDemandFulfilled > 0 && spot > -SLACK && spot < target - onDemandTarget - SLACK;
}

/** The On-Demand units are added only on evidence that EC2 left them out. `spotTypes` has an entry for each instance. */
export function wholeCount(observed: Observed, weights: Weights, spotTypes: readonly string[]): number {
  const { fulfilled, onDemandFulfilled } = observed;
  const leavesThemOut =
    fulfilled < onDemandFulfilled - SLACK || (isInDoubt(observed) && isAllSpot(observed, weights, spotTypes));
  return leavesThemOut ? fulfilled + onDemandFulfilled : fulfilled;
}

function isAllSpot(observed: Observed, weights: Weights, spotTypes: readonly string[]): boolean {
  const { activity, fulfilled, target, onDemandTarget } = observed;
  if (!weights) return activity === "fulfilled" && fulfilled + SLACK >= target - onDemandTarget;
  const leastUnitsOf = (type: string): number => {
    const fitting = weights.filter((pool) => (pool.type ?? type) === type).map(({ units }) => units);
    return fitting.length > 0 ? Math.min(...fitting) : 1;
  };
  return sum(spotTypes.map(leastUnitsOf)) + SLACK >= fulfilled;
}
