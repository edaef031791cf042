// The record, as users see it.
import { SLACK } from "../../model/capacity.ts";
import { type Candidate, hasBeenReady, isOutgoing, type Serving } from "../../model/fleet.ts";
import { isAlive, isDead } from "../../model/observation.ts";
import type { Reason } from "../../model/reason.ts";
import {
  candidateOf,
  isMovingInstances,
  isOverridden,
  type Resource,
  registrationOf,
  servingOf,
} from "../../model/resource.ts";
import { budgetShortfall, excusedUnits } from "../budget/allowance.ts";
import { contestOf } from "../drift/contest.ts";
import { faultOf, hasCapacity, hasWholeTarget, isFulfilled, uncoveredTarget } from "../fleet/life.ts";
import { releaseAdvice } from "../pause.ts";
import { hasLasted, isBeyondLag } from "../rollout/cancel.ts";
import { deleteObstacle, type Failure } from "./failure.ts";
import { phaseOf } from "./phase.ts";

export interface Condition extends Reason {
  type:
    | "Ready"
    | "Fulfilled"
    | "Drifted"
    | "Contested"
    | "Autoscaling"
    | "Paused"
    | "OnDemandFallback"
    | "TemplateCurrent"
    | "CleanedUp";
  status: "True" | "False" | "Unknown";
}

export function conditionsOf(resource: Resource, failure: Failure | undefined): Condition[] {
  const { drift, paused, outdatedTemplates } = resource;
  const contest = resource.deleting ? undefined : contestOf(resource);
  const uncleaned = cleanUpObstacle(resource);
  return [
    ready(resource, failure),
    fulfilled(servingOf(resource)),
    condition("Drifted", drift !== undefined, drift ?? { reason: "InSync", message: "" }),
    contest && condition("Contested", true, contest),
    paused && condition("Paused", true, pauseOf(resource)),
    fallback(resource),
    autoscaling(resource),
    outdatedTemplates !== undefined &&
      condition("TemplateCurrent", false, { reason: "OlderVersion", message: outdatedTemplates }),
    uncleaned && condition("CleanedUp", false, uncleaned),
  ].filter((one) => typeof one === "object");
}

export function surplusOf(fleet: Serving): number {
  return Math.max(0, Number(((fleet.observed?.fulfilled ?? 0) - uncoveredTarget(fleet)).toFixed(6)));
}

function condition(type: Condition["type"], holds: boolean | undefined, { reason, message }: Reason): Condition {
  return { type, status: holds === undefined ? "Unknown" : holds ? "True" : "False", reason, message };
}

export function pauseOf(resource: Resource): Reason {
  const { pausedWithStack, pausedFor, releasing } = resource;
  const why = pausedFor ? ` ${pausedFor.by} paused it: ${pausedFor.reason}` : "";
  if (releasing) return { reason: "Releasing", message: `Its release has not ended. ${releaseAdvice(resource)}` };
  if (!pausedWithStack) return { reason: "Paused", message: `Nothing is written to EC2 until it is resumed.${why}` };
  if (!pausedWithStack.alsoByItself)
    return { reason: "StackPaused", message: "The whole stack is paused. Nothing is written to EC2." };
  return {
    reason: "PausedWithStack",
    message: `It is paused by itself, and so is the whole stack. Nothing is written to EC2.${why}`,
  };
}

function ready(resource: Resource, failure: Failure | undefined): Condition {
  const phase = phaseOf(resource);
  const serving = servingOf(resource);
  const not = (reason: string, message: string): Condition => condition("Ready", false, { reason, message });
  if (phase === "deleting") return not("Deleting", failure?.message ?? deleteObstacle(resource));
  if (phase === "failed" && failure) {
    const id = stillServing(resource);
    return not(failure.reason, id ? `${failure.message} ${id} keeps serving.` : failure.message);
  }
  if (phase === "ended") return not("Ended", `${serving?.id} has expired or finished. It is not recreated.`);

  const error = serving && faultOf(serving);
  const obstacle = serving?.problem ?? error?.cause ?? waitingFor(candidateOf(resource));
  if (obstacle) return condition("Ready", false, obstacle);
  if (error) return not("FleetInError", "EC2 reports an error. Its history does not give the cause yet.");
  if (resource.underNotice?.unitsLeft === 0 && !resource.rollout?.progress?.ready)
    return not("Interrupted", "EC2 is reclaiming all of its instances.");
  const { healthy, problems = [] } = serving?.probation?.last ?? {};
  if (serving && isServing(serving) && healthy === 0)
    return problems[0] ? not("Unhealthy", problems[0]) : not("WaitingForHealth", "Its instances are starting.");
  if (serving && isServing(serving))
    return condition("Ready", true, { reason: "Active", message: `${serving.id} is active.` });
  if (phase === "active") return not("NotStarted", `${serving?.id} starts at valid_from.`);
  return not(phase === "pending" ? "Pending" : "Creating", "Waiting for EC2.");
}

function isServing(fleet: Serving): boolean {
  return hasBeenReady(fleet) && isAlive(fleet.observed);
}

/** The fleet that works although the newest spec does not: the serving one, or an old one that is spared. */
function stillServing(resource: Resource): string | undefined {
  const serving = servingOf(resource);
  if (resource.failure && serving && isServing(serving)) return serving.id;
  return resource.fleets
    .filter((fleet) => fleet.state === "retired" || fleet.state === "yielding")
    .find((fleet) => fleet.inService && isAlive(fleet.observed))?.id;
}

function waitingFor(candidate: Candidate | undefined): Reason | undefined {
  if (candidate?.state === "built" || candidate?.state === "requested") return candidate.roleRefusal;
  if (candidate?.state !== "launching") return undefined;
  const problem = candidate.unhealthy;
  return problem ? { reason: "WaitingForHealth", message: problem } : candidate.writes.lastError;
}

function fulfilled(fleet: Serving | undefined): Condition {
  if (!fleet?.observed) return condition("Fulfilled", undefined, { reason: "NotObserved", message: "" });
  // Instances that a cancel left running are still counted, which would read as "2 of 2 units".
  if (isDead(fleet.observed) && hasCapacity(fleet) && fleet.state !== "ended")
    return condition("Fulfilled", false, {
      reason: "Shortfall",
      message: `${fleet.id} is ${fleet.observed.reportedState}, and launches nothing.`,
    });
  const surplus = surplusOf(fleet);
  const message = `${fleet.observed.fulfilled} of ${uncoveredTarget(fleet)} units${surplus > 0 ? `, a surplus of ${surplus}` : ""}.`;
  if (hasWholeTarget(fleet)) return condition("Fulfilled", true, { reason: "Fulfilled", message });
  const budget = budgetShortfall(fleet);
  const reason = budget && (isFulfilled(fleet) || excusedUnits(fleet) === 0) ? budget.reason : "Shortfall";
  const { cause } = fleet.timeline.error ?? {};
  const why = cause?.isShortage ? ` EC2 says: ${cause.message}` : "";
  return condition("Fulfilled", false, { reason, message: `${message}${budget ? ` ${budget.message}` : ""}${why}` });
}

function fallback(resource: Resource): Condition | undefined {
  const serving = servingOf(resource);
  const units = serving?.applied.cover ?? 0;
  const { onDemandTarget = 0, onDemandFulfilled = 0 } = serving?.observed ?? {};
  const launched = Math.max(0, Math.floor(onDemandFulfilled + SLACK) - Math.max(0, onDemandTarget - units));
  if (launched < units) {
    const message = `EC2 has launched ${launched} of the ${units} On-Demand units that are to cover for missing Spot capacity.`;
    return condition("OnDemandFallback", true, { reason: "NotLaunched", message });
  }
  const message = `${units} On-Demand units cover for missing Spot capacity.`;
  if (units > 0) return condition("OnDemandFallback", true, { reason: "SpotShortfall", message });
  return serving && resource.cover && condition("OnDemandFallback", false, { reason: "NotInUse", message: "" });
}

function autoscaling(resource: Resource): Condition | undefined {
  const { backoffs, foundScaling, deleting } = resource;
  const id = servingOf(resource)?.id ?? "";
  const last = registrationOf(resource, id);
  const says = (holds: boolean, reason: string, message: string): Condition =>
    condition("Autoscaling", holds, { reason, message });
  if (backoffs.scaling) return condition("Autoscaling", false, backoffs.scaling);
  if (deleting || !(last?.isDeclared || foundScaling) || !isAlive(servingOf(resource)?.observed)) return undefined;
  if (last?.drift) return says(false, "ScalingChanged", last.drift);
  if (isOverridden(resource)) return says(false, "Overridden", "It is suspended while an override is in force.");
  if (!last && foundScaling?.id !== id) return says(false, "Pending", `It is being set up for ${id}.`);
  const { cover = 0 } = servingOf(resource)?.applied ?? {};
  if (cover > 0 && !candidateOf(resource))
    return says(true, "Covered", "It scales out, but cannot scale in below the On-Demand cover until Spot is back.");
  if (last?.isAdjusted && (last.isDeclared || isMovingInstances(resource)))
    return says(true, "ScaleInWaits", "It scales out. Scale-in waits until the rollout is over.");
  if (!last?.isDeclared) return says(true, "Undeclared", "The spec does not declare it. Each new fleet gets a copy.");
  return says(true, "Active", `Application Auto Scaling sets the capacity of ${id}.`);
}

export function cleanUpObstacle({ backoffs, fleets }: Resource): Reason | undefined {
  const refusals = fleets.filter(isOutgoing).flatMap(({ refusal }) => refusal ?? []);
  const lasting = refusals.find(hasLasted);
  const unseen = fleets.filter(isOutgoing).find(isBeyondLag);
  return (
    backoffs.cancel ??
    backoffs.drain ??
    backoffs.health ??
    (lasting && { reason: "CancelNotConfirmed", message: lasting.message }) ??
    (unseen && {
      reason: "FleetNotShown",
      message: `EC2 has never described ${unseen.id}. No other fleet is made until it does, or you apply again.`,
    })
  );
}
