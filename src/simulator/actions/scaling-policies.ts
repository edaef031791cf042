// Application Auto Scaling API reference: `PutScalingPolicy`, `DeleteScalingPolicy` and `DescribeScalingPolicies`.
import type {
  Alarm,
  ScalingPolicy,
  StepScalingPolicyConfiguration as Steps,
  TargetTrackingScalingPolicyConfiguration as Tracking,
} from "@aws-sdk/client-application-auto-scaling";
import type { Input, Output } from "../api.ts";
import { actionsOf, alarmsOf } from "../scaling/alarms.ts";
import { DEFAULT_COOLDOWN_SECONDS } from "../scaling/decision.ts";
import { alarmArn, newPartArn } from "../scaling/names.ts";
import { deletePolicy, policiesOf, renewAlarms } from "../scaling/policies.ts";
import type { AlarmRow, PolicyRow, ScalableTargetRow } from "../scaling/rows.ts";
import { stableText } from "../values.ts";
import type { World } from "../world.ts";
import { checkSteps, checkTracking } from "./scaling-policy-rules.ts";
import { addressOf, check, checkRoom, findTarget, listScaling, notFound } from "./scaling-requests.ts";

const MAX_POLICIES = 50;

export function putScalingPolicy(world: World, input: Input<"PutScalingPolicy">): Output<"PutScalingPolicy"> {
  const { PolicyName: title = "" } = input;
  check(/^[ -~]{1,256}$/.test(title), "PolicyName must have 1 to 256 printable ASCII characters");
  const target = findTarget(world, input);
  const id = `${target.id}/${title}`;
  const existing = world.policies.get(id);
  const settings = settingsOf(world, target, input, existing);
  if (!existing) checkRoom(policiesOf(world, target.id).length, MAX_POLICIES, "scaling policies for a target");

  const policy =
    existing ??
    world.policies.insert({
      id,
      createdAt: world.time,
      resourceId: target.id,
      title,
      arn: newPartArn(world, "policy", target.id, title),
    });
  world.policies.update(policy, settings);
  renewAlarms(world, policy, target.fleetId);
  world.wake(target.id);
  const own = alarmsOf(world, policy.arn).filter(({ owner }) => owner);
  return { PolicyARN: policy.arn, Alarms: own.map((alarm) => referTo(world, alarm)) };
}

function metricTextOf({ PredefinedMetricSpecification, CustomizedMetricSpecification }: Tracking): string {
  return stableText(PredefinedMetricSpecification ?? CustomizedMetricSpecification, false);
}

function settingsOf(
  world: World,
  target: ScalableTargetRow,
  input: Input<"PutScalingPolicy">,
  existing: PolicyRow | undefined,
): Pick<PolicyRow, "steps" | "tracking"> {
  const { StepScalingPolicyConfiguration: sentSteps, TargetTrackingScalingPolicyConfiguration: sentTracking } = input;
  const type = input.PolicyType ?? (existing?.tracking ? "TargetTrackingScaling" : "StepScaling");
  if (type === "StepScaling") {
    check(
      !sentTracking && (sentSteps ?? existing?.steps),
      "StepScaling takes a StepScalingPolicyConfiguration, and no other",
    );
    // These two are required only of a new policy.
    const { AdjustmentType, StepAdjustments } = existing?.steps ?? {};
    const steps = { AdjustmentType, StepAdjustments, ...(sentSteps ?? existing?.steps) };
    checkSteps(steps);
    return { steps, tracking: undefined };
  }
  check(type === "TargetTrackingScaling", `The policy type ${type} is not supported for a Spot fleet request`);
  const tracking = sentTracking ?? existing?.tracking;
  check(tracking && !sentSteps, "TargetTrackingScaling takes a TargetTrackingScalingPolicyConfiguration, and no other");
  checkTracking(tracking, world.fleets.get(target.fleetId));
  const others = policiesOf(world, target.id).flatMap((policy) => (policy === existing ? [] : (policy.tracking ?? [])));
  check(
    others.every((other) => metricTextOf(other) !== metricTextOf(tracking)),
    "Only one TargetTrackingScaling policy for a given metric specification is allowed.",
  );
  return { steps: undefined, tracking };
}

export function deleteScalingPolicy(world: World, input: Input<"DeleteScalingPolicy">): Output<"DeleteScalingPolicy"> {
  const target = findTarget(world, input);
  const policy = world.policies.get(`${target.id}/${input.PolicyName}`);
  if (!policy) throw notFound(`scaling policy ${input.PolicyName}`, target.id);
  deletePolicy(world, policy);
  return {};
}

export function describeScalingPolicies(
  world: World,
  input: Input<"DescribeScalingPolicies">,
): Output<"DescribeScalingPolicies"> {
  const { items, NextToken } = listScaling(world, world.policies, input, {
    pageSize: 10,
    prefix: input.ResourceId && `${input.ResourceId}/`,
    names: input.PolicyNames,
    nameOf: ({ title }) => title,
  });
  return { ScalingPolicies: items.map((policy) => describePolicy(world, policy)), NextToken };
}

function referTo(world: World, { definition: { AlarmName } }: AlarmRow): Alarm {
  return { AlarmName, AlarmARN: alarmArn(world, AlarmName) };
}

function describePolicy(
  world: World,
  { resourceId, title, arn, steps, tracking, createdAt }: PolicyRow,
): ScalingPolicy {
  const alarms = alarmsOf(world, arn)
    .flatMap(({ id }) => world.alarms.seen(id) ?? [])
    .filter(({ definition }) => actionsOf(definition).includes(arn));
  return {
    ...addressOf(resourceId),
    PolicyARN: arn,
    PolicyName: title,
    PolicyType: steps ? "StepScaling" : "TargetTrackingScaling",
    StepScalingPolicyConfiguration: steps && echoSteps(world, steps),
    TargetTrackingScalingPolicyConfiguration: tracking && echoTracking(world, tracking),
    Alarms: alarms.map((alarm) => referTo(world, alarm)),
    CreationTime: new Date(createdAt),
  };
}

function echoSteps({ behaviour }: World, sent: Steps): Steps {
  const steps = behaviour.reorderLists ? { ...sent, StepAdjustments: sent.StepAdjustments?.toReversed() } : sent;
  return behaviour.fillScalingDefaults
    ? { Cooldown: DEFAULT_COOLDOWN_SECONDS, MetricAggregationType: "Average", ...steps }
    : steps;
}

function echoTracking({ behaviour }: World, sent: Tracking): Tracking {
  const { reorderLists, fillScalingDefaults } = behaviour;
  const custom = sent.CustomizedMetricSpecification;
  const defaults = {
    ScaleInCooldown: DEFAULT_COOLDOWN_SECONDS,
    ScaleOutCooldown: DEFAULT_COOLDOWN_SECONDS,
    DisableScaleIn: false,
  };
  return {
    ...(fillScalingDefaults ? defaults : {}),
    ...sent,
    CustomizedMetricSpecification: custom && {
      ...custom,
      Dimensions: reorderLists ? custom.Dimensions?.toReversed() : custom.Dimensions,
      Metrics: custom.Metrics?.map((query) => (fillScalingDefaults ? { ReturnData: true, ...query } : query)),
    },
  };
}
