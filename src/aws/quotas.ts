// Codes and families: EC2 user guide, "Spot Instance quotas".
import { DescribeInstancesCommand } from "@aws-sdk/client-ec2";
import {
  GetAWSDefaultServiceQuotaCommand,
  GetServiceQuotaCommand,
  ServiceQuotasClient,
} from "@aws-sdk/client-service-quotas";
import type { Runtime, Services } from "../runtime/runtime.ts";
import { clientSettings } from "./connection.ts";
import { type Ec2, readPages } from "./ec2.ts";

export type ServiceQuotas = Services["quotas"];

export const STANDARD_FAMILY = "Standard";

const QUOTAS: readonly { family: string; code: string; types: RegExp }[] = [
  { family: "G and VT", code: "L-3819A6DF", types: /^(g|gr|vt)\d/ },
  { family: "P", code: "L-7212CCBC", types: /^p\d/ },
  { family: "F", code: "L-88CF9481", types: /^f\d/ },
  { family: "X", code: "L-E3A00192", types: /^x\d/ },
  { family: "Inf", code: "L-B5D1601B", types: /^inf\d/ },
  { family: "Trn", code: "L-6B0D517C", types: /^trn\d/ },
  { family: "DL", code: "L-85EED4F7", types: /^dl\d/ },
  { family: STANDARD_FAMILY, code: "L-34B43A08", types: /^([acdhimrtz]|im|is)\d/ },
];

export function connectQuotas(runtime: Runtime, timeoutMs: number): ServiceQuotas {
  return runtime.connect("quotas", (connection) => new ServiceQuotasClient(clientSettings(connection, 3, timeoutMs)));
}

/** Undefined for a type that has no Spot quota that we know of. */
export function quotaFamilyOf(instanceType: string): string | undefined {
  return QUOTAS.find(({ types }) => types.test(instanceType))?.family;
}

export function quotaCodeOf(family: string): string | undefined {
  return QUOTAS.find((quota) => quota.family === family)?.code;
}

/** In vCPUs. An account that has no value of its own is held to AWS's default. */
export async function describeSpotQuota(quotas: ServiceQuotas, family: string): Promise<number> {
  const input = { ServiceCode: "ec2", QuotaCode: quotaCodeOf(family) };
  const { Quota } = await quotas.send(new GetServiceQuotaCommand(input)).catch((error: unknown) => {
    if (!(error instanceof Error) || error.name !== "NoSuchResourceException") throw error;
    return quotas.send(new GetAWSDefaultServiceQuotaCommand(input));
  });
  if (Quota?.Value === undefined) throw new Error(`Service Quotas gave no value for ${input.QuotaCode}.`);
  return Quota.Value;
}

/** The region's Spot instances by type, whoever launched them. `signal` stops the paging. */
export async function countSpotInstances(ec2: Ec2, signal: AbortSignal): Promise<Map<string, number>> {
  const Filters = [
    { Name: "instance-lifecycle", Values: ["spot"] },
    { Name: "instance-state-name", Values: ["pending", "running"] },
  ];
  const types = await readPages(
    (NextToken) => {
      signal.throwIfAborted();
      return ec2.send(new DescribeInstancesCommand({ Filters, MaxResults: 1000, NextToken }));
    },
    ({ Reservations = [] }) => Reservations.flatMap(({ Instances = [] }) => Instances.map((one) => one.InstanceType)),
  );
  const counts = new Map<string, number>();
  for (const type of types) if (type) counts.set(type, (counts.get(type) ?? 0) + 1);
  return counts;
}
