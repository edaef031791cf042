import {
  type _InstanceType,
  DescribeInstanceStatusCommand,
  DescribeInstanceTypesCommand,
  type InstanceStatus,
} from "@aws-sdk/client-ec2";
import { chunks } from "../lib/collections.ts";
import type { Health, InstanceSize } from "../model/health.ts";
import { readInChunks } from "./chunks.ts";
import { type Ec2, readPages } from "./ec2.ts";
import { meaningOf } from "./errors.ts";

const IDS_PER_CALL = 100;

export async function describeStatusChecks(ec2: Ec2, ids: readonly string[]): Promise<Health["statusChecks"]> {
  const found = await readInChunks(ids, IDS_PER_CALL, (some) => statusesOf(ec2, some));
  return new Map(found.map((status) => [status.InstanceId ?? "", verdictOf(status)]));
}

/** One id that is too new for this call fails it. The message names that id, and the others are asked for again. */
async function statusesOf(ec2: Ec2, ids: readonly string[]): Promise<InstanceStatus[]> {
  try {
    return (await ec2.send(new DescribeInstanceStatusCommand({ InstanceIds: [...ids] }))).InstanceStatuses ?? [];
  } catch (error) {
    const others = ids.filter((id) => !String(error).includes(id));
    if (meaningOf(error) !== "not-found" || others.length === ids.length) throw error;
    return others.length > 0 ? statusesOf(ec2, others) : [];
  }
}

function verdictOf({ SystemStatus, InstanceStatus }: InstanceStatus): "ok" | "initializing" | "impaired" {
  const statuses = [SystemStatus?.Status, InstanceStatus?.Status];
  if (statuses.includes("impaired")) return "impaired";
  return statuses.every((status) => status === "ok") ? "ok" : "initializing";
}

export async function describeSizes(ec2: Ec2, types: readonly string[]): Promise<Map<string, InstanceSize>> {
  const sizes = new Map<string, InstanceSize>();
  for (const InstanceTypes of chunks(types as _InstanceType[], IDS_PER_CALL)) {
    const found = await readPages(
      (NextToken) => ec2.send(new DescribeInstanceTypesCommand({ InstanceTypes, NextToken })),
      (answer) => answer.InstanceTypes ?? [],
    );
    for (const { InstanceType = "", VCpuInfo, MemoryInfo } of found)
      sizes.set(InstanceType, { vcpu: VCpuInfo?.DefaultVCpus ?? 0, "memory-mib": MemoryInfo?.SizeInMiB ?? 0 });
  }
  return sizes;
}
