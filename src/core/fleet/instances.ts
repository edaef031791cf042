// What a resource's instances need, given their list.
import { digest } from "../../lib/digest.ts";
import { type Fleet, isLive, type LiveFleet } from "../../model/fleet.ts";
import { type Instance, type Inventory, instancesOf, isAlive, launchTime } from "../../model/observation.ts";
import { INSTANCE_TAGS } from "../../model/repairs.ts";
import { type Resource, servingOf, withBackoff } from "../../model/resource.ts";
import { currentVersions } from "../../model/templates.ts";
import { heldUntil } from "../backoff.ts";
import { newestPolicy } from "../goal.ts";
import type { Need } from "../need.ts";
import { TIMING } from "../timing.ts";
import type { World } from "../world.ts";
import { countInstances } from "./count.ts";
import { type SettingRepair, settingFaults, settingRepairs } from "./instance-settings.ts";
import { repairsFor, type TagRepair, tagFaults, tagsVolumes } from "./instance-tags.ts";
import { hasCapacity } from "./life.ts";
import { outdatedTemplates } from "./templates.ts";

export function recordInstances(resource: Resource, world: World): Resource {
  const { inventory } = world;
  if (!inventory) return resource;
  const serving = servingOf(resource);
  const instances = instancesOf(inventory, serving?.id);
  const untagged = resource.fleets.filter(
    (fleet) => isRunning(fleet) && repairsOf(resource, fleet, inventory, world).length > 0,
  );
  const recorded: Resource = {
    ...countInstances(resource, world),
    fleets: resource.fleets.map((fleet) =>
      isRunning(fleet) && !untagged.includes(fleet) ? tagged(fleet, inventory, world) : fleet,
    ),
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

  const repairs = repairsOf(resource, fleet, inventory, world);
  const { last, edited } = fleet.tagging;
  if (resource.paused) return [];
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

export function repairsOf(
  resource: Resource,
  fleet: LiveFleet,
  inventory: Inventory,
  world: Pick<World, "spec" | "traits">,
): (TagRepair | SettingRepair)[] {
  const policy = newestPolicy(resource, world);
  const heals = policy.heals && !policy.conceded?.includes(INSTANCE_TAGS);
  return [
    ...repairsFor(tagFaults(fleet, policy, inventory, world), { ...policy, heals }),
    ...settingRepairs(settingFaults(fleet, policy, inventory, world), policy),
  ];
}

function isRunning(fleet: Fleet): fleet is LiveFleet {
  return isLive(fleet) && fleet.role !== "retiring" && isAlive(fleet.observed);
}

/** No repair is left, so from now on a tag that these instances lose is drift. */
function tagged(fleet: LiveFleet, inventory: Inventory, world: World): LiveFleet {
  const { earlier, edited, taggedThrough } = fleet.tagging;
  const instances = instancesOf(inventory, fleet.id);
  // A pending instance may not have its volumes yet.
  const haveStarted = instances.length > 0 && instances.every(({ facts }) => facts.state !== "pending");
  // The volumes of a fleet whose id this very read has found were not asked about.
  const haveBeenRead =
    !tagsVolumes(fleet, world) ||
    instances.every(({ volumeIds }) => volumeIds.every((id) => inventory.volumeTags.has(id)));
  const tagging = {
    ...fleet.tagging,
    earlier: earlier && world.observedAt <= earlier.until ? earlier : undefined,
    edited: edited && world.observedAt <= edited.until ? edited : undefined,
    taggedThrough: haveStarted && haveBeenRead ? Math.max(taggedThrough ?? 0, lastLaunchOf(instances)) : taggedThrough,
  };
  return { ...fleet, tagging };
}

export function lastLaunchOf(instances: readonly Instance[]): number {
  return instances.reduce((latest, instance) => Math.max(latest, launchTime(instance)), 0);
}
