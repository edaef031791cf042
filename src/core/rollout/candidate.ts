// When a new fleet is begun or given up as unwanted, and what it needs on its way.
import { capacitySettings, holdSettings } from "../../model/capacity.ts";
import {
  type Candidate,
  type Fleet,
  isLive,
  isOutgoing,
  isUnconfirmed,
  isYielding,
  type Purpose,
  runningOf,
  type Successor,
  type Untraced,
} from "../../model/fleet.ts";
import { isAlive, isDead } from "../../model/observation.ts";
import { candidateOf, note, type Resource, servingOf, withBackoff, withFleet } from "../../model/resource.ts";
import { userTagsIn } from "../../model/tags.ts";
import { type Change, type Settings, same, settingAt } from "../../spec/index.ts";
import { type Assessment, assessFleet, assessResource } from "../assess.ts";
import { backoffAfter, heldUntil } from "../backoff.ts";
import { withExternal } from "../capacity/external.ts";
import { holdBeforeResize } from "../capacity/scale-in.ts";
import { type Decision, needsNewFleet, reachesEc2 } from "../decide.ts";
import { editsOf } from "../edits.ts";
import { pollTime } from "../fleet/deadline.ts";
import { mayHaveVanished } from "../fleet/observe.ts";
import { alignmentOf } from "../fleet/patch.ts";
import { type Goal, isTainted } from "../goal.ts";
import type { Desired } from "../inputs.ts";
import { type Need, READ_BACK } from "../need.ts";
import { nextToMake } from "../templates/make.ts";
import { earliest, nextPoll, TIMING } from "../timing.ts";
import type { World } from "../world.ts";
import { hasLasted } from "./cancel.ts";
import { firstHold, stillFits } from "./first-batch.ts";
import { discard } from "./retire.ts";

/** Stands for the calls of an earlier try, so that no later refusal can make the fleet count as never requested. */
const UNANSWERED_CALL = "earlier";

export function dropUnwantedCandidate(resource: Resource, world: World): Resource {
  const candidate = candidateOf(resource);
  if (!candidate) return resource;
  const wanted = assessResource(resource, world);
  if (wanted && needsNewFleet(wanted.decision) && canBecome(resource, candidate, wanted.desired, world))
    return resource;
  const dropped = discard(resource, candidate, world.now);
  return isLive(candidate) ? note(dropped, "Superseded", `${candidate.id} is no longer needed.`) : dropped;
}

export function planCandidate(resource: Resource, world: World): Resource {
  const wanted = candidateOf(resource) ? undefined : assessResource(resource, world);
  if (!wanted || !needsNewFleet(wanted.decision) || delayOf(resource, wanted, world)) return resource;
  const { decision } = wanted;
  const revived = revive(resource, wanted.desired, purposeOf(decision), world);
  // It may have more than is wanted now.
  if (revived) return holdBeforeResize(revived, world);
  const purpose = purposeOf(decision);
  const notBefore = startOf(resource, purpose, world.now);
  const fleet = newFleet(resource, wanted.desired, purpose, notBefore, world);
  const planned = withFleet(fleet.hold ? withExternal(resource, wanted.desired.capacity, world.now) : resource, fleet);

  const { drift, backoffs } = resource;
  const counted =
    purpose === "heal" && drift
      ? withBackoff(planned, "recreate", backoffAfter(backoffs.recreate, drift, notBefore, "recreation"))
      : planned;
  if (decision.action !== "replace") return counted;
  const message = `Replacing ${servingOf(resource)?.id} because ${whyReplace(decision)}. Its instances go as new ones are ready.`;
  return note(counted, "Replacing", message);
}

export function candidateNeeds(resource: Resource, world: World): Need[] {
  const candidate = candidateOf(resource);
  if (candidate) return [{ ...needOf(resource, candidate, world), unsettled: true }];
  const wanted = assessResource(resource, world);
  if (!wanted) return [];
  if (resource.paused) return [{ unsettled: reachesEc2(wanted.decision) }];
  return needsNewFleet(wanted.decision) ? [delayOf(resource, wanted, world) ?? {}] : [];
}

/** What a new fleet has in place of its spec's values: the wanted capacity, and the live values of ignored settings. */
export function launchOverlay(
  resource: Resource,
  { policy, capacity }: Desired,
  cover: number,
  world: World,
): Settings {
  const serving = servingOf(resource);
  const live = serving && world.observations.get(serving.id);
  const theirs: Settings = live
    ? { ...live.spec, tags: userTagsIn(live.tags) }
    : serving
      ? world.spec(serving.applied.spec)
      : {};
  const inherited = Object.entries(theirs).filter(([name]) => policy.ignored.includes(name));
  return { ...Object.fromEntries(inherited), ...capacitySettings(capacity, cover) };
}

/** A fleet that may already exist is kept if changes in place can make it the one that is wanted now. */
function canBecome(resource: Resource, candidate: Candidate, goal: Desired, world: World): boolean {
  if (candidate.state === "planned" || candidate.state === "built")
    return (
      candidate.applied.spec === goal.hash &&
      candidate.generation === goal.generation &&
      same(candidate.applied.capacity, goal.steered) &&
      stillFits(resource, candidate.applied, goal, world)
    );
  const { spec, rootDevices } = candidate.applied;
  const edits = editsOf(goal, { applied: world.spec(spec), rootDevices });
  // A refresh would end the instances that it has launched anyway.
  const needsOthers = (edit: Change): boolean =>
    edit.forces_replacement || (goal.policy.rollout.refreshes && settingAt(edit.path) === "launch_template_config");
  return !isTainted(resource, candidate, goal) && !edits.some(needsOthers);
}

function purposeOf(decision: Decision): Purpose {
  if (!reachesEc2(decision)) return "heal";
  return decision.action === "replace" ? "replace" : "create";
}

/** Why the new fleet that is needed cannot be planned yet. */
function delayOf(resource: Resource, { desired, decision }: Assessment, world: World): Need | undefined {
  const { now, listing } = world;
  // Until we know whether the old fleet exists, we cannot know what the new one must make up for.
  const serving = servingOf(resource);
  if (serving?.timeline.missingSince !== undefined) return { unsettled: !serving.problem };
  // If EC2's answers are wrong, each new fleet would go unseen as the last one did.
  const unconfirmed = resource.fleets.filter(isOutgoing).find(isUnconfirmed);
  if (unconfirmed) return { unsettled: now < unconfirmed.calledAt + TIMING.longestLag || reachesEc2(decision) };
  // A request that has just been given up may have made a fleet, which would take room. The next read looks for it.
  if (!listing && resource.fleets.some(({ state }) => state === "untraced")) return { unsettled: true };
  if (!resource.backoffs.cancel && resource.fleets.some(awaitsCancel)) return { unsettled: true };
  // An earlier try may have made a fleet. Only its own token can be used until that is known.
  const earlier = earlierTry(resource, desired);
  const canRepeat = earlier?.applied?.spec === desired.hash && stillFits(resource, earlier.applied, desired, world);
  // Its request names a template version that has been deleted since, so repeating it would only lengthen the backoff.
  if (earlier && (!canRepeat || nextToMake(resource, desired.spec))) return { unsettled: true };
  // A short backoff is sat out as a planned fleet, so that the resource does not show as failed for a moment.
  const held = purposeOf(decision) === "heal" ? heldUntil(resource.backoffs.recreate, now) : undefined;
  return held && held > now + TIMING.staleRead ? { wakeAt: held } : undefined;
}

/** It takes room until then. A cancel that keeps being refused must not keep the service from its capacity. */
function awaitsCancel(fleet: Fleet): boolean {
  return fleet.state === "retired" && !fleet.inService && !isDead(fleet.observed) && !hasLasted(fleet.refusal);
}

function startOf({ desired, backoffs }: Resource, purpose: Purpose, now: number): number {
  const held = purpose === "heal" ? heldUntil(backoffs.recreate, now) : undefined;
  return Math.max(held ?? now, desired.hurried ? desired.at + TIMING.burst : now);
}

function earlierTry({ fleets }: Resource, { generation }: Goal): Untraced | undefined {
  return fleets.filter((fleet) => fleet.state === "untraced").find((fleet) => fleet.generation === generation);
}

function newFleet(resource: Resource, desired: Desired, purpose: Purpose, notBefore: number, world: World): Candidate {
  const { hash: spec, generation, cover, steered } = desired;
  const capacity = steered && { total: steered.total, onDemand: steered.onDemand, source: steered.source };
  const fleet = { role: "candidate", backend: world.traits(desired.spec).backend, generation, purpose } as const;
  const earlier = earlierTry(resource, desired);
  if (earlier?.applied) {
    const { token, applied, calledAt } = earlier;
    return { ...fleet, token, state: "requested", applied, hold: applied.hold, calls: [UNANSWERED_CALL], calledAt };
  }
  const hold = firstHold(resource, desired, world);
  const overlay = { ...launchOverlay(resource, desired, cover, world), ...holdSettings(hold) };
  return {
    ...fleet,
    token: world.freshToken,
    state: "planned",
    applied: { spec, capacity, cover: hold?.cover ?? cover, hold, rootDevices: {} },
    hold,
    overlay,
    notBefore,
  };
}

/** A fleet that is still on its way out, and is just what is wanted now, takes the place of a new one. */
function revive(resource: Resource, goal: Desired, purpose: Purpose, world: World): Resource | undefined {
  const fleet = resource.fleets
    .filter(isYielding)
    // One that the rollout has not looked at yet may have a cancel on its way.
    .filter(
      ({ observed, refusal, targetGroups, judgedAt }) => isAlive(observed) && judgedAt && !refusal && !targetGroups,
    )
    .map((one): Successor => ({ ...runningOf(one), purpose, role: "candidate", state: "launching", since: world.now }))
    .find((one) => purpose !== "heal" && canBecome(resource, one, goal, world));
  if (!fleet) return undefined;
  const rollout = resource.rollout && { ...resource.rollout, batch: undefined };
  return note({ ...withFleet(resource, fleet), rollout }, "Revived", `${fleet.id} is wanted after all.`);
}

function whyReplace(decision: Decision): string {
  const forcing = decision.edits.filter((edit) => edit.forces_replacement).map(({ path }) => path);
  if (forcing.length > 0) return `of ${forcing.slice(0, 5).join(", ")}`;
  return reachesEc2(decision) ? "it is tainted" : "it is stuck in error";
}

function needOf(resource: Resource, candidate: Candidate, world: World): Need {
  const { token } = candidate;
  if (resource.paused) return {};
  switch (candidate.state) {
    case "planned":
      return world.now < candidate.notBefore
        ? { wakeAt: candidate.notBefore }
        : { task: { step: "BuildLaunchSpecs", token } };
    case "built":
    case "requested":
      return { task: { step: "RequestWithRetry", token } };
    case "tokenInUse":
      return { wakeAt: nextPoll(world.now, candidate.calledAt) };
    case "launching":
      return successorNeed(resource, candidate, world);
  }
}

function successorNeed(resource: Resource, fleet: Successor, world: World): Need {
  const { token } = fleet;
  const assessment = assessFleet(resource, fleet, world);
  const alignment = alignmentOf(fleet, assessment);
  if (mayHaveVanished(resource, fleet, world) && !world.inventory) return READ_BACK;
  if (alignment.is === "off") return { task: { step: "Modify", token, patch: alignment.patch } };
  return { wakeAt: earliest(pollTime(resource, fleet, world), assessment.desired.capacity.changesAt) };
}
