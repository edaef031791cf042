// The one spelling of a cron expression, written from the times that it matches.
import type { CronPattern } from "croner";

export const WEEKDAYS = "SUN MON TUE WED THU FRI SAT".split(" ");

/** Croner's bits for the weeks of a month in which a weekday counts. */
const WEEKS = ["1", "2", "3", "4", "5", "L"];
const EVERY_WEEK = 0b111111;

/** Ascending values, with three or more in a row as a range. */
function runsOf(values: number[], name: (value: number) => string | undefined = String): string[] {
  const starts = values.filter((value) => !values.includes(value - 1));
  return starts.map((start) => {
    let end = start;
    while (values.includes(end + 1)) end += 1;
    return [...new Set([name(start), name(end)])].join(end - start > 1 ? "-" : ",");
  });
}

/** `flags[0]` stands for the value `first`. */
function fieldOf(flags: number[], first: number): string {
  const values = flags.flatMap((flag, at) => (flag ? at + first : []));
  if (values.length === flags.length) return "*";
  const [start = 0, second = 0] = values;
  const step = second - start;
  const isStepped = step > 1 && values.length > 3 && values.every((value, at) => value === start + at * step);
  if (!isStepped) return runsOf(values).join(",");
  const isWhole = start === first && values.length * step >= flags.length;
  return `${isWhole ? "*" : `${start}-${values.at(-1)}`}/${step}`;
}

function daysOf({ day, nearestWeekdays, lastDayOfMonth, lastWeekday }: CronPattern): string {
  const plain = fieldOf(day, 1);
  const nearest = nearestWeekdays.flatMap((flag, at) => (flag ? `${at + 1}W` : []));
  const parts = [plain, ...nearest, lastDayOfMonth && "L", lastWeekday && "LW"];
  return plain === "*" ? plain : parts.filter(Boolean).join(",");
}

function weekdaysOf({ dayOfWeek }: CronPattern): string {
  const mondayFirst = [1, 2, 3, 4, 5, 6, 7];
  const [name, weeks] = [(day: number) => WEEKDAYS[day % 7], (day: number) => dayOfWeek[day % 7] ?? 0];
  const whole = mondayFirst.filter((day) => weeks(day) === EVERY_WEEK);
  const counted = mondayFirst
    .filter((day) => !whole.includes(day))
    .flatMap((day) => WEEKS.filter((_, bit) => weeks(day) & (1 << bit)).map((week) => `${name(day)}#${week}`));
  return whole.length === WEEKDAYS.length ? "*" : [...runsOf(whole, name), ...counted].join(",");
}

export function cronTextOf(pattern: CronPattern): string {
  const [day, weekday] = [daysOf(pattern), weekdaysOf(pattern)];
  const hasStar = day === "*" || weekday === "*";
  // With both written out, a date need only match one. So either may let every date through.
  const isDaily = hasStar && !pattern.starDOM && !pattern.starDOW && !pattern.useAndLogic;
  const both = pattern.useAndLogic && !hasStar ? "+" : "";
  const [minute, hour, month] = [fieldOf(pattern.minute, 0), fieldOf(pattern.hour, 0), fieldOf(pattern.month, 1)];
  return [minute, hour, isDaily ? "*" : day, month, isDaily ? "*" : both + weekday].join(" ");
}
