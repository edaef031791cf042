// A first fleet serves without a rollout to prove it, so its health is read until its load balancers take it.
import { groupBy } from "../../lib/collections.ts";
import { namesOf } from "../../model/finding.ts";
import type { Checkup, LiveFleet, Probation, Serving } from "../../model/fleet.ts";
import type { Health } from "../../model/health.ts";
import { type Instance, isAlive, isBilled, launchTime } from "../../model/observation.ts";
import { type Resource, servingOf, warnedIds, withBackoff, withFleet } from "../../model/resource.ts";
import { heldUntil } from "../backoff.ts";
import { newestPolicy } from "../goal.ts";
import type { Need } from "../need.ts";
import { attachmentsOf, hasFailedACheck, isAttached, problemOf, problemsAmong } from "../rollout/health.ts";
import { instancesIn } from "../rollout/survey.ts";
import { nextPoll, TIMING } from "../timing.ts";
import type { World } from "../world.ts";
import { hasCapacity } from "./life.ts";

const TRIES_TO_READ = 3;

export function probationFor(resource: Resource, fleet: LiveFleet, world: World): Probation | undefined {
  return isAttached(attachmentsOf(fleet, newestPolicy(resource, world), world)) ? { since: world.now } : undefined;
}

export function followProbation(resource: Resource, world: World): Resource {
  const { health, now } = world;
  const fleet = servingOf(resource);
  if (!fleet?.probation) return resource;
  const ended = withFleet(resource, { ...fleet, probation: undefined });
  // It only improves the status, so a read that fails is not worth an alarm for ever.
  const { attempts = 0 } = (!resource.rollout && resource.backoffs.health) || {};
  if (attempts >= (isWatched(fleet) ? TRIES_TO_READ : 1)) return withBackoff(ended, "health", undefined);
  if (!health || !isWatched(fleet)) return resource;
  const last = { ...checkupOf(resource, fleet, world, health), at: now };
  const isProven = last.healthy > last.starting && last.problems.length === 0;
  const since = fleet.probation.last ? fleet.probation.since : now;
  return isProven ? ended : withFleet(resource, { ...fleet, probation: { since, last } });
}

/** It never holds the resource up for longer than one read. */
export function probationNeeds(resource: Resource, world: World): Need[] {
  const { health, now } = world;
  const fleet = servingOf(resource);
  if (!fleet?.probation || !isWatched(fleet) || resource.paused) return [];
  const { since, last } = fleet.probation;
  const isLate = now >= since + newestPolicy(resource, world).rollout.readyTimeoutMs;
  const soon = last ? Math.max(last.at + TIMING.healthPoll, nextPoll(last.at, since)) : now;
  const dueAt = heldUntil(resource.backoffs.health, now) ?? (last && isLate ? last.at + TIMING.probation : soon);
  return [health || dueAt > now ? { wakeAt: dueAt } : { task: { step: "CheckHealth" } }];
}

function isWatched(fleet: Serving): boolean {
  return fleet.state === "ready" && isAlive(fleet.observed) && hasCapacity(fleet);
}

/** Instances that we or EC2 are taking away are left out. */
export function checkupOf(resource: Resource, fleet: LiveFleet, world: World, health: Health): Checkup {
  const policy = newestPolicy(resource, world);
  const attachments = attachmentsOf(fleet, policy, world);
  const leaving = new Set([
    ...resource.departures.filter(({ state }) => state !== "restored").flatMap(({ ids }) => ids),
    ...warnedIds(resource),
  ]);
  const staying = instancesIn(fleet, world).filter((one) => isBilled(one) && !leaving.has(one.facts.id));
  const problem = (instance: Instance): string | undefined => problemOf(instance, attachments, health);
  const isStarting = (instance: Instance): boolean =>
    !hasFailedACheck(instance.facts.id, attachments, health) &&
    world.now < launchTime(instance) + policy.rollout.readyTimeoutMs;
  const by = groupBy(staying, (one) => (!problem(one) ? "healthy" : isStarting(one) ? "starting" : "ailing"));
  const ailing = by.get("ailing") ?? [];
  return {
    healthy: by.get("healthy")?.length ?? 0,
    starting: by.get("starting")?.length ?? 0,
    problems: problemsAmong(
      ailing.flatMap((one) => problem(one) ?? []),
      staying.length,
    ),
    pools: namesOf(ailing.map(({ facts }) => facts)),
  };
}
