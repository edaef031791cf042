// Which fleet's scaling must be written next, and what a failure to write it means.
import type { Cause, Reason } from "../../model/reason.ts";
import { isBlocked, type Resource, registrationOf, withBackoff } from "../../model/resource.ts";
import type { Registration } from "../../model/scaling.ts";
import { backoffAfter, heldUntil } from "../backoff.ts";
import { hasStarted } from "../fleet/life.ts";
import type { Need } from "../need.ts";
import { earliest } from "../timing.ts";
import type { Clock } from "../world.ts";
import { digestOf, scalableFleets, type WantedScaling, wantedScaling } from "./wanted.ts";

const MAX_ATTEMPTS = 5;

export function scalingNeeds(resource: Resource, world: Clock): Need[] {
  const { scaling = [], backoffs, paused } = resource;
  const [id] = dueForScaling(resource, world);
  // A doubt that has run out, and is not due, is about a fleet that has ended. It is settled when that fleet is retired.
  const doubts = scaling
    .map(({ doubtUntil }) => doubtUntil)
    .filter((until) => until !== undefined && until > world.now);
  if (id === undefined) return doubts.length > 0 ? [{ wakeAt: earliest(...doubts) }] : [];
  const held = heldUntil(backoffs.scaling, world.now);
  if (!held && !paused) return [{ task: { step: "SyncScaling", id } }];
  return [{ wakeAt: paused ? undefined : held, unsettled: awaitsEdit(resource) && isInPlay(resource, id) }];
}

/** An autoscaler must be out of the way before a fleet gets a target of ours. Giving it room again can wait for that. */
export function isScalingUrgent(resource: Resource, world: Clock): boolean {
  const [id] = dueForScaling(resource, world);
  const registration = id === undefined ? undefined : registrationOf(resource, id);
  const last = registration?.written.at(-1);
  const next = registration && wantedScaling(resource, registration.id, world)?.target;
  if (!registration || !last || !next || isUnfinished(registration, world.now)) return true;
  const suspends = (["scaleIn", "scaleOut", "scheduled"] as const).some(
    (what) => next.suspended[what] && !last.suspended[what],
  );
  return next.min < last.min || next.max > last.max || suspends;
}

/** The fleets that scale come before those that no longer do, so that the resource is never left without scaling. */
export function dueForScaling(resource: Resource, world: Clock): string[] {
  const { scaling = [] } = resource;
  const scalable = scalableFleets(resource, world);
  const leaving = scaling.map(({ id }) => id).filter((id) => !scalable.some((fleet) => fleet.id === id));
  return [...scalable.filter(hasStarted).map(({ id }) => id), ...leaving].filter((id) => {
    const [wanted, registration] = [wantedScaling(resource, id, world), registrationOf(resource, id)];
    if (registration && isUnfinished(registration, world.now)) return true;
    if (wanted) return digestOf(wanted) !== registration?.digest && !isLeftAlone(resource, id, wanted, registration);
    // A copy that someone has taken off a fleet is theirs to take off. What is left of it goes with the fleet.
    return (
      registration !== undefined &&
      registration.state !== "removed" &&
      (registration.isDeclared || leaving.includes(id))
    );
  });
}

/** An edit whose scaling AWS will not take has failed, and its new fleet must not take over without it. */
export function failsEdit(resource: Resource, id: string, { canPass }: Cause): boolean {
  const hasHadTries = (resource.backoffs.scaling?.attempts ?? 0) >= MAX_ATTEMPTS;
  return awaitsEdit(resource) && isInPlay(resource, id) && (!canPass || hasHadTries);
}

/** AWS is throttling, and `waitMs` is our place in the queue. Or it lags, which gets a backoff. Neither is a failure. */
export function postponeScaling(resource: Resource, cause: Reason, now: number, waitMs?: number): Resource {
  const { scaling: before } = resource.backoffs;
  const backoff = backoffAfter(before, cause, now, "quick");
  const queued = waitMs === undefined ? undefined : { attempts: before?.attempts ?? 0, retryAt: now + waitMs };
  return withBackoff(resource, "scaling", { ...backoff, ...queued });
}

function awaitsEdit(resource: Resource): boolean {
  const { deleting, settled, desired, failure } = resource;
  return !deleting && !isBlocked(resource) && (settled.generation < desired.generation || failure !== undefined);
}

function isInPlay({ fleets }: Resource, id: string): boolean {
  return fleets.some((fleet) => fleet.role !== "retiring" && "id" in fleet && fleet.id === id);
}

function isUnfinished({ state, doubtUntil }: Registration, now: number): boolean {
  return state === "sending" || state === "due" || (doubtUntil !== undefined && now >= doubtUntil);
}

/** Someone else's scaling is written only to make way for a rollout or an override, and to put it back afterwards. */
function isLeftAlone({ foundScaling }: Resource, id: string, wanted: WantedScaling, last?: Registration): boolean {
  return foundScaling?.id === id && !wanted.declared && !wanted.isAdjusted && !last?.isDeclared && !last?.isAdjusted;
}
