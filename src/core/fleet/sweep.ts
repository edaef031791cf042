// A sweep is one look at every instance and volume of a fleet. Most take one read. EC2 lists 500 volumes a call, so with
// more than a step has time for, each read takes the next slice, and the record keeps the place.
import { firstWithin } from "../../lib/collections.ts";
import type { LiveFleet } from "../../model/fleet.ts";
import { type Instance, type Inventory, instancesOf, launchTime } from "../../model/observation.ts";
import type { World } from "../world.ts";
import { tagsVolumes } from "./instance-tags.ts";

export const VOLUMES_PER_READ: number = 10_000;

type Specs = Pick<World, "spec">;

/** The instances whose volumes are read next, and whether that ends the sweep. */
export function sliceOf(
  fleet: LiveFleet,
  instances: readonly Instance[],
  world: Specs,
): { slice: Instance[]; isLast: boolean } {
  if (!tagsVolumes(fleet, world)) return { slice: [], isLast: true };
  const { after = "" } = fleet.tagging.sweep ?? {};
  const left = instances.filter(({ facts }) => facts.id > after).sort((a, b) => (a.facts.id < b.facts.id ? -1 : 1));
  const slice = firstWithin(left, VOLUMES_PER_READ, ({ volumeIds }) => volumeIds.length);
  return { slice, isLast: slice.length === left.length };
}

/** This read has left nothing to repair. Once a sweep is over, a tag that its instances lose is drift. */
export function swept(fleet: LiveFleet, inventory: Inventory, world: World): LiveFleet {
  const { sweep, earlier, edited, taggedThrough = 0, sweepsInDoubt = 0 } = fleet.tagging;
  // An edit has made the sweep start again, and this read is of another slice.
  if (sweep && world.observedAt <= sweep.since) return fleet;
  const instances = instancesOf(inventory, fleet.id);
  const { slice, isLast } = sliceOf(fleet, instances, world);
  const { since = world.observedAt, through: begun = lastLaunchOf(instances) } = sweep ?? {};
  const unseen = [
    // A pending instance may not have its volumes yet.
    ...instances.filter(({ facts }) => facts.state === "pending"),
    // The volumes of a fleet whose id this very read has found were not asked about.
    ...slice.filter(({ volumeIds }) => !volumeIds.every((id) => inventory.volumeTags.has(id))),
  ];
  const through = unseen.reduce((latest, instance) => Math.min(latest, launchTime(instance) - 1), begun);
  const tagging = { ...fleet.tagging, edited: edited && world.observedAt <= edited.until ? edited : undefined };
  if (!isLast)
    return { ...fleet, tagging: { ...tagging, sweep: { after: slice.at(-1)?.facts.id ?? "", since, through } } };
  return {
    ...fleet,
    tagging: {
      ...tagging,
      sweep: undefined,
      sweepsInDoubt: sweepsInDoubt > 1 ? sweepsInDoubt - 1 : undefined,
      earlier: earlier && since <= earlier.until ? earlier : undefined,
      taggedThrough: Math.max(taggedThrough, through) || undefined,
    },
  };
}

/** This read shows drift. If it is of one slice, the others may have more, until the next whole sweep has shown none. */
export function doubted(fleet: LiveFleet, inventory: Inventory, world: Specs): LiveFleet {
  const isWhole = !fleet.tagging.sweep && sliceOf(fleet, instancesOf(inventory, fleet.id), world).isLast;
  return isWhole ? fleet : { ...fleet, tagging: { ...fleet.tagging, sweepsInDoubt: 2 } };
}

/** A sweep for new instances or for an edit goes on at once. One that only looks for drift takes a slice each scan. */
export function isSweepOwed({ tagging: { sweep, earlier, taggedThrough = 0 } }: LiveFleet): boolean {
  return sweep !== undefined && (earlier !== undefined || sweep.through > taggedThrough);
}

export function lastLaunchOf(instances: readonly Instance[]): number {
  return instances.reduce((latest, instance) => Math.max(latest, launchTime(instance)), 0);
}
