// Rules and defaults: EC2 API reference, `RequestSpotInstances`.
import type { SpotInstanceRequest } from "@aws-sdk/client-ec2";
import type { Input, Output } from "../api.ts";
import { hardwareOf, imageOf } from "../catalogue.ts";
import { Ec2Error, invalidValue, required } from "../errors.ts";
import { cancelSpotRequest } from "../lifecycle/spot-request.ts";
import { launchOfSpotRequest } from "../pools.ts";
import { roomFor } from "../quota.ts";
import type { SpotRequestRow } from "../rows.ts";
import { checkTagSpecifications, describeTagList, tagsFor } from "../tags.ts";
import { once } from "../tokens.ts";
import { HOUR_MS, type World } from "../world.ts";
import { echoInterfaces } from "./fleet-echo.ts";
import { launchProblem } from "./fleet-rules.ts";
import { refuseId } from "./ids.ts";
import { type Listing, listRows } from "./listing.ts";

const ONE_TIME_VALIDITY_MS = 7 * 24 * HOUR_MS;

export function requestSpotInstances(
  world: World,
  input: Input<"RequestSpotInstances">,
): Output<"RequestSpotInstances"> {
  const ids = once(world, "RequestSpotInstances", input, () => {
    checkRequest(world, input);
    return Array.from({ length: input.InstanceCount ?? 1 }, () => createRequest(world, input).id);
  });
  return { SpotInstanceRequests: world.spotRequests.getAll(ids).map((request) => describeRequest(world, request)) };
}

function checkRequest(world: World, input: Input<"RequestSpotInstances">): void {
  const { InstanceCount = 1, SpotPrice, Type, InstanceInterruptionBehavior: behaviour, ValidUntil } = input;
  const launch = { ...launchOfSpotRequest(required(input.LaunchSpecification, "LaunchSpecification")), SpotPrice };
  const imageId = required(launch.ImageId, "ImageId");
  const problem = launchProblem(world, launch);
  if (problem) throw invalidValue(problem);
  if (imageOf(world, imageId).missing) refuseId("ami", imageId);
  if (!Number.isInteger(InstanceCount) || InstanceCount < 1) throw invalidValue("InstanceCount must be at least 1.");
  if (Type && Type !== "one-time" && Type !== "persistent") throw invalidValue(`Invalid request type: ${Type}`);
  if (ValidUntil && ValidUntil.getTime() <= world.time) throw invalidValue("ValidUntil is in the past.");
  if (behaviour && !["terminate", "stop", "hibernate"].includes(behaviour)) {
    throw invalidValue(`Invalid interruption behavior: ${behaviour}`);
  }
  if (behaviour && behaviour !== "terminate" && Type !== "persistent") {
    throw new Ec2Error("InvalidParameterCombination", `The behavior ${behaviour} requires a persistent request.`);
  }
  checkTagSpecifications(input.TagSpecifications, "spot-instances-request");
  if (InstanceCount > Math.min(roomFor(world, launch.InstanceType || "m1.small"), world.quotas.capacityPerFleet)) {
    throw new Ec2Error("MaxSpotInstanceCountExceeded", "Max spot instance count exceeded");
  }
}

function createRequest(world: World, input: Input<"RequestSpotInstances">): SpotRequestRow {
  const type = input.Type || "one-time";
  const request = world.spotRequests.insert({
    id: world.random.id("sir"),
    createdAt: world.time,
    type,
    state: "open",
    stateSince: world.time,
    status: "pending-evaluation",
    specification: input.LaunchSpecification ?? {},
    interruption: input.InstanceInterruptionBehavior || "terminate",
    price: input.SpotPrice ? Number(input.SpotPrice) : undefined,
    validFrom: input.ValidFrom,
    validUntil: input.ValidUntil ?? (type === "one-time" ? new Date(world.time + ONE_TIME_VALIDITY_MS) : undefined),
    clientToken: input.ClientToken,
    tags: tagsFor(input.TagSpecifications, "spot-instances-request"),
  });
  world.wake(request.id);
  return request;
}

export function describeSpotInstanceRequests(
  world: World,
  input: Input<"DescribeSpotInstanceRequests">,
): Output<"DescribeSpotInstanceRequests"> {
  const listing: Listing<SpotRequestRow> = {
    table: world.spotRequests,
    filters: {
      "spot-instance-request-id": (request) => request.id,
      "instance-id": (request) => request.instanceId,
      state: (request) => request.state,
      "status-code": (request) => request.status,
      type: (request) => request.type,
    },
    shortcuts: { "spot-instance-request-id": (id) => [id] },
    onUnknown: (id) => refuseId("sir", id),
  };
  const { items, NextToken } = listRows(world, listing, input.SpotInstanceRequestIds, input);
  return { SpotInstanceRequests: items.map((request) => describeRequest(world, request)), NextToken };
}

function describeRequest(world: World, request: SpotRequestRow): SpotInstanceRequest {
  const { SecurityGroupIds = [], SecurityGroups = [], UserData: _writeOnly, ...launch } = request.specification;
  const groups = [
    ...SecurityGroupIds.map((GroupId) => ({ GroupId })),
    ...SecurityGroups.map((GroupName) => ({ GroupName })),
  ];
  return {
    SpotInstanceRequestId: request.id,
    State: request.state,
    Status: {
      Code: request.status,
      Message: request.fault ?? `The request's status is ${request.status}.`,
      UpdateTime: new Date(request.stateSince),
    },
    Fault: request.fault ? { Code: "InvalidParameterValue", Message: request.fault } : undefined,
    Type: request.type,
    CreateTime: new Date(request.createdAt),
    ValidFrom: request.validFrom,
    ValidUntil: request.validUntil,
    InstanceId: request.instanceId,
    LaunchedAvailabilityZone: world.instances.get(request.instanceId)?.machine.zone,
    InstanceInterruptionBehavior: request.interruption,
    ProductDescription: "Linux/UNIX",
    // Recorded answers have six decimals. Without a cap of its own, a request has the On-Demand price.
    SpotPrice: (request.price ?? hardwareOf(launch.InstanceType || "m1.small").onDemandPrice).toFixed(6),
    LaunchSpecification: {
      ...launch,
      Monitoring: launch.Monitoring ?? { Enabled: false },
      SecurityGroups: groups.length > 0 ? groups : undefined,
      NetworkInterfaces: echoInterfaces(world.behaviour, launch.NetworkInterfaces),
    },
    Tags: describeTagList(request.tags),
  };
}

export function cancelSpotInstanceRequests(
  world: World,
  input: Input<"CancelSpotInstanceRequests">,
): Output<"CancelSpotInstanceRequests"> {
  const ids = required(input.SpotInstanceRequestIds, "SpotInstanceRequestId");
  const requests = ids.map((id) => world.writable(world.spotRequests, id) ?? refuseId("sir", id));
  for (const request of requests) cancelSpotRequest(world, request);
  return {
    CancelledSpotInstanceRequests: requests.map(({ id, state }) => ({
      SpotInstanceRequestId: id,
      State: state === "cancelled" ? state : "closed",
    })),
  };
}
