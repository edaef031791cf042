// What to do next. Every fleet in play says what it needs, on every pass, and the most urgent need is served.
import { type Resource, servingOf } from "../model/resource.ts";
import type { Task } from "../model/task.ts";
import { heldUntil } from "./backoff.ts";
import { budgetNeeds } from "./budget/judge.ts";
import { retryTime } from "./failures.ts";
import { instanceNeeds } from "./fleet/instances.ts";
import { probationNeeds } from "./fleet/probation.ts";
import { servingNeeds } from "./fleet/readiness.ts";
import { type Need, READ_BACK } from "./need.ts";
import { candidateNeeds } from "./rollout/candidate.ts";
import { deleteNeeds } from "./rollout/delete.ts";
import { rolloutNeeds } from "./rollout/needs.ts";
import { retiringNeeds } from "./rollout/retire.ts";
import { isScalingUrgent, scalingNeeds } from "./scaling/needs.ts";
import { canDoWithoutInstances, isRollingOut, isUpToDate } from "./status/phase.ts";
import { templateNeeds } from "./templates/tidy.ts";
import { earliest, TIMING } from "./timing.ts";
import type { World } from "./world.ts";

export type Next = { do: "task"; task: Task } | { do: "wait"; seconds: number } | { do: "rest" } | { do: "remove" };

const DO_READ_BACK: Next = { do: "task", task: { step: "ReadBack" } };

export function nextMove(resource: Resource, world: World): Next {
  if (resource.deleting && resource.fleets.length === 0 && !resource.scaling && !resource.templates)
    return { do: "remove" };
  const needs = needsOf(resource, world);
  const task = needs.map((need) => need.task).find((one) => one && (!resource.paused || one.step === "ReadBack"));
  if (task) return { do: "task", task };
  if (canReadBack(resource, world) && wantsReadBack(resource, needs, world)) return DO_READ_BACK;

  // An event that came during this read may be about something that the read missed.
  if (resource.promptedAt !== undefined && resource.promptedAt >= world.observedAt) return { do: "wait", seconds: 1 };
  const wakeAt = earliest(...needs.map((need) => need.wakeAt));
  if (wakeAt !== undefined && wakeAt - world.now <= TIMING.longestWait)
    return { do: "wait", seconds: Math.max(1, Math.ceil((wakeAt - world.now) / 1000)) };
  // An execution may have been started for something that only the instances show, so it ends on a read-back.
  return resource.lease && !resource.deleting && canReadBack(resource, world) ? DO_READ_BACK : { do: "rest" };
}

/** Only a pass that has the instances in view, and finds nothing left to do, settles a resource. */
export function settle(resource: Resource, world: World): Resource {
  if (!world.inventory || isUpToDate(resource) || !needsOf(resource, world).every(isMet)) return resource;
  const { desired, failure } = resource;
  return {
    ...resource,
    settled: { generation: desired.generation, token: servingOf(resource)?.token },
    resizing: undefined,
    failure: failure?.state === "blocked" ? failure : undefined,
  };
}

/** Most urgent first: what no longer serves costs money, and what serves matters more than what will. */
function needsOf(resource: Resource, world: World): Need[] {
  if (resource.deleting)
    return [scalingNeeds, retiringNeeds, rolloutNeeds, templateNeeds, deleteNeeds].flatMap((needs) =>
      needs(resource, world),
    );
  const serving = servingOf(resource);
  const upkeep = serving ? servingNeeds(resource, serving, world) : [];
  // A rollout goes by what a budget buys, so that is read first.
  const rolling = [
    ...(canReadBack(resource, world) ? budgetNeeds(resource, world) : []),
    ...rolloutNeeds(resource, world),
  ];
  const scaling = scalingNeeds(resource, world);
  const needs = [
    ...(isScalingUrgent(resource, world) ? scaling : []),
    ...retiringNeeds(resource, world),
    // A hold is sent only once a look at the instances has shown that it is still what is needed.
    ...(serving?.hold && !world.health ? [...rolling, ...upkeep] : [...upkeep, ...rolling]),
    ...scaling,
    ...resource.fleets.flatMap((fleet) => instanceNeeds(resource, fleet, world)),
    // A rollout always has another task, so the instances' tags would never get their turn.
    ...(isRollingOut(resource) && canReadBack(resource, world) && isReadBackDue(resource, world) ? [READ_BACK] : []),
    ...candidateNeeds(resource, world),
    ...templateNeeds(resource, world),
    ...probationNeeds(resource, world),
    { wakeAt: retryTime(resource) },
  ];
  if (canReadBack(resource, world)) return needs;
  return needs.map((need) => (need === READ_BACK ? { unsettled: true, wakeAt: resource.backoffs.tag?.retryAt } : need));
}

function isMet({ task, unsettled }: Need): boolean {
  return !task && !unsettled;
}

/** To keep the count of instances true, to settle, or to answer an event about a resource that is at rest. */
function wantsReadBack(resource: Resource, needs: readonly Need[], world: World): boolean {
  if (resource.recount || isReadBackDue(resource, world)) return true;
  return !resource.deleting && needs.every(isMet) && (!isUpToDate(resource) || resource.promptedAt !== undefined);
}

/** The scan leaves a resource to its execution, so one that waits for long must look at the instances itself. */
function isReadBackDue({ lease }: Resource, { now }: World): boolean {
  return lease !== undefined && now >= (lease.readBackAt ?? lease.since) + TIMING.readBack;
}

/** Not if this pass is one, or if one has failed and the work goes on without. */
function canReadBack(resource: Resource, { inventory, now }: World): boolean {
  return !inventory && !(canDoWithoutInstances(resource) && heldUntil(resource.backoffs.tag, now) !== undefined);
}
