// Each resource works out from its own row what is due, so a spare wake-up does no harm and no schedule is stored.
import { offerFreedQuota } from "../quota.ts";
import { ACTIVITY_KEPT_MS } from "../scaling/activities.ts";
import { advanceAlarm } from "../scaling/alarms.ts";
import { advanceTarget } from "../scaling/target.ts";
import { wakeScaling } from "../scaling/wake.ts";
import { forgetToken } from "../tokens.ts";
import type { World } from "../world.ts";
import { advanceFleet, forgetFleet } from "./fleet.ts";
import { advanceInstance } from "./instance.ts";
import { advanceSpotRequest } from "./spot-request.ts";

/** Plays, in order and each at its own moment, everything that falls due up to `time`. */
export function advanceTo(world: World, time: number): void {
  for (let due = world.transitions.takeDue(time); due; due = world.transitions.takeDue(time)) {
    world.time = Math.max(world.time, due.at);
    advance(world, due.id);
    offerFreedQuota(world);
  }
  world.time = time;
  for (let due = world.purges.takeDue(time); due; due = world.purges.takeDue(time)) purge(world, due.id);
}

/** For when a dial has turned or the world was loaded, and anything may have become possible. */
export function wakeEverything(world: World): void {
  for (const table of [world.instances, world.spotRequests, world.fleets, world.alarms, world.scalableTargets]) {
    for (const { id } of table.all()) world.wake(id);
  }
  for (const { id, createdAt } of world.activities.all()) world.purges.add(id, createdAt + ACTIVITY_KEPT_MS);
}

function advance(world: World, id: string): void {
  const fleet = world.fleets.get(id);
  const instance = world.instances.get(id);
  const request = world.spotRequests.get(id);
  const alarm = world.alarms.get(id);
  const target = world.scalableTargets.get(id);
  if (fleet) advanceFleet(world, fleet);
  if (instance) advanceInstance(world, instance);
  if (request) advanceSpotRequest(world, request);
  if (alarm) advanceAlarm(world, alarm);
  if (target) advanceTarget(world, target);
  wakeScaling(world, fleet?.id ?? instance?.fleetId);
}

function purge(world: World, id: string): void {
  const fleet = world.fleets.get(id);
  if (fleet) forgetFleet(world, fleet);
  const requestToken = world.spotRequests.get(id)?.clientToken;
  world.instances.delete(id);
  world.spotRequests.delete(id);
  world.activities.delete(id);
  forgetToken(world, "RequestSpotFleet", fleet?.config.ClientToken);
  forgetToken(world, "RequestSpotInstances", requestToken);
}
