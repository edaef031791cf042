// Moves a fleet's applied state on, once EC2 has shown the change or never needed to hear of it.
import { distinct } from "../../lib/collections.ts";
import type { LiveFleet, Tagging } from "../../model/fleet.ts";
import { isDead } from "../../model/observation.ts";
import { liveFleetWith, note, type Resource, withBackoff, withFleet } from "../../model/resource.ts";
import { type Target, unconfirmedWrite } from "../../model/writes.ts";
import { blueprintsOf, type Spec, same, templateConfigsOf } from "../../spec/index.ts";
import { assessFleet } from "../assess.ts";
import { reachesEc2 } from "../decide.ts";
import { newestPolicy } from "../goal.ts";
import { TIMING } from "../timing.ts";
import type { World } from "../world.ts";
import { withEdit } from "./instance-settings.ts";
import { alignmentOf } from "./patch.ts";
import { inLine, seen, shows, steadyObservation } from "./writes.ts";

type FleetStage = (resource: Resource, fleet: LiveFleet, world: World) => Resource;

export function confirmChanges(resource: Resource, world: World): Resource {
  return forEachLiveFleet(forEachLiveFleet(resource, confirmWrite, world), takeOnGoal, world);
}

function forEachLiveFleet(resource: Resource, stage: FleetStage, world: World): Resource {
  return resource.fleets.reduce((current, { token }) => {
    const fleet = liveFleetWith(current, token);
    return fleet ? stage(current, fleet, world) : current;
  }, resource);
}

function confirmWrite(resource: Resource, fleet: LiveFleet, world: World): Resource {
  const write = unconfirmedWrite(fleet.writes);
  if (!write || write.state === "partial") return resource;
  const live = steadyObservation(resource, fleet, world);
  if (!live || !shows(live, write.patch, resource, world)) return resource;
  const before = {
    spec: fleet.applied.spec,
    cover: fleet.applied.cover,
    capacity: fleet.applied.capacity,
    overlay: {},
  };
  // A template edit that was taken back before any read showed it has launched instances all the same.
  const takesEditBack =
    write.patch.settings.includes("launch_template_config") &&
    fleet.writes.inDoubt.some(({ spec }) => isTemplateEdit(before.spec, spec, world));
  const confirmed = { ...fleet, writes: seen(fleet.writes, write, before, world.now) };
  const refreshed = takesEditBack ? withRefresh(resource, confirmed, before.spec, world) : confirmed;
  return recordApplied(resource, refreshed, write.patch.target, world);
}

/** With nothing to send to EC2, the goal becomes the applied spec at once. */
function takeOnGoal(resource: Resource, fleet: LiveFleet, world: World): Resource {
  const assessment = assessFleet(resource, fleet, world);
  const { desired, decision, current } = assessment;
  if (resource.paused && reachesEc2(decision)) return resource;
  const { cover, capacity, hold } = fleet.applied;
  const target = { spec: desired.hash, cover, capacity, hold };
  if (alignmentOf(fleet, assessment).is === "in-line") {
    const repaired = fleet.role === "serving" ? withBackoff(resource, "repair", undefined) : resource;
    return recordApplied(
      repaired,
      { ...fleet, writes: inLine(fleet.writes, world.observedAt) },
      { ...target, hold: desired.hold, capacity: desired.steered },
      world,
    );
  }
  // An edit to a fleet that has ended is only stored.
  const isOver = fleet.role === "serving" && (isDead(fleet.observed) || current?.life === "ended");
  return isOver || !reachesEc2(decision) ? recordApplied(resource, fleet, target, world) : resource;
}

function recordApplied(
  resource: Resource,
  fleet: LiveFleet,
  { spec, cover, capacity, hold }: Omit<Target, "overlay">,
  world: World,
): Resource {
  const before = fleet.applied.spec;
  const refreshed = isTemplateEdit(before, spec, world) ? withRefresh(resource, fleet, before, world) : fleet;
  const respecified = spec === before ? fleet : withSpec(refreshed, spec, world);
  const applied = withFleet(resource, { ...respecified, applied: { ...respecified.applied, cover, capacity, hold } });
  if (cover === fleet.applied.cover || fleet.role === "retiring") return applied;
  const message =
    cover > 0
      ? `${cover} On-Demand units are asked for, to cover for missing Spot capacity.`
      : "The On-Demand cover was handed back.";
  return note(applied, "OnDemandFallback", message);
}

function withSpec(fleet: LiveFleet, spec: string, world: World): LiveFleet {
  const { error } = fleet.timeline;
  return {
    ...fleet,
    applied: { ...fleet.applied, spec, unread: undefined },
    // The edit gets its own time to clear an error.
    timeline: { ...fleet.timeline, error: error && { ...error, since: world.now } },
    tagging: { ...retagging(fleet, world.spec(spec), world), edited: withEdit(fleet, world.spec(spec), world) },
  };
}

function isTemplateEdit(from: string, to: string, world: World): boolean {
  return from !== to && !same(templateConfigsOf(world.spec(from)), templateConfigsOf(world.spec(to)));
}

/** A refresh that is under way goes on whatever the newest spec says, so that no half-rolled fleet is left behind. */
function withRefresh(resource: Resource, fleet: LiveFleet, before: string, world: World): LiveFleet {
  if (fleet.role !== "serving" || isDead(fleet.observed)) return fleet;
  const refreshes = fleet.refresh || newestPolicy(resource, world).rollout.refreshes;
  const refresh = refreshes ? { from: fleet.refresh?.from ?? before, at: world.now } : undefined;
  // How the old template's instances fared says nothing about the new one's.
  return { ...fleet, refresh, launches: undefined, crashes: undefined };
}

/** Remembers the old spec if its tags are on running instances or volumes, so that they can be taken off. */
function retagging({ applied, tagging }: LiveFleet, next: Spec, world: World): Tagging {
  const { tagsInstances } = world.traits(next);
  const ourTags = (spec: Spec): unknown =>
    blueprintsOf(spec).map(({ tags, volume_tags }) => ({ tags: tagsInstances ? undefined : tags, volume_tags }));
  if (same(ourTags(world.spec(applied.spec)), ourTags(next))) return tagging;
  return {
    ...tagging,
    sweep: tagging.sweep && { ...tagging.sweep, after: "", since: world.now },
    adoptedThrough: tagsInstances ? tagging.adoptedThrough : undefined,
    earlier: { specs: distinct([...(tagging.earlier?.specs ?? []), applied.spec]), until: world.now + TIMING.lostCall },
  };
}
