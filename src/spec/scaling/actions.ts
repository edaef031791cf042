// Application Auto Scaling's scheduled actions, as `schedules`.
import type { ScheduleSpec } from "../attributes/scaling.ts";
import { timeZone, whyBadCron } from "../codecs/cron.ts";
import { Reading } from "../reading.ts";
import { isBlank, isFields } from "../values.ts";
import { fromAwsCron } from "./aws-cron.ts";
import { type Bound, valuesAfter } from "./inherited.ts";
import type { Schedule } from "./schedule.ts";
import type { ScheduledAction } from "./setup.ts";

type Action = Schedule & { name: string };

/** The action, or the end of a sentence that says why no schedule means the same. */
function readAction({ name, definition }: ScheduledAction): Action | string {
  const { Schedule: schedule, Timezone: zone, StartTime, EndTime, ScalableTargetAction: bounds } = definition;
  const written = String(schedule).trim();
  if (/^at\b/i.test(written)) return `runs once, ${written}, and a schedule repeats`;
  if (/^rate\b/i.test(written))
    return `runs at ${written}, counted from when it was made, and a schedule follows the clock`;
  if (!isBlank(StartTime) || !isBlank(EndTime)) return "has a start or end time, and a schedule has neither";
  const cron = fromAwsCron(written);
  if (cron === undefined || whyBadCron(cron)) return `runs at ${written}, which a five-field cron cannot say`;
  const timezone = timeZone.parse(isBlank(zone) ? "UTC" : zone, "", new Reading("input"));
  if (timezone === undefined) return `has the time zone ${zone}, and a schedule needs a name such as Europe/Berlin`;
  const [min, max] = ["MinCapacity", "MaxCapacity"].map((key) =>
    isFields(bounds) && !isBlank(bounds[key]) ? Number(bounds[key]) : undefined,
  );
  return min === undefined && max === undefined ? "sets no capacity" : { name, cron, timezone, min, max };
}

/** One entry for each action, in their order, unless there are problems. */
export function schedulesFrom(actions: ScheduledAction[]): { schedules: ScheduleSpec[]; problems: string[] } {
  const problems: string[] = [];
  const report = (name: string, what: string): [] => {
    problems.push(`The scheduled action ${name} ${what}`);
    return [];
  };
  const all = actions.flatMap((action) => {
    const read = readAction(action);
    return typeof read === "string" ? report(action.name, read) : read;
  });
  // An action leaves the bound that it does not set as it was, while an entry would go back to autoscaling's own.
  const after = { min: valuesAfter(all, "min"), max: valuesAfter(all, "max") };
  const settle = (action: Action, bound: Bound): number | undefined => {
    const values = after[bound][all.indexOf(action)] ?? [];
    if (values.length > 1) {
      const varies = `which is ${values.slice(0, 2).join(" at some times and ")} at others`;
      report(action.name, `keeps the ${bound}imum from the action before, ${varies}`);
    }
    return values[0];
  };
  const schedules = all.map((action) => ({
    cron: action.cron,
    timezone: action.timezone,
    min_capacity: settle(action, "min"),
    max_capacity: settle(action, "max"),
  }));
  return { schedules, problems };
}
