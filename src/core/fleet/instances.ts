// What a resource's instances need, given their list.
import { digest } from "../../lib/digest.ts";
import { type Fleet, isLive, type LiveFleet } from "../../model/fleet.ts";
import { instancesOf, isAlive } from "../../model/observation.ts";
import { type Resource, servingOf, withBackoff } from "../../model/resource.ts";
import { currentVersions } from "../../model/templates.ts";
import { heldUntil } from "../backoff.ts";
import type { Need } from "../need.ts";
import { TIMING } from "../timing.ts";
import type { World } from "../world.ts";
import { countInstances } from "./count.ts";
import { instanceFaults, repairsOf } from "./instance-faults.ts";
import { hasCapacity } from "./life.ts";
import { doubted, isSweepOwed, swept } from "./sweep.ts";
import { outdatedTemplates } from "./templates.ts";

export function recordInstances(resource: Resource, world: World): Resource {
  const { inventory } = world;
  if (!inventory) return resource;
  const serving = servingOf(resource);
  const instances = instancesOf(inventory, serving?.id);
  const untagged = resource.fleets.filter((fleet) => isRunning(fleet) && repairsOf(resource, fleet, world).length > 0);
  const recorded: Resource = {
    ...countInstances(resource, world),
    fleets: resource.fleets.map((fleet) => {
      if (!isRunning(fleet)) return fleet;
      const seen = instanceFaults(resource, fleet, world).tags.some(({ isDrift }) => isDrift)
        ? doubted(fleet, inventory, world)
        : fleet;
      return untagged.includes(fleet) ? seen : swept(seen, inventory, world);
    }),
    outdatedTemplates:
      serving &&
      outdatedTemplates(
        currentVersions(world.spec(serving.applied.spec), resource.templates),
        instances,
        inventory.templates ?? [],
      ),
  };
  return untagged.length === 0 ? withBackoff(recorded, "tag", undefined) : recorded;
}

export function instanceNeeds(resource: Resource, fleet: Fleet, world: World): Need[] {
  const { inventory, now } = world;
  if (!inventory || !isRunning(fleet)) return [];
  const isJustFulfilled = now < (fleet.timeline.firstFulfilledAt ?? 0) + TIMING.staleRead;
  if (isJustFulfilled && hasCapacity(fleet) && instancesOf(inventory, fleet.id).length === 0)
    return [{ unsettled: true, wakeAt: now + 1_000 }];

  const repairs = repairsOf(resource, fleet, world);
  const { last, edited } = fleet.tagging;
  if (resource.paused) return [];
  if (repairs.length === 0 && isSweepOwed(fleet)) return [{ unsettled: true, wakeAt: now + 1_000 }];
  // An edit that undoes the one before it looks done on a read from before both.
  if (repairs.length === 0)
    return edited && last && world.observedAt < last.at + TIMING.staleRead
      ? [{ wakeAt: last.at + TIMING.staleRead }]
      : [];
  // The very repairs that we have just made: the read is stale.
  if (last?.digest === digest(repairs) && world.observedAt < last.at + TIMING.staleRead)
    return [{ wakeAt: now + 2_000 }];
  const held = heldUntil(resource.backoffs.tag, now);
  return [held ? { wakeAt: held } : { task: { step: "TagInstances", token: fleet.token } }];
}

function isRunning(fleet: Fleet): fleet is LiveFleet {
  return isLive(fleet) && fleet.role !== "retiring" && isAlive(fleet.observed);
}
