// What a delete would do to each instance, by the rule that the delete itself follows.
import { count } from "../../lib/words.ts";
import { hasId, isLive } from "../../model/fleet.ts";
import { type InstanceFacts, isAlive, isStopped } from "../../model/observation.ts";
import type { Reason } from "../../model/reason.ts";
import { fleetIdsOf, type Resource } from "../../model/resource.ts";
import { isFulfilled } from "../fleet/life.ts";
import { newestPolicy } from "../goal.ts";
import { attachmentsOf, isAttached } from "../rollout/health.ts";
import type { Clock } from "../world.ts";
import { sparedFleets } from "./left-running.ts";

const NOT_DRAINED =
  "Its instances are ended without being drained. To drain them, first apply it with draining_timeout.";

export interface Fate {
  instances: InstanceFacts[];
  /** Those that the instances are of. */
  fleetIds: string[];
}

export interface Deletion {
  summary: string;
  ends: Fate;
  stays: Fate;
  notes: string[];
  warnings: Reason[];
}

/** `instances` are by the id of their fleet. */
export function deletionOf(
  resource: Resource,
  instances: ReadonlyMap<string, readonly InstanceFacts[]>,
  clock: Clock,
): Deletion {
  const spared = sparedFleets(resource, newestPolicy(resource, clock));
  const kept = resource.kept.map(({ id }) => id);
  // EC2 terminates a stopped instance with its request, whatever the cancel says.
  const stays = (id: string, facts: InstanceFacts): boolean =>
    kept.includes(id) || (spared.includes(id) && !isStopped(facts));
  const fate = (staying: boolean): Fate => {
    const byFleet = [...kept, ...fleetIdsOf(resource).map(({ id }) => id)].map((id) => {
      const all = (instances.get(id) ?? []).filter(({ state }) => state !== "shutting-down");
      return { id, some: all.filter((facts) => stays(id, facts) === staying) };
    });
    return {
      instances: byFleet.flatMap(({ some }) => some),
      fleetIds: byFleet.flatMap(({ id, some }) => (some.length > 0 ? id : [])),
    };
  };
  const fates = { ends: fate(false), stays: fate(true) };
  const notes = notesOf(resource, fates.ends, clock);
  return { ...fates, summary: summaryOf(fates.ends, fates.stays), notes, warnings: warningsOf(fates.stays, notes) };
}

function warningsOf({ instances, fleetIds }: Fate, notes: readonly string[]): Reason[] {
  const left = `It leaves ${count(instances.length, "instance")} running and billed, from ${fleetIds.join(", ")}.`;
  return [
    ...(instances.length > 0 ? [{ reason: "InstancesLeftRunning", message: left }] : []),
    ...(notes.includes(NOT_DRAINED) ? [{ reason: "NotDrained", message: NOT_DRAINED }] : []),
  ];
}

function summaryOf(ends: Fate, stays: Fate): string {
  const some = ({ instances }: Fate): string => {
    const stopped = instances.filter(isStopped).length;
    return `${count(instances.length, "instance")}${stopped > 0 ? ` (${stopped} stopped)` : ""}`;
  };
  const clauses = [
    ends.instances.length > 0 && `terminates ${some(ends)}`,
    stays.instances.length > 0 && `leaves ${some(stays)} running and billed`,
  ].filter(Boolean);
  return clauses.length > 0 ? `It ${clauses.join(", and ")}.` : "It has no instances.";
}

function notesOf(resource: Resource, ends: Fate, clock: Clock): string[] {
  const { fleets, paused, deleting, scaling, templates } = resource;
  const policy = newestPolicy(resource, clock);
  const live = fleets.filter(isLive);
  const takesWork = live.some(
    (fleet) => ends.fleetIds.includes(fleet.id) && isAttached(attachmentsOf(fleet, policy, clock)),
  );
  const isLaunching =
    live.some((fleet) => (!fleet.observed || isAlive(fleet.observed)) && !isFulfilled(fleet)) ||
    (!deleting && (fleets.length === 0 ? !resource.failure : !fleets.every(hasId)));
  const later = policy.terminatesInstances ? "are terminated too" : "may be left running too";
  return [
    deleting && "It is being deleted already.",
    paused && "It is paused, so nothing happens until it is resumed.",
    takesWork &&
      (policy.drainMs === undefined
        ? NOT_DRAINED
        : `Its instances are drained first, for up to ${policy.drainMs / 1000} s.`),
    isLaunching && `EC2 may still launch instances for it. Those ${later}.`,
    scaling && "Its scaling policies and their alarms are deleted.",
    templates && "The launch templates that it owns are deleted.",
  ].filter((note) => typeof note === "string");
}
