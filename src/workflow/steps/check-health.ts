import { describeHealth, type HealthClients } from "../../aws/health.ts";
import { newestPolicy } from "../../core/goal.ts";
import { attachmentsOf } from "../../core/rollout/health.ts";
import { distinct } from "../../lib/collections.ts";
import { isLive, type LiveFleet } from "../../model/fleet.ts";
import { type Health, nameOf } from "../../model/health.ts";
import { type InstanceFacts, type Inventory, instancesOf } from "../../model/observation.ts";
import type { Resource } from "../../model/resource.ts";
import { unitTypeOf } from "../../spec/index.ts";
import type { SpecLookup } from "../../store/documents.ts";
import { type Ec2Readers, takeInventory } from "../inventory.ts";
import type { StepResult } from "../state.ts";
import type { Work } from "../step.ts";
import { type DecidingPorts, decide } from "./decide.ts";

type HealthPorts = DecidingPorts & Ec2Readers & HealthClients;

/** The decision with the instances and their health in view. Only this step can lead to an instance being taken away. */
export function checkHealth(ports: HealthPorts, work: Work): Promise<StepResult> {
  return decide(ports, work, async (resource, spec) => {
    const inventory = await takeInventory(ports, resource, spec);
    return { inventory, health: await readHealth(ports, resource, inventory, spec) };
  });
}

function readHealth(ports: HealthPorts, resource: Resource, inventory: Inventory, spec: SpecLookup): Promise<Health> {
  const policy = newestPolicy(resource, { spec });
  const fleets = resource.fleets.filter(isLive);
  const factsOf = (some: readonly LiveFleet[]): InstanceFacts[] =>
    some.flatMap(({ id }) => instancesOf(inventory, id)).map(({ facts }) => facts);
  const running = factsOf(fleets)
    .filter(({ state }) => state === "running")
    .map(({ id }) => id);
  const sized = factsOf(fleets.filter(({ applied }) => unitTypeOf(spec(applied.spec))));
  const balancers = new Map(
    fleets.flatMap((fleet) => attachmentsOf(fleet, policy, { spec }).balancers).map((one) => [nameOf(one), one]),
  );

  return describeHealth(ports, {
    running,
    balancers: [...balancers.values()],
    cluster: policy.cluster,
    alarms: policy.rollout.alarms,
    types: distinct(sized.map((facts) => facts.instance_type)),
  });
}
