// What is kept for the report: how many instances ran in which pool and when, and which of them EC2 took back.
import type { Pool } from "./observation.ts";
import type { Identity } from "./resource.ts";
import type { Tags } from "./tags.ts";

export const HOUR_MS: number = 3_600_000;
export const DAY_MS: number = 24 * HOUR_MS;
/** As far back as EC2 keeps the Spot prices that usage is priced with. */
export const REPORT_DAYS: number = 90;

export type PoolName = Omit<Pool, "count">;

/** Billed instances, by `poolKey`. A fraction is a mean over time. */
export type Counts = Readonly<Record<string, number>>;

export interface Span {
  from: number;
  to: number;
  counts: Counts;
}

/** A stretch of one resource's life. Its spans follow each other with no gap. */
export interface UsageEntry extends Identity {
  tags: Tags;
  spans: readonly Span[];
}

export interface Interruption extends Identity {
  /** The same for each sighting of one interruption. */
  key: string;
  pool: string;
  /** When we first saw it. */
  at: number;
}

/** The instances whose end or stop needs no further look, for as long as EC2 lists them. */
export interface Judged {
  /** Counts the writes. */
  round: number;
  /** By id: since when EC2 has not listed it, or null while it does. */
  instances: Readonly<Record<string, number | null>>;
}

export function poolKey({ instance_type, availability_zone, lifecycle }: PoolName): string {
  return `${instance_type} ${availability_zone} ${lifecycle}`;
}

export function poolNamed(key: string): PoolName {
  const [instance_type = "", availability_zone = "", market] = key.split(" ");
  return { instance_type, availability_zone, lifecycle: market === "spot" ? "spot" : "on-demand" };
}

/** As YYYY-MM-DD, in UTC. */
export function dayOf(time: number): string {
  return new Date(time).toISOString().slice(0, 10);
}

/** Every day that the time from `from` to `to` touches. */
export function daysOf(from: number, to: number): string[] {
  const first = Math.floor(from / DAY_MS);
  return Array.from({ length: Math.floor(to / DAY_MS) - first + 1 }, (_, index) => dayOf((first + index) * DAY_MS));
}
