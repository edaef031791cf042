import type {
  CancelBatchErrorCode,
  CancelSpotFleetRequestsErrorItem,
  CancelSpotFleetRequestsSuccessItem,
} from "@aws-sdk/client-ec2";
import type { Input, Output } from "../api.ts";
import { Ec2Error, invalidConfig, invalidValue, required } from "../errors.ts";
import { reportFleetChange } from "../events.ts";
import { cancelFleet, moveFleetTo } from "../lifecycle/fleet.ts";
import { unnoticedLosses } from "../lifecycle/scale-in.ts";
import type { FleetConfig, FleetRow } from "../rows.ts";
import { tagsFor } from "../tags.ts";
import { once } from "../tokens.ts";
import { copyWithoutEmptyStrings } from "../values.ts";
import { isLive, type World } from "../world.ts";
import { acceptTemplates, checkFleetConfig, checkRole } from "./fleet-rules.ts";
import { isFleetId, refuseId } from "./ids.ts";

export function requestSpotFleet(world: World, input: Input<"RequestSpotFleet">): Output<"RequestSpotFleet"> {
  const sent = required(input.SpotFleetRequestConfig, "SpotFleetRequestConfig");
  const config = { ...sent, TargetCapacity: required(sent.TargetCapacity, "TargetCapacity") };
  const [id] = once(world, "RequestSpotFleet", config, () => [createFleet(world, config).id]);
  return { SpotFleetRequestId: id };
}

function exceedsQuota(world: World, moreFleets: number, moreCapacity: number): boolean {
  const [fleets = 0, capacity = 0] = world.fleets.usage;
  const { quotas } = world;
  return (
    (moreFleets > 0 && fleets + moreFleets > quotas.fleets) ||
    (moreCapacity > 0 && capacity + moreCapacity > quotas.totalCapacity)
  );
}

function quotaError(): Ec2Error {
  return new Ec2Error(
    "MaxSpotFleetRequestCountExceeded",
    "The limit on Spot Fleets or their total capacity is reached.",
  );
}

function createFleet(world: World, config: FleetConfig): FleetRow {
  checkRole(world, config.IamFleetRole);
  const templateIds = acceptTemplates(world, config.LaunchTemplateConfigs);
  checkFleetConfig(world, config);
  if (config.ValidUntil && config.ValidUntil.getTime() <= world.time) throw invalidConfig("ValidUntil is in the past.");
  // The API reference has an error for this, while the user guide says that the request is cancelled at once.
  const overQuota = exceedsQuota(world, 1, config.TargetCapacity);
  if (overQuota && world.behaviour.overQuota === "refuse") throw quotaError();

  const fleet = world.fleets.insert({
    id: `sfr-${world.random.uuid()}`,
    createdAt: world.time,
    config,
    templateIds,
    state: "submitted",
    stateSince: world.time,
    shortSince: world.time,
    instanceIds: [],
    fulfilled: 0,
    onDemandFulfilled: 0,
    launched: { spot: 0, "on-demand": 0 },
    historyStart: 0,
    historyEnd: 0,
    tags: tagsFor(config.TagSpecifications, "spot-fleet-request"),
  });
  reportFleetChange(world, fleet, "submitted");
  if (overQuota) moveFleetTo(world, fleet, "cancelled");
  world.wake(fleet.id);
  return fleet;
}

export function modifySpotFleetRequest(
  world: World,
  input: Input<"ModifySpotFleetRequest">,
): Output<"ModifySpotFleetRequest"> {
  const id = required(input.SpotFleetRequestId, "SpotFleetRequestId");
  const fleet = world.writable(world.fleets, id) ?? refuseId("sfr", id);
  const { TargetCapacity, OnDemandTargetCapacity, ExcessCapacityTerminationPolicy, LaunchTemplateConfigs, Context } =
    input;
  const changes = copyWithoutEmptyStrings({
    TargetCapacity,
    OnDemandTargetCapacity,
    ExcessCapacityTerminationPolicy,
    LaunchTemplateConfigs,
    Context,
  });
  // EC2's words, from jenkinsci/ec2-fleet-plugin#131 and terraform-provider-aws#21944.
  if (fleet.config.Type === "request") {
    throw new Ec2Error("FleetNotInModifiableState", `Fleet Request: ${id} is not a modifiable fleet request type.`);
  }
  if (Object.keys(changes).length === 0) {
    throw new Ec2Error("InvalidParameterCombinationException", "No attributes specified.");
  }
  if (fleet.state !== "active") {
    throw new Ec2Error("FleetNotInModifiableState", `Fleet Request: ${id} is ${fleet.state} and cannot be modified.`);
  }
  const config = { ...fleet.config, ...changes, TargetCapacity: TargetCapacity ?? fleet.config.TargetCapacity };
  const templateIds = acceptTemplates(world, changes.LaunchTemplateConfigs);
  checkFleetConfig(world, config);
  if (exceedsQuota(world, 0, config.TargetCapacity - fleet.config.TargetCapacity)) throw quotaError();

  const { omittedExcessPolicy, modifyKeepsExcessPolicy } = world.behaviour;
  const ownPolicy = fleet.config.ExcessCapacityTerminationPolicy;
  const policy = ExcessCapacityTerminationPolicy || (omittedExcessPolicy === "fleet" ? ownPolicy : undefined);
  if (!modifyKeepsExcessPolicy) config.ExcessCapacityTerminationPolicy = ownPolicy;
  const terminateExcess = policy?.toLowerCase() !== "notermination";
  const unnoticed = unnoticedLosses(world, fleet, config.TargetCapacity);
  const wasInError = fleet.activity === "error";
  world.fleets.update(fleet, { modification: { config, templateIds, terminateExcess, unnoticed, wasInError } });
  moveFleetTo(world, fleet, "modifying", "modify_in_progress");
  return { Return: true };
}

/** EC2 API reference, `CancelSpotFleetRequests`: a fleet that cannot be cancelled is named inside a successful reply. */
export function cancelSpotFleetRequests(
  world: World,
  input: Input<"CancelSpotFleetRequests">,
): Output<"CancelSpotFleetRequests"> {
  const ids = required(input.SpotFleetRequestIds, "SpotFleetRequestId");
  const terminate = required(input.TerminateInstances, "TerminateInstances");
  if (ids.length > 100) throw invalidValue("At most 100 Spot Fleet requests can be cancelled at once.");
  const successes: CancelSpotFleetRequestsSuccessItem[] = [];
  const failures: CancelSpotFleetRequestsErrorItem[] = [];
  for (const id of new Set(ids)) {
    const fleet = world.writable(world.fleets, id);
    const code = fleet
      ? cancelObstacle(world, fleet)
      : isFleetId(id)
        ? "fleetRequestIdDoesNotExist"
        : "fleetRequestIdMalformed";
    if (!fleet || code) {
      failures.push({ SpotFleetRequestId: id, Error: { Code: code, Message: `${id} was not cancelled: ${code}` } });
      continue;
    }
    const previous = fleet.state;
    if (isCancellable(fleet)) cancelFleet(world, fleet, terminate);
    successes.push({
      SpotFleetRequestId: id,
      PreviousSpotFleetRequestState: previous,
      CurrentSpotFleetRequestState: fleet.state,
    });
  }
  return { SuccessfulFleetRequests: successes, UnsuccessfulFleetRequests: failures };
}

/** A second cancel can terminate what the first left running: getmoto/moto#4715. */
function isCancellable(fleet: FleetRow): boolean {
  return isLive(fleet) || fleet.state === "cancelled_running";
}

function cancelObstacle(world: World, fleet: FleetRow): CancelBatchErrorCode | undefined {
  const { refuseRepeatedCancel, refuseCancelWhileSubmitted } = world.behaviour;
  if (world.dials.cancelFails(fleet.id)) return "unexpectedError";
  const refused = isCancellable(fleet)
    ? fleet.state === "submitted" && refuseCancelWhileSubmitted
    : refuseRepeatedCancel;
  return refused ? "fleetRequestNotInCancellableState" : undefined;
}
