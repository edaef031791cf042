import {
  DescribeContainerInstancesCommand,
  ECSClient,
  type ContainerInstance as EcsInstance,
  ListContainerInstancesCommand,
  UpdateContainerInstancesStateCommand,
} from "@aws-sdk/client-ecs";
import { chunks } from "../lib/collections.ts";
import type { ContainerInstance } from "../model/health.ts";
import type { Runtime, Services } from "../runtime/runtime.ts";
import { readInChunks } from "./chunks.ts";
import { clientSettings } from "./connection.ts";

export type Ecs = Services["ecs"];

export function connectEcs(runtime: Runtime): Ecs {
  return runtime.connect("ecs", (connection) => new ECSClient(clientSettings(connection, 3)));
}

/** By EC2 instance id. Nothing, for a cluster that does not exist. */
export async function describeContainers(
  ecs: Ecs,
  cluster: string,
  ids: readonly string[],
): Promise<Map<string, ContainerInstance>> {
  try {
    // The filter's length is limited, and a describe takes 100.
    const arns = await readInChunks(ids, 50, (some) => listContainers(ecs, cluster, some));
    const described = await readInChunks(arns, 100, async (containerInstances) => {
      const answer = await ecs.send(new DescribeContainerInstancesCommand({ cluster, containerInstances }));
      return answer.containerInstances ?? [];
    });
    return new Map(described.map((one) => [one.ec2InstanceId ?? "", containerOf(one)]));
  } catch (error) {
    if (!(error instanceof Error && error.name === "ClusterNotFoundException")) throw error;
    return new Map();
  }
}

export async function setContainerState(
  ecs: Ecs,
  cluster: string,
  arns: readonly string[],
  status: "ACTIVE" | "DRAINING",
): Promise<void> {
  for (const containerInstances of chunks(arns, 10))
    await ecs.send(new UpdateContainerInstancesStateCommand({ cluster, containerInstances, status }));
}

async function listContainers(ecs: Ecs, cluster: string, ids: readonly string[]): Promise<string[]> {
  const filter = `ec2InstanceId in [${ids.map((id) => `'${id}'`).join(", ")}]`;
  const arns: string[] = [];
  let nextToken: string | undefined;
  do {
    const page = await ecs.send(new ListContainerInstancesCommand({ cluster, filter, nextToken }));
    arns.push(...(page.containerInstanceArns ?? []));
    nextToken = page.nextToken;
  } while (nextToken);
  return arns;
}

function containerOf({
  containerInstanceArn: arn = "",
  status,
  agentConnected,
  ...counts
}: EcsInstance): ContainerInstance {
  const state = status === "DRAINING" ? "draining" : status === "ACTIVE" ? "active" : "inactive";
  return {
    arn,
    state,
    connected: agentConnected !== false,
    tasks: (counts.runningTasksCount ?? 0) + (counts.pendingTasksCount ?? 0),
  };
}
