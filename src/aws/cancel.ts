import {
  CancelSpotFleetRequestsCommand,
  CancelSpotInstanceRequestsCommand,
  TerminateInstancesCommand,
} from "@aws-sdk/client-ec2";
import type { Ec2 } from "./ec2.ts";
import { cancelResult, meaningOf, safeText } from "./errors.ts";
import { describeInstances } from "./instances.ts";

export type CancelAnswer =
  { result: "accepted" | "no-such-fleet" } | { result: "not-yet" | "failed"; reason: string; message: string };

export async function cancelFleet(ec2: Ec2, id: string, terminate: boolean): Promise<CancelAnswer> {
  const command = new CancelSpotFleetRequestsCommand({ SpotFleetRequestIds: [id], TerminateInstances: terminate });
  const answer = await ec2.send(command);
  if (answer.SuccessfulFleetRequests?.some((fleet) => fleet.SpotFleetRequestId === id)) return { result: "accepted" };
  // A refusal arrives inside a successful reply.
  const error = answer.UnsuccessfulFleetRequests?.find((fleet) => fleet.SpotFleetRequestId === id)?.Error;
  const result = cancelResult(error?.Code);
  if (result === "no-such-fleet") return { result };
  return {
    result,
    reason: error?.Code ?? "CancelNotConfirmed",
    message: safeText(error?.Message ?? `EC2's reply does not mention ${id}.`),
  };
}

/** The request goes first: a persistent one would answer a termination with a new instance. */
export async function cancelSpotRequest(ec2: Ec2, id: string, terminate: boolean): Promise<CancelAnswer> {
  try {
    await ec2.send(new CancelSpotInstanceRequestsCommand({ SpotInstanceRequestIds: [id] }));
  } catch (error) {
    if (meaningOf(error) !== "not-found") throw error;
    return { result: "no-such-fleet" };
  }
  const instances = terminate ? await describeInstances(ec2, "instance", [id]) : [];
  const InstanceIds = instances.filter(({ facts }) => facts.state !== "shutting-down").map(({ facts }) => facts.id);
  if (InstanceIds.length > 0) await ec2.send(new TerminateInstancesCommand({ InstanceIds }));
  return { result: "accepted" };
}
