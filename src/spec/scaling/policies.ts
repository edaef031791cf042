// A spec's scaling policies, as AWS takes them.
import { createHash } from "node:crypto";
import { type AlarmSpec, alarmTable } from "../attributes/metrics.ts";
import {
  type AutoscalingSpec,
  type SteppingSpec,
  steppingTable,
  type TrackingSpec,
  trackingTable,
} from "../attributes/scaling.ts";
import { writeFields } from "../ec2/fields.ts";
import type { Fields, Table } from "../table.ts";
import { stableJson } from "../values.ts";
import type { ScalingPolicy } from "./setup.ts";

type PolicySpec = TrackingSpec | SteppingSpec;

function metricNameOf(policy: PolicySpec): string | undefined {
  if ("adjustment_type" in policy || "alarm" in policy) {
    // The rules ask for the names of policies that have faults too.
    const { alarm } = policy as Partial<SteppingSpec>;
    const metric = alarm?.metric_name ?? alarm?.metric_query?.find((query) => query.metric)?.metric?.metric_name;
    return `${metric ?? "expression"}-${alarm?.comparison_operator?.startsWith("Less") ? "low" : "high"}`;
  }
  const { predefined_metric_type: type, customized_metric_specification: custom } = policy;
  const read = custom?.metrics?.find((query) => query.metric_stat)?.metric_stat;
  return type?.replace("EC2SpotFleetRequestAverage", "") ?? custom?.metric_name ?? read?.metric?.metric_name;
}

function watchedBy(policy: PolicySpec): AlarmSpec | unknown[] {
  return "alarm" in policy ? policy.alarm : [policy.resource_label, policy.customized_metric_specification];
}

/** Each policy with its name. One that has none is called after its metric, so that tuning it renames nothing. */
export function namedPolicies(autoscaling: AutoscalingSpec): { name: string; policy: PolicySpec }[] {
  const plainly = (prefix: string, policies: PolicySpec[] = []): { name: string; policy: PolicySpec }[] =>
    policies.map((policy) => {
      const metric = (metricNameOf(policy) ?? "expression").replace(/[^\w.-]+/g, "-");
      return { name: policy.name ?? `${prefix}-${metric.slice(-100)}`, policy };
    });
  const all = [...plainly("track", autoscaling.target_tracking), ...plainly("step", autoscaling.step_scaling)];
  return all.map(({ name, policy }) => {
    if (policy.name || !all.some((other) => other.name === name && other.policy !== policy)) return { name, policy };
    const hash = createHash("sha256")
      .update(stableJson(watchedBy(policy)))
      .digest("hex");
    return { name: `${name}-${hash.slice(0, 8)}`, policy };
  });
}

function write(table: Table, block: Fields): Fields {
  // No policy holds disks or user data.
  return writeFields(table, block, { rootDevices: {}, userData: String });
}

export function scalingPoliciesOf(autoscaling: AutoscalingSpec): ScalingPolicy[] {
  return namedPolicies(autoscaling).map(({ name, policy }) =>
    "alarm" in policy
      ? {
          name,
          definition: { PolicyType: "StepScaling", StepScalingPolicyConfiguration: write(steppingTable, policy) },
          alarms: [{ definition: write(alarmTable, policy.alarm) }],
        }
      : {
          name,
          definition: {
            PolicyType: "TargetTrackingScaling",
            TargetTrackingScalingPolicyConfiguration: write(trackingTable, policy),
          },
          alarms: [],
        },
  );
}
