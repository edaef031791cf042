// Application Auto Scaling API reference, `PutScheduledAction`: `at(...)`, `rate(...)` and `cron(...)`.
import { Cron } from "croner";
import type { ScheduledActionRow } from "./rows.ts";

type Timing = Pick<ScheduledActionRow, "schedule" | "timezone" | "startTime" | "endTime" | "putAt">;

const UNIT_MS: Record<string, number> = { minute: 60_000, hour: 3_600_000, day: 86_400_000 };

/** The first run after `time`, if there is one. Throws for a schedule or a time zone that cannot be read. */
export function nextRun(timing: Timing, time: number): number | undefined {
  const next = nextOccurrence(timing, Math.max(time, (timing.startTime?.getTime() ?? 0) - 1));
  return next !== undefined && next <= (timing.endTime?.getTime() ?? next) ? next : undefined;
}

function nextOccurrence({ schedule, timezone = "UTC", startTime, putAt }: Timing, after: number): number | undefined {
  const [, count, unit = ""] = /^rate\(([1-9]\d*) (minute|hour|day)s?\)$/.exec(schedule) ?? [];
  if (count) {
    const first = startTime?.getTime() ?? putAt;
    const period = Number(count) * (UNIT_MS[unit] ?? 0);
    return first + (Math.floor((after - first) / period) + 1) * period;
  }
  // AWS numbers weekdays from 1 for Sunday.
  return new Cron(patternOf(schedule), { timezone, alternativeWeekdays: true, sloppyRanges: true })
    .nextRun(new Date(after))
    ?.getTime();
}

function patternOf(schedule: string): string {
  const moment = /^at\((\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)\)$/.exec(schedule)?.[1];
  if (moment) return moment;
  const fields = /^cron\((.*)\)$/.exec(schedule)?.[1]?.trim().split(/\s+/) ?? [];
  if (fields.length !== 6) throw new Error("it must be at(yyyy-mm-ddThh:mm:ss), rate(value unit) or cron(six fields)");
  if ((fields[2] === "?") === (fields[4] === "?")) throw new Error("one of the two day fields must be ?");
  return ["0", ...fields].join(" ").replace("?", "*");
}
