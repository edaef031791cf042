// Turns the record and a read of the instances' health into the situation that a rollout is worked out from.

import { isResizable } from "../../model/backend.ts";
import { type Capacity, SLACK } from "../../model/capacity.ts";
import { type Candidate, isLive, type LiveFleet } from "../../model/fleet.ts";
import type { Health } from "../../model/health.ts";
import { type Instance, isDead, launchTime } from "../../model/observation.ts";
import { candidateOf, type Resource, servingOf, warnedIds } from "../../model/resource.ts";
import type { Departure, Warming } from "../../model/rollout.ts";
import { currentVersions } from "../../model/templates.ts";
import { endsExcess, same } from "../../spec/index.ts";
import { assessFleet, assessResource } from "../assess.ts";
import { allowanceOf, buysNothing, forgoneUnits, unaffordable } from "../budget/allowance.ts";
import { isStopped, wantedCapacity } from "../capacity/wanted.ts";
import { hasStarted, uncoveredTarget } from "../fleet/life.ts";
import { alignmentOf } from "../fleet/patch.ts";
import { runsOlderTemplate } from "../fleet/templates.ts";
import { unseenCapacities } from "../fleet/writes.ts";
import { type Goal, newestGoal, newestPolicy } from "../goal.ts";
import { TIMING } from "../timing.ts";
import type { World } from "../world.ts";
import { askedOf } from "./asked.ts";
import { attachmentsOf, isAttached, isWorking, problemOf } from "./health.ts";
import {
  floorOf,
  type Group,
  isStaying,
  limitsFor,
  type Member,
  readyUnitsOf,
  type Situation,
  unitsOf,
} from "./situation.ts";
import { nextWarming } from "./warmup.ts";
import { poolsFitting, weightOf } from "./weights.ts";

const GIVE_WAY: readonly Group["side"][] = ["discarded", "former", "serving"];

export function headOf(resource: Resource): Candidate | LiveFleet | undefined {
  return candidateOf(resource) ?? servingOf(resource);
}

/** Those that run or are about to, and those that are still shutting down. */
export function instancesIn({ id }: LiveFleet, { inventory }: World): Instance[] {
  return (inventory?.instances.get(id) ?? []).filter(({ facts }) => !facts.state.startsWith("stop"));
}

export function warmingOf(resource: Resource, world: World, health: Health): Warming | undefined {
  const policy = newestPolicy(resource, world);
  if (policy.rollout.warmupMs === 0) return undefined;
  const vitals = resource.fleets.filter(isLive).flatMap((fleet) => {
    const attachments = attachmentsOf(fleet, policy, world);
    return instancesIn(fleet, world).map((instance) => {
      return {
        id: instance.facts.id,
        launchedAt: launchTime(instance),
        healthy: !problemOf(instance, attachments, health),
      };
    });
  });
  const { since = world.now, warming = { seenThrough: since, cohorts: [] } } = resource.rollout ?? {};
  return nextWarming(warming, vitals, policy.rollout.warmupMs, world.now);
}

export function situationOf(resource: Resource, world: World, health: Health): Situation {
  const { surge, unavailable } = newestPolicy(resource, world).rollout;
  const fleet = headOf(resource);
  const wanted = wantedOf(resource, world);
  const groups = resource.fleets.filter(isLive).map((one) => groupOf(resource, one, world, health));
  const head = groups.find(({ side }) => side === "head") ?? (fleet && unlaunched(fleet, wanted));
  const old = GIVE_WAY.flatMap((side) => groups.filter((group) => group.side === side));
  const forgone = fleet && isLive(fleet) ? forgoneUnits(fleet, wanted, old.length === 0) : 0;
  const forfeit = Math.max(forgone, (head && old.length === 0 && forfeitOf(resource, head)) || 0) || undefined;
  const { endsOnDemand } = resource.rollout ?? {};
  const situation = {
    wanted,
    ...limitsFor(wanted.total, surge, unavailable),
    forfeit,
    endsOnDemand,
    head,
    old,
    isBatchReady: false,
  };
  const isInLine = fleet && isLive(fleet) && alignmentOf(fleet, assessFleet(resource, fleet, world)).is === "in-line";
  return {
    ...situation,
    isBatchReady: Boolean(
      head && isInLine && (hasReadyBatch(head, old.length === 0) || mustDo(resource, head, situation)),
    ),
  };
}

/** Cover that is no longer allowed goes, even if the fleet is short of more than that. */
function forfeitOf({ rollout }: Resource, { own, cover, members }: Group): number | undefined {
  const spot = unitsOf(members.filter((one) => !one.onDemand && isStaying(one)));
  return rollout?.forfeit && Math.max(rollout.forfeit, own.total - own.onDemand - cover - spot);
}

function wantedOf(resource: Resource, world: World): Capacity {
  const fleet = headOf(resource);
  if (resource.deleting || fleet?.state === "ended") return { total: 0, onDemand: 0 };
  const assessment = fleet && isLive(fleet) ? assessFleet(resource, fleet, world) : assessResource(resource, world);
  const { total, onDemand } =
    assessment?.desired.capacity ?? wantedCapacity(resource, newestGoal(resource, world), world);
  return { total, onDemand };
}

/** The places that old or leaving instances still fill are not the batch's to fill. */
function hasReadyBatch({ members, hold, asked, unaffordable = 0, ...group }: Group, isAlone: boolean): boolean {
  // Under `report`, a fleet that someone has shrunk is left so.
  const target = isAlone && !hold ? Math.min(group.target, asked ?? group.target) : group.target;
  const others = members.filter((one) => (one.outdated && isStaying(one)) || one.standing === "leaving");
  const ready = members.filter(({ outdated, standing }) => !outdated && standing === "ready");
  return unitsOf(ready) + SLACK >= target - unaffordable - unitsOf(others);
}

/**
 * EC2 has no more to give, and all that it gave is ready. That will do if `max_unavailable` allows the difference, or
 * lets old instances make room, as under a full quota.
 */
function mustDo({ rollout }: Resource, head: Group, situation: Situation): boolean {
  const { wanted, unavailable, old } = situation;
  const spare = readyUnitsOf([head, ...old]) - floorOf(situation) + SLACK;
  const isMakingRoom =
    unavailable > 0 &&
    head.members.length > 0 &&
    old.some(
      ({ divisible, members }) =>
        divisible && members.some((one) => !isStaying(one) || (one.standing === "ready" && one.units <= spare)),
    );
  const isAllReady = head.members.every(({ standing, outdated }) => standing === "ready" && !outdated);
  const isEnough = head.target === wanted.total && readyUnitsOf([head]) + SLACK >= floorOf(situation);
  return (
    rollout?.batch?.token === head.token && rollout.batch.isShort === true && isAllReady && (isEnough || isMakingRoom)
  );
}

function unlaunched({ token, hold }: Candidate | LiveFleet, wanted: Capacity): Group {
  const target = hold?.total ?? wanted.total;
  return {
    token,
    side: "head",
    members: [],
    target,
    own: wanted,
    cover: 0,
    hold,
    hasStarted: false,
    divisible: false,
    endsExcess: false,
    drains: false,
  };
}

function groupOf(resource: Resource, fleet: LiveFleet, world: World, health: Health): Group {
  const { token, hold, observed } = fleet;
  const { desired, current } = assessFleet(resource, fleet, world);
  const side = sideOf(resource, fleet);
  const canResize = !isDead(observed) && current !== undefined && isResizable(current);
  const keepsInstances = !desired.policy.terminatesInstances && (side === "serving" || side === "former");
  const members = membersOf(resource, fleet, desired, world, health);
  const drains = isAttached(attachmentsOf(fleet, desired.policy, world));
  const allowance = allowanceOf(fleet);
  return {
    token,
    side,
    members,
    hasUnlisted: mayHaveUnlisted(fleet, members, drains, world.now),
    leftAt: drains && desired.isConceded ? lowestTarget(fleet, world.now) : undefined,
    target: side === "head" ? (hold?.total ?? desired.capacity.total) : askedOf(resource, fleet),
    asked: uncoveredTarget(fleet),
    unaffordable: buysNothing(allowance, desired.capacity) ? 0 : unaffordable(allowance, hold ?? desired.capacity),
    own: { total: desired.capacity.total, onDemand: desired.capacity.onDemand },
    cover: fleet.role === "retiring" ? fleet.applied.cover : desired.cover,
    hold,
    hasStarted: hasStarted(fleet),
    divisible: canResize && !keepsInstances && !(fleet.state === "yielding" && fleet.targetGroups),
    endsExcess: endsExcess(desired.spec) || isStopped(desired.capacity),
    isStopped: isStopped(desired.capacity),
    drains,
  };
}

/** EC2 counts more than it lists. Where that would cut traffic off, or the fleet is filling, even a launch just before our last write is allowed for. */
function mayHaveUnlisted(fleet: LiveFleet, members: readonly Member[], drains: boolean, now: number): boolean {
  const { observed, writes, hold, applied } = fleet;
  const age = same(hold, applied.hold) ? now - (writes.latest?.at ?? 0) : 0;
  const countsMore = (observed?.fulfilled ?? 0) > unitsOf(members) + SLACK;
  const isLaunching = now < (fleet.timeline.shortSince ?? 0) + TIMING.staleRead;
  const mayHaveRisen = unseenCapacities(fleet, now).some(({ total }) => total > (observed?.target ?? 0));
  if (mayHaveRisen) return true;
  return (countsMore && age < TIMING.longestLag) || ((drains || isLaunching) && age < TIMING.staleRead);
}

/** A truce can begin on a read from before our last repair. Then the target is ours, and lower than the reads say. */
function lowestTarget(fleet: LiveFleet, now: number): number {
  return Math.min(uncoveredTarget(fleet), ...unseenCapacities(fleet, now).map(({ total }) => total));
}

function sideOf(resource: Resource, fleet: LiveFleet): Group["side"] {
  if (fleet.state === "yielding") return fleet.inService ? "former" : "discarded";
  return fleet.token === headOf(resource)?.token ? "head" : "serving";
}

function membersOf(resource: Resource, fleet: LiveFleet, goal: Goal, world: World, health: Health): Member[] {
  const spec = world.spec(fleet.applied.spec);
  const attachments = attachmentsOf(fleet, newestPolicy(resource, world), world);
  const departures = new Map(
    resource.departures.flatMap((departure) => departure.ids.map((id) => [id, departure] as const)),
  );
  const cold = new Set(resource.rollout?.warming?.cohorts.flatMap(({ ids }) => ids));
  const noticed = new Set(warnedIds(resource));
  const current = currentVersions(goal.spec, resource.templates);
  const { at: editedAt = -1 } = (fleet.role === "serving" && fleet.refresh) || {};
  // Instances are judged by the goal, so that the sides swap as soon as it does, and not only once EC2 has heard.
  const refreshedAt = editedAt >= 0 && goal.hash !== fleet.applied.spec ? world.now : editedAt;

  return instancesIn(fleet, world).map((instance): Member => {
    const { id, lifecycle, state } = instance.facts;
    const departure = departures.get(id);
    const fault = problemOf(instance, attachments, health);
    const warming = !fault && cold.has(id);
    const problem = warming ? "are still warming up" : fault;
    const isOlder = (): boolean =>
      runsOlderTemplate(current, instance, world.inventory?.templates ?? []) ||
      poolsFitting(goal.spec, instance).length === 0;
    return {
      id,
      token: fleet.token,
      units: weightOf(spec, instance, health),
      onDemand: lifecycle === "on-demand",
      standing: state === "shutting-down" || noticed.has(id) ? "ending" : standingOf(departure, problem),
      wasReady: departure && (departure.wereReady || !fault),
      outdated: launchTime(instance) <= refreshedAt && isOlder(),
      working: isWorking(id, attachments, health),
      warming,
      problem,
    };
  });
}

function standingOf(departure: Departure | undefined, problem: string | undefined): Member["standing"] {
  if (!departure) return problem ? "unready" : "ready";
  if (departure.why === "notice" || departure.state === "terminated") return "ending";
  if (departure.state === "restored") return problem ? "returning" : "ready";
  return departure.state === "recalled" ? "returning" : "leaving";
}
