// What would be written to EC2 for a resource if the stack's pause ended now.
import { firstFew } from "../../lib/words.ts";
import { CAPACITY_FIELDS } from "../../model/capacity.ts";
import { hasId, isOutgoing, type Serving } from "../../model/fleet.ts";
import { isAlive, isDead } from "../../model/observation.ts";
import type { Reason } from "../../model/reason.ts";
import { candidateOf, type Resource, servingOf } from "../../model/resource.ts";
import { type Change, same, settingAt } from "../../spec/index.ts";
import { type Assessment, assessResource } from "../assess.ts";
import { expireOverride } from "../capacity/override.ts";
import { needsNewFleet } from "../decide.ts";
import { contestOf, endTruces } from "../drift/contest.ts";
import { uncoveredTarget } from "../fleet/life.ts";
import { recordObservations } from "../fleet/observe.ts";
import { isOneTime } from "../fleet/one-time.ts";
import { newestPolicy } from "../goal.ts";
import type { Desired } from "../inputs.ts";
import { isPausedByItself } from "../pause.ts";
import type { World } from "../world.ts";

export interface Intent {
  /** `none` says why something that is due is not done. */
  action: "create" | "update" | "replace" | "delete" | "none";
  message: string;
}

const MAX_LISTED = 5;

/** `obstacle` is why the resource may not get a new fleet, if there is such a reason. */
export function intentOf(stored: Resource, world: World, obstacle: Reason | undefined): Intent | undefined {
  const intent = dueFor(recordObservations(expireOverride(endTruces(stored, world), world), world), world, obstacle);
  if (!isPausedByItself(stored)) return intent;
  return { action: "none", message: `It stays paused by itself.${intent ? ` Once resumed: ${intent.message}` : ""}` };
}

function dueFor(resource: Resource, world: World, obstacle: Reason | undefined): Intent | undefined {
  const running = resource.fleets
    .filter(hasId)
    .filter(({ id, observed }) => world.observations.get(id) && !isDead(observed));
  if (resource.deleting) {
    const fate = newestPolicy(resource, world).terminatesInstances ? "terminates" : "keeps";
    const ids = running.map(({ id }) => id).join(", ");
    return { action: "delete", message: ids ? `Cancels ${ids}, and ${fate} the instances.` : "Forgets it." };
  }
  const wanted = assessResource(resource, world);
  const main = wanted && (launchOf(resource, wanted, world, obstacle) ?? updateOf(resource, wanted));
  const unwanted = running.filter(
    (fleet) => isOutgoing(fleet) || (fleet.role === "candidate" && !(wanted && needsNewFleet(wanted.decision))),
  );
  if (unwanted.length === 0) return main;
  const retires = `Retires ${unwanted.map(({ id }) => id).join(", ")}.`;
  return {
    action: !main || main.action === "none" ? "update" : main.action,
    message: [main?.message, retires].join(" ").trim(),
  };
}

function launchOf(
  resource: Resource,
  { decision, desired }: Assessment,
  world: World,
  obstacle: Reason | undefined,
): Intent | undefined {
  const [serving, candidate] = [servingOf(resource), candidateOf(resource)];
  const isUnlisted = serving?.timeline.missingSince !== undefined && desired.policy.heals && !isOneTime(serving, world);
  if (!isUnlisted && !needsNewFleet(decision)) return undefined;
  if (candidate?.state === "launching" && isAlive(candidate.observed)) {
    const { fulfilled } = candidate.observed ?? {};
    const message = `Goes on with the rollout to ${candidate.id}, which has ${fulfilled} of ${desired.capacity.total} units.`;
    return { action: "replace", message };
  }
  if (obstacle) return { action: "none", message: obstacle.message };
  const another = resource.kind === "instance" ? "a new instance" : `a new fleet of ${desired.capacity.total}`;
  if (decision.action === "replace") return { action: "replace", message: `Replaces ${serving?.id} with ${another}.` };
  const why = serving && `, as ${serving.id} is ${isUnlisted ? "unknown to EC2" : serving.observed?.reportedState}`;
  return { action: "create", message: `Requests ${another}${why ?? ""}.` };
}

function updateOf(resource: Resource, { decision, desired }: Assessment): Intent | undefined {
  const due = decision.changes.filter((change) => change.class !== "local");
  const repairs = due.filter(({ path }) => !desired.policy.conceded?.includes(settingAt(path)));
  const changes = withResize(repairs, servingOf(resource), desired);
  if (changes.length > 0)
    return { action: "update", message: `Changes ${servingOf(resource)?.id}: ${listed(changes)}.` };
  const contest = due.length > 0 ? contestOf(resource) : undefined;
  return contest && { action: "none", message: contest.message };
}

/** An override, a schedule or an autoscaler's bounds can move the capacity with no edit and no drift. */
function withResize(changes: readonly Change[], fleet: Serving | undefined, desired: Desired): readonly Change[] {
  if (!fleet?.observed || !(desired.isImposed || !same(desired.steered, fleet.applied.capacity))) return changes;
  const [path, from, to] = [CAPACITY_FIELDS.total, uncoveredTarget(fleet), desired.capacity.total];
  const others = changes.filter((change) => change.path !== path);
  return from === to ? others : [{ path, from, to, class: "in-place", forces_replacement: false }, ...others];
}

function listed(changes: readonly Change[]): string {
  const show = (value: unknown): string => JSON.stringify(value ?? null).slice(0, 60);
  const each = changes.map(({ path, from, to }) => `${path} from ${show(from)} to ${show(to)}`);
  return firstFew(each, MAX_LISTED);
}
