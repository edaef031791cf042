// The instances that a change would find, from the record and the stored read-back.
import type { InstanceType } from "../../aws/lookups.ts";
import { quotaFamilyOf } from "../../aws/quotas.ts";
import { type Cohort, unitsIn } from "../../core/rollout/forecast.ts";
import { weightOf } from "../../core/rollout/weights.ts";
import { groupBy } from "../../lib/collections.ts";
import { isLive, type LiveFleet } from "../../model/fleet.ts";
import { type Instance, type InstanceFacts, isAlive, isBilled } from "../../model/observation.ts";
import { poolsOf, type Spec } from "../../spec/index.ts";
import type { Preview } from "../preview.ts";
import type { Found } from "./lookup.ts";

export interface Running {
  fleet: LiveFleet;
  spec: Spec;
  /** Stopped ones too. Only the serving fleet's are stored, and only so many. */
  instances: InstanceFacts[];
}

export function runningFleets({ resource, world, readBack }: Preview): Running[] {
  return resource.fleets
    .filter(isLive)
    .filter(({ observed }) => isAlive(observed) || observed?.state === "cancelled_running")
    .map((fleet) => ({
      fleet,
      spec: world.spec(fleet.applied.spec),
      instances: readBack?.id === fleet.id ? readBack.instances : [],
    }));
}

/** For the core's functions, which go by an instance's facts alone. */
export function asInstance(facts: InstanceFacts): Instance {
  return { facts, securityGroups: [], hasDefaultGroup: false, tags: {}, volumeIds: [] };
}

/** The fleet's billed instances among those `chosen`. Where the stored list is cut short or old, it is scaled to EC2's count. */
export function cohortsOf(
  running: Running,
  types: Found<InstanceType>,
  chosen: (instance: InstanceFacts) => boolean = () => true,
): Cohort[] {
  const { fleet, spec, instances } = running;
  const billed = instances.map(asInstance).filter(isBilled);
  const listed = instances.length > 0 ? billed : [standardInstanceOf(spec)];
  const sizes = new Map(
    [...types].flatMap(([name, type]) => (type ? [[name, { vcpu: type.vcpus, "memory-mib": type.memoryMiB }]] : [])),
  );
  const alike = groupBy(listed, ({ facts }) =>
    [facts.instance_type, facts.lifecycle, facts.subnet_id, chosen(facts)].join(),
  );
  const all = [...alike.values()].flatMap((members) => {
    const [first] = members;
    if (!first) return [];
    const { instance_type: type, lifecycle } = first.facts;
    const machine = { units: weightOf(spec, first, { sizes }), vcpus: types.get(type)?.vcpus ?? 0 };
    const market = { family: quotaFamilyOf(type), onDemand: lifecycle === "on-demand" };
    return { ...machine, ...market, count: members.length, isChosen: chosen(first.facts) };
  });
  // A cancelled fleet's count is not kept up, so there the list is believed.
  const scale = isAlive(fleet.observed) ? (fleet.observed?.fulfilled ?? 0) / unitsIn(all) : Math.min(1, billed.length);
  return merged(all.filter(({ isChosen }) => isChosen).map((one) => ({ ...one, count: one.count * scale })));
}

function standardInstanceOf(spec: Spec): Instance {
  const type = poolsOf(spec)[0]?.instance_type ?? "";
  return asInstance({ id: "", instance_type: type, state: "running", lifecycle: "spot" });
}

/** A forecast's time grows with the number of cohorts, and many types are alike to it. */
function merged(cohorts: readonly Cohort[]): Cohort[] {
  const byShape = new Map<string, Cohort>();
  for (const { units, vcpus, family, onDemand, count } of cohorts) {
    const key = [units, vcpus, family, onDemand].join();
    byShape.set(key, { units, vcpus, family, onDemand, count: count + (byShape.get(key)?.count ?? 0) });
  }
  return [...byShape.values()]
    .map((one) => ({ ...one, count: Math.round(one.count) }))
    .filter(({ count }) => count > 0);
}
