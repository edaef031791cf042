// Application Auto Scaling is bound to one fleet's id, and cannot be pointed at another. So each fleet gets its own.
import type { ScalingSetup } from "../spec/index.ts";
import type { Tags } from "./tags.ts";

export { OWN_FLEET, type ScalingPolicy, type ScalingSetup, type ScheduledAction } from "../spec/scaling/setup.ts";

export type TargetSettings = Pick<ScalingSetup, "min" | "max" | "suspended">;

/** By fleet id. A fleet that has no scalable target is left out. */
export type ScalingByFleet = ReadonlyMap<string, ScalingSetup>;

/** Scaling that the spec does not declare. It is left as it is on the fleet `id`, and each new fleet gets a copy. */
export interface FoundScaling extends ScalingSetup {
  /** Absent once we have taken it off that fleet, which may yet be wanted again. */
  id?: string;
  tags?: Tags;
  /** Reads have not shown it since then. EC2 may be about to show that the fleet is cancelled. */
  missingSince?: number;
}

/** What we have written for one fleet. It is stored before the calls are made, so that nothing can be left behind. */
export interface Registration {
  id: string;
  /**
   *   sending → sent → seen, and from either of those → due → sending
   *   sending → removed, which is kept for as long as a read may still show the target
   */
  state: "sending" | "sent" | "seen" | "due" | "removed";
  /** When it entered that state, and when our last call ended. */
  at: number;
  calledAt: number;
  /** Of all that was wanted of the last round of calls. */
  digest: string;
  /** Rounds that no read has shown. */
  tries: number;
  /** The spec declares the target, so it goes when the spec no longer does. */
  isDeclared: boolean;
  /** Its bounds or its suspension are ours for now, for a rollout or an override. */
  isAdjusted: boolean;
  /** The newest last. Earlier ones stay for as long as a read may show them. */
  written: TargetSettings[];
  /** The digest of each declared policy, by name: empty until it has been put, and null once it has been deleted. */
  policies: Record<string, string | null>;
  alarms: string[];
  /** A round of calls never finished, and one of them may land until then. */
  doubtUntil?: number;
  /** How it differs from the spec. */
  drift?: string;
}

const ALARM_PREFIX = "spotkeeper/";

/** A policy's name alone can be longer than an alarm's may be. `key` tells such names apart. */
export function alarmName(fleetId: string, policy: string, key: string): string {
  return `${ALARM_PREFIX}${fleetId}/${policy.slice(0, 150)}/${key}`;
}

export function isOurAlarm(name: string | undefined): boolean {
  return name?.startsWith(ALARM_PREFIX) === true;
}
