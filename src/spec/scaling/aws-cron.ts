// AWS's cron has a sixth field for the year, a `?`, weekdays that count from Sunday as 1, and ranges that wrap.
import { WEEKDAYS } from "./cron-text.ts";

const MONTHS = "JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC".split(" ");

/** `22-2` becomes `22-23,0-2`. `values` are those of the field, in order. */
function unwrap(field: string, values: string[]): string {
  const parts = field.split(",").map((part) => {
    const [, from = "", to = ""] = /^0*(\w+)-0*(\w+)$/.exec(part) ?? [];
    const [start, end] = [values.indexOf(from), values.indexOf(to)];
    if (end < 0 || start <= end) return part;
    const range = (first?: string, last?: string): string | undefined => (first === last ? first : `${first}-${last}`);
    return `${range(from, values.at(-1))},${range(values[0], to)}`;
  });
  return parts.join(",");
}

function numbers(first: number, last: number): string[] {
  return Array.from({ length: last - first + 1 }, (_, index) => String(first + index));
}

function weekdaysOf(field: string): string {
  // Names leave no doubt about the numbering. A number after / or # is a count.
  const named = field.replace(/(?<![/#\d])\d+/g, (day) => WEEKDAYS[Number(day) - 1] ?? "?");
  return unwrap(named === "L" ? "SAT" : named.replace(/(?<=[A-Z]{3})L\b/g, "#L"), WEEKDAYS);
}

/** The five fields that mean the same as AWS's six, with or without `cron(...)`. Undefined if none do. */
export function fromAwsCron(expression: string): string | undefined {
  const written = expression.trim().toUpperCase();
  const fields = (/^CRON ?\((.*)\)$/s.exec(written)?.[1] ?? written).trim().split(/\s+/);
  const [minute = "", hour = "", day = "", month = "", weekday = "", year] = fields;
  const isAny = (field: string): boolean => field === "?" || field === "*";
  if (fields.length !== 6 || year !== "*" || !(isAny(day) || isAny(weekday))) return undefined;
  const cron = [
    unwrap(minute, numbers(0, 59)),
    unwrap(hour, numbers(0, 23)),
    isAny(day) ? "*" : unwrap(day, numbers(1, 31)),
    unwrap(unwrap(month, MONTHS), numbers(1, 12)),
    isAny(weekday) ? "*" : weekdaysOf(weekday),
  ].join(" ");
  return cron.includes("?") ? undefined : cron;
}
