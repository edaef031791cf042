// Application Auto Scaling's scheduled actions, as `schedules`.
import type { ScheduleSpec } from "../attributes/scaling.ts";
import { timeZone, whyBadCron } from "../codecs/cron.ts";
import { Reading } from "../reading.ts";
import { isBlank, isFields } from "../values.ts";
import { fromAwsCron } from "./aws-cron.ts";
import { nextFiring } from "./firings.ts";
import { type Schedule, scheduleAt } from "./schedule.ts";
import type { ScheduledAction } from "./setup.ts";

type Bound = "min" | "max";
type Action = Schedule & { name: string };

// Any years will do, if they have every kind of day. Fixed ones keep the answer the same.
const [SURVEY_FROM, SURVEY_UNTIL] = [Date.UTC(2027, 0), Date.UTC(2034, 0)];
const MAX_SURVEYED = 1_000;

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

/** The values that other actions have left a bound at, whenever this one fires. More than one if that varies. */
function inherited(action: Action, bound: Bound, all: Action[]): number[] {
  const setters = all.flatMap(({ cron, timezone, [bound]: total }) =>
    total === undefined ? [] : { cron, timezone, total },
  );
  const possible = [...new Set(setters.map(({ total }) => total))];
  if (possible.length <= 1) return possible;
  const found = new Set<number>();
  let at = nextFiring(action, SURVEY_FROM)?.at;
  for (let count = 0; at !== undefined && found.size < 2; count += 1) {
    // So many firings cover every weekday and day of the month, but perhaps not every month.
    if (count === MAX_SURVEYED) {
      const isSeasonal = [action, ...setters].some(({ cron }) => cron.split(" ")[3] !== "*");
      return isSeasonal && at < Date.UTC(2028, 2) ? possible : [...found];
    }
    const { current, next } = scheduleAt(setters, at) ?? {};
    if (current?.total !== undefined) found.add(current.total);
    at = next && next.at < SURVEY_UNTIL ? nextFiring(action, next.at - 1)?.at : undefined;
  }
  return [...found];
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
  const settle = (action: Action, bound: Bound): number | undefined => {
    const values = action[bound] === undefined ? inherited(action, bound, all) : [action[bound]];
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
