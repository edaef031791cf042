import { durationMs, isFleetSpec, type Spec } from "../spec/index.ts";
import type { Slot } from "../store/record.ts";

/**
 * Works out how many On-Demand units should cover for missing Spot capacity, and answers when that may next change.
 * The number moves, either way, only once the need has differed from it for the whole of `after`: so it does not flap,
 * and On-Demand goes only when Spot is back.
 */
export function trackFallback(slot: Slot, spec: Spec, now: number): number | undefined {
  if (!isFleetSpec(spec) || !spec.on_demand_fallback) {
    slot.fallbackTrend = undefined;
    return undefined;
  }
  const { seen, fallbackTrend: trend } = slot;
  const most = Math.min(spec.on_demand_fallback.max_capacity, spec.target_capacity - spec.on_demand_target_capacity);
  const wanted = Math.min(trend?.wanted ?? 0, most);
  if (seen?.state !== "active") {
    slot.fallbackTrend = trend && { ...trend, wanted };
    return undefined;
  }

  // EC2 is not short of capacity that nobody is asking it for, as after a scale-down behind our back.
  const spotWanted = Math.min(spec.target_capacity - spec.on_demand_target_capacity, seen.target - seen.onDemandTarget);
  const missing = spotWanted - (seen.fulfilled - seen.onDemandFulfilled);
  const needed = Math.min(most, Math.max(0, Math.ceil(missing - 1e-6)));
  const direction = needed > wanted ? "up" : "down";
  const since = trend?.direction === direction ? (trend.since ?? now) : now;
  const dueAt = since + durationMs(spec.on_demand_fallback.after);
  if (needed === wanted || now >= dueAt) {
    slot.fallbackTrend = { wanted: needed };
    return undefined;
  }
  slot.fallbackTrend = { wanted, direction, since };
  return dueAt;
}
