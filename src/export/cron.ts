// A schedule's canonical cron, as the two scaling services write theirs. Both are read off the same five fields.
import { WEEKDAYS } from "../spec/scaling/cron-text.ts";

const MONDAY_FIRST = [...WEEKDAYS.slice(1), "SUN"];
const NOT_PLAIN = /#|^\d*[LW]+$/;

/** Ranges are written out, since the services disagree on where the week ends. */
function weekdaysIn(field: string): string[] {
  return field.split(",").flatMap((part) => {
    const [from = "", to] = part.split("-");
    return to ? MONDAY_FIRST.slice(MONDAY_FIRST.indexOf(from), MONDAY_FIRST.indexOf(to) + 1) : part;
  });
}

/** AWS takes `L`, `W` and `#` only alone in their field. */
function apart(parts: readonly string[]): string[] {
  const plain = parts.filter((part) => !NOT_PLAIN.test(part));
  return [...(plain.length > 0 ? [plain.join(",")] : []), ...parts.filter((part) => NOT_PLAIN.test(part))];
}

/** For Application Auto Scaling: expressions that together fire at the same times. None, if it cannot say that. */
export function toAwsCrons(cron: string): string[] {
  const [minute, hour, day = "*", month, weekday = "*"] = cron.split(" ");
  if (weekday.startsWith("+")) return [];
  const numbered = (part: string): string =>
    part.replace(/^(\w+)#(\w)$/, (_, name, week) => `${WEEKDAYS.indexOf(name) + 1}${week === "L" ? "" : "#"}${week}`);
  // It takes a day or a weekday, never both, so "either" needs an expression for each.
  const byDay = day === "*" && weekday !== "*" ? [] : apart(day.split(",")).map((part) => `${part} ${month} ?`);
  const byWeekday = weekday === "*" ? [] : apart(weekdaysIn(weekday)).map((part) => `? ${month} ${numbered(part)}`);
  return [...byDay, ...byWeekday].map((date) => `cron(${minute} ${hour} ${date} *)`);
}

/** For an Auto Scaling group, which takes plain Unix cron. Undefined if that cannot say it. */
export function toUnixCron(cron: string): string | undefined {
  const [minute, hour, day = "*", month, weekday = "*"] = cron.split(" ");
  if (/[LW]/.test(day) || /[#+]/.test(weekday)) return undefined;
  const numbers = weekday === "*" ? [weekday] : weekdaysIn(weekday).map((name) => WEEKDAYS.indexOf(name));
  // In Unix cron a day that starts with a star must match as well as the weekday, not instead of it.
  const days = weekday === "*" ? day : day.replace(/^\*\//, "1-31/");
  return [minute, hour, days, month, numbers.join(",")].join(" ");
}
