// Puts goal, inputs and decision together for one fleet.
import type { LiveFleet, Serving } from "../model/fleet.ts";
import { isBlocked, type Resource, servingOf } from "../model/resource.ts";
import { type Decision, decide, needsNewFleet } from "./decide.ts";
import { appliedGoal, type Goal, launchGoal, newestGoal, yieldingGoal } from "./goal.ts";
import { type Inputs, inputsFor } from "./inputs.ts";
import { reused } from "./reuse.ts";
import type { World } from "./world.ts";

export interface Assessment extends Inputs {
  decision: Decision;
}

export function assess(resource: Resource, fleet: LiveFleet | undefined, goal: Goal, world: World): Assessment {
  const inputs = inputsFor(resource, fleet, goal, world);
  return { desired: inputs.desired, current: inputs.current, decision: decide(inputs) };
}

const assessNewest = reused((resource, fleet: Serving | undefined, world) =>
  assess(resource, fleet, newestGoal(resource, world), world),
);

/** Whether the resource needs a new fleet. Undefined while it has none, and its spec is known to fail. */
export function assessResource(resource: Resource, world: World): Assessment | undefined {
  if (!isBlocked(resource)) return assessNewest(resource, servingOf(resource), world);
  const goal = launchGoal(resource, world);
  return goal && assess(resource, servingOf(resource), goal, world);
}

export const assessFleet: typeof heldTo = reused(heldTo);

/** What one fleet is held to. A serving fleet that cannot take the newest spec is kept at its applied one. */
function heldTo(resource: Resource, fleet: LiveFleet, world: World): Assessment {
  if (fleet.role === "retiring") return assess(resource, fleet, yieldingGoal(resource, fleet, world), world);
  if (fleet.role === "candidate")
    return assess(resource, fleet, launchGoal(resource, world) ?? newestGoal(resource, world), world);
  const newest = isBlocked(resource) ? undefined : assessNewest(resource, fleet, world);
  if (newest && !needsNewFleet(newest.decision)) return newest;
  return assess(resource, fleet, appliedGoal(resource, fleet, world), world);
}
