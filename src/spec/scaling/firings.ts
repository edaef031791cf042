// When a cron expression fires in a time zone.
//
// Croner searches the calendar only: a "wall time" here is what the zone's clocks show, written as if it were UTC.
// An expression fires when the clocks first reach or pass its wall time. So a skipped time fires as they jump, a
// repeated one fires once, and firings never change their order.
import { CronDate, CronPattern } from "croner";

const MINUTE_MS = 60_000;
const DAY_MS = 86_400_000;
// Each pattern holds a table of 10,000 years.
const MAX_CACHED = 200;

export interface Timing {
  cron: string;
  timezone: string;
}

export interface Firing {
  at: number;
  /** How far the clocks had jumped past its time. Of two firings at one instant, the later due is the later. */
  lateMs: number;
}

const patterns = new Map<string, CronPattern>();
const formats = new Map<string, Intl.DateTimeFormat>();

/** Throws if it cannot be read. */
export function patternOf(cron: string): CronPattern {
  // Croner calls `0/15` sloppy, but people write it.
  const pattern = patterns.get(cron) ?? new CronPattern(cron, undefined, { mode: "5-part", sloppyRanges: true });
  if (patterns.size >= MAX_CACHED) patterns.clear();
  patterns.set(cron, pattern);
  return pattern;
}

function offsetAt(timeZone: string, instant: number): number {
  if (timeZone === "UTC") return 0;
  const format = formats.get(timeZone) ?? new Intl.DateTimeFormat("en-US", { timeZone, timeZoneName: "longOffset" });
  formats.set(timeZone, format);
  const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d\d):(\d\d)/.exec(format.format(instant)) ?? [];
  return (sign === "-" ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * MINUTE_MS;
}

/** The first minute after `from`, and at most `to`, that has another offset. */
function jumpBetween(zone: string, from: number, to: number): number {
  const offset = offsetAt(zone, from);
  let [before, after] = [from, to];
  while (after - before > MINUTE_MS) {
    const middle = before + Math.floor((after - before) / 2 / MINUTE_MS) * MINUTE_MS;
    if (offsetAt(zone, middle) === offset) before = middle;
    else after = middle;
  }
  return after;
}

/** The latest wall minute that the clocks have shown. It stands still while they repeat an hour. */
function wallReached(zone: string, now: number): number {
  const minute = Math.floor(now / MINUTE_MS) * MINUTE_MS;
  const [earlier, offset] = [offsetAt(zone, minute - DAY_MS), offsetAt(zone, minute)];
  if (earlier <= offset) return minute + offset;
  return Math.max(minute + offset, jumpBetween(zone, minute - DAY_MS, minute) - MINUTE_MS + earlier);
}

function firingAt(zone: string, wall: number): Firing {
  const [before, after] = [offsetAt(zone, wall - DAY_MS), offsetAt(zone, wall + DAY_MS)];
  const offset = before === after ? before : [before, after].find((each) => offsetAt(zone, wall - each) === each);
  if (offset !== undefined) return { at: wall - offset, lateMs: 0 };
  const at = jumpBetween(zone, wall - after, wall - before);
  return { at, lateMs: at + after - wall };
}

/** The first firing after `now`. Undefined if it never fires. */
export function nextFiring({ cron, timezone }: Timing, now: number): Firing | undefined {
  const found = new CronDate(new Date(wallReached(timezone, now)), 0).increment(patternOf(cron), {}, false);
  return found ? firingAt(timezone, found.getTime()) : undefined;
}

/** The last firing up to and including `now`. */
export function lastFiring({ cron, timezone }: Timing, now: number): Firing | undefined {
  const found = new CronDate(new Date(wallReached(timezone, now) + 1_000), 0).decrement(patternOf(cron), {});
  return found ? firingAt(timezone, found.getTime()) : undefined;
}
