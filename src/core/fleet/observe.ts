// Takes what EC2 described into the record.
import { capacityOf, withCover } from "../../model/capacity.ts";
import { type Fleet, hasId, isLive, isOutgoing, type LiveFleet, type Timeline } from "../../model/fleet.ts";
import { instancesOf, isAlive, isDead, type Observation, type Observed } from "../../model/observation.ts";
import type { Reason } from "../../model/reason.ts";
import { note, type Resource, withBackoff, withFleet } from "../../model/resource.ts";
import { unconfirmedWrite } from "../../model/writes.ts";
import { endsExcess, hasExpired, startsAt } from "../../spec/index.ts";
import { TIMING } from "../timing.ts";
import type { World } from "../world.ts";
import { hasWholeTarget, isFulfilled, lacksCapacity } from "./life.ts";
import { isTooSoonToTell } from "./one-time.ts";
import { awaitsId, withId } from "./request.ts";

export function recordObservations(resource: Resource, world: World): Resource {
  const found = resource.fleets.reduce((current, fleet) => recoverId(current, fleet, world), resource);
  const fleets = found.fleets.map((fleet) => observe(found, fleet, world));
  const hasMoved = fleets.some((fleet, index) => countOf(fleet) !== countOf(found.fleets[index]));
  const observed = withBackoff({ ...found, fleets, recount: hasMoved || found.recount }, "observe", undefined);
  if (!world.inventory && !resource.deleting) return observed;
  // An event is answered by a whole read that began after it came.
  const promptedAt = (resource.promptedAt ?? 0) >= world.observedAt ? resource.promptedAt : undefined;
  return withBackoff({ ...observed, promptedAt }, "readBack", undefined);
}

/**
 * EC2 has denied knowing it for long enough to call it vanished, unless its instances or its history deny that. Of one that
 * it has never shown, the likelier story is that its answers are wrong, so only the user's next submission, or its
 * `valid_until`, gives it up.
 */
export function mayHaveVanished(
  { desired }: Resource,
  fleet: LiveFleet,
  { observedAt, spec }: Pick<World, "observedAt" | "spec">,
): boolean {
  const { missingSince = Number.POSITIVE_INFINITY } = fleet.timeline;
  if (fleet.observed) return observedAt >= missingSince + TIMING.vanished;
  const isGivenUp = desired.at > fleet.calledAt || hasExpired(spec(fleet.applied.spec), observedAt);
  return observedAt >= missingSince + TIMING.longestLag && isGivenUp;
}

/** EC2's answers have left it out for longer than any lag, and it does not count as vanished. */
export function notShown({ id, observed, timeline }: LiveFleet, now: number): Reason | undefined {
  if (now < (timeline.missingSince ?? now) + TIMING.longestLag) return undefined;
  const message = observed
    ? `EC2 no longer describes ${id}, though its instances or its history show that it exists. No other fleet is made while they do.`
    : `EC2 accepted ${id}, and has never described it. No other fleet is made until it does, or you taint the resource.`;
  return { reason: "FleetNotShown", message };
}

function countOf(fleet: Fleet | undefined): number {
  const observed = fleet && hasId(fleet) ? fleet.observed : undefined;
  return observed?.state === "cancelled_terminating" ? 0 : (observed?.fulfilled ?? 0);
}

function recoverId(resource: Resource, fleet: Fleet, { listing, now }: World): Resource {
  const id = listing?.get(fleet.token)?.id;
  if (!id || !awaitsId(fleet)) return resource;
  return note(withFleet(resource, withId(fleet, id, now)), "Recovered", `Found ${id} by its client token.`);
}

function observe(resource: Resource, fleet: Fleet, world: World): Fleet {
  if (!isLive(fleet) && !isOutgoing(fleet)) return fleet;
  const observation = world.observations.get(fleet.id);
  if (observation === undefined) return fleet;
  if (!isLive(fleet)) return observation ? { ...fleet, observed: newer(fleet.observed, observation.observed) } : fleet;
  if (!observation) return missing(resource, fleet, world);
  return isTooSoonToTell(fleet, observation, world) ? fleet : shown(fleet, observation, world);
}

/** A cancelled fleet never comes back and an active one is never new again, so a read that says so is stale. */
function newer(known: Observed | undefined, read: Observed): Observed {
  if (known && known.state !== "vanished" && isDead(known) && isAlive(read)) return known;
  return known?.reportedState === "active" && read.reportedState === "submitted" ? known : read;
}

function shown(before: LiveFleet, observation: Observation, world: World): LiveFleet {
  const { now } = world;
  const observed = newer(before.observed, observation.observed);
  const fleet = { ...before, observed };
  const { wasActive, firstFulfilledAt, shortSince, wasLoweredGently } = fleet.timeline;
  const isLowered = observed.target < Math.max(before.observed?.target ?? 0, observed.fulfilled);
  const isShort = !hasWholeTarget(fleet) && now >= startsAt(world.spec(fleet.applied.spec));
  const timeline: Timeline = {
    wasActive: observed.state === "active" || wasActive,
    firstFulfilledAt: firstFulfilledAt ?? (isFulfilled(fleet) && observed.fulfilled > 0 ? now : undefined),
    shortSince: isShort ? (shortSince ?? now) : undefined,
    wasLoweredGently: (!endsExcess(observation.spec) && (isLowered || wasLoweredGently)) || undefined,
    onDemandSurplusSince: onDemandSurplusSince(before, observed, now),
    lostAt: observation.run?.lostAt ?? fleet.timeline.lostAt,
    budget: fleet.timeline.budget,
    error: errorOf(fleet, observed, observation, now),
    findings: findingsOf(fleet, observation, now),
  };
  return { ...fleet, timeline };
}

/** EC2 may complain only once, so what has dropped out of the history that we read still stands. */
function findingsOf(fleet: LiveFleet, { findings }: Observation, now: number): Timeline["findings"] {
  if (!lacksCapacity(fleet)) return undefined;
  const { findings: known, shortSince = 0 } = fleet.timeline;
  const hasScrolledOut = findings?.length === 0 && now >= shortSince + TIMING.historyRead;
  return hasScrolledOut ? (known ?? findings) : (findings ?? known);
}

function onDemandSurplusSince(
  before: LiveFleet,
  { onDemandTarget, onDemandFulfilled }: Observed,
  now: number,
): number | undefined {
  if (onDemandFulfilled <= onDemandTarget) return undefined;
  const isLowered = onDemandTarget < (before.observed?.onDemandTarget ?? 0) && unconfirmedWrite(before.writes);
  return isLowered ? now : before.timeline.onDemandSurplusSince;
}

function errorOf(
  { id, timeline }: LiveFleet,
  observed: Observed,
  observation: Observation,
  now: number,
): Timeline["error"] {
  // EC2 leaves the activity out while it modifies, which says nothing about an error.
  if (observed.state === "modifying") return timeline.error;
  if (observed.activity !== "error" || !isAlive(observed)) return undefined;
  const since = timeline.error?.since ?? now;
  const cause = observation.cause ?? timeline.error?.cause;
  if (cause || now < since + TIMING.historyLag) return { since, cause };
  const message = `EC2 reports an error for ${id}, and its history gives no cause.`;
  return { since, cause: { reason: "FleetInError", message, canPass: true, isUnknown: true } };
}

function missing(resource: Resource, fleet: LiveFleet, world: World): LiveFleet {
  const { observed, timeline } = fleet;
  const asked = capacityOf(withCover(world.spec(fleet.applied.spec), fleet.applied.cover, fleet.applied.capacity));
  const empty = {
    target: asked.total,
    onDemandTarget: asked.onDemand,
    ...observed,
    fulfilled: 0,
    onDemandFulfilled: 0,
  };
  const hasNoInstances = world.inventory !== undefined && instancesOf(world.inventory, fleet.id).length === 0;
  // Only their own list shows that the instances which a cancel left running are gone.
  if (observed?.state === "vanished" || (observed?.state === "cancelled_running" && !hasNoInstances)) return fleet;
  // EC2 forgets a cancelled fleet two days after its last instance.
  if (isDead(observed)) return { ...fleet, observed: { ...empty, state: "cancelled", reportedState: "cancelled" } };

  // Calling a fleet gone too early means paying for two.
  const { missingSince = world.now, shortSince = world.now } = timeline;
  if (!hasNoInstances || world.remembered?.has(fleet.id) || !mayHaveVanished(resource, fleet, world))
    return { ...fleet, timeline: { ...timeline, missingSince } };
  return {
    ...fleet,
    observed: { ...empty, state: "vanished", reportedState: "vanished", activity: undefined, instanceId: undefined },
    timeline: { ...timeline, missingSince: undefined, error: undefined, shortSince },
  };
}
