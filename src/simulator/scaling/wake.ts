import type { World } from "../world.ts";
import { groupLabelsOf, peersOf } from "./load.ts";
import { RESOURCE_PREFIX } from "./names.ts";

/** For when a fleet or one of its instances has changed: wakes the alarms and targets that may care. */
export function wakeScaling(world: World, fleetId: string | undefined): void {
  if (world.alarms.size + world.scalableTargets.size === 0) return;
  const fleet = world.fleets.get(fleetId);
  for (const peer of fleet ? peersOf(world, fleet) : []) {
    for (const subject of [peer.id, ...groupLabelsOf(peer)]) {
      for (const id of world.alarms.idsWith("link", subject)) world.wake(id);
    }
    world.wake(world.scalableTargets.get(RESOURCE_PREFIX + peer.id)?.id);
  }
}
