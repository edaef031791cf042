import type { Condition, Pool, Resource } from "../../api/model.ts";

export type Tone = "good" | "busy" | "warn" | "bad" | "idle";

export function condition({ status }: Resource, type: Condition["type"]): Condition | undefined {
  return status.conditions.find((each) => each.type === type);
}

/** The condition, if it holds. */
export function holding(resource: Resource, type: Condition["type"]): Condition | undefined {
  const found = condition(resource, type);
  return found?.status === "True" ? found : undefined;
}

/** What runs against what is wanted. An older stack tells only of each fleet's own target. */
export function capacity({ kind, spec, status }: Resource): { fulfilled: number; target: number } {
  // A rollout shrinks the serving fleet batch by batch, so its own count would look like a loss.
  if (status.rollout) return { fulfilled: status.rollout.ready, target: status.rollout.wanted };
  if (status.capacity) return { fulfilled: status.capacity.running, target: status.capacity.wanted };
  const fleet = status.fleets.find(({ role }) => role === "serving") ?? status.fleets[0];
  const wanted = kind === "instance" ? 1 : Number(spec.target_capacity ?? 0);
  return {
    fulfilled: fleet?.fulfilled ?? status.observed?.fulfilled_capacity ?? 0,
    target: fleet?.target ?? status.observed?.target_capacity ?? wanted,
  };
}

export function instancesIn(pools: readonly Pool[]): number {
  return pools.reduce((sum, pool) => sum + pool.count, 0);
}

/** A fleet that waits for its `valid_from` is active, and meant to be empty. */
function shouldBeServing(resource: Resource): boolean {
  return resource.status.phase === "active" && condition(resource, "Ready")?.reason !== "NotStarted";
}

export function isShort(resource: Resource): boolean {
  const { fulfilled, target } = capacity(resource);
  return shouldBeServing(resource) && fulfilled < target;
}

/** Why an active resource is not ready, such as an error in its fleet. */
export function obstacle(resource: Resource): Condition | undefined {
  const ready = condition(resource, "Ready");
  return shouldBeServing(resource) && ready?.status === "False" ? ready : undefined;
}

/** Why an autoscaler is not at work, unless that is meant: it is being set up, or an override suspends it. */
export function scalingFault(resource: Resource): Condition | undefined {
  const found = condition(resource, "Autoscaling");
  return found?.status === "False" && !["Overridden", "Pending"].includes(found.reason) ? found : undefined;
}

export function needsAttention(resource: Resource): boolean {
  const trouble =
    holding(resource, "Drifted") ?? holding(resource, "Contested") ?? obstacle(resource) ?? scalingFault(resource);
  return resource.status.phase === "failed" || trouble !== undefined || isShort(resource);
}
