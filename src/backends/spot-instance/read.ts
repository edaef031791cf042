// A single instance's Spot request, told in a fleet's terms: a fleet of one.
import {
  DescribeInstanceAttributeCommand,
  DescribeSpotInstanceRequestsCommand,
  type Filter,
  type SpotInstanceRequest,
} from "@aws-sdk/client-ec2";
import { causeOf } from "../../aws/causes.ts";
import { type Ec2, FILTER_VALUES, readPages, tagMap } from "../../aws/ec2.ts";
import { safeText } from "../../aws/errors.ts";
import { describeCrashes, describeInstances, instancesWhere, NOT_TERMINATED } from "../../aws/instances.ts";
import { idsTagged } from "../../aws/tags.ts";
import { chunks, groupBy } from "../../lib/collections.ts";
import type { Adoptee, Reader } from "../../model/backend.ts";
import { findingsIn } from "../../model/finding.ts";
import type { Ec2State, Instance, InstancesByFleet, Observation } from "../../model/observation.ts";
import { NAME_TAG, TOKEN_TAG } from "../../model/tags.ts";
import { fromInstanceDescription, fromInstanceRequest } from "../../spec/index.ts";

const STILL_EVALUATING = ["pending-evaluation", "pending-fulfillment", "not-scheduled-yet"];
/** A filter, unlike a list of ids, does not fail on an id that EC2 does not know. */
export const BY_REQUEST_ID = "spot-instance-request-id";

export function spotInstanceReader(ec2: Ec2): Reader {
  const describe = async (ids: readonly string[]): Promise<Observation[]> => {
    const found: Observation[][] = [];
    for (const Values of chunks(ids, FILTER_VALUES)) found.push(await observe(ec2, { Name: BY_REQUEST_ID, Values }));
    return found.flat();
  };
  return {
    describe,
    // Listing by our tag leaves out the request that each fleet instance has, but also any of ours that lost the tag.
    list: () => observe(ec2, { Name: "tag-key", Values: [TOKEN_TAG] }),
    describeUnlisted: describe,
    // A request has no history. Its status, which every observation carries, is all that EC2 says.
    explain: async () => ({}),
    crashes: (id) => describeCrashes(ec2, { Name: BY_REQUEST_ID, Values: [id] }),
    runOf: async ({ observed }) => ({ hasLaunched: observed.instanceId !== undefined }),
    remembers: async () => false,
    taggedAs: (name) => idsTagged(ec2, "spot-instances-request", NAME_TAG, name),
    instances: (ids) => instances(ec2, ids),
    adopt: (id) => adopt(ec2, id),
  };
}

function readRequests(ec2: Ec2, filter: Filter): Promise<SpotInstanceRequest[]> {
  return readPages(
    (NextToken) =>
      ec2.send(new DescribeSpotInstanceRequestsCommand({ Filters: [filter], MaxResults: 1000, NextToken })),
    (answer) => (answer.SpotInstanceRequests ?? []).filter((request) => !belongsToAFleet(request)),
  );
}

async function observe(ec2: Ec2, filter: Filter): Promise<Observation[]> {
  const requests = await readRequests(ec2, filter);
  // A request that is over does not say whether its instance is.
  const instanceIds = requests.filter(isOver).flatMap((request) => request.InstanceId || []);
  const states = new Map(
    (await instancesWhere(ec2, "instance-id", instanceIds)).map(({ facts }) => [facts.id, facts.state]),
  );
  return requests.map((request) => observationOf(request, states.get(request.InstanceId ?? "")));
}

async function instances(ec2: Ec2, ids: readonly string[] | "all"): Promise<InstancesByFleet> {
  const filters =
    ids === "all"
      ? [{ Name: "instance-lifecycle", Values: ["spot"] }]
      : chunks(ids, FILTER_VALUES).map((Values) => ({ Name: BY_REQUEST_ID, Values }));
  const found: Instance[][] = [];
  for (const filter of filters)
    found.push(await describeInstances(ec2, [filter, NOT_TERMINATED], fromInstanceDescription));
  return groupBy(found.flat(), ({ spotRequestId = "" }) => spotRequestId);
}

async function adopt(ec2: Ec2, id: string): Promise<Adoptee | undefined> {
  const [described] = await readRequests(ec2, { Name: BY_REQUEST_ID, Values: [id] });
  if (!described) return undefined;
  const request = await withUserData(ec2, described);
  const observation = observationOf(request);
  return {
    observation,
    readBack: (rootDevices) => fromInstanceRequest(request, { rootDevices }),
    hidesUserData: !request.LaunchSpecification?.UserData && observation.observed.fulfilled === 0,
  };
}

/** The request's answer may leave the user data out. Its instance still has it. */
async function withUserData(ec2: Ec2, request: SpotInstanceRequest): Promise<SpotInstanceRequest> {
  if (request.LaunchSpecification?.UserData || !request.InstanceId || request.State !== "active") return request;
  const answer = await ec2.send(
    new DescribeInstanceAttributeCommand({ InstanceId: request.InstanceId, Attribute: "userData" }),
  );
  return { ...request, LaunchSpecification: { ...request.LaunchSpecification, UserData: answer.UserData?.Value } };
}

function belongsToAFleet({ Tags = [] }: SpotInstanceRequest): boolean {
  return Tags.some(({ Key }) => Key === "aws:ec2spot:fleet-request-id" || Key === "aws:ec2:fleet-id");
}

function isOver(request: SpotInstanceRequest): boolean {
  return request.State === "cancelled" || request.State === "closed";
}

function stateOf(request: SpotInstanceRequest, instanceState: string | undefined): Ec2State {
  const code = request.Status?.Code ?? "";
  if (request.State === "failed") return "failed";
  if (!isOver(request)) return request.State === "open" && STILL_EVALUATING.includes(code) ? "submitted" : "active";
  // An instance that EC2 does not show may be too new to see, rather than long gone.
  if (instanceState === undefined)
    return code === "request-canceled-and-instance-running" ? "cancelled_running" : "cancelled";
  if (instanceState === "terminated") return "cancelled";
  return instanceState === "shutting-down" ? "cancelled_terminating" : "cancelled_running";
}

function observationOf(request: SpotInstanceRequest, instanceState?: string): Observation {
  const { Code: code = "", Message: message } = request.Status ?? {};
  const state = stateOf(request, instanceState);
  const fulfilled = request.State === "active" || state === "cancelled_running" ? 1 : 0;
  const cause = causeOf({ reason: code, message: safeText(message || code) });
  const tags = tagMap(request.Tags);
  return {
    id: request.SpotInstanceRequestId ?? "",
    // EC2 does not echo this kind of request's client token, so it travels as a tag.
    clientToken: tags[TOKEN_TAG],
    createdAt: request.CreateTime?.getTime(),
    tags,
    spec: fromInstanceRequest(request, {}).spec,
    cause: fulfilled === 0 && code ? cause : undefined,
    findings: fulfilled === 0 && code && !code.startsWith("pending-") ? findingsIn([cause]) : undefined,
    observed: {
      state,
      reportedState: request.State ?? "open",
      activity: fulfilled === 1 ? "fulfilled" : cause.canPass ? "pending_fulfillment" : "error",
      target: 1,
      onDemandTarget: 0,
      fulfilled,
      onDemandFulfilled: 0,
      instanceId: request.InstanceId || undefined,
    },
  };
}
