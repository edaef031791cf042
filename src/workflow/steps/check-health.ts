import { type CloudWatch, describeAlarms } from "../../aws/alarms.ts";
import { type ClassicElb, describeClassicHealth } from "../../aws/classic-balancers.ts";
import { describeContainers, type Ecs } from "../../aws/ecs.ts";
import { describeSizes, describeStatusChecks } from "../../aws/status-checks.ts";
import { describeTargets, type Elb, registrationsIn } from "../../aws/target-groups.ts";
import { newestPolicy } from "../../core/goal.ts";
import { attachmentsOf } from "../../core/rollout/health.ts";
import { distinct } from "../../lib/collections.ts";
import { isLive, type LiveFleet } from "../../model/fleet.ts";
import { type Balancer, type Health, nameOf, type Registration } from "../../model/health.ts";
import { type InstanceFacts, type Inventory, instancesOf } from "../../model/observation.ts";
import type { Resource } from "../../model/resource.ts";
import { unitTypeOf } from "../../spec/index.ts";
import type { SpecLookup } from "../../store/documents.ts";
import { type Ec2Readers, takeInventory } from "../inventory.ts";
import type { StepResult } from "../state.ts";
import type { Work } from "../step.ts";
import { type DecidingPorts, decide } from "./decide.ts";

type HealthPorts = DecidingPorts & Ec2Readers & { elb: Elb; classicElb: ClassicElb; ecs: Ecs; cloudwatch: CloudWatch };

/** The decision with the instances and their health in view. Only this step can lead to an instance being taken away. */
export function checkHealth(ports: HealthPorts, work: Work): Promise<StepResult> {
  return decide(ports, work, async (resource, spec) => {
    const inventory = await takeInventory(ports, resource, spec);
    return { inventory, health: await readHealth(ports, resource, inventory, spec) };
  });
}

async function readHealth(
  ports: HealthPorts,
  resource: Resource,
  inventory: Inventory,
  spec: SpecLookup,
): Promise<Health> {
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

  const [statusChecks, registrations, containers, alarms, sizes] = await Promise.all([
    describeStatusChecks(ports.ec2, running),
    Promise.all(
      [...balancers].map(async ([name, balancer]) => [name, await registrationsWith(ports, balancer)] as const),
    ),
    policy.cluster ? describeContainers(ports.ecs, policy.cluster, running) : new Map(),
    describeAlarms(ports.cloudwatch, policy.rollout.alarms),
    describeSizes(ports.ec2, distinct(sized.map((facts) => facts.instance_type))),
  ]);
  return { statusChecks, registrations: new Map(registrations), containers, alarms, sizes };
}

async function registrationsWith(
  { elb, classicElb }: HealthPorts,
  balancer: Balancer,
): Promise<Map<string, Registration>> {
  if ("classic" in balancer) return describeClassicHealth(classicElb, balancer.classic);
  return registrationsIn(await describeTargets(elb, balancer.targetGroup));
}
