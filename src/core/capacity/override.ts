// A person's override of the capacity, from when it is set until it expires or is cleared.
import { isResizable } from "../../model/backend.ts";
import type { Override } from "../../model/capacity.ts";
import { note, type Resource, withBackoff } from "../../model/resource.ts";
import { type Policy, policyOf } from "../../spec/index.ts";
import { dropTruces } from "../drift/contest.ts";
import type { Clock } from "../world.ts";

export function overridden(resource: Resource, override: Override): Resource {
  const { total, by, until } = override;
  const lasting = until === undefined ? "it is cleared" : new Date(until).toISOString();
  return note({ ...resizing(resource), override }, "Scaled", `${by} set the capacity to ${total}, until ${lasting}.`);
}

export function cleared(resource: Resource, policy: Policy, by: string): Resource {
  return resource.override ? ended(resizing(resource), policy, `${by} cleared the override.`) : resource;
}

/** It follows from the clock, so whoever reads the record sees the same, whether or not the workflow has run since. */
export function expireOverride(resource: Resource, world: Clock): Resource {
  const { override, desired } = resource;
  if (!override) return resource;
  const spec = world.spec(desired.spec);
  if (!isResizable(world.traits(spec)))
    return ended(resource, policyOf(spec), "The override is dropped: EC2 cannot resize a one-time fleet.");
  const isOver = override.until !== undefined && world.now >= override.until;
  return isOver ? ended(resource, policyOf(spec), `The override that ${override.by} set has expired.`) : resource;
}

/** A person's wish gets its own tries, whatever became of the last repair. */
function resizing(resource: Resource): Resource {
  return { ...withBackoff(dropTruces(resource), "repair", undefined), resizing: true };
}

/** An autoscaler comes down from a raised capacity at its own pace: the load that it was raised for may still be there. */
function ended({ override, external, ...resource }: Resource, { autoscaling }: Policy, message: string): Resource {
  const raised = autoscaling?.policies.length ? (override?.total ?? 0) : 0;
  const handedBack = external && { ...external, total: Math.max(external.total, raised) };
  return note({ ...resource, external: handedBack }, "ScaleEnded", message);
}
