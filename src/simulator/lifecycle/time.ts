// Each resource works out from its own row what is due, so a spare wake-up does no harm and no schedule is stored.
import { offerFreedQuota } from "../quota.ts";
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
  for (const table of [world.instances, world.spotRequests, world.fleets]) {
    for (const { id } of table.all()) world.wake(id);
  }
}

function advance(world: World, id: string): void {
  const fleet = world.fleets.get(id);
  const instance = world.instances.get(id);
  const request = world.spotRequests.get(id);
  if (fleet) advanceFleet(world, fleet);
  if (instance) advanceInstance(world, instance);
  if (request) advanceSpotRequest(world, request);
}

function purge(world: World, id: string): void {
  const fleet = world.fleets.get(id);
  if (fleet) forgetFleet(world, fleet);
  const requestToken = world.spotRequests.get(id)?.clientToken;
  world.instances.delete(id);
  world.spotRequests.delete(id);
  forgetToken(world, "RequestSpotFleet", fleet?.config.ClientToken);
  forgetToken(world, "RequestSpotInstances", requestToken);
}
