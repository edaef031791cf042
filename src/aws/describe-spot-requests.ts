// A single instance's Spot request, told in a fleet's terms: a fleet of one. All else is then shared.
import { DescribeSpotInstanceRequestsCommand, type SpotInstanceRequest } from "@aws-sdk/client-ec2";
import { TOKEN_TAG } from "../reconcile/ownership.ts";
import type { Sighting } from "../reconcile/world.ts";
import { fromInstanceRequest } from "../spec/index.ts";
import type { FleetState } from "../store/record.ts";
import { type Ec2, readPages, tagMap } from "./ec2.ts";
import { isConfigurationCause, safeText } from "./errors.ts";
import { describeInstanceStates, FLEET_TAG } from "./instances.ts";

const STILL_EVALUATING = ["pending-evaluation", "pending-fulfillment", "not-scheduled-yet"];

/** A filter, unlike a list of ids, does not fail on an id that EC2 does not know. Listing by our tag leaves out the request that each fleet instance has. */
export function readSpotRequests(ec2: Ec2, ids: readonly string[] | "ours"): Promise<SpotInstanceRequest[]> {
  const Filters =
    ids === "ours"
      ? [{ Name: "tag-key", Values: [TOKEN_TAG] }]
      : [{ Name: "spot-instance-request-id", Values: [...ids] }];
  return readPages(
    (NextToken) => ec2.send(new DescribeSpotInstanceRequestsCommand({ Filters, MaxResults: 1000, NextToken })),
    (answer) => (answer.SpotInstanceRequests ?? []).filter((request) => !belongsToAFleet(request)),
  );
}

export async function describeSpotRequests(ec2: Ec2, ids: readonly string[] | "ours"): Promise<Sighting[]> {
  const requests = await readSpotRequests(ec2, ids);
  // A request that is over does not say whether its instance is.
  const states = await describeInstanceStates(
    ec2,
    requests.filter(isOver).flatMap((request) => request.InstanceId || []),
  );
  return requests.map((request) => spotSightingOf(request, states.get(request.InstanceId ?? "")));
}

function belongsToAFleet(request: SpotInstanceRequest): boolean {
  return (request.Tags ?? []).some((tag) => tag.Key === FLEET_TAG || tag.Key === "aws:ec2:fleet-id");
}

function isOver(request: SpotInstanceRequest): boolean {
  return request.State === "cancelled" || request.State === "closed";
}

function stateOf(request: SpotInstanceRequest, instanceState: string | undefined): FleetState {
  const code = request.Status?.Code ?? "";
  if (request.State === "failed") return "failed";
  if (!isOver(request)) return request.State === "open" && STILL_EVALUATING.includes(code) ? "submitted" : "active";
  // An instance that EC2 does not show may be too new to see, rather than long gone.
  if (instanceState === undefined)
    return code === "request-canceled-and-instance-running" ? "cancelled_running" : "cancelled";
  if (instanceState === "terminated") return "cancelled";
  return instanceState === "shutting-down" ? "cancelled_terminating" : "cancelled_running";
}

export function spotSightingOf(request: SpotInstanceRequest, instanceState?: string): Sighting {
  const { Code: code = "", Message: message } = request.Status ?? {};
  const state = stateOf(request, instanceState);
  const fulfilled = request.State === "active" || state === "cancelled_running" ? 1 : 0;
  const unfulfilled = isConfigurationCause(code) ? "error" : "pending_fulfillment";
  const tags = tagMap(request.Tags);
  return {
    id: request.SpotInstanceRequestId ?? "",
    // EC2 does not echo this kind of request's client token, so it travels as a tag.
    clientToken: tags[TOKEN_TAG],
    tags,
    spec: fromInstanceRequest(request, {}).spec,
    cause: fulfilled === 0 && code ? { reason: code, message: safeText(message || code) } : undefined,
    seen: {
      state,
      reportedState: request.State ?? "open",
      activity: fulfilled === 1 ? "fulfilled" : unfulfilled,
      target: 1,
      onDemandTarget: 0,
      fulfilled,
      onDemandFulfilled: 0,
      instanceId: request.InstanceId || undefined,
    },
  };
}
