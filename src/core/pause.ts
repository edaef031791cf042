// A resource is paused by itself, with the whole stack, or both. Writes to EC2 go on only once neither holds.
import { isReleaseFinal, note, type Resource } from "../model/resource.ts";
import type { StackState } from "../model/stack.ts";

export function isPausedByItself({ paused, pausedWithStack }: Resource): boolean {
  return pausedWithStack ? pausedWithStack.alsoByItself === true : paused === true;
}

/** For a resource that a release has paused, and not let go. */
export function releaseAdvice(resource: Resource): string {
  return isReleaseFinal(resource)
    ? "Release it again. Its launch templates may no longer be ours, so to keep it, import it after that."
    : "Release it again, or resume it.";
}

/** Pausing again with another reason replaces the reason. */
export function paused(resource: Resource, by: string, reason?: string): Resource {
  const pausedFor = reason === undefined ? undefined : { by, reason };
  if (isPausedByItself(resource) && (!pausedFor || reason === resource.pausedFor?.reason)) return resource;
  const pausedWithStack = resource.pausedWithStack && ({ alsoByItself: true } as const);
  const message = `${by} paused all writes to EC2${reason ? `: ${reason}` : "."}`;
  return note({ ...resource, paused: true, pausedWithStack, pausedFor }, "Paused", message);
}

export function resumed(stored: Resource, by: string, now: number): Resource {
  if (!isPausedByItself(stored)) return stored;
  const resource = { ...stored, releasing: undefined, pausedFor: undefined };
  if (resource.pausedWithStack)
    return note({ ...resource, pausedWithStack: {} }, "Resumed", `${by} resumed it, but the whole stack is paused.`);
  return note({ ...running(resource, now), promptedAt: now }, "Resumed", `${by} allowed writes to EC2 again.`);
}

/** The stack's pause is one item, so that it holds for all at once. Whoever reads a record brings it in line with that. */
export function followStack(resource: Resource, { pause, resumedBy = "Someone" }: StackState, now: number): Resource {
  if (Boolean(pause) === Boolean(resource.pausedWithStack)) return resource;
  const alsoByItself = isPausedByItself(resource) || undefined;
  if (pause) {
    const message = `${pause.by} paused the whole stack${pause.reason ? `: ${pause.reason}` : "."}`;
    return note({ ...resource, paused: true, pausedWithStack: { alsoByItself } }, "Paused", message);
  }
  const alone = { ...resource, pausedWithStack: undefined };
  if (alsoByItself) return note(alone, "Paused", `${resumedBy} resumed the stack, but this is paused by itself.`);
  return note(running(alone, now), "Resumed", `${resumedBy} resumed the whole stack.`);
}

/** Time spent paused does not count against a timeout. */
function running(resource: Resource, now: number): Resource {
  const { rollout } = resource;
  const batch = rollout?.batch;
  return {
    ...resource,
    paused: undefined,
    deleting: resource.deleting && { since: now },
    rollout: rollout && { ...rollout, batch: batch && { ...batch, waitingSince: batch.waitingSince && now } },
    fleets: resource.fleets.map((fleet) =>
      fleet.state === "launching" || fleet.state === "updating" ? { ...fleet, since: now } : fleet,
    ),
  };
}
