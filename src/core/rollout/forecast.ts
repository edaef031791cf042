// What a rollout will take if every instance launches and turns ready. It plays the moves of `allot` on counts
// instead of instances, so that ten thousand batches of one are quick to plan.
import { sum } from "../../lib/collections.ts";
import { type Capacity, SLACK } from "../../model/capacity.ts";
import type { Amount } from "../../spec/index.ts";
import { partOf } from "./holds.ts";
import { floorOf, limitsFor } from "./situation.ts";

/** What one instance counts for. */
export interface Machine {
  units: number;
  vcpus: number;
  /** The Spot quota that its vCPUs count against. Undefined when its type is not known. */
  family?: string;
}

/** Running instances that are alike. */
export interface Cohort extends Machine {
  count: number;
  onDemand: boolean;
}

export interface Takeover {
  wanted: Capacity;
  surge: Amount;
  unavailable: Amount;
  /** The instances that must go. */
  old: readonly Cohort[];
  /** What their fleet asks EC2 for. It is more than they add up to while the fleet is short. */
  oldTarget: number;
  /** Instances that already run the wanted settings. */
  current: readonly Cohort[];
  /**
   * `batches`: both fleets can be resized. `refresh`: old and new share one fleet.
   * `old-whole`: the old instances can only go all at once. `new-whole`: the new ones can only come all at once.
   */
  manner: "batches" | "refresh" | "old-whole" | "new-whole";
}

export interface Forecast {
  /** How often new instances are launched and waited for. */
  batches: number;
  peakInstances: number;
  /** Of Spot instances, old and new, in the new machine's family. */
  peakVcpus: number;
  leastReady: number;
}

/** Every new instance is taken to be a `machine`. */
export function forecast(takeover: Takeover, machine: Machine): Forecast {
  const { wanted, current, manner, oldTarget } = takeover;
  const limits = limitsFor(wanted.total, takeover.surge, takeover.unavailable);
  const floor = floorOf({ wanted, ...limits });
  const surge = Math.max(limits.surge, Math.ceil(heaviestLot(takeover) - SLACK) - limits.unavailable);
  const result = { batches: 0, peakInstances: 0, peakVcpus: 0 };
  let old = takeover.old.toSorted((a, b) => Number(a.onDemand) - Number(b.onDemand));
  let fresh = current;
  let target = -1;
  // Until its first instance goes, the old fleet keeps its whole target, also one above the wanted capacity.
  let room = manner === "refresh" ? wanted.total - unitsIn(old) : Math.max(0, wanted.total - oldTarget);

  function launch(): void {
    target = Math.max(target, 0, Math.min(wanted.total, Math.floor(room + surge + SLACK)));
    fresh = filled(takeover, manner === "new-whole" ? wanted.total : target, machine);
    result.peakInstances = Math.max(result.peakInstances, instancesIn(old) + instancesIn(fresh));
    result.peakVcpus = Math.max(result.peakVcpus, spotVcpusIn([...old, ...fresh], machine.family));
  }

  function retire(readyUnits: number): void {
    old = without(old, unitsIn(old) + readyUnits - floor, manner === "old-whole");
    const stillAskedFor = manner === "refresh" ? 0 : Math.min(oldTarget, Math.ceil(floor - readyUnits - SLACK));
    room = wanted.total - Math.max(unitsIn(old), stillAskedFor);
  }

  for (let isFirst = true; ; isFirst = false) {
    const before = { target, old: instancesIn(old), fresh: instancesIn(fresh) };
    launch();
    // `max_unavailable` lets an old fleet make room without waiting for the first batch.
    if (isFirst && limits.unavailable > 0 && manner !== "refresh" && unitsIn(old) > floor) {
      retire(unitsIn(current));
      launch();
    }
    if (instancesIn(fresh) > before.fresh) result.batches += 1;
    retire(unitsIn(fresh));
    if (target === before.target && instancesIn(old) === before.old) break;
  }
  return { ...result, leastReady: Math.min(floor, Math.floor(unitsIn([...takeover.old, ...current]) + SLACK)) };
}

export function instancesIn(cohorts: readonly Cohort[]): number {
  return sum(cohorts.map(({ count }) => count));
}

export function unitsIn(cohorts: readonly Cohort[]): number {
  return sum(cohorts.map(({ count, units }) => count * units));
}

export function spotVcpusIn(cohorts: readonly Cohort[], family: string | undefined): number {
  return sum(cohorts.map((one) => (one.family === family && !one.onDemand ? one.count * one.vcpus : 0)));
}

function heaviestLot({ old, manner }: Takeover): number {
  return manner === "old-whole" ? unitsIn(old) : Math.max(0, ...old.map(({ units }) => units));
}

/** The new side's instances once EC2 has met `target`. It rounds up in each market. */
function filled({ wanted, current, manner }: Takeover, target: number, machine: Machine): Cohort[] {
  const unitsThere = (onDemand: boolean): number => unitsIn(current.filter((one) => one.onDemand === onDemand));
  // One fleet replaces what it loses, and loses its On-Demand instances last.
  const onDemandUnits =
    manner === "refresh"
      ? Math.max(unitsThere(true), target - (wanted.total - wanted.onDemand))
      : partOf(wanted, target, 0).onDemand;
  const launched = (onDemand: boolean, units: number): Cohort => {
    const count = Math.max(0, Math.ceil((units - unitsThere(onDemand)) / machine.units - SLACK));
    return { ...machine, onDemand, count };
  };
  return [...current, launched(true, onDemandUnits), launched(false, target - onDemandUnits)];
}

/** What is left when as many instances go as fit into `spareUnits`. */
function without(cohorts: Cohort[], spareUnits: number, isWhole: boolean): Cohort[] {
  if (isWhole) return unitsIn(cohorts) <= spareUnits + SLACK ? [] : cohorts;
  let spare = Math.max(0, spareUnits);
  return cohorts.flatMap((cohort) => {
    const going = Math.min(cohort.count, Math.floor(spare / cohort.units + SLACK));
    spare -= going * cohort.units;
    return going < cohort.count ? { ...cohort, count: cohort.count - going } : [];
  });
}
