// A one-time fleet runs jobs, so a second request would run them twice. What it has done comes from EC2's own account,
// since its whole life can fall between two of our reads.
import { type Fleet, hasId, type LiveFleet, type OutgoingFleet, type Successor } from "../../model/fleet.ts";
import { isDead, type Observation } from "../../model/observation.ts";
import { type Resource, warn } from "../../model/resource.ts";
import { TIMING } from "../timing.ts";
import type { World } from "../world.ts";

type Specs = Pick<World, "spec" | "traits">;

export function isOneTime({ applied }: LiveFleet | OutgoingFleet, world: Specs): boolean {
  return applied !== undefined && world.traits(world.spec(applied.spec)).oneTime;
}

/** Whether its run is worth a call, given what a read has just shown. */
export function needsRun(
  fleet: LiveFleet | OutgoingFleet,
  { observed }: Observation,
  world: Specs & { now: number },
): boolean {
  if (fleet.state === "ended" || (fleet.role === "retiring" && fleet.inService) || !isOneTime(fleet, world))
    return false;
  const isYoung = fleet.role === "serving" && world.now < fleet.calledAt + TIMING.staleRead;
  return isDead(observed) || (observed.fulfilled < observed.target && !isYoung);
}

/** It is over before we saw it live, and its history has yet to tell whether it was refused or has run. */
export function isTooSoonToTell(fleet: LiveFleet, { observed, run }: Observation, world: World): boolean {
  const isUntold = isDead(observed) && !fleet.timeline.wasActive && run?.hasLaunched === undefined;
  return isUntold && world.now < fleet.calledAt + TIMING.historyLag && isOneTime(fleet, world);
}

export function mayHaveRun(fleet: LiveFleet | OutgoingFleet, world: World): boolean {
  return isOneTime(fleet, world) && world.observations.get(fleet.id)?.run?.hasLaunched !== false;
}

/** It does not replace what it loses, so a successor whose jobs have begun to end will never be ready all at once. */
export function isPastItsPeak({ id, observed, timeline }: Successor, world: World): boolean {
  const { run, crashes = [] } = world.observations.get(id) ?? {};
  const hasLost = timeline.lostAt !== undefined || (isDead(observed) && run?.hasLaunched === true);
  return hasLost && !crashes.some(({ atLaunch }) => atLaunch);
}

/** Takes away the retry of a generation whose fleet was given up after it may have launched. */
export function forbidRerun(resource: Resource, world: World): Resource {
  const { failure, desired, fleets } = resource;
  if (failure?.retryAt === undefined) return resource;
  const isGivenUp = (fleet: Fleet): fleet is OutgoingFleet =>
    (fleet.state === "retired" || fleet.state === "yielding") && !fleet.inService && fleet.since >= desired.at;
  // An earlier fleet may be retiring because the retry has taken over from it.
  const newest = Math.max(...fleets.filter(hasId).map(({ calledAt }) => calledAt));
  const ran = fleets.filter(isGivenUp).find((fleet) => fleet.calledAt === newest && mayHaveRun(fleet, world));
  if (!ran) return resource;
  const why = `${ran.id} is one-time and may have run, so it is requested again only if you apply again.`;
  const final = { ...failure, message: `${failure.message} ${why}`, retryAt: undefined, state: "blocked" } as const;
  return warn({ ...resource, failure: final }, "NotRetried", why);
}
