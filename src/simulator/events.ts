// Fleet history and EventBridge events. Shapes: EC2 user guide, "Spot Fleet event types" and "Spot Instance
// interruption notices"; sub-types: EC2 API reference, `EventInformation`.
import type { EventType } from "@aws-sdk/client-ec2";
import type { FleetRow, InstanceRow, SpotRequestRow } from "./rows.ts";
import type { HistoryMessage, SimulatorEvent } from "./types.ts";
import { HOUR_MS, type World } from "./world.ts";

export const HISTORY_KEPT_MS = 48 * HOUR_MS;

const DETAIL_TYPES: Record<EventType, string> = {
  fleetRequestChange: "EC2 Spot Fleet State Change",
  instanceChange: "EC2 Spot Fleet Instance Change",
  information: "EC2 Spot Fleet Information",
  error: "EC2 Spot Fleet Error",
};

const INFORMATION = new Set([
  "launchSpecUnusable",
  "fleetProgressHalted",
  "launchSpecTemporarilyBlacklisted",
  "registerWithLoadBalancersFailed",
]);

type Detail = SimulatorEvent["detail"];

export function historyKey(fleetId: string, number: number): string {
  return `${fleetId}/${number}`;
}

export function isError(message: HistoryMessage): boolean {
  return !INFORMATION.has(message.subType);
}

function emit(world: World, source: SimulatorEvent["source"], type: string, resource: string, detail: Detail): void {
  world.outbox.push({
    version: "0",
    id: world.random.uuid(),
    "detail-type": type,
    source,
    account: world.accountId,
    time: `${new Date(world.time).toISOString().slice(0, 19)}Z`,
    region: world.region,
    resources: [resource],
    detail,
  });
}

/** The fleet's id is in `resources` and nowhere else. */
function emitForFleet(world: World, fleetId: string, type: string, detail: Detail): void {
  const arn = `arn:aws:ec2:${world.region}:${world.accountId}:spot-fleet-request/${fleetId}`;
  emit(world, "aws.ec2spotfleet", type, arn, detail);
}

function record(world: World, fleet: FleetRow, type: EventType, message: HistoryMessage, instanceId?: string): void {
  const { id, historyEnd } = fleet;
  world.history.insert({ id: historyKey(id, historyEnd), createdAt: world.time, type, ...message, instanceId });
  let { historyStart } = fleet;
  while ((world.history.get(historyKey(id, historyStart))?.createdAt ?? world.time) < world.time - HISTORY_KEPT_MS) {
    world.history.delete(historyKey(id, historyStart++));
  }
  world.fleets.update(fleet, { historyStart, historyEnd: historyEnd + 1 });
  emitForFleet(world, id, DETAIL_TYPES[type], {
    ...(instanceId && { "instance-id": instanceId }),
    ...(message.description && { description: message.description }),
    "sub-type": message.subType,
  });
}

export function reportFleetChange(world: World, fleet: FleetRow, subType: string): void {
  record(world, fleet, "fleetRequestChange", { subType, description: "" });
}

export function reportProblem(world: World, fleet: FleetRow, message: HistoryMessage): void {
  record(world, fleet, isError(message) ? "error" : "information", message);
}

export function reportFleetInstance(world: World, instance: InstanceRow, subType: string): void {
  const fleet = world.fleets.get(instance.fleetId);
  if (!fleet) return;
  const { instanceType, imageId: image, zone: availabilityZone } = instance.machine;
  const description = JSON.stringify({ instanceType, image, productDescription: "Linux/UNIX", availabilityZone });
  record(world, fleet, "instanceChange", { subType, description }, instance.id);
}

export function reportFleetSpotRequest(world: World, request: SpotRequestRow, subType: string): void {
  if (!request.fleetId || !world.fleets.get(request.fleetId)) return;
  emitForFleet(world, request.fleetId, "EC2 Spot Fleet Spot Instance Request Change", {
    "spot-instance-request-id": request.id,
    description: `SpotInstanceRequestId ${request.id}, Status: ${request.status}`,
    "sub-type": subType,
  });
}

function instanceArn(world: World, instance: InstanceRow): string {
  return `arn:aws:ec2:${world.region}:${world.accountId}:instance/${instance.id}`;
}

export function reportInstanceState(world: World, instance: InstanceRow, state: string): void {
  const detail = { "instance-id": instance.id, state };
  emit(world, "aws.ec2", "EC2 Instance State-change Notification", instanceArn(world, instance), detail);
}

export function reportInterruption(world: World, instance: InstanceRow, action: string): void {
  // The guide's example has this irregular ARN: a zone for the region, and no account.
  const arn = `arn:aws:ec2:${instance.machine.zone}:instance/${instance.id}`;
  const detail = { "instance-id": instance.id, "instance-action": action };
  emit(world, "aws.ec2", "EC2 Spot Instance Interruption Warning", arn, detail);
  reportFleetInstance(world, instance, "termination_notified");
}

export function reportRebalance(world: World, instance: InstanceRow): void {
  const detail = { "instance-id": instance.id };
  emit(world, "aws.ec2", "EC2 Instance Rebalance Recommendation", instanceArn(world, instance), detail);
}
