// Limits and states: ECS API reference. Any cluster exists, and every booted instance is in all of them.
import type { ContainerInstance, Failure } from "@aws-sdk/client-ecs";
import type { Input, Output } from "../api.ts";
import { Ec2Error } from "../errors.ts";
import { ecsStatusOf, tasksOn } from "../health.ts";
import type { InstanceRow } from "../rows.ts";
import type { World } from "../world.ts";
import { paginateList } from "./listing.ts";

/** A container instance's id has 32 digits: this, then the 17 of its EC2 instance. */
const ID_PREFIX = "ec5000000000000";

function invalid(message: string): Ec2Error {
  return new Ec2Error("InvalidParameterException", message);
}

function clusterNamed(world: World, nameOrArn: string | undefined): string {
  const name = nameOrArn?.split("/").at(-1) || "default";
  if (world.dials.isMissing("cluster", name)) throw new Ec2Error("ClusterNotFoundException", "Cluster not found.");
  return name;
}

function arnOf(world: World, cluster: string, { id }: InstanceRow): string {
  return `arn:aws:ecs:${world.region}:${world.accountId}:container-instance/${cluster}/${ID_PREFIX}${id.slice(2)}`;
}

/** Of the cluster query language, only `ec2InstanceId in [...]` and `ec2InstanceId == ...`. */
function instanceIdsIn(filter: string): string[] {
  const [, list, single] = /^ec2InstanceId\s*(?:in\s*\[([^\]]*)\]|==\s*(\S+))$/.exec(filter.trim()) ?? [];
  const ids = (list ?? single)?.split(",").map((item) => item.trim().replace(/^'(.*)'$/, "$1"));
  if (!ids?.every((id) => /^i-\w+$/.test(id))) throw invalid("The simulator filters only by ec2InstanceId.");
  return [...new Set(ids)];
}

export function listContainerInstances(
  world: World,
  input: Input<"ListContainerInstances">,
): Output<"ListContainerInstances"> {
  const { filter, status, maxResults = 100, nextToken } = input;
  const cluster = clusterNamed(world, input.cluster);
  if (maxResults < 1 || maxResults > 100) throw invalid("maxResults must be between 1 and 100.");
  const candidates = filter ? world.instances.getAll(instanceIdsIn(filter)) : world.instances.all();
  const listed = candidates.filter((instance) => {
    const own = ecsStatusOf(world, instance);
    return own !== undefined && own === (status ?? own);
  });
  const page = paginateList(world, { MaxResults: maxResults, NextToken: nextToken }, listed, ({ id }) => id);
  return { containerInstanceArns: page.items.map((each) => arnOf(world, cluster, each)), nextToken: page.NextToken };
}

/** What is not found is named inside a successful reply. */
function find(world: World, references: string[] = [], most: number): { found: InstanceRow[]; failures: Failure[] } {
  if (references.length === 0) throw invalid("Container instances cannot be empty.");
  if (references.length > most) throw invalid(`Container instances cannot have more than ${most} elements.`);
  const found: InstanceRow[] = [];
  const failures: Failure[] = [];
  for (const arn of new Set(references)) {
    const id = arn.split("/").at(-1) ?? "";
    const instance = id.startsWith(ID_PREFIX) ? world.instances.get(`i-${id.slice(ID_PREFIX.length)}`) : undefined;
    if (instance && ecsStatusOf(world, instance)) found.push(instance);
    else failures.push({ arn, reason: "MISSING" });
  }
  return { found, failures };
}

function describe(world: World, cluster: string, instance: InstanceRow): ContainerInstance {
  return {
    containerInstanceArn: arnOf(world, cluster, instance),
    ec2InstanceId: instance.id,
    status: ecsStatusOf(world, instance),
    agentConnected: true,
    runningTasksCount: tasksOn(world, instance),
    pendingTasksCount: 0,
    registeredAt: new Date(instance.bootedAt ?? instance.stateSince),
  };
}

export function describeContainerInstances(
  world: World,
  input: Input<"DescribeContainerInstances">,
): Output<"DescribeContainerInstances"> {
  const cluster = clusterNamed(world, input.cluster);
  const { found, failures } = find(world, input.containerInstances, 100);
  return { containerInstances: found.map((instance) => describe(world, cluster, instance)), failures };
}

export function updateContainerInstancesState(
  world: World,
  input: Input<"UpdateContainerInstancesState">,
): Output<"UpdateContainerInstancesState"> {
  const { status } = input;
  const cluster = clusterNamed(world, input.cluster);
  if (status !== "ACTIVE" && status !== "DRAINING") throw invalid("The status must be ACTIVE or DRAINING.");
  const { found, failures } = find(world, input.containerInstances, 10);
  if (found.some((instance) => ecsStatusOf(world, instance) === "REGISTERING")) {
    throw invalid("A container instance cannot be updated until it has reached ACTIVE.");
  }
  for (const instance of found) {
    const ecsDrain = status === "DRAINING" ? (instance.ecsDrain ?? { since: world.time }) : undefined;
    world.instances.update(instance, { ecsDrain });
    world.wake(instance.id);
  }
  return { containerInstances: found.map((instance) => describe(world, cluster, instance)), failures };
}
