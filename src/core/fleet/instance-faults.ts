// What a fleet's instances and volumes lack, and how much of that we may mend.
import type { LiveFleet } from "../../model/fleet.ts";
import type { Inventory } from "../../model/observation.ts";
import { INSTANCE_TAGS } from "../../model/repairs.ts";
import type { Resource } from "../../model/resource.ts";
import { newestPolicy } from "../goal.ts";
import { reused } from "../reuse.ts";
import type { World } from "../world.ts";
import { type SettingFault, type SettingRepair, settingFaults, settingRepairs } from "./instance-settings.ts";
import { repairsFor, type TagFault, type TagRepair, tagFaults } from "./instance-tags.ts";

type Sight = Pick<World, "spec" | "traits"> & { inventory?: Inventory };

interface Faults {
  tags: TagFault[];
  settings: SettingFault[];
}

/** None while the instances are not in view. */
export const instanceFaults: (resource: Resource, fleet: LiveFleet, world: Sight) => Faults = reused(
  (resource, fleet, world) => {
    const { inventory } = world;
    if (!inventory) return { tags: [], settings: [] };
    const policy = newestPolicy(resource, world);
    return {
      tags: tagFaults(fleet, policy, inventory, world),
      settings: settingFaults(fleet, policy, inventory, world),
    };
  },
);

export function repairsOf(resource: Resource, fleet: LiveFleet, world: Sight): (TagRepair | SettingRepair)[] {
  const { tags, settings } = instanceFaults(resource, fleet, world);
  const policy = newestPolicy(resource, world);
  const heals = policy.heals && !policy.conceded?.includes(INSTANCE_TAGS);
  return [...repairsFor(tags, heals), ...settingRepairs(settings, policy)];
}
