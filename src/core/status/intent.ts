// What would be written to EC2 for a resource if the stack's pause ended now.
import { hasId, isOutgoing } from "../../model/fleet.ts";
import { isDead, type Observation } from "../../model/observation.ts";
import { type Resource, servingOf } from "../../model/resource.ts";
import type { Change } from "../../spec/index.ts";
import { type Assessment, assessResource } from "../assess.ts";
import { needsNewFleet } from "../decide.ts";
import { recordObservations } from "../fleet/observe.ts";
import { isOneTime } from "../fleet/one-time.ts";
import { newestPolicy } from "../goal.ts";
import { isPausedByItself } from "../pause.ts";
import type { World } from "../world.ts";

export interface Intent {
  /** `none` says why something that is due is not done. */
  action: "create" | "update" | "replace" | "delete" | "none";
  message: string;
}

const MAX_LISTED = 5;

/** `namesake` is a running fleet that has the resource's tags and is not in its record. */
export function intentOf(stored: Resource, world: World, namesake: Observation | undefined): Intent | undefined {
  const intent = dueFor(recordObservations(stored, world), world, namesake);
  if (!intent || intent.action === "none" || !isPausedByItself(stored)) return intent;
  return { action: "none", message: `It stays paused by itself. Once it is resumed: ${intent.message}` };
}

function dueFor(resource: Resource, world: World, namesake: Observation | undefined): Intent | undefined {
  const running = resource.fleets
    .filter(hasId)
    .filter(({ id, observed }) => world.observations.get(id) && !isDead(observed));
  if (resource.deleting) {
    const fate = newestPolicy(resource, world).terminatesInstances ? "terminates" : "keeps";
    const ids = running.map(({ id }) => id).join(", ");
    return { action: "delete", message: ids ? `Cancels ${ids}, and ${fate} the instances.` : "Forgets it." };
  }
  const wanted = assessResource(resource, world);
  const launch = wanted && launchOf(resource, wanted, world);
  if (launch && namesake)
    return { action: "none", message: `${namesake.id} runs with its tags, so no fleet is requested. Import that one.` };
  const changes = wanted?.decision.changes.filter((change) => change.class !== "local") ?? [];
  const sentences = [
    launch?.message ?? (changes.length > 0 && `Changes ${servingOf(resource)?.id}: ${listed(changes)}.`),
    ...running.filter(isOutgoing).map(({ id }) => `Retires ${id}.`),
  ].filter(Boolean);
  return sentences.length > 0 ? { action: launch?.action ?? "update", message: sentences.join(" ") } : undefined;
}

function launchOf(resource: Resource, { decision, desired }: Assessment, world: World): Intent | undefined {
  const serving = servingOf(resource);
  const units = `a new fleet of ${desired.capacity.total}`;
  if (decision.action === "replace") return { action: "replace", message: `Replaces ${serving?.id} with ${units}.` };
  const isUnlisted = serving?.timeline.missingSince !== undefined && desired.policy.heals && !isOneTime(serving, world);
  if (!isUnlisted && !needsNewFleet(decision)) return undefined;
  const why = serving && `, as ${serving.id} is ${isUnlisted ? "unknown to EC2" : serving.observed?.reportedState}`;
  return { action: "create", message: `Requests ${units}${why ?? ""}.` };
}

function listed(changes: readonly Change[]): string {
  const show = (value: unknown): string => JSON.stringify(value ?? null).slice(0, 60);
  const more = changes.length > MAX_LISTED ? [`and ${changes.length - MAX_LISTED} more`] : [];
  const first = changes.slice(0, MAX_LISTED).map(({ path, from, to }) => `${path} from ${show(from)} to ${show(to)}`);
  return [...first, ...more].join(", ");
}
