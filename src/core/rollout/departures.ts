// The record of instances on their way out: each is on it before it is touched, so none is left half out of service.
import { groupBy } from "../../lib/collections.ts";
import { isLive, type LiveFleet } from "../../model/fleet.ts";
import type { Health } from "../../model/health.ts";
import { launchTime } from "../../model/observation.ts";
import type { Resource } from "../../model/resource.ts";
import type { Departure } from "../../model/rollout.ts";
import type { Policy } from "../../spec/index.ts";
import { newestPolicy } from "../goal.ts";
import { TIMING } from "../timing.ts";
import type { World } from "../world.ts";
import {
  type Attachments,
  attachmentsOf,
  hasTasks,
  isAttached,
  isKeptFromWork,
  isRegistered,
  isWorking,
  problemOf,
  takesWork,
} from "./health.ts";
import type { Member } from "./situation.ts";
import { headOf, instancesIn } from "./survey.ts";

type Entry = Omit<Departure, "ids"> & { id: string };

export function chosen(resource: Resource, members: readonly Member[], now: number): Resource {
  const entries = members.map(({ id, token, standing, working }): Entry => {
    return {
      id,
      token,
      why: "rollout",
      wereReady: standing === "ready",
      wereWorking: working || undefined,
      state: "chosen",
      at: now,
    };
  });
  return withEntries(resource, entries);
}

export function moved(resource: Resource, ids: readonly string[], state: Departure["state"], now: number): Resource {
  const moving = new Set(ids);
  const entries = entriesOf(resource).filter(({ id }) => moving.has(id));
  return withEntries(
    resource,
    entries.map((entry) => ({ ...entry, state, at: now })),
  );
}

/** Something is to be done for it, or it was put back and is due its last look. */
export function needsLook({ why, state, at }: Departure, now: number): boolean {
  if (state === "restored") return now >= at + TIMING.longestLag;
  return state === "chosen" || state === "recalled" || (state === "draining" && why === "rollout");
}

export function idsIn({ departures }: Resource, token: string, state: Departure["state"]): string[] {
  return departures.filter((one) => one.token === token && one.state === state).flatMap(({ ids }) => ids);
}

/** Takes in new interruption notices, forgets the instances that are gone, and finds those that must be drained again. */
export function reviewDepartures(resource: Resource, world: World, health: Health): Resource {
  const { now } = world;
  const policy = newestPolicy(resource, world);
  const known = entriesOf(resource);
  const noticed = new Set(resource.notices.filter((notice) => notice.toDrain).map(({ instanceId }) => instanceId));
  const entries = resource.fleets.filter(isLive).flatMap((fleet) => {
    const attachments = drainedFrom(fleet, policy, world);
    const instances = instancesIn(fleet, world);
    const states = new Map(instances.map(({ facts }) => [facts.id, facts.state]));
    const present = [...states.keys()];
    const served = attachmentsOf(fleet, policy, world);
    const healthy = new Set(instances.flatMap((one) => (problemOf(one, served, health) ? [] : one.facts.id)));
    const fresh = present.filter((id) => noticed.has(id) && isAttached(attachments));
    return [
      ...drainingAlready(fleet, present),
      ...known.filter(({ id, token }) => token === fleet.token && !noticed.has(id)).map((one) => grown(one, healthy)),
      ...fresh.map(
        (id): Entry => ({ id, token: fleet.token, why: "notice", wereReady: false, state: "chosen", at: now }),
      ),
    ].flatMap((entry) => reviewed(entry, states.get(entry.id), attachments, health, now) ?? []);
  });
  const notices = resource.notices.map(({ toDrain: _, ...notice }) => notice);
  return withEntries({ ...resource, notices, departures: [] }, entries);
}

/** One that was chosen while it booted can become ready before it is out, and is then worth calling back. */
function grown(entry: Entry, healthy: ReadonlySet<string>): Entry {
  return entry.state === "chosen" && entry.why === "rollout" && healthy.has(entry.id)
    ? { ...entry, wereReady: true }
    : entry;
}

function drainingAlready(fleet: LiveFleet, present: readonly string[]): Entry[] {
  const at = fleet.state === "yielding" && fleet.judgedAt === undefined ? fleet.drainedSince : undefined;
  return at === undefined
    ? []
    : present.map((id) => ({ id, token: fleet.token, why: "rollout", wereReady: true, state: "draining", at }));
}

function reviewed(
  entry: Entry,
  instanceState: string | undefined,
  attachments: Attachments,
  health: Health,
  now: number,
): Entry | undefined {
  const { state, at } = entry;
  const runs = instanceState === "running";
  // A load balancer refuses a whole registration for one instance that does not run.
  if (state === "recalled" && !runs) return { ...entry, state: "restored", at: now };
  // A deregistration that hung can land after the instance was put back.
  const shouldServe = state === "restored" && runs && now >= at + TIMING.staleRead;
  if (shouldServe && !entry.again && isKeptFromWork(entry.id, attachments, health))
    return { ...entry, state: "recalled", again: true, at: now };
  // A stale read can lose an instance, or bring a terminated one back.
  if (!instanceState || state === "restored") return now < at + TIMING.longestLag ? entry : undefined;
  if (state === "recalled" && !isAttached(attachments)) return undefined;
  // One that was chosen while it booted can get work before it is out.
  const wereWorking = entry.wereWorking || isWorking(entry.id, attachments, health) || undefined;
  return !entry.again && isBack(entry, attachments, health, now)
    ? { ...entry, wereWorking: true, state: "chosen", again: true, at: now }
    : { ...entry, wereWorking };
}

/** EC2 registers an instance once it runs, which may be after we deregistered it. A fleet may even do so every time. */
function isBack({ id, state, at }: Entry, attachments: Attachments, health: Health, now: number): boolean {
  return state === "draining" && now >= at + TIMING.staleRead && takesWork(id, attachments, health);
}

/** Instances that are to be kept stay in their load balancers, unless `draining_timeout` asks otherwise. */
export function drainedFrom(fleet: LiveFleet, policy: Policy, world: Pick<World, "spec">): Attachments {
  const hasServed = fleet.role === "serving" || (fleet.state === "yielding" && fleet.inService);
  const isLeftAlone = hasServed && !policy.terminatesInstances && policy.drainMs === undefined;
  return isLeftAlone ? { balancers: [] } : attachmentsOf(fleet, policy, world);
}

/** Those of a fleet's leaving instances that may be ended now. */
export function drainedIn(resource: Resource, fleet: LiveFleet, world: World, health: Health): Set<string> {
  const policy = newestPolicy(resource, world);
  const attachments = drainedFrom(fleet, policy, world);
  const entries = entriesOf(resource).filter(({ token, why }) => token === fleet.token && why === "rollout");
  const latecomers = latecomersOf(resource, fleet, entries, world);

  const isDrained = (entry: Entry): boolean => {
    const { id, state, at, wereReady, wereWorking, again } = entry;
    if (state === "chosen") return !isAttached(attachments);
    if (state !== "draining") return false;
    if (latecomers.has(id) && !wereReady && !wereWorking) return true;
    // A short timeout can be over before one that EC2 registered late has been taken out again.
    if (policy.drainMs !== undefined)
      return world.now >= at + policy.drainMs && (again === true || !takesWork(id, attachments, health));
    // ECS never moves a task that no service owns.
    const isWaitingForTasks = hasTasks(id, health) && world.now < at + policy.timeoutsMs.delete;
    const hasLeft =
      !isRegistered(id, attachments, health) || (again === true && isBack(entry, attachments, health, world.now));
    return hasLeft && !isWaitingForTasks;
  };
  return new Set(entries.filter(isDrained).map(({ id }) => id));
}

/**
 * A fleet that is to go whole goes on launching while it drains, so waiting for each instance that never served could go on
 * for ever. Any other waits: an instance can take work between the last look at it and its deregistration.
 */
function latecomersOf(resource: Resource, fleet: LiveFleet, entries: readonly Entry[], world: World): Set<string> {
  if (fleet.token === headOf(resource)?.token) return new Set();
  const began = entries.reduce(
    (first, { at, state }) => (state === "draining" ? Math.min(first, at) : first),
    world.now,
  );
  return new Set(instancesIn(fleet, world).flatMap((one) => (launchTime(one) > began ? one.facts.id : [])));
}

function entriesOf({ departures }: Resource): Entry[] {
  return departures.flatMap(({ ids, ...departure }) => ids.map((id) => ({ ...departure, id })));
}

/** An entry takes the place of any earlier one for the same instance. */
function withEntries(resource: Resource, entries: readonly Entry[]): Resource {
  const byId = new Map([...entriesOf(resource), ...entries].map((entry) => [entry.id, entry]));
  const cohorts = groupBy(byId.values(), ({ token, why, wereReady, wereWorking, again, state, at }) =>
    [token, why, wereReady, wereWorking, again, state, at].join(),
  );
  const departures = [...cohorts.values()].flatMap((cohort) =>
    cohort.slice(0, 1).map(({ id: _, ...shared }) => ({ ...shared, ids: cohort.map(({ id }) => id) })),
  );
  return { ...resource, departures };
}
