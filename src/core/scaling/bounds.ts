import { isAlive } from "../../model/observation.ts";
import { type Resource, registrationOf, servingOf } from "../../model/resource.ts";
import type { Bounds } from "../../spec/index.ts";
import type { Rules } from "../goal.ts";

/**
 * Whether Application Auto Scaling has been left in charge of these bounds. Until then we bring the capacity within them
 * ourselves, draining what goes. After that, a target outside them is somebody's own doing, and no reason to cut.
 */
export function areEntrusted({ min, max }: Bounds, resource: Resource, { heals }: Rules): boolean {
  const serving = servingOf(resource);
  if (!serving || !isAlive(serving.observed) || resource.external) return false;
  const { written, drift } = registrationOf(resource, serving.id) ?? {};
  const last = written?.at(-1);
  return last?.min === min && last.max === max && !(drift && heals);
}
