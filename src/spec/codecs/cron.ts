import { fromAwsCron } from "../scaling/aws-cron.ts";
import { cronTextOf } from "../scaling/cron-text.ts";
import { nextFiring, patternOf } from "../scaling/firings.ts";
import type { Codec } from "../table.ts";
import { shorten } from "../values.ts";
import { readText } from "./scalars.ts";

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

export const cron: Codec<string> = {
  shape: { type: "string" },
  parse(input, path, reading): string | undefined {
    const written = readText(input, path, reading)?.replace(/\s+/g, " ");
    if (written === undefined || !reading.strict) return written;
    const text = written.startsWith("@") ? written.toLowerCase() : written.toUpperCase();
    const problem = whyBadCron(text);
    return problem ? reading.fault(path, problem) : cronTextOf(patternOf(text));
  },
};

function resolveZone(name: string): string | undefined {
  try {
    return new Intl.DateTimeFormat("en-US", { timeZone: name }).resolvedOptions().timeZone;
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}

/** `asia/kolkata` as `Asia/Kolkata`. A name in mixed case is left as it is. */
function capitalised(name: string): string {
  if (!name.includes("/") || (name !== name.toLowerCase() && name !== name.toUpperCase())) return name;
  return name.toLowerCase().replace(/^us\/.|(?<![a-z])[a-z]/g, (start) => start.toUpperCase());
}

export const timeZone: Codec<string> = {
  shape: { type: "string" },
  parse(input, path, reading): string | undefined {
    const written = readText(input, path, reading);
    if (written === undefined || !reading.strict) return written;
    if (/^(etc\/)?(utc|gmt)$|^z$/i.test(written)) return "UTC";
    // Offsets depend on the version of Node, and abbreviations mislead: Intl takes BST for Bangladesh.
    const resolved = /^[a-z][\w/+-]{3,63}$/i.test(written) ? resolveZone(written) : undefined;
    if (resolved === undefined) {
      return reading.fault(path, "must be a time zone's IANA name, such as Europe/Berlin, America/New_York or UTC");
    }
    // Which of a zone's names Intl prefers depends on the version too, so only the case is taken from it.
    return resolved.toLowerCase() === written.toLowerCase() ? resolved : capitalised(written);
  },
};
