// What the steps and the clean-up share.
import { setTimeout as sleep } from "node:timers/promises";
import { type EC2Client, paginateDescribeSpotFleetRequests, type SpotFleetRequestConfig } from "@aws-sdk/client-ec2";
import { tagMap } from "../../src/aws/ec2.ts";
import type { Spotkeeper } from "../../src/client/index.ts";
import { ownerNameIn } from "../../src/model/tags.ts";

export interface Trial {
  client: Spotkeeper;
  ec2: EC2Client;
  /** Used by this run alone. */
  name: string;
  say(line: string): void;
}

/** Every fleet that was made under the trial's name, even one that the stack has lost track of. */
export async function fleetsOf({ ec2, name }: Trial): Promise<SpotFleetRequestConfig[]> {
  const fleets: SpotFleetRequestConfig[] = [];
  for await (const page of paginateDescribeSpotFleetRequests({ client: ec2 }, {})) {
    fleets.push(...(page.SpotFleetRequestConfigs ?? []).filter((fleet) => ownerNameIn(tagMap(fleet.Tags)) === name));
  }
  return fleets;
}

/** A fleet in `cancelled_running` has not ended: its instances are still billed. */
export function hasEnded({ SpotFleetRequestState: state = "failed" }: SpotFleetRequestConfig): boolean {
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
