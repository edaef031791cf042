import type { ScalingFields, ScheduleSpec } from "../attributes/scaling.ts";
import { fromAwsCron } from "../scaling/aws-cron.ts";
import { nextFiring, patternOf } from "../scaling/firings.ts";
import { schedulesOf } from "../scaling/schedule.ts";
import { same, shorten } from "../values.ts";
import type { Checker } from "./checker.ts";

const MAX_CRON = 500;
const FORM = 'five fields (minute, hour, day, month, weekday), such as "0 8 * * MON-FRI"';

function whyUnreadable(cron: string): string | undefined {
  if (cron.length > MAX_CRON) return `must be at most ${MAX_CRON} characters: ${FORM}`;
  if (!cron.startsWith("@") && cron.split(" ").length !== 5) return `must be ${FORM}`;
  try {
    patternOf(cron);
  } catch (error) {
    if (!(error instanceof Error)) throw error;
    const reason = error.message.replace(/^CronPattern: (Syntax error, )?/, "").replace(/\.$/, "");
    const field = "field" in error ? String(error.field).replace("dayOfWeek", "weekday") : undefined;
    const detail = field && "value" in error ? `the ${field} cannot be ${error.value}` : reason;
    return `cannot be read: ${shorten(detail, 120)}. Write ${FORM}`;
  }
  return nextFiring({ cron, timezone: "UTC" }, 0) ? undefined : `never fires: there is no such date. Write ${FORM}`;
}

/** Ends a sentence about the field. Undefined if it is sound. */
export function whyBadCron(cron: string): string | undefined {
  // A `?` gives away AWS's form even in five fields, and its weekday numbers would be read a day late.
  if (!/^(CRON|RATE|AT) ?\(|\?/.test(cron)) return whyUnreadable(cron);
  const ours = fromAwsCron(cron);
  if (ours && !whyUnreadable(ours)) return `is in AWS's form; write "${ours}"`;
  return `is in AWS's form; write ${FORM}, with * for ?, no year, and 0 or SUN for Sunday`;
}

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

/** The same for `MON-FRI` as for `1-5`. */
function meaningOf(cron: string): string {
  return JSON.stringify({ ...patternOf(cron), pattern: undefined, year: undefined, isFixedTime: undefined });
}

export function checkSchedules(spec: ScalingFields, check: Checker): void {
  const inForce = schedulesOf(spec);
  const seen = new Map<string, { entry: ScheduleSpec; values: unknown }>();
  for (const [index, entry] of (spec.schedules ?? []).entries()) {
    checkValues(entry, spec, check);
    if (!check.sound(entry, "cron")) continue;
    const problem = whyBadCron(entry.cron);
    if (problem) check.fault(entry, "cron", problem);
    if (problem || !check.sound(entry, "timezone", "target_capacity", "min_capacity", "max_capacity")) continue;
    const key = `${entry.timezone} ${meaningOf(entry.cron)}`;
    const values = { ...inForce[index], cron: undefined };
    const twin = seen.get(key) ?? { entry, values };
    seen.set(key, twin);
    if (!same(twin.values, values)) {
      check.fault(entry, "cron", `fires at the same times as ${check.pathOf(twin.entry)}, with other values; keep one`);
    }
  }
}
