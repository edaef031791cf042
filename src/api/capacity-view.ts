import type { CapacityStatus } from "../core/status/capacity.ts";
import type { Bounds } from "../spec/index.ts";
import type { Capacity } from "./model.ts";

export function capacityView({ wanted, source, running, ready, next, bounds, override }: CapacityStatus): Capacity {
  return {
    wanted,
    source,
    running,
    ready: ready ?? null,
    changes_at: next ? timeOf(next.at) : null,
    next: next
      ? { source: next.source, target_capacity: next.total, ...(next.bounds && boundsView(next.bounds)) }
      : null,
    bounds: bounds ? boundsView(bounds) : null,
    override: override
      ? {
          target_capacity: override.total,
          by: override.by,
          at: timeOf(override.at),
          until: override.until === undefined ? null : timeOf(override.until),
        }
      : null,
  };
}

function boundsView({ min, max }: Bounds): NonNullable<Capacity["bounds"]> {
  return { min_capacity: min, max_capacity: max };
}

export function timeOf(ms: number): string {
  return new Date(ms).toISOString();
}
