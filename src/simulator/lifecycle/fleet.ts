// A fleet's states: EC2 user guide, "EC2 Fleet and Spot Fleet request states".
import { historyKey, reportFleetChange } from "../events.ts";
import type { FleetRow } from "../rows.ts";
import { wakeScaling } from "../scaling/wake.ts";
import type { FleetState } from "../types.ts";
import { HOUR_MS, isLive, NEVER, type World } from "../world.ts";
import { countCapacity, isShort, maintainCapacity } from "./capacity.ts";
import { isEnding, noteEnd, releaseVolumes, terminateInstance } from "./instance.ts";
import { scaleIn } from "./scale-in.ts";

/** EC2 API reference, `DescribeSpotFleetRequests`. */
const CANCELLED_KEPT_MS = 48 * HOUR_MS;

/** Recorded answers have no `ActivityStatus` in `modifying`, `cancelled_terminating` or `cancelled`. */
export function moveFleetTo(world: World, fleet: FleetRow, state: FleetState, subType: string = state): void {
  const activity = state === "cancelled_running" ? fleet.activity : undefined;
  world.fleets.update(fleet, { state, stateSince: world.time, activity });
  if (state !== "failed") reportFleetChange(world, fleet, subType);
  world.wake(fleet.id);
}

export function cancelFleet(world: World, fleet: FleetRow, terminate: boolean): void {
  const state = terminate ? "cancelled_terminating" : "cancelled_running";
  if (fleet.state === state) return;
  world.fleets.update(fleet, { modification: undefined });
  moveFleetTo(world, fleet, state);
}

export function advanceFleet(world: World, fleet: FleetRow): void {
  const { ValidUntil, TerminateInstancesWithExpiration = false } = fleet.config;
  if (isLive(fleet) && world.reached(fleet.id, ValidUntil?.getTime() ?? NEVER)) {
    reportFleetChange(world, fleet, "expired");
    cancelFleet(world, fleet, TerminateInstancesWithExpiration);
  }
  countCapacity(world, fleet);
  if (fleet.state === "submitted") activate(world, fleet);
  else if (fleet.state === "modifying") finishModifying(world, fleet);
  else if (fleet.state === "active") run(world, fleet);
  else windUp(world, fleet);
}

function activate(world: World, fleet: FleetRow): void {
  const validFrom = world.behaviour.beforeValidFrom === "submitted" ? fleet.config.ValidFrom?.getTime() : 0;
  const due = Math.max(fleet.stateSince + world.timings.activationMs, validFrom ?? 0);
  if (!world.dials.isHeld(fleet) && world.reached(fleet.id, due)) moveFleetTo(world, fleet, "active");
}

/** Until now Describe has shown the old capacity: jenkinsci/ec2-fleet-plugin#159. */
function finishModifying(world: World, fleet: FleetRow): void {
  if (world.dials.isHeld(fleet) || !world.reached(fleet.id, fleet.stateSince + world.timings.modifyMs)) return;
  const {
    config = fleet.config,
    templateIds = fleet.templateIds,
    terminateExcess,
    unnoticed,
    wasInError,
  } = fleet.modification ?? {};
  world.fleets.update(fleet, { config, templateIds, modification: undefined, shortSince: fleet.stateSince });
  moveFleetTo(world, fleet, "active", "modify_succeeded");
  if (wasInError && world.behaviour.errorLingersMs > 0) world.fleets.update(fleet, { activity: "error" });
  if (terminateExcess) scaleIn(world, fleet, unnoticed);
}

function run(world: World, fleet: FleetRow): void {
  const before = fleet.launched;
  maintainCapacity(world, fleet);
  if (fleet.launched !== before) reportFleetChange(world, fleet, "progress");
  const spent = fleet.config.Type === "request" && fleet.instanceIds.length === 0 && !isShort(world, fleet);
  if (spent && world.behaviour.spentRequestFleet === "cancelled") moveFleetTo(world, fleet, "cancelled");
}

function windUp(world: World, fleet: FleetRow): void {
  for (const instance of world.instances.getAll(fleet.instanceIds)) {
    // Stopped instances are terminated whichever way the fleet was cancelled.
    if (fleet.state !== "cancelled_running" || instance.state === "stopped") {
      terminateInstance(world, instance, "cancel");
    }
  }
  if (fleet.instanceIds.length > 0 || world.dials.isHeld(fleet)) return;
  if (fleet.state === "cancelled" || fleet.state === "failed") {
    world.purges.add(fleet.id, fleet.stateSince + CANCELLED_KEPT_MS);
  } else if (world.reached(fleet.id, fleet.stateSince + world.timings.terminateMs)) {
    moveFleetTo(world, fleet, "cancelled");
  }
}

/** Removes the fleet and whatever it still has, without a word. */
export function forgetFleet(world: World, fleet: FleetRow): void {
  for (const instance of world.instances.getAll(fleet.instanceIds)) {
    if (!isEnding(instance)) noteEnd(world, instance, "crash");
    releaseVolumes(world, instance);
    world.instances.update(instance, { state: "terminated", stateSince: world.time, notice: undefined });
    world.wake(instance.id);
    world.wake(instance.spotRequestId);
  }
  for (let number = fleet.historyStart; number < fleet.historyEnd; number++) {
    world.history.delete(historyKey(fleet.id, number));
  }
  wakeScaling(world, fleet.id);
  world.transitions.remove(fleet.id);
  world.fleets.delete(fleet.id);
}
