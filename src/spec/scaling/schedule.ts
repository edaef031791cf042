// Which of a fleet's schedules is in force, from the clock alone.
import type { ScalingFields } from "../attributes/scaling.ts";
import { type Firing, lastFiring, nextFiring } from "./firings.ts";

/** Either `total`, or beside autoscaling both `min` and `max`. */
export interface Schedule {
  cron: string;
  timezone: string;
  total?: number;
  min?: number;
  max?: number;
}

export interface ScheduleState {
  /** The entry that fired last. */
  current: Schedule;
  /** The next firing that changes the values in force. */
  next?: { at: number; entry: Schedule };
}

interface Outlook {
  next?: ScheduleState["next"];
  /** The values in force stay as they are until then, at least. */
  steadyUntil: number;
}

interface Span extends Outlook {
  from: number;
  until: number;
  state: ScheduleState | undefined;
}

/** An entry may lose every tie, for ever. The search for a change then gives up, and goes on when that time comes. */
const MAX_LOST_TIES = 2_000;
const MAX_CACHED = 5_000;

/** A bound that an entry leaves out is filled in from `autoscaling`. */
export function schedulesOf({ schedules = [], autoscaling }: ScalingFields): Schedule[] {
  return schedules.map(({ cron, timezone = "UTC", target_capacity, min_capacity, max_capacity }) =>
    autoscaling
      ? { cron, timezone, min: min_capacity ?? autoscaling.min_capacity, max: max_capacity ?? autoscaling.max_capacity }
      : { cron, timezone, total: target_capacity },
  );
}

function compareValues(left: Schedule, right: Schedule): number {
  const by = (key: "total" | "min" | "max"): number => (left[key] ?? -1) - (right[key] ?? -1);
  return by("total") || by("min") || by("max");
}

function entryAt(schedules: readonly Schedule[], now: number): Schedule | undefined {
  const fired = schedules.flatMap((entry): (Firing & { entry: Schedule })[] => {
    const firing = lastFiring(entry, now);
    return firing ? [{ ...firing, entry }] : [];
  });
  fired.sort(
    (left, right) => right.at - left.at || left.lateMs - right.lateMs || compareValues(right.entry, left.entry),
  );
  return fired[0]?.entry;
}

function firstFiring(schedules: readonly Schedule[], after: number): number {
  return Math.min(...schedules.map((entry) => nextFiring(entry, after)?.at ?? Number.POSITIVE_INFINITY));
}

function lookAhead(schedules: readonly Schedule[], current: Schedule, now: number): Outlook {
  const rivals = schedules.filter((entry) => compareValues(entry, current) !== 0);
  let at = now;
  for (let tries = 0; tries < MAX_LOST_TIES; tries += 1) {
    at = firstFiring(rivals, at);
    const entry = Number.isFinite(at) ? entryAt(schedules, at) : undefined;
    if (!entry) break;
    if (rivals.includes(entry)) return { next: { at, entry }, steadyUntil: at };
  }
  return { steadyUntil: at };
}

function spanAt(schedules: readonly Schedule[], now: number, known: Span | undefined): Span {
  const current = entryAt(schedules, now);
  if (!current) return { from: now, until: now, steadyUntil: now, state: undefined };
  const isSteady = known && known.from <= now && now < known.steadyUntil;
  const { next, steadyUntil } = isSteady ? known : lookAhead(schedules, current, now);
  const others = schedules.filter((entry) => entry !== current);
  const until = Math.min(firstFiring(others, now), steadyUntil);
  return { from: now, until, steadyUntil, next, state: next ? { current, next } : { current } };
}

// A scan asks for thousands of fleets, each many times, and most of them share their schedules.
const keys = new WeakMap<readonly Schedule[], string>();
const spans = new Map<string, Span>();

/** Undefined if there are no schedules. */
export function scheduleAt(schedules: readonly Schedule[], now: number): ScheduleState | undefined {
  if (schedules.length === 0) return undefined;
  const key = keys.get(schedules) ?? JSON.stringify(schedules);
  keys.set(schedules, key);
  const known = spans.get(key);
  if (known && known.from <= now && now < known.until) return known.state;
  const span = spanAt(schedules, now, known);
  if (spans.size >= MAX_CACHED) spans.clear();
  spans.set(key, span);
  return span.state;
}
