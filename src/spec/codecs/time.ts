import type { Codec } from "../table.ts";

const UNIT_MS: Record<string, number> = { h: 3_600_000, m: 60_000, s: 1_000 };
const MAX_DURATION_MS = 24 * 3_600_000;

export function readDuration(written: string): number | undefined {
  const compact = written.toLowerCase().replace(/\s/g, "");
  if (compact.length > 40 || !/^(\d+(\.\d+)?[hms])+$/.test(compact)) return undefined;
  const parts = [...compact.matchAll(/([\d.]+)([hms])/g)];
  return Math.round(parts.reduce((sum, [, amount, unit = ""]) => sum + Number(amount) * (UNIT_MS[unit] ?? 0), 0));
}

/** Milliseconds in a duration such as "45s" or "1h30m". Throws on anything else. */
export function durationMs(written: string): number {
  const milliseconds = readDuration(written);
  if (milliseconds === undefined) throw new Error(`${JSON.stringify(written)} is not a duration such as "10m"`);
  return milliseconds;
}

function formatDuration(seconds: number): string {
  const parts = { h: Math.floor(seconds / 3_600), m: Math.floor(seconds / 60) % 60, s: seconds % 60 };
  const used = Object.entries(parts).filter(([, amount]) => amount > 0);
  return used.map(([unit, amount]) => `${amount}${unit}`).join("") || "0s";
}

export function duration(minSeconds: number): Codec<string> {
  return {
    shape: { type: "duration" },
    parse(input, path, reading): string | undefined {
      if (typeof input === "string" && input.trim() === "") return undefined;
      const milliseconds = typeof input === "string" ? readDuration(input) : undefined;
      if (milliseconds === undefined) {
        return reading.fault(path, 'must be a duration with a unit (s, m or h), such as "45s", "10m" or "1h30m"');
      }
      if (reading.strict && (milliseconds < minSeconds * 1_000 || milliseconds > MAX_DURATION_MS)) {
        return reading.fault(path, `must be from ${minSeconds}s to 24h`);
      }
      return formatDuration(Math.ceil(milliseconds / 1_000));
    },
  };
}

const EXAMPLE = "such as 2040-01-31T10:00:00Z";
const MONTHS = "january february march april may june july august september october november december".split(" ");
const CLOCK = String.raw`(?:(?:t|,? )(?<hour>\d\d?):?(?<minute>\d\d)(?::?(?<second>\d\d)(?:[.,]\d+)?)?(?: ?(?<half>[ap]m))?)?`;
const WEEKDAY = "(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?";
const DATES = [
  String.raw`(?<year>\d{4})[-/.](?<month>\d\d?)[-/.](?<day>\d\d?)`,
  String.raw`(?<year>\d{4})(?<month>\d\d)(?<day>\d\d)`,
  String.raw`${WEEKDAY}(?<day>\d\d?)[ -](?<month>[a-z]{3,9})[ -](?<year>\d{4})`,
  String.raw`${WEEKDAY}(?<month>[a-z]{3,9}) (?<day>\d\d?),? (?<year>\d{4})`,
];

type Instant = { ms: number } | { problem: string };

function zoneMinutes(zone: string): number | undefined {
  if (/^(z|utc?|gmt)$/.test(zone)) return 0;
  const [, sign, hours, minutes = "0"] = /^(?:utc|gmt)?([+-])(\d\d?)(?::?([0-5]\d))?(?: utc)?$/.exec(zone) ?? [];
  if (!sign || Number(hours) > 14) return undefined;
  return (sign === "-" ? -1 : 1) * (Number(hours) * 60 + Number(minutes));
}

/** `Date.parse` will not do: it guesses the zone and the order of day and month, and rolls 30 February over. */
function readTimeText(written: string): Instant {
  if (/^\d\d?[-/.]\d\d?[-/.]\d{2,4}\b/.test(written)) {
    return { problem: `is ambiguous: day and month could be either way round. Put the year first, ${EXAMPLE}` };
  }
  const parts = DATES.map((date) => new RegExp(`^${date}${CLOCK} ?(?<zone>.*)$`).exec(written)?.groups).find(Boolean);
  if (!parts) return { problem: `must be a date and time with a zone, ${EXAMPLE}` };
  const { year, month = "", day, hour, minute, second = "0", half, zone = "" } = parts;
  if (hour === undefined) return { problem: `needs a time of day and a time zone, ${EXAMPLE}` };
  if (zone === "") return { problem: `has no time zone: add Z for UTC or an offset like +01:00, ${EXAMPLE}` };
  const offset = zoneMinutes(zone);
  if (offset === undefined) return { problem: "has an unknown or ambiguous time zone: use Z or an offset like +01:00" };

  const monthIndex = /^\d/.test(month) ? Number(month) - 1 : MONTHS.findIndex((name) => name.startsWith(month));
  const hours = half ? (Number(hour) % 12) + (half === "pm" ? 12 : 0) : Number(hour);
  const date = new Date(Date.UTC(Number(year), monthIndex, Number(day), hours, Number(minute), Number(second)));
  const exists =
    date.getUTCFullYear() === Number(year) &&
    date.getUTCMonth() === monthIndex &&
    date.getUTCDate() === Number(day) &&
    Number(hour) <= (half ? 12 : 23) &&
    Math.max(Number(minute), Number(second)) < 60;
  return exists ? { ms: date.getTime() - offset * 60_000 } : { problem: "is not a date and time that exists" };
}

export function readTime(input: unknown): Instant {
  if (input instanceof Date) return { ms: input.getTime() };
  const isShort = (typeof input === "string" && input.length <= 80) || typeof input === "number";
  const written = isShort ? String(input).trim().toLowerCase().replace(/\s+/g, " ") : "";
  // From 2001 to 2286, Unix time has ten digits in seconds and thirteen in milliseconds.
  if (/^[1-9]\d{9}(\.\d+)?$/.test(written)) return { ms: Number(written) * 1_000 };
  if (/^[1-9]\d{12}$/.test(written)) return { ms: Number(written) };
  return readTimeText(written);
}

export const time: Codec<string> = {
  shape: { type: "time" },
  parse(input, path, reading): string | undefined {
    if (typeof input === "string" && input.trim() === "") return undefined;
    const instant = readTime(input);
    if ("problem" in instant) return reading.fault(path, instant.problem);
    if (!(instant.ms >= 0 && instant.ms < Date.UTC(10_000, 0))) {
      return reading.fault(path, "must be a time in the years 1970 to 9999");
    }
    return `${new Date(instant.ms).toISOString().slice(0, 19)}Z`;
  },
  toEc2: (value) => new Date(value),
};
