// Reads what Application Auto Scaling, and the alarms that fire its step policies, hold for Spot Fleets.
import {
  ApplicationAutoScalingClient,
  type ScalingPolicy as AwsPolicy,
  DescribeScalableTargetsCommand,
  DescribeScalingPoliciesCommand,
  DescribeScheduledActionsCommand,
  ListTagsForResourceCommand,
  type ScalableTarget,
} from "@aws-sdk/client-application-auto-scaling";
import { DescribeAlarmsCommand, type MetricAlarm } from "@aws-sdk/client-cloudwatch";
import { chunks, distinct, groupBy } from "../lib/collections.ts";
import { OWN_FLEET, type ScalingByFleet, type ScalingPolicy, type ScalingSetup } from "../model/scaling.ts";
import type { Tags } from "../model/tags.ts";
import type { Runtime, Services } from "../runtime/runtime.ts";
import { type CloudWatch, connectCloudWatch } from "./alarms.ts";
import { clientSettings } from "./connection.ts";
import { readPages } from "./ec2.ts";

export interface ScalingClients {
  autoscaling: Services["autoscaling"];
  cloudwatch: CloudWatch;
}

const PREFIX = "spot-fleet-request/";
const FLEETS = { ServiceNamespace: "ec2", ScalableDimension: "ec2:spot-fleet-request:TargetCapacity" } as const;

const ALARM_SETTINGS: readonly (keyof MetricAlarm)[] = [
  "Namespace",
  "MetricName",
  "Dimensions",
  "Statistic",
  "ExtendedStatistic",
  "Unit",
  "Period",
  "Metrics",
  "EvaluationPeriods",
  "DatapointsToAlarm",
  "Threshold",
  "ThresholdMetricId",
  "ComparisonOperator",
  "TreatMissingData",
  "EvaluateLowSampleCountPercentile",
];

export function connectScaling(runtime: Runtime, timeoutMs?: number): ScalingClients {
  return {
    autoscaling: runtime.connect(
      "autoscaling",
      (connection) => new ApplicationAutoScalingClient(clientSettings(connection, 3, timeoutMs)),
    ),
    cloudwatch: connectCloudWatch(runtime, timeoutMs),
  };
}

export function targetOf(fleetId: string): typeof FLEETS & { ResourceId: string } {
  return { ...FLEETS, ResourceId: PREFIX + fleetId };
}

/** Plain JSON, with each `FleetRequestId` dimension that names `from` naming `to`. */
export function rebound<T>(value: T, from: string, to: string): T {
  const rebind = (_: string, part: { Name?: unknown; Value?: unknown } | null): unknown =>
    part?.Name === "FleetRequestId" && part.Value === from ? { ...part, Value: to } : part;
  return JSON.parse(JSON.stringify(value, rebind)) as T;
}

/** Of one fleet or, with a call for each page, of all. Where nothing is scaled, that is one call. */
export async function describeScaling(clients: ScalingClients, fleetId?: string): Promise<ScalingByFleet> {
  const { autoscaling, cloudwatch } = clients;
  const targets = await describeTargets(clients, fleetId);
  if (targets.length === 0) return new Map();
  const scope = fleetId ? targetOf(fleetId) : { ServiceNamespace: FLEETS.ServiceNamespace };
  const [policies, actions] = await Promise.all([
    readPages(
      (NextToken) => autoscaling.send(new DescribeScalingPoliciesCommand({ ...scope, NextToken })),
      (page) => page.ScalingPolicies ?? [],
    ),
    readPages(
      (NextToken) => autoscaling.send(new DescribeScheduledActionsCommand({ ...scope, NextToken })),
      (page) => page.ScheduledActions ?? [],
    ),
  ]);
  const alarms = await describeMetricAlarms(cloudwatch, distinct(policies.flatMap(firedBy)));
  const [policiesOf, actionsOf] = [groupBy(policies, fleetOf), groupBy(actions, fleetOf)];

  return new Map(
    targets.map((target) => {
      const id = fleetOf(target);
      const setup: ScalingSetup = {
        ...settingsOf(target),
        policies: (policiesOf.get(id) ?? []).map((policy) => policyOf(policy, alarms)).sort(byName),
        actions: (actionsOf.get(id) ?? [])
          .map(({ ScheduledActionName: name = "", Schedule, Timezone, StartTime, EndTime, ScalableTargetAction }) => {
            return { name, definition: { Schedule, Timezone, StartTime, EndTime, ScalableTargetAction } };
          })
          .sort(byName),
      };
      return [id, rebound(setup, id, OWN_FLEET)];
    }),
  );
}

export async function describeTargetTags(clients: ScalingClients, fleetId: string): Promise<Tags | undefined> {
  const [{ ScalableTargetARN: ResourceARN } = {}] = await describeTargets(clients, fleetId);
  if (!ResourceARN) return undefined;
  const { Tags: tags = {} } = await clients.autoscaling.send(new ListTagsForResourceCommand({ ResourceARN }));
  const copiable = Object.entries(tags).filter(([key]) => !key.startsWith("aws:"));
  return copiable.length > 0 ? Object.fromEntries(copiable) : undefined;
}

function describeTargets({ autoscaling }: ScalingClients, fleetId: string | undefined): Promise<ScalableTarget[]> {
  const scope = fleetId
    ? { ...FLEETS, ResourceIds: [PREFIX + fleetId] }
    : { ServiceNamespace: FLEETS.ServiceNamespace };
  return readPages(
    (NextToken) => autoscaling.send(new DescribeScalableTargetsCommand({ ...scope, NextToken })),
    (page) => page.ScalableTargets ?? [],
  );
}

async function describeMetricAlarms(cloudwatch: CloudWatch, names: string[]): Promise<Map<string, MetricAlarm>> {
  const found = new Map<string, MetricAlarm>();
  for (const AlarmNames of chunks(names, 100)) {
    const alarms = await readPages(
      (NextToken) => cloudwatch.send(new DescribeAlarmsCommand({ AlarmNames, MaxRecords: 100, NextToken })),
      (page) => page.MetricAlarms ?? [],
    );
    for (const alarm of alarms) found.set(alarm.AlarmName ?? "", alarm);
  }
  return found;
}

function fleetOf({ ResourceId = "" }: { ResourceId?: string }): string {
  return ResourceId.slice(PREFIX.length);
}

function firedBy({ PolicyType, Alarms = [] }: AwsPolicy): string[] {
  return PolicyType === "StepScaling" ? Alarms.map(({ AlarmName = "" }) => AlarmName) : [];
}

function settingsOf(target: ScalableTarget): Omit<ScalingSetup, "policies" | "actions"> {
  const { MinCapacity: min = 0, MaxCapacity: max = 0, SuspendedState: state } = target;
  const suspended = {
    scaleIn: state?.DynamicScalingInSuspended === true,
    scaleOut: state?.DynamicScalingOutSuspended === true,
    scheduled: state?.ScheduledScalingSuspended === true,
  };
  return { min, max, suspended };
}

function policyOf(policy: AwsPolicy, known: ReadonlyMap<string, MetricAlarm>): ScalingPolicy {
  const { PolicyName: name = "", PolicyARN: arn = "", PolicyType } = policy;
  const { StepScalingPolicyConfiguration, TargetTrackingScalingPolicyConfiguration } = policy;
  const alarms = firedBy(policy).flatMap((alarmName) => {
    const alarm = known.get(alarmName);
    if (!alarm || alarm.ActionsEnabled === false) return [];
    const settings = Object.fromEntries(ALARM_SETTINGS.map((key) => [key, alarm[key]]));
    // Nearly always it is ALARM alone that fires the policy.
    const others = (["OKActions", "InsufficientDataActions"] as const).filter((list) => alarm[list]?.includes(arn));
    const firesOn =
      others.length > 0 ? [...others, ...(alarm.AlarmActions?.includes(arn) ? ["AlarmActions"] : [])] : undefined;
    return { name: alarmName, definition: { ...settings, FiresOn: firesOn } };
  });
  const definition = { PolicyType, StepScalingPolicyConfiguration, TargetTrackingScalingPolicyConfiguration };
  return { name, definition, alarms: alarms.sort(byName) };
}

function byName(left: { name: string }, right: { name: string }): number {
  return left.name < right.name ? -1 : 1;
}
