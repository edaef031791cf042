// EC2 replaces an instance that dies, so a fleet whose instances all die young looks fulfilled. Only its launches tell.
import type { Launches, Serving } from "../../model/fleet.ts";
import { type Instance, instancesOf, isAlive, launchTime } from "../../model/observation.ts";
import type { Reason } from "../../model/reason.ts";
import { type Resource, servingOf, withFleet } from "../../model/resource.ts";
import { TIMING } from "../timing.ts";
import type { World } from "../world.ts";

const WATCHED = 10;
const MAX_LOSSES = 3;

export function watchLaunches(resource: Resource, { inventory, now }: World): Resource {
  const fleet = servingOf(resource);
  if (!inventory || !fleet?.observed || !isAlive(fleet.observed)) return resource;
  const accountedFor = new Set([
    ...resource.departures.flatMap(({ ids }) => ids),
    ...resource.notices.filter(({ reason }) => reason === "InterruptionWarning").map(({ instanceId }) => instanceId),
  ]);
  const read = { instances: instancesOf(inventory, fleet.id), target: fleet.observed.target, accountedFor };
  return withFleet(resource, { ...fleet, launches: nextLaunches(fleet.launches, read, now) });
}

export interface LaunchRead {
  instances: readonly Instance[];
  target: number;
  /** Those that we ended, or that EC2 reclaimed. */
  accountedFor: ReadonlySet<string>;
}

/** It changes only with a launch or a resize, and when a crash loop is over, so a quiet fleet costs no write. */
export function nextLaunches(known: Launches | undefined, read: LaunchRead, now: number): Launches | undefined {
  const { instances, target, accountedFor } = read;
  const newest = instances.toSorted((a, b) => launchTime(b) - launchTime(a)).slice(0, WATCHED);
  const at = newest[0] ? launchTime(newest[0]) : 0;
  if (at <= (known?.at ?? 0)) {
    const isOver = known && known.losses >= MAX_LOSSES && now >= known.at + TIMING.shortLife;
    return known && (isOver || known.target !== target) ? { ...known, ids: [], target, losses: 0 } : known;
  }
  const ids = newest.filter((one) => launchTime(one) > at - TIMING.shortLife).map(({ facts }) => facts.id);
  if (!known || at >= known.at + TIMING.shortLife) return { ids, at, target, losses: 0 };
  const present = new Set(instances.map(({ facts }) => facts.id));
  const isLoss = known.target === target && known.ids.some((id) => !present.has(id) && !accountedFor.has(id));
  return { ids, at, target, losses: known.losses + (isLoss ? 1 : 0) };
}

export function crashLoopOf({ id, launches }: Serving): Reason | undefined {
  if (!launches || launches.losses < MAX_LOSSES) return undefined;
  const message = `Instances of ${id} keep ending within minutes of their launch, with no interruption notice. Check the image and the user data, or roll back.`;
  return { reason: "LaunchFailing", message };
}
