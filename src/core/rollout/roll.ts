// Applies the rollout's function to the record, on each read that has the instances' health.
import { count } from "../../lib/words.ts";
import { isLive, isYielding, type LiveFleet } from "../../model/fleet.ts";
import {
  candidateOf,
  liveFleetWith,
  note,
  type Resource,
  servingOf,
  warn,
  withBackoff,
  withFleet,
} from "../../model/resource.ts";
import type { Batch, Progress, Rollout } from "../../model/rollout.ts";
import { isOverdue } from "../fleet/deadline.ts";
import { isFulfilled, uncoveredTarget } from "../fleet/life.ts";
import { isHeld } from "../fleet/writes.ts";
import type { World } from "../world.ts";
import { type Allotment, allot } from "./allot.ts";
import { forgetRefusals } from "./cancel.ts";
import { chosen, moved, reviewDepartures } from "./departures.ts";
import { problemsOf } from "./health.ts";
import { floorOf, type Group, isStaying, readyUnitsOf, type Situation, unitsOf } from "./situation.ts";
import { headOf, situationOf, warmingOf } from "./survey.ts";

export function roll(stored: Resource, world: World): Resource {
  const { health, now } = world;
  if (!health) return stored;
  const reviewed = withBackoff(reviewDepartures(stored, world, health), "health", undefined);
  if (!isUnderWay(reviewed)) return reviewed;
  const warmed = withRollout(reviewed, { warming: warmingOf(reviewed, world, health) }, now);
  const resource = withRollout(warmed, { batch: withShortage(warmed, world) }, now);

  const before = situationOf(resource, world, health);
  // One look can find a batch ready and begin the next, which then gets a time of its own.
  const timed = before.isBatchReady
    ? withRollout(resource, { batch: nextBatch(resource, before, now) }, now)
    : resource;
  const allotted = carryOut(timed, allot(before), now);
  const after = situationOf(allotted, world, health);
  const tracked = withRollout(allotted, { batch: nextBatch(allotted, after, now) }, now);
  return endRefresh(noteHealth(forgetRefusals(tracked, after, now), after), after);
}

/** After the verdicts, since a failure swaps the sides. */
export function measureProgress(resource: Resource, world: World): Resource {
  const { health, now } = world;
  if (!health || !isUnderWay(resource)) return resource;
  return withRollout(resource, { progress: progressOf(situationOf(resource, world, health)) }, now);
}

/** Some fleet has other instances, or another target, than it will have in the end. */
export function isUnderWay(resource: Resource): boolean {
  const serving = servingOf(resource);
  const candidate = candidateOf(resource);
  const hasHolds = Boolean(candidate?.hold ?? candidate?.applied.hold) || resource.fleets.filter(isLive).some(isHeld);
  const isDraining = resource.departures.some(
    ({ why, state }) => why === "rollout" && state !== "terminated" && state !== "restored",
  );
  const isReplacing = serving !== undefined && candidate !== undefined;
  return isReplacing || hasHolds || isDraining || serving?.refresh !== undefined || resource.fleets.some(isYielding);
}

export function openOrCloseRollout(resource: Resource, { now }: World): Resource {
  const departures = resource.departures.filter(({ token }) => liveFleetWith(resource, token));
  const tidied = { ...resource, departures };
  if (isUnderWay(tidied)) return withRollout(tidied, {}, now);
  const backoffs = { ...resource.backoffs, drain: departures.length > 0 ? resource.backoffs.drain : undefined };
  return { ...tidied, rollout: undefined, backoffs };
}

function withRollout(resource: Resource, change: Partial<Rollout>, now: number): Resource {
  const { observed } = servingOf(resource) ?? {};
  const external = observed && { total: observed.target, onDemand: observed.onDemandTarget };
  return { ...resource, rollout: { ...(resource.rollout ?? { since: now, external }), ...change } };
}

/** A batch that EC2 cannot fill: it says so, or the time is up. */
function withShortage(resource: Resource, world: World): Batch | undefined {
  const head = candidateOf(resource);
  if (head?.state !== "launching") return resource.rollout?.batch;
  const { batch = firstBatch(head.token, head.hold?.total, head.since) } = resource.rollout ?? {};
  const hasGivenUp = batch.isShort || head.timeline.error?.cause?.isShortage || isOverdue(resource, head, world);
  return { ...batch, isShort: (hasGivenUp && !isFulfilled(head)) || undefined };
}

function firstBatch(token: string, target: number | undefined, since: number): Batch {
  return { token, target: target ?? 0, waitingSince: since, setbacks: 0 };
}

function carryOut(resource: Resource, { leave, recall, holds }: Allotment, now: number): Resource {
  const held = resource.fleets
    .filter(isLive)
    .reduce((current, fleet) => withFleet(current, { ...judged(fleet, now), hold: holds.get(fleet.token) }), resource);
  if (recall.length === 0) return chosen(held, leave, now);
  const recalled = moved(
    held,
    recall.map(({ id }) => id),
    "recalled",
    now,
  );
  return warn(
    recalled,
    "Recalled",
    `Back into service, as they are needed again: ${count(recall.length, "instance")}.`,
  );
}

function judged(fleet: LiveFleet, now: number): LiveFleet {
  return fleet.state === "yielding" ? { judgedAt: now, ...fleet } : fleet;
}

/** The time for a batch runs only while it is not ready, so a long drain costs the next batch none of its own. */
function nextBatch(resource: Resource, { head, isBatchReady }: Situation, now: number): Batch | undefined {
  const fleet = headOf(resource);
  if (!head || !fleet || !isLive(fleet)) return undefined;
  const { batch } = resource.rollout ?? {};
  // Within one fleet the target stays the same, and a batch is known by the old instances that are left.
  const outdated = unitsOf(head.members.filter((one) => one.outdated && one.standing !== "ending"));
  const target = head.target - (outdated > 0 ? (head.unaffordable ?? 0) + outdated : 0);
  const start = fleet.state === "launching" && batch?.token !== head.token ? fleet.since : now;
  const last = batch?.token === head.token ? batch : firstBatch(head.token, target, start);
  const isFurther = target > last.target;
  const current = isFurther ? { ...last, setbacks: 0 } : last;
  if (isBatchReady) return { ...current, target, waitingSince: undefined, filledAt: undefined };
  const filledAt = isFulfilled(fleet) && uncoveredTarget(fleet) >= head.target ? now : undefined;
  if (current.waitingSince !== undefined) return { ...current, target, filledAt: current.filledAt ?? filledAt };
  // A batch that EC2 cannot fill is ready, and then waits again, each time that old instances make room for more of it.
  const setbacks = isFurther ? 0 : current.setbacks + (current.isShort ? 0 : 1);
  return { token: head.token, target, waitingSince: now, filledAt, setbacks };
}

function progressOf(situation: Situation): Progress {
  const { head, old, wanted } = situation;
  const all = [head, ...old].flatMap((group) => group?.members ?? []);
  const fresh = head?.members.filter((one) => isStaying(one) && !one.outdated) ?? [];
  const rounded = (units: number): number => Number(units.toFixed(6));
  return {
    wanted: wanted.total,
    floor: floorOf(situation),
    old: rounded(unitsOf(all.filter(isStaying)) - unitsOf(fresh)),
    new: rounded(unitsOf(fresh)),
    ready: rounded(readyUnitsOf([head, ...old])),
    draining: rounded(unitsOf(all.filter(({ standing }) => standing === "leaving"))),
    problem: problemsOf(fresh)[0],
  };
}

/** Booting is no news. A load balancer that does not take the new instances is. */
function noteHealth(resource: Resource, { head }: Situation): Resource {
  const fleet = candidateOf(resource);
  if (fleet?.state !== "launching") return resource;
  const [problem] = problemsOf(head?.members.filter(isStaying) ?? []);
  const unhealthy = problem?.includes("not healthy") ? problem : undefined;
  const noted = withFleet(resource, { ...fleet, unhealthy });
  return unhealthy && !fleet.unhealthy ? note(noted, "WaitingForHealth", `${fleet.id}: ${unhealthy}`) : noted;
}

function endRefresh(resource: Resource, { head, isBatchReady }: Situation): Resource {
  const serving = servingOf(resource);
  const isOver = (group: Group): boolean =>
    isBatchReady && !group.hasUnlisted && !group.members.some((one) => one.outdated && one.standing !== "ending");
  if (!serving?.refresh || head?.token !== serving.token || !isOver(head)) return resource;
  return withFleet(resource, { ...serving, refresh: undefined });
}
