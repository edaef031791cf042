// Follows a capacity that someone else owns through a rollout, while the fleet that they resize shows our numbers.
import { CAPACITY_FIELDS, type Capacity, capacityOf } from "../../model/capacity.ts";
import { isOutgoing } from "../../model/fleet.ts";
import { type Resource, servingOf, withFleet } from "../../model/resource.ts";
import { assessFleet } from "../assess.ts";
import { isHeld } from "../fleet/writes.ts";
import { newestPolicy } from "../goal.ts";
import type { World } from "../world.ts";
import { isInTruce } from "./truce.ts";

/** A rise is taken at once. A fall waits for the rollout's end: it may only be a scaler's view of one fleet's part. */
export function followExternalCapacity(resource: Resource, world: World): Resource {
  const serving = servingOf(resource);
  const { rollout } = resource;
  if (!rollout || !serving?.observed) return resource;
  const { target: total, onDemandTarget: onDemand } = serving.observed;
  if (!rollout.external || !isHeld(serving))
    return { ...resource, rollout: { ...rollout, external: { total, onDemand } } };

  // Otherwise a rise is drift, or a rival's that is only put up with. Remembered, it would be put back by us.
  const policy = newestPolicy(resource, world);
  if (isInTruce(resource, policy) || !policy.ignored.includes(CAPACITY_FIELDS.total)) return resource;
  const { current } = assessFleet(resource, serving, world);
  const isOurs =
    !current?.live || [current.expected, ...current.written].some((spec) => capacityOf(spec).total === total);
  if (isOurs || total <= rollout.external.total) return resource;
  return { ...resource, rollout: { ...rollout, external: { ...rollout.external, total } } };
}

/** A stale read can hide a resize of the old fleet until its successor has taken over. The successor then gets it. */
export function inheritLateResize(resource: Resource, world: World): Resource {
  const serving = servingOf(resource);
  if (!serving?.observed || !newestPolicy(resource, world).ignored.includes(CAPACITY_FIELDS.total)) return resource;
  const raised = resource.fleets.filter(isOutgoing).flatMap(({ id, inService, observed }) => {
    const target = world.observations.get(id)?.observed.target ?? 0;
    return inService && observed && target > observed.target ? target : [];
  });
  const { target, onDemandTarget: onDemand } = serving.observed;
  const total = Math.max(0, ...raised);
  if (total <= target || isHeld(serving)) return resource;
  // Its present target counts as a hold that has been lifted, which makes the wanted capacity a write that is due.
  const applied = { ...serving.applied, hold: { total: target, onDemand, cover: 0, keepsExcess: false } };
  const rollout = { since: world.now, ...resource.rollout, external: { total, onDemand } };
  return { ...withFleet(resource, { ...serving, applied }), rollout };
}

/** Before a fleet gets a target of ours, from which the capacity that someone else wants could no longer be read. */
export function withExternal(resource: Resource, { total, onDemand }: Capacity, now: number): Resource {
  const { since = now, external = { total, onDemand }, ...rest } = resource.rollout ?? {};
  return { ...resource, rollout: { ...rest, since, external } };
}
