// What a policy's schedules ask for now and next. It follows from the clock alone, so a missed minute changes nothing.
import { type Bounds, type Policy, type Schedule, scheduleAt } from "../../spec/index.ts";

/** An autoscaler's bounds or, without one, a capacity. Neither, with no schedule and no autoscaler. */
export interface Scheduled {
  bounds?: Bounds;
  total?: number;
}

export interface Timetable extends Scheduled {
  next?: Scheduled & { at: number };
}

export function timetableOf({ autoscaling, schedules }: Policy, now: number): Timetable {
  const under = (entry: Schedule | undefined): Scheduled =>
    autoscaling
      ? { bounds: { min: entry?.min ?? autoscaling.min, max: entry?.max ?? autoscaling.max } }
      : { total: entry?.total };
  const { current, next } = scheduleAt(schedules, now) ?? {};
  return next ? { ...under(current), next: { ...under(next.entry), at: next.at } } : under(current);
}

export function within({ min, max }: Bounds, total: number): number {
  return Math.min(max, Math.max(min, total));
}
