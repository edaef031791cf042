// Letting go of a fleet that keeps running. It is handed over only while nothing about it is a passing state of ours.
import { count } from "../lib/words.ts";
import type { Serving } from "../model/fleet.ts";
import { isAlive, type Observation } from "../model/observation.ts";
import { isBlocked, isMovingInstances, isOverridden, note, type Resource, servingOf } from "../model/resource.ts";
import { unconfirmedWrite } from "../model/writes.ts";
import { blueprintsOf } from "../spec/index.ts";
import { newestPolicy } from "./goal.ts";
import { isPausedByItself } from "./pause.ts";
import { dueForScaling } from "./scaling/needs.ts";
import { leftRunning } from "./status/left-running.ts";
import { hasSettled } from "./status/phase.ts";
import { TIMING } from "./timing.ts";
import type { Clock } from "./world.ts";

type Check = (resource: Resource, world: Clock) => string | undefined;

/** Those that the user must act on come before those that pass by themselves. */
const CHECKS: readonly Check[] = [deletion, pause, override, cover, suspendedActions, rollout, work, scaling, absence];

/** Why it cannot be released now, and what to do about that. */
export function releaseObstacle(resource: Resource, world: Clock): string | undefined {
  // One that has begun passed these, and nothing has been written to EC2 since.
  const checks = resource.releasing ? [pause] : CHECKS;
  return checks.map((check) => check(resource, world)).find((obstacle) => obstacle !== undefined);
}

/** It is paused before its tags go, so that nothing puts them back. Whoever holds the lease finds it lost. */
export function releasing(resource: Resource, by: string): Resource {
  const fenced: Resource = { ...resource, releasing: true, paused: true, lease: undefined };
  return resource.releasing ? fenced : note(fenced, "Releasing", `${by} asked for the release.`);
}

/** What its next owner must know: what differs from the spec, and what only we were doing. */
export function releaseNotes(resource: Resource, live: Observation | undefined, world: Clock): string[] {
  const { desired, failure, drift } = resource;
  const policy = newestPolicy(resource, world);
  const { id, applied } = servingOf(resource) ?? {};
  const spec = world.spec(applied?.spec ?? desired.spec);
  const kept = leftRunning(resource, { ...policy, terminatesInstances: true }, undefined);
  const tagsVolumes = blueprintsOf(spec).some(({ volume_tags = {} }) => Object.keys(volume_tags).length > 0);
  const templates = resource.templates?.flatMap((template) => (template.closed ? [] : (template.id ?? []))) ?? [];
  return [
    !isAlive(live?.observed) && `${id} is ${live?.observed.reportedState ?? "unknown to EC2"}, and launches nothing.`,
    isBlocked(resource) &&
      `Generation ${desired.generation} failed (${failure?.reason}), so it is dropped. ${id} has the settings from before.`,
    drift && `It differs from its spec: ${drift.message}`,
    kept &&
      `Earlier replacements left ${count(kept.count, "instance")} running and billed, from ${kept.fleet_ids.join(", ")}. No fleet looks after them.`,
    templates.length > 0 &&
      `These launch templates stay, and are yours to delete once no fleet uses them: ${templates.join(", ")}.`,
    policy.schedules.length > 0 &&
      "Its schedules stop, as spotkeeper ran them itself. `export --to terraform` writes them as scheduled actions.",
    policy.fallback && "on_demand_fallback stops: nothing covers for missing Spot capacity.",
    (policy.cluster !== undefined || policy.drainMs !== undefined) &&
      "Instances are no longer drained before they end.",
    tagsVolumes && "New volumes no longer get volume_tags.",
    !world.traits(spec).tagsInstances &&
      "An instance that the request launches later gets nothing that spotkeeper set after the launch, such as its tags.",
  ].filter((one) => typeof one === "string");
}

function deletion({ deleting }: Resource): string | undefined {
  return deleting && "It is being deleted. Apply its spec to take the delete back, and release it once it is active.";
}

function pause(resource: Resource): string | undefined {
  const why = "and a release writes to EC2.";
  if (resource.pausedWithStack) return `The whole stack is paused, ${why} Run \`spotkeeper resume --all\` first.`;
  if (!isPausedByItself(resource) || resource.releasing) return undefined;
  return `It is paused, ${why} Resume it first. To keep a change that was made by hand, apply drift_policy: report before that.`;
}

function override(resource: Resource): string | undefined {
  if (!resource.override) return undefined;
  const lasting = `An override holds it at ${count(resource.override.total, "unit")} and suspends any scaling, which nothing would undo.`;
  return `${lasting} Run \`spotkeeper scale ${resource.name} --clear\` first. To keep that capacity, put it in the spec before that.`;
}

function cover(resource: Resource): string | undefined {
  const units = servingOf(resource)?.applied.cover;
  if (!units) return undefined;
  const lasting = `On-Demand capacity covers for ${count(units, "missing Spot unit")}, and nothing would hand that back.`;
  return `${lasting} Wait for Spot capacity, or remove on_demand_fallback and set the on_demand_target_capacity that is to stay.`;
}

function suspendedActions(resource: Resource, world: Clock): string | undefined {
  const names = resource.foundScaling?.actions.map(({ name }) => name) ?? [];
  if (names.length === 0 || !newestPolicy(resource, world).autoscaling) return undefined;
  return `Scheduled scaling is suspended, since the spec took over from the scheduled actions ${names.join(", ")}, and it would stay so. Delete those actions, and release it once spotkeeper has lifted the suspension.`;
}

function rollout(resource: Resource): string | undefined {
  const isDraining = resource.departures.some(({ why, state }) => why === "rollout" && state !== "terminated");
  if (!isMovingInstances(resource) && !resource.rollout && !isDraining) return undefined;
  return "A rollout is under way, and would be left half done. Wait until it ends, or roll it back.";
}

function work(resource: Resource, { now }: Clock): string | undefined {
  const serving = servingOf(resource);
  if (!hasSettled(resource) || isOverridden(resource) || resource.external)
    return "A change is still being applied. Wait until it has settled.";
  if (resource.fleets.some((fleet) => fleet !== serving))
    return "Another of its fleets is still being made or cancelled, and would be leaked. Wait until that is over.";
  const isMaking = resource.templates?.some(({ id, doubtUntil = 0 }) => !id || now < doubtUntil);
  return isMaking || (serving && mayStillLand(serving, now))
    ? "A call to EC2 may still take effect. Try again in a minute or two."
    : undefined;
}

function mayStillLand({ writes }: Serving, now: number): boolean {
  const doubted = writes.inDoubt.map(({ until }) => until - TIMING.longestLag);
  return [unconfirmedWrite(writes)?.at, ...doubted].some((at) => at !== undefined && now < at + TIMING.lostCall);
}

function scaling(resource: Resource, world: Clock): string | undefined {
  const isInDoubt = resource.scaling?.some(({ doubtUntil }) => doubtUntil !== undefined);
  if (dueForScaling(resource, world).length === 0 && !isInDoubt) return undefined;
  const refusal = resource.backoffs.scaling?.message;
  return `Its scaling is not yet as it should be. ${refusal ? `Mend this first: ${refusal}` : "Try again in a minute or two."}`;
}

function absence(resource: Resource): string | undefined {
  return servingOf(resource) ? undefined : "Nothing runs for it, so there is nothing to hand over. Delete it instead.";
}
