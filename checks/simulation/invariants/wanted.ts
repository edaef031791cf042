// How much capacity users may be taken to want. An edit can fail, so every spec since the oldest fleet in play counts.
import type { Shape } from "../specs.ts";
import { imposable } from "../steering.ts";
import type { World } from "../world.ts";

export function wantedRange({ ledger, submissions, records }: World, shape: Shape): { least: number; most: number } {
  const family = ledger.of(shape.resource);
  const revisions = submissions.intent(shape.resource)?.revisions ?? [];
  // A fleet that someone else has ended may be healed from its own spec.
  const inPlay = family
    .filter(({ live, hasInstances, meddled }) => live || hasInstances || meddled.has("life"))
    .map(({ generation }) => generation);
  const isScaled = shape.autoscaled || shape.steering?.scaler !== undefined;
  const from = isScaled ? 1 : Math.min(revisions.length, ...inPlay);
  const capacities = [
    ...revisions.slice(from - 1).map(({ capacity }) => capacity),
    ...(isScaled || records.conceded.has(shape.resource) ? family.flatMap(({ outsideTargets }) => outsideTargets) : []),
    ...(shape.steering ? imposable(shape.steering) : []),
    ...(submissions.intent(shape.resource)?.scaledTo ?? []),
  ];
  return capacities.length > 0
    ? { least: Math.min(...capacities), most: Math.max(...capacities) }
    : { least: 0, most: 0 };
}
