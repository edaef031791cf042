// Rollouts that a budget makes impossible. They fail at once, and are not tried again.
import { candidateOf, isBlocked, type Resource, servingOf, warn, withFleet } from "../../model/resource.ts";
import { assessFleet } from "../assess.ts";
import { failGeneration, failNewFleet } from "../failures.ts";
import { allot } from "../rollout/allot.ts";
import { isStaying, type Situation } from "../rollout/situation.ts";
import { situationOf } from "../rollout/survey.ts";
import type { World } from "../world.ts";
import { allowanceOf, budgetShortfall, buysNothing } from "./allowance.ts";

export function failUnaffordableSuccessor(resource: Resource, world: World): Resource {
  const fleet = candidateOf(resource);
  if (fleet?.state !== "launching" || !fleet.timeline.budget) return resource;
  const { capacity } = assessFleet(resource, fleet, world).desired;
  const why = buysNothing(allowanceOf(fleet), capacity) && budgetShortfall(fleet, capacity);
  if (!why) return resource;
  const message = `${why.message} Raise it, or set the capacity to 0 to stop the fleet.`;
  return failNewFleet(resource, fleet, { ...why, message, canPass: false }, world.now);
}

/** Old and new instances of one fleet share its budget, so a spent one leaves no room to surge. */
export function stopRefreshWithoutRoom(resource: Resource, world: World): Resource {
  const fleet = servingOf(resource);
  if (!fleet?.refresh || !fleet.timeline.budget || !world.health) return resource;
  if (!hasNoMove(situationOf(resource, world, world.health))) return resource;
  const cause = {
    reason: "BudgetReached",
    message: `The budget of ${fleet.id} has no room for a new instance beside the old ones. Raise it, or raise rollout.max_unavailable so that an old one can go first.`,
    canPass: false,
  };
  if (!isBlocked(resource)) return failGeneration(resource, cause, world.now);
  // Going back is stuck too. The template is put back, and the instances stay as they are.
  const isPutBack = fleet.applied.spec === fleet.refresh.from;
  return isPutBack
    ? warn(withFleet(resource, { ...fleet, refresh: undefined }), cause.reason, cause.message)
    : resource;
}

function hasNoMove(situation: Situation): boolean {
  const { head, old, isBatchReady } = situation;
  if (!head?.unaffordable || old.length > 0 || !isBatchReady) return false;
  const isStill = head.members.every((one) => isStaying(one) && one.standing !== "returning");
  return isStill && head.members.some(({ outdated }) => outdated) && allot(situation).leave.length === 0;
}
