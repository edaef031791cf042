// What a rollout must remember between passes. All else is worked out afresh from each read.
import type { Capacity } from "./capacity.ts";

/** Instances of one fleet that were taken out of service together. */
export interface Departure {
  token: string;
  ids: string[];
  /** `notice`: EC2 is about to reclaim them, so they are drained, but neither terminated nor recalled. */
  why: "rollout" | "notice";
  wereReady: boolean;
  /** They had traffic or tasks, which an instance can have before it is ready. */
  wereWorking?: boolean;
  /** Their drain, or their return, was undone once, and this is the second try. */
  again?: boolean;
  /**
   *   chosen → draining → terminated
   *   chosen or draining → recalled → restored
   */
  state: "chosen" | "draining" | "terminated" | "recalled" | "restored";
  /** When they entered that state. */
  at: number;
}

/** The new instances that are on trial. */
export interface Batch {
  /** The fleet that they are in, and the units that it has been asked for. */
  token: string;
  target: number;
  /** Absent while all of them are ready. */
  waitingSince?: number;
  /** When EC2 had first launched all of them, during this wait. */
  filledAt?: number;
  /** EC2 has not filled it, and is not about to. */
  isShort?: boolean;
  /** How often they were ready, and then no longer. */
  setbacks: number;
}

export interface Warming {
  /** An instance launched up to this time, and not listed below, has been healthy for long enough. */
  seenThrough: number;
  /** `since` is absent for those that are not healthy. */
  cohorts: { since?: number; ids: string[] }[];
}

/** In units, as of the last look at the instances' health. */
export interface Progress {
  wanted: number;
  /** The least that must stay ready. */
  floor: number;
  old: number;
  new: number;
  ready: number;
  draining: number;
  /** Why the new instances are not all ready. */
  problem?: string;
}

export interface Rollout {
  since: number;
  /** The capacity that someone else gave the serving fleet, before we began to set it. */
  external?: Capacity;
  /** On-Demand cover that the spec no longer allows. It goes, drained, even if no Spot capacity is there to take over. */
  forfeit?: number;
  /** EC2 left On-Demand instances running above their lowered target, so we end them. */
  endsOnDemand?: true;
  batch?: Batch;
  warming?: Warming;
  progress?: Progress;
}
