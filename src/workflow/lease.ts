// One execution at a time works on a resource. The lease is taken in the same write that gives it work to do.
import type { Resource } from "../model/resource.ts";
import type { Step } from "../model/step.ts";
import type { Lease, Task } from "../model/task.ts";

/** Urgent work takes the lease from a holder that is only waiting. Any other holder sees the work at its next write. */
export function leased(resource: Resource, urgency: "urgent" | "patient", randomId: string, now: number): Resource {
  if (resource.lease && !(urgency === "urgent" && resource.lease.resting)) return resource;
  const execution = `${resource.name.slice(0, 55)}-${randomId.slice(0, 20)}`;
  return { ...resource, lease: { execution, since: now, step: "Validate" } };
}

export function released(resource: Resource): Resource {
  return { ...resource, lease: undefined };
}

export function assigned(resource: Resource, task: Task): Resource {
  return withLease(resource, { step: task.step, task, resting: undefined });
}

/** The task is done, and the holder goes on to `step`. */
export function movedOn(resource: Resource, step: Step): Resource {
  return withLease(resource, { step, task: undefined, resting: undefined });
}

export function withdrawn(resource: Resource): Resource {
  return withLease(resource, { task: undefined });
}

export function resting(resource: Resource): Resource {
  return withLease(resource, { resting: true });
}

export function withLease(resource: Resource, change: Partial<Lease>): Resource {
  return resource.lease ? { ...resource, lease: { ...resource.lease, ...change } } : resource;
}
