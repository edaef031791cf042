import type { ScalingFields, ScheduleSpec } from "../attributes/scaling.ts";
import { schedulesOf } from "../scaling/schedule.ts";
import { same } from "../values.ts";
import type { Checker } from "./checker.ts";

function checkValues(entry: ScheduleSpec, spec: ScalingFields, check: Checker): void {
  if (check.absent(spec, "autoscaling")) {
    const bounds = (["min_capacity", "max_capacity"] as const).filter((name) => !check.absent(entry, name));
    for (const name of bounds) check.fault(entry, name, "needs autoscaling; without it, give target_capacity");
    if (bounds.length === 0 && check.absent(entry, "target_capacity"))
      check.fault(entry, "target_capacity", "is required");
    return;
  }
  if (!check.absent(entry, "target_capacity")) {
    const fix = "give min_capacity, max_capacity or both";
    check.fault(entry, "target_capacity", `cannot be used with autoscaling, which sets the capacity; ${fix}`);
  } else if (check.absent(entry, "min_capacity") && check.absent(entry, "max_capacity")) {
    check.fault(entry, "min_capacity", "is required, unless max_capacity is given");
  }
  if (!check.sound(entry, "min_capacity", "max_capacity")) return;
  const { min_capacity: min, max_capacity: max } = entry;
  const { min_capacity: ownMin, max_capacity: ownMax } = spec.autoscaling ?? {};
  if (min !== undefined && max !== undefined) {
    if (min > max) check.fault(entry, "min_capacity", `must be at most max_capacity (${max})`);
  } else if (min !== undefined && ownMax !== undefined && min > ownMax) {
    check.fault(entry, "min_capacity", `is above autoscaling.max_capacity (${ownMax}); give max_capacity here too`);
  } else if (max !== undefined && ownMin !== undefined && max < ownMin) {
    check.fault(entry, "max_capacity", `is below autoscaling.min_capacity (${ownMin}); give min_capacity here too`);
  }
}

export function checkSchedules(spec: ScalingFields, check: Checker): void {
  const inForce = schedulesOf(spec);
  const seen = new Map<string, { entry: ScheduleSpec; values: unknown }>();
  for (const [index, entry] of (spec.schedules ?? []).entries()) {
    checkValues(entry, spec, check);
    if (!check.sound(entry, "cron", "timezone", "target_capacity", "min_capacity", "max_capacity")) continue;
    const key = `${entry.timezone} ${entry.cron}`;
    const values = { ...inForce[index], cron: undefined };
    const twin = seen.get(key) ?? { entry, values };
    seen.set(key, twin);
    if (!same(twin.values, values)) {
      check.fault(entry, "cron", `fires at the same times as ${check.pathOf(twin.entry)}, with other values; keep one`);
    }
  }
}
