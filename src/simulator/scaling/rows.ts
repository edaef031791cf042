// What Application Auto Scaling and CloudWatch store.
import type {
  ScalableTargetAction,
  ScalingActivityStatusCode,
  StepScalingPolicyConfiguration,
  TargetTrackingScalingPolicyConfiguration,
} from "@aws-sdk/client-application-auto-scaling";
import type { PutMetricAlarmInput } from "@aws-sdk/client-cloudwatch";
import type { TaggedRow } from "../rows.ts";
import type { Row } from "../table.ts";
import type { AlarmState, Suspension } from "../types.ts";

/** Its id is the resource id, `spot-fleet-request/sfr-...`, and its name is its ARN. */
export interface ScalableTargetRow extends TaggedRow {
  readonly name: string;
  readonly fleetId: string;
  readonly min: number;
  readonly max: number;
  readonly suspended: Suspension;
  /** When its alarms next fire, if that could change anything. */
  readonly firesAt?: number;
  /** When they last did. They fire again at whole minutes from then. */
  readonly firedAt?: number;
  /** The activity whose modify EC2 has yet to finish. */
  readonly activityId?: string;
}

/** Its id is its target's, a slash and its name. */
interface PartRow extends Row {
  readonly resourceId: string;
  readonly title: string;
  readonly arn: string;
}

export type Direction = "in" | "out";

/** It has `steps` or `tracking`, as they were sent. */
export interface PolicyRow extends PartRow {
  readonly steps?: StepScalingPolicyConfiguration;
  readonly tracking?: TargetTrackingScalingPolicyConfiguration;
  /** The last change that it made, and the capacity that it started from. */
  readonly lastChange?: { direction: Direction; at: number; from: number };
}

export interface ScheduledActionRow extends PartRow {
  readonly schedule: string;
  readonly timezone?: string;
  readonly startTime?: Date;
  readonly endTime?: Date;
  readonly bounds: ScalableTargetAction;
  readonly putAt: number;
  /** When it next runs, if that could change anything. */
  readonly runsAt?: number;
}

/** Its id sorts the newest first. */
export interface ActivityRow extends Row {
  readonly resourceId: string;
  readonly uuid: string;
  readonly description: string;
  readonly cause: string;
  readonly status: ScalingActivityStatusCode;
  readonly message: string;
  readonly endedAt?: number;
}

export type AlarmDefinition = Omit<PutMetricAlarmInput, "Tags"> & { AlarmName: string };

export interface AlarmRow extends Row {
  readonly definition: AlarmDefinition;
  readonly putAt: number;
  /** The ARNs of its actions, and the fleets and target groups that its metrics are about. */
  readonly links: readonly string[];
  /** The target tracking policy that made it. */
  readonly owner?: { policyArn: string; fleetId: string };
  readonly state: AlarmState;
  readonly stateSince: number;
  /** What its metric has been saying, for too short a time to change its state. */
  readonly trend?: { state: AlarmState; since: number };
}
