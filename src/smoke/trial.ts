// What the steps and the clean-up share.
import { setTimeout as sleep } from "node:timers/promises";
import { type EC2Client, paginateDescribeSpotFleetRequests, type SpotFleetRequestConfig } from "@aws-sdk/client-ec2";
import type { ElasticLoadBalancingV2Client } from "@aws-sdk/client-elastic-load-balancing-v2";
import { tagMap } from "../aws/ec2.ts";
import { describeInstances, NOT_TERMINATED } from "../aws/instances.ts";
import type { Spotkeeper } from "../client/client.ts";
import { type Instance, isBilled } from "../model/observation.ts";
import { ownerNameIn } from "../model/tags.ts";

/** Marks what the trial makes at EC2 by itself. With the stack's own tags, the scan would report it as an orphan. */
export const TRIAL_TAG = "spotkeeper-smoke";

export interface Trial {
  client: Spotkeeper;
  ec2: EC2Client;
  elb: ElasticLoadBalancingV2Client;
  /** Used by this run alone. */
  name: string;
  say(line: string): void;
}

/** Every fleet that was made under the trial's name, even one that the stack has lost track of. */
export async function fleetsOf({ ec2, name }: Trial): Promise<SpotFleetRequestConfig[]> {
  const isOurs = ({ Tags }: SpotFleetRequestConfig): boolean =>
    [ownerNameIn(tagMap(Tags)), tagMap(Tags)[TRIAL_TAG]].includes(name);
  const fleets: SpotFleetRequestConfig[] = [];
  for await (const page of paginateDescribeSpotFleetRequests({ client: ec2 }, {})) {
    fleets.push(...(page.SpotFleetRequestConfigs ?? []).filter(isOurs));
  }
  return fleets;
}

/** Those that are billed, found by the tag of the trial's launch template, which no point in question affects. */
export async function instancesOf({ ec2, name }: Pick<Trial, "ec2" | "name">): Promise<Instance[]> {
  return (await describeInstances(ec2, [{ Name: `tag:${TRIAL_TAG}`, Values: [name] }, NOT_TERMINATED])).filter(
    isBilled,
  );
}

export function isOnDemand({ facts }: Instance): boolean {
  return facts.lifecycle === "on-demand";
}

/** A fleet in `cancelled_running` has not ended: its instances are still billed. */
export function hasEnded({
  SpotFleetRequestState: state = "failed",
}: Pick<SpotFleetRequestConfig, "SpotFleetRequestState">): boolean {
  return ["cancelled", "cancelled_terminating", "failed"].includes(state);
}

/** Asks until nothing is wrong or `signal` aborts, and answers what is still wrong. EC2's reads lag its writes. */
export async function lastingFault(
  signal: AbortSignal,
  findFault: () => Promise<string | undefined>,
): Promise<string | undefined> {
  for (let delayMs = 200; ; delayMs = Math.min(2000, delayMs * 1.5)) {
    const fault = await findFault();
    if (fault === undefined || signal.aborted) return fault;
    await sleep(delayMs);
  }
}
