// What Application Auto Scaling and CloudWatch hold for one fleet, in their own shapes but bound to no fleet.
import type { Fields } from "../table.ts";

/** Stands for the fleet's id in a `FleetRequestId` dimension, so that the same setup fits each of a resource's fleets. */
export const OWN_FLEET = "self";

export interface Bounds {
  min: number;
  max: number;
}

export interface Alarm {
  /** Absent for one that a spec declares. */
  name?: string;
  /** The input of PutMetricAlarm, without its name, description, actions and tags. */
  definition: Fields;
}

export interface ScalingPolicy {
  name: string;
  /** `PolicyType` and the configuration beside it, as PutScalingPolicy takes them. */
  definition: Fields;
  /** Those that fire a step policy. A tracking policy's are AWS's own business, and are not listed. */
  alarms: Alarm[];
}

export interface ScheduledAction {
  name: string;
  /** `Schedule`, `Timezone`, `StartTime`, `EndTime` and `ScalableTargetAction`. Times are ISO 8601 text. */
  definition: Fields;
}

export interface ScalingSetup extends Bounds {
  suspended: { scaleIn: boolean; scaleOut: boolean; scheduled: boolean };
  policies: ScalingPolicy[];
  actions: ScheduledAction[];
}
