import { type Settings, type Spec, withSettings } from "../spec/index.ts";

/** In units. `total` includes `onDemand`. */
export interface Capacity {
  total: number;
  onDemand: number;
}

/** On-Demand units that cover for missing Spot capacity. */
export interface Cover {
  units: number;
  /** The need has been above or below `units` ever since this time. */
  trend?: { direction: "up" | "down"; since: number };
  /** A lull is a time in which the missing Spot units are left out of the target. This is when the next one is due. */
  lullFrom?: number;
  /** Present during a lull. */
  lullUntil?: number;
}

/** From the strongest. `external` is whoever owns an ignored field. */
export type CapacitySource = "override" | "autoscaler" | "external" | "schedule" | "spec";

/** A capacity that we give a fleet in place of its spec's. */
export interface Steered extends Capacity {
  source: CapacitySource;
  /** Spot units that cover stands in for, and that are left out of the target for now. */
  unasked?: number;
}

/** The capacity that a fleet's owner wants. */
export interface External extends Capacity {
  /** By token: a target that the autoscaler gave a held fleet, whose rise is already in `total`. */
  counted?: Record<string, number>;
  /** By token: what a held fleet ran when it last showed a target of ours. The autoscaler counts from that. */
  ran?: Record<string, number>;
}

/** What `scale` asks for, whatever else would set the capacity. */
export interface Override {
  total: number;
  by: string;
  at: number;
  until?: number;
}

/** The target that a rollout gives a fleet for now, in place of the wanted capacity. `cover` comes on top. */
export interface Hold extends Capacity {
  cover: number;
  /** EC2 is told not to terminate the instances above the target. */
  keepsExcess: boolean;
}

/** Fractional weights add up with rounding errors, so units are compared to within this. */
export const SLACK: number = 1e-6;

export const CAPACITY_FIELDS = { total: "target_capacity", onDemand: "on_demand_target_capacity" } as const;

export const EXCESS_POLICY = "excess_capacity_termination_policy";

export function isCapacityField(name: string): boolean {
  return name === CAPACITY_FIELDS.total || name === CAPACITY_FIELDS.onDemand;
}

/** A single instance has neither field, and is a fleet of one. */
export function capacityOf(spec: Settings): Capacity {
  return { total: Number(spec[CAPACITY_FIELDS.total] ?? 1), onDemand: Number(spec[CAPACITY_FIELDS.onDemand] ?? 0) };
}

/** Cover raises both numbers, which leaves the Spot target as it was: only so can we see Spot come back. */
export function capacitySettings({ total, onDemand }: Capacity, cover: number, unasked: number = 0): Settings {
  return { [CAPACITY_FIELDS.total]: total + cover - unasked, [CAPACITY_FIELDS.onDemand]: onDemand + cover };
}

export function holdSettings(hold: Hold | undefined, unasked?: number): Settings {
  if (!hold) return {};
  const excess = hold.keepsExcess && { [EXCESS_POLICY]: "NoTermination" };
  return { ...capacitySettings(hold, hold.cover, unasked), ...excess };
}

/** The units that are in a target twice: as On-Demand cover, and as the Spot units that it stands in for. */
export function doubledUnits({ cover, capacity }: { cover: number; capacity?: Steered }): number {
  return cover - (capacity?.unasked ?? 0);
}

export function isHeldField(name: string): boolean {
  return isCapacityField(name) || name === EXCESS_POLICY;
}

/** AWS does not say whether a policy named in a modify stays, so a hold's goes with every call and is never looked for. */
export function isSentUnseen(name: string, hold: Hold | undefined): boolean {
  return name === EXCESS_POLICY && hold?.keepsExcess === true;
}

export function withCover(spec: Spec, cover: number, capacity?: Steered): Spec {
  if (cover === 0 && !capacity) return spec;
  return withSettings(spec, capacitySettings(capacity ?? capacityOf(spec), cover, capacity?.unasked));
}
