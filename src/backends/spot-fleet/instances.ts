// A fleet's instances. AWS does not say that On-Demand ones carry their fleet's tag, so where the tag finds none and
// there may be some, the fleet itself is asked.
import { DescribeSpotFleetInstancesCommand } from "@aws-sdk/client-ec2";
import { type Ec2, readPages } from "../../aws/ec2.ts";
import { meaningOf } from "../../aws/errors.ts";
import { describeInstances, instancesWhere, NOT_TERMINATED } from "../../aws/instances.ts";
import { groupBy } from "../../lib/collections.ts";
import type { Instance, InstancesByFleet } from "../../model/observation.ts";
import { FLEET_TAG } from "./traits.ts";

/** Of the whole region. `withOnDemand` names the fleets that count On-Demand units. */
export async function allInstances(ec2: Ec2, withOnDemand: Promise<readonly string[]>): Promise<InstancesByFleet> {
  const tagged = byFleet(await describeInstances(ec2, [{ Name: "tag-key", Values: [FLEET_TAG] }, NOT_TERMINATED]));
  return withUntagged(ec2, tagged, await withOnDemand);
}

export async function instancesOfFleets(ec2: Ec2, ids: readonly string[]): Promise<InstancesByFleet> {
  const tagged = await taggedInstances(ec2, ids);
  // Only a fleet of launch templates can have On-Demand instances.
  const mayUseTemplates = (id: string): boolean => tagged.get(id)?.some(({ templateId }) => templateId) ?? true;
  return withUntagged(ec2, tagged, ids.filter(mayUseTemplates));
}

/** Has every Spot instance. */
export async function taggedInstances(ec2: Ec2, ids: readonly string[]): Promise<InstancesByFleet> {
  return byFleet(await instancesWhere(ec2, `tag:${FLEET_TAG}`, ids, NOT_TERMINATED));
}

export async function onDemandIdsOf(ec2: Ec2, SpotFleetRequestId: string): Promise<string[]> {
  try {
    return await readPages(
      (NextToken) => ec2.send(new DescribeSpotFleetInstancesCommand({ SpotFleetRequestId, NextToken })),
      ({ ActiveInstances = [] }) =>
        ActiveInstances.flatMap((one) => (one.SpotInstanceRequestId ? [] : (one.InstanceId ?? []))),
    );
  } catch (error) {
    if (meaningOf(error) === "not-found") return [];
    throw error;
  }
}

function byFleet(instances: readonly Instance[]): InstancesByFleet {
  return groupBy(instances, ({ tags }) => tags[FLEET_TAG] ?? "");
}

async function withUntagged(ec2: Ec2, tagged: InstancesByFleet, ids: readonly string[]): Promise<InstancesByFleet> {
  const fleetOf = new Map<string, string>();
  for (const id of ids) {
    if (tagged.get(id)?.some(({ facts }) => facts.lifecycle === "on-demand")) continue;
    for (const instanceId of await onDemandIdsOf(ec2, id)) fleetOf.set(instanceId, id);
  }
  const whole = new Map(tagged);
  const untagged = await instancesWhere(ec2, "instance-id", [...fleetOf.keys()], NOT_TERMINATED);
  const onDemand = untagged.filter(({ facts }) => facts.lifecycle === "on-demand");
  for (const [id, found] of groupBy(onDemand, ({ facts }) => fleetOf.get(facts.id) ?? "")) {
    whole.set(id, [...(tagged.get(id) ?? []), ...found]);
  }
  return whole;
}
