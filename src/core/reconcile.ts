// From a record and a read of EC2 to the next record and the next thing to do. The workflow and the scan both call
// this, and every write to EC2 is one that it asked for.
import { isLive } from "../model/fleet.ts";
import { liveFleetWith, type Resource } from "../model/resource.ts";
import { same } from "../spec/index.ts";
import { failUnaffordableSuccessor, stopRefreshWithoutRoom } from "./budget/dead-ends.ts";
import { judgeBudgets } from "./budget/judge.ts";
import { followAutoscaler } from "./capacity/autoscaler.ts";
import { adjustCover } from "./capacity/cover.ts";
import { followExternalCapacity, inheritLateResize } from "./capacity/external.ts";
import { forgetExternal, rememberExternal } from "./capacity/hand-back.ts";
import { expireOverride } from "./capacity/override.ts";
import { holdBeforeResize } from "./capacity/scale-in.ts";
import { countRepairs, endTruces } from "./drift/contest.ts";
import { clearDrift, detectDrift } from "./drift/track.ts";
import { retryWhenDue } from "./failures.ts";
import { confirmChanges } from "./fleet/confirm.ts";
import { countInstances } from "./fleet/count.ts";
import { watchLaunches } from "./fleet/crash-loop.ts";
import { recordInstances } from "./fleet/instances.ts";
import { recordObservations } from "./fleet/observe.ts";
import { forbidRerun } from "./fleet/one-time.ts";
import { followProbation } from "./fleet/probation.ts";
import { trackReadiness } from "./fleet/readiness.ts";
import { type Next, nextMove, settle } from "./next.ts";
import { dropUnwantedCandidate, planCandidate } from "./rollout/candidate.ts";
import { reportOverdueDelete, retireEverything } from "./rollout/delete.ts";
import { failHopelessFleet, promoteCandidate } from "./rollout/handover.ts";
import { forgetCancelled, protectRetired } from "./rollout/retire.ts";
import { measureProgress, openOrCloseRollout, roll } from "./rollout/roll.ts";
import { confirmScaling } from "./scaling/confirm.ts";
import { recordFoundScaling } from "./scaling/found.ts";
import { narrate } from "./status/narrate.ts";
import { suspectTemplates } from "./templates/loss.ts";
import type { Stage, World } from "./world.ts";

export interface Outcome {
  resource: Resource;
  next: Next;
}

const CONVERGE: readonly Stage[] = [
  // What has happened, and what is wanted now.
  endTruces,
  expireOverride,
  inheritLateResize,
  followAutoscaler,
  recordObservations,
  recordFoundScaling,
  suspectTemplates,
  judgeBudgets,
  followExternalCapacity,
  protectRetired,
  retryWhenDue,
  unlessPaused(dropUnwantedCandidate),
  adjustCover,
  rememberExternal,
  confirmChanges,
  forgetExternal,
  // Which instances go, and each fleet's target.
  unlessPaused(holdBeforeResize),
  unlessPaused(roll),
  // Who serves. A successor that proves itself at its deadline is promoted, not failed.
  unlessPaused(promoteCandidate),
  unlessPaused(failUnaffordableSuccessor),
  unlessPaused(stopRefreshWithoutRoom),
  unlessPaused(failHopelessFleet),
  forbidRerun,
  watchLaunches,
  trackReadiness,
  followProbation,
  confirmScaling,
  // Drift is noted before a heal is planned, which gives it as the reason.
  detectDrift,
  countRepairs,
  forgetCancelled,
  unlessPaused(planCandidate),
  openOrCloseRollout,
  measureProgress,
  // Only a settled resource is known to be healed.
  recordInstances,
  settle,
  clearDrift,
];

const DELETE: readonly Stage[] = [
  recordObservations,
  retireEverything,
  unlessPaused(roll),
  forgetCancelled,
  confirmScaling,
  openOrCloseRollout,
  measureProgress,
  countInstances,
  reportOverdueDelete,
];

export function reconcile(stored: Resource, world: World): Outcome {
  if (needsValidation(stored)) return { resource: stored, next: { do: "task", task: { step: "Validate" } } };
  const stages = stored.deleting ? DELETE : CONVERGE;
  const resource = stages.reduce((current, stage) => {
    const next = stage(current, world);
    // A record that has not changed stays the same object, so that what was worked out about it can be reused.
    return same(current, next) ? current : next;
  }, stored);
  // Health was read only for the fleets that were live before. One that has turned up since would seem to serve nothing.
  if (world.health && resource.fleets.some((fleet) => isLive(fleet) && !liveFleetWith(stored, fleet.token)))
    return reconcile(stored, { ...world, health: undefined });
  return { resource: narrate(stored, resource), next: nextMove(resource, world) };
}

export function needsValidation({ deleting, validatedGeneration, desired }: Resource): boolean {
  return !deleting && validatedGeneration < desired.generation;
}

function unlessPaused(stage: Stage): Stage {
  return (resource, world) => (resource.paused ? resource : stage(resource, world));
}
