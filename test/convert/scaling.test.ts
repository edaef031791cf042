// biome-ignore-all lint/suspicious/noTemplateCurlyInString: Terraform and CloudFormation interpolate the same way.
import { describe, expect, test } from "vitest";
import type { Conversion } from "../../src/convert/index.ts";
import { AMI, convert, fleetTf, LAUNCH, onlySpec, ROLE, request, said, saying } from "./support.ts";

type Fields = Record<string, unknown>;

const CPU = "EC2SpotFleetRequestAverageCPUUtilization";
const [FLEET, TARGET, POLICY] = ["aws_spot_fleet_request", "aws_appautoscaling_target", "aws_appautoscaling_policy"];
const [ACTION, ALARM] = ["aws_appautoscaling_scheduled_action", "aws_cloudwatch_metric_alarm"];
const ID = "sfr-11111111-2222-3333-4444-555555555555";
const POLICY_ARN = `arn:aws:autoscaling:us-east-1:111122223333:scalingPolicy:1:resource/ec2/spot-fleet-request/${ID}:policyName/burst`;
const ON_EC2 = { service_namespace: "ec2", scalable_dimension: "ec2:spot-fleet-request:TargetCapacity" };
const WEB = { iam_fleet_role: ROLE, target_capacity: 2, launch_specification: [LAUNCH] };
const BOUNDS = { min_capacity: 1, max_capacity: 9 };
const WATCHED = {
  namespace: "AWS/EC2Spot",
  metric_name: "NetworkIn",
  statistic: "Sum",
  period: 60,
  comparison_operator: "GreaterThanThreshold",
  threshold: 5000,
  evaluation_periods: 2,
};

/** What every format below describes. */
const DECLARED = {
  autoscaling: {
    ...BOUNDS,
    target_tracking: [
      { name: "cpu", predefined_metric_type: CPU, target_value: 55, scale_in_cooldown: 120, scale_out_cooldown: 30 },
    ],
    step_scaling: [
      {
        name: "burst",
        adjustment_type: "ChangeInCapacity",
        cooldown: 90,
        step_adjustment: [{ metric_interval_lower_bound: 0, scaling_adjustment: 3 }],
        alarm: { ...WATCHED, dimensions: { FleetRequestId: "self" } },
      },
    ],
  },
  schedules: [{ cron: "0 7 * * MON-FRI", timezone: "Europe/Lisbon", min_capacity: 4, max_capacity: 9 }],
};

const targetTf = (body = "min_capacity = 1\nmax_capacity = 9", id = `${FLEET}.web.id`) => `resource "${TARGET}" "web" {
  service_namespace  = "ec2"
  scalable_dimension = "ec2:spot-fleet-request:TargetCapacity"
  resource_id        = "spot-fleet-request/\${${id}}"
  ${body}
}
`;
const onTarget = (type: string, name: string, body: string) => `resource "${type}" "${name}" {
  name               = "${name}"
  service_namespace  = ${TARGET}.web.service_namespace
  scalable_dimension = ${TARGET}.web.scalable_dimension
  resource_id        = ${TARGET}.web.resource_id
  ${body}
}
`;
const trackingTf = (cooldowns = "scale_in_cooldown = 120\nscale_out_cooldown = 30") =>
  onTarget(
    POLICY,
    "cpu",
    `policy_type = "TargetTrackingScaling"
    target_tracking_scaling_policy_configuration {
      target_value = 55
      ${cooldowns}
      predefined_metric_specification { predefined_metric_type = "${CPU}" }
    }`,
  );
const STEP_TF = onTarget(
  POLICY,
  "burst",
  `step_scaling_policy_configuration {
    adjustment_type = "ChangeInCapacity"
    cooldown        = 90
    step_adjustment {
      metric_interval_lower_bound = 0
      scaling_adjustment          = 3
    }
  }`,
);
const OWN_DIMENSION = `dimensions = { FleetRequestId = ${FLEET}.web.id }`;
const FIRES = `alarm_actions = [${POLICY}.burst.arn]`;
const alarmTf = (body = `${OWN_DIMENSION}\n${FIRES}`, name = "busy") => `resource "${ALARM}" "${name}" {
  alarm_name = "${name}-\${${FLEET}.web.id}"
  ${Object.entries(WATCHED)
    .map(([key, value]) => `${key} = ${JSON.stringify(value)}`)
    .join("\n")}
  ${body}
}
`;
const actionTf = (schedule = "cron(0 7 ? * 2-6 *)") =>
  onTarget(
    ACTION,
    "morning",
    `schedule = "${schedule}"
    timezone = "Europe/Lisbon"
    scalable_target_action {
      min_capacity = 4
      max_capacity = 9
    }`,
  );
const tf = (...blocks: string[]) => ({ "main.tf": [fleetTf(), ...blocks].join("") });

/** Terraform's arguments by address, given how a format writes the fleet's id and the policy's ARN. */
function resources(id: string, arn: string): Record<string, Fields> {
  const bound = { ...ON_EC2, resource_id: `spot-fleet-request/${id}` };
  const { alarm, name, ...step } = DECLARED.autoscaling.step_scaling[0] ?? {};
  const cooldowns = { scale_in_cooldown: 120, scale_out_cooldown: 30 };
  const tracked = {
    ...cooldowns,
    target_value: 55,
    predefined_metric_specification: [{ predefined_metric_type: CPU }],
  };
  return {
    [`${FLEET}.web`]: WEB,
    [`${TARGET}.web`]: { ...bound, ...BOUNDS },
    [`${POLICY}.cpu`]: {
      ...bound,
      name: "cpu",
      policy_type: "TargetTrackingScaling",
      target_tracking_scaling_policy_configuration: [tracked],
    },
    [`${POLICY}.burst`]: { ...bound, name, step_scaling_policy_configuration: [step] },
    [`${ALARM}.busy`]: { ...WATCHED, alarm_name: "busy", dimensions: { FleetRequestId: id }, alarm_actions: [arn] },
    [`${ACTION}.morning`]: {
      ...bound,
      name: "morning",
      schedule: "cron(0 7 ? * 2-6 *)",
      timezone: "Europe/Lisbon",
      scalable_target_action: [{ min_capacity: "4", max_capacity: "9" }],
    },
  };
}

/** As the provider records them, with what AWS filled in and the blanks that mean unset. */
function recorded(more: Record<string, Fields> = {}): [string, Fields][] {
  const all = resources(ID, POLICY_ARN);
  const filled: Record<string, Fields> = {
    [`${FLEET}.web`]: { id: ID },
    [`${TARGET}.web`]: { role_arn: ROLE, suspended_state: [{ dynamic_scaling_in_suspended: false }], tags: {} },
    [`${POLICY}.cpu`]: { arn: `${POLICY_ARN}2`, alarm_arns: ["arn:high"], step_scaling_policy_configuration: [] },
    [`${POLICY}.burst`]: { arn: POLICY_ARN, policy_type: "StepScaling" },
    [`${ALARM}.busy`]: { actions_enabled: true, datapoints_to_alarm: 0, unit: "", treat_missing_data: "missing" },
    [`${ACTION}.morning`]: { arn: "arn:action", start_time: "" },
  };
  return Object.keys({ ...all, ...more }).map((key) => [key, { ...all[key], ...filled[key], ...more[key] }]);
}

const partsOf = (address: string) => {
  const [type = "", name = ""] = address.replace(/^module\.\w+\./, "").split(/[.[]/);
  return { mode: "managed", type, name };
};

const stateOf = (entries: [string, Fields][], outputs: Fields = {}) => ({
  version: 4,
  outputs,
  resources: entries.map(([address, attributes]) => ({ ...partsOf(address), instances: [{ attributes }] })),
});

function flatten(value: unknown, path: string[] = []): [string, string][] {
  if (typeof value !== "object" || value === null) return [[path.join("."), String(value)]];
  const members = Object.entries(value);
  const size: [string, string][] = Array.isArray(value) ? [[[...path, "#"].join("."), String(members.length)]] : [];
  return [...size, ...members.flatMap(([key, inner]) => flatten(inner, [...path, key]))];
}

/** A resource of a plan. Each of `unknown` is an argument, and what its expression refers to. */
interface PlannedResource {
  values: Fields;
  unknown?: Record<string, string[]>;
  forEach?: string[];
}

function planOf(planned: Record<string, PlannedResource>) {
  const entries = Object.entries(planned).map(([address, { values, unknown = {}, forEach }]) => {
    const after = Object.fromEntries(Object.entries(values).filter(([key]) => !(key in unknown)));
    const filledIn = address.startsWith(TARGET) ? ["suspended_state", "role_arn"] : [];
    const marks = Object.fromEntries(["id", ...filledIn, ...Object.keys(unknown)].map((key) => [key, true]));
    const expressions = Object.fromEntries(Object.entries(unknown).map(([key, references]) => [key, { references }]));
    return {
      value: { address, ...partsOf(address), values: after },
      change: { address, ...partsOf(address), change: { after, after_unknown: marks } },
      written: { address: address.replace(/\[.*/, ""), expressions, for_each_expression: { references: forEach } },
    };
  });
  return {
    "plan.json": {
      format_version: "1.2",
      planned_values: { root_module: { resources: entries.map(({ value }) => value) } },
      resource_changes: entries.map(({ change }) => change),
      configuration: { root_module: { resources: entries.map(({ written }) => written) } },
    },
  };
}

const to = (address: string, attribute = "id") => [`${address}.${attribute}`, address];
const plannedTarget = (references: string[], bounds: Fields = BOUNDS) => ({
  values: { ...ON_EC2, ...bounds },
  unknown: { resource_id: references },
});

function newPlan(more: Record<string, PlannedResource["unknown"]> = {}) {
  const onIt = { resource_id: to(`${TARGET}.web`, "resource_id") };
  const unknown: Record<string, PlannedResource["unknown"]> = {
    [`${FLEET}.web`]: {},
    [`${TARGET}.web`]: { resource_id: to(`${FLEET}.web`) },
    [`${ALARM}.busy`]: { dimensions: to(`${FLEET}.web`), alarm_actions: to(`${POLICY}.burst`, "arn") },
  };
  const planned = Object.entries(resources("", "")).map(([address, values]) => [
    address,
    { values, unknown: { ...(unknown[address] ?? onIt), ...more[address] } },
  ]);
  return planOf(Object.fromEntries(planned));
}

const templateOf = (target = "", rest = "") => ({
  "stack.yaml": `Conditions:
  Never: !Equals [a, b]
Resources:
  Web:
    Type: AWS::EC2::SpotFleet
    Properties:
      SpotFleetRequestConfigData: ${JSON.stringify(request())}
  Target:
    Type: AWS::ApplicationAutoScaling::ScalableTarget
    Properties:
      ServiceNamespace: ec2
      ScalableDimension: ec2:spot-fleet-request:TargetCapacity
      ResourceId: !Join [/, [spot-fleet-request, !Ref Web]]
      RoleARN: !GetAtt Role.Arn
      MinCapacity: "1"
      MaxCapacity: 9
${target}
${rest}`,
});
const TEMPLATE = templateOf(
  `      ScheduledActions:
        - ScheduledActionName: morning
          Schedule: cron(0 7 ? * MON-FRI *)
          Timezone: Europe/Lisbon
          ScalableTargetAction: { MinCapacity: 4, MaxCapacity: 9 }`,
  `  Cpu:
    Type: AWS::ApplicationAutoScaling::ScalingPolicy
    Properties:
      PolicyName: cpu
      PolicyType: TargetTrackingScaling
      ScalingTargetId: !Ref Target
      TargetTrackingScalingPolicyConfiguration:
        TargetValue: 55.0
        ScaleInCooldown: 120
        ScaleOutCooldown: 30
        PredefinedMetricSpecification: { PredefinedMetricType: ${CPU} }
  Burst:
    Type: AWS::ApplicationAutoScaling::ScalingPolicy
    Properties:
      PolicyName: burst
      PolicyType: StepScaling
      ServiceNamespace: ec2
      ScalableDimension: ec2:spot-fleet-request:TargetCapacity
      ResourceId: !Sub spot-fleet-request/\${Web}
      StepScalingPolicyConfiguration:
        AdjustmentType: ChangeInCapacity
        Cooldown: "90"
        StepAdjustments: [{ MetricIntervalLowerBound: 0, ScalingAdjustment: 3 }]
  Busy:
    Type: AWS::CloudWatch::Alarm
    Properties:
      Namespace: AWS/EC2Spot
      MetricName: NetworkIn
      Dimensions: [{ Name: FleetRequestId, Value: !GetAtt Web.Id }]
      Statistic: Sum
      Period: "60"
      ComparisonOperator: GreaterThanThreshold
      Threshold: "5000"
      EvaluationPeriods: 2
      AlarmActions: [!Ref Burst]`,
);

function scalingIn(result: Conversion) {
  expect(result.problems).toEqual([]);
  return result.resources.map(({ spec: { autoscaling, schedules, ignore_changes } }) => ({
    autoscaling,
    schedules,
    ignore_changes,
  }));
}

const OF_FLEET = {
  ServiceNamespace: "ec2",
  ResourceId: `spot-fleet-request/${ID}`,
  ScalableDimension: ON_EC2.scalable_dimension,
  CreationTime: "2024-01-01T00:00:00Z",
};
const CLI_TARGET = { ...OF_FLEET, MinCapacity: 1, MaxCapacity: 9, RoleARN: ROLE };
const TRACKING_ARN = POLICY_ARN.replace("burst", "cpu");
const DESCRIBED = {
  "fleets.json": { SpotFleetRequestConfigs: [{ SpotFleetRequestId: ID, SpotFleetRequestConfig: request() }] },
  "targets.json": { ScalableTargets: [CLI_TARGET] },
  "policies.json": {
    ScalingPolicies: [
      {
        ...OF_FLEET,
        PolicyARN: TRACKING_ARN,
        PolicyName: "cpu",
        PolicyType: "TargetTrackingScaling",
        TargetTrackingScalingPolicyConfiguration: {
          TargetValue: 55,
          ScaleInCooldown: 120,
          ScaleOutCooldown: 30,
          PredefinedMetricSpecification: { PredefinedMetricType: CPU },
        },
        Alarms: [{ AlarmName: "TargetTracking-high" }],
      },
      {
        ...OF_FLEET,
        PolicyARN: POLICY_ARN,
        PolicyName: "burst",
        PolicyType: "StepScaling",
        StepScalingPolicyConfiguration: {
          AdjustmentType: "ChangeInCapacity",
          Cooldown: 90,
          StepAdjustments: [{ MetricIntervalLowerBound: 0, ScalingAdjustment: 3 }],
        },
      },
    ],
  },
  "actions.json": {
    ScheduledActions: [
      {
        ...OF_FLEET,
        ScheduledActionName: "morning",
        Schedule: "cron(0 7 ? * MON-FRI *)",
        Timezone: "Europe/Lisbon",
        ScalableTargetAction: { MinCapacity: 4, MaxCapacity: 9 },
      },
    ],
  },
  "alarms.json": {
    MetricAlarms: [
      { AlarmName: "TargetTracking-high", AlarmActions: [TRACKING_ARN] },
      {
        AlarmName: "busy",
        StateValue: "OK",
        ActionsEnabled: true,
        AlarmActions: [POLICY_ARN],
        OKActions: [],
        Namespace: "AWS/EC2Spot",
        MetricName: "NetworkIn",
        Dimensions: [{ Name: "FleetRequestId", Value: ID }],
        Statistic: "Sum",
        Period: 60,
        ComparisonOperator: "GreaterThanThreshold",
        Threshold: 5000,
        EvaluationPeriods: 2,
      },
    ],
  },
};

const UNDECLARED = { ignore_changes: ["target_capacity"] };
const upTo = (max_capacity: number) => ({ autoscaling: { min_capacity: 1, max_capacity } });

test.each<[string, Record<string, string | object>]>([
  ["a .tf file", tf(targetTf(), trackingTf(), STEP_TF, alarmTf(), actionTf())],
  [
    "a .tf.json file",
    {
      "main.tf.json": {
        resource: Object.entries(resources(`\${${FLEET}.web.id}`, `\${${POLICY}.burst.arn}`)).map(
          ([address, body]) => ({
            [partsOf(address).type]: { [partsOf(address).name]: body },
          }),
        ),
      },
    },
  ],
  ["a state file", { "terraform.tfstate": stateOf(recorded()) }],
  [
    "a flat state file",
    {
      "terraform.tfstate": {
        version: 3,
        modules: recorded().map(([address, values]) => ({
          resources: { [address]: { primary: { attributes: Object.fromEntries(flatten(values)) } } },
        })),
      },
    },
  ],
  [
    "show -json of a state",
    {
      "show.json": {
        format_version: "1.0",
        values: {
          root_module: { resources: recorded().map(([address, values]) => ({ address, ...partsOf(address), values })) },
        },
      },
    },
  ],
  ["a plan that makes everything", newPlan()],
  ["a CloudFormation template", TEMPLATE],
  ["the AWS CLI's describe output", DESCRIBED],
])("a target, its policies, an alarm and a scheduled action are read from %s", async (_format, files) => {
  const result = await convert(files);
  expect(scalingIn(result)).toEqual([DECLARED]);
  expect(said(result.notes)).not.toMatch(/not converted|other actions|not in the spec/);
});

test("a target in the AWS CLI's JSON is for the only request, and of several none is chosen", async () => {
  const one = await convert({ "a.json": request(), "target.json": CLI_TARGET });
  expect(scalingIn(one)).toEqual([upTo(9)]);
  expect(said(one.notes)).toMatch(/No scaling policy[\s\S]*the only request here/);
  const two = await convert({ "a.json": request(), "b.json": request(), "target.json": CLI_TARGET });
  expect(scalingIn(two)).toEqual([{}, {}]);
  expect(said(two.notes)).toContain("could not be matched");
});

describe("in Terraform files", () => {
  test.each([
    ["a local", `locals { id = ${FLEET}.web.id }\n`, "local.id"],
    ["a splat", "", `join("", ${FLEET}.web.*.id)`],
  ])("a target finds its fleet through %s", async (_what, locals, id) => {
    expect(scalingIn(await convert(tf(locals, targetTf(undefined, id))))).toEqual([upTo(9)]);
  });

  test.each([
    ["count", "count = 2", `count = length(${FLEET}.web)`, `${FLEET}.web[count.index].id`, "count.index"],
    [
      "for_each",
      "for_each = { a = 0, b = 1 }",
      `for_each = ${FLEET}.web`,
      "each.value.id",
      '(each.key == "a" ? 0 : 1)',
    ],
  ])("each copy made by %s gets its own bounds", async (_what, copies, targets, id, index) => {
    const text = fleetTf(copies) + targetTf(`${targets}\nmin_capacity = 1\nmax_capacity = 5 + ${index}`, id);
    expect(scalingIn(await convert({ "main.tf": text }))).toEqual([upTo(5), upTo(6)]);
  });

  test("scaling in a file that was not named counts, and another fleet's does not", async () => {
    const files = { ...tf(), "scaling.tf": targetTf(), "jobs.tf": fleetTf().replace('"web"', '"jobs"') };
    expect(scalingIn(await convert(files, { paths: ["main.tf"] }))).toEqual([upTo(9)]);
    const jobs = await convert(files, { paths: ["jobs.tf"] });
    expect([scalingIn(jobs), said(jobs.notes)]).toEqual([[{}], expect.not.stringContaining(TARGET)]);
  });

  test("a value that is missing leaves the capacity alone, until the flag in the note supplies it", async () => {
    const files = tf('variable "most" {}\n', targetTf("min_capacity = 1\nmax_capacity = var.most"));
    const without = await convert(files);
    expect([scalingIn(without), said(without.notes)]).toEqual([[UNDECLARED], saying("--var most=...")]);
    expect(scalingIn(await convert(files, { vars: { most: "7" } }))).toEqual([upTo(7)]);
  });

  test("a cooldown that is left out is the 0 that the provider sends", async () => {
    const result = await convert(tf(targetTf(), trackingTf("")));
    expect(onlySpec(result).autoscaling.target_tracking).toMatchObject([{ scale_in_cooldown: 0 }]);
    expect(said(result.notes)).toContain("Terraform sends 0 for a cooldown");
  });

  test("Terraform 0.11's blocks and bracketed lists are read", async () => {
    const body = `dimensions {\nFleetRequestId = "\${${FLEET}.web.id}"\n}\nalarm_actions = ["\${${POLICY}.burst.*.arn}"]`;
    const { autoscaling } = onlySpec(await convert(tf(targetTf(), STEP_TF, alarmTf(body))));
    expect(autoscaling.step_scaling).toEqual(DECLARED.autoscaling.step_scaling);
  });

  test("another service's scaling is neither evaluated nor mentioned", async () => {
    const other = `resource "${TARGET}" "api" {\nservice_namespace = "ecs"\nmax_capacity = var.most\n}\n`;
    const result = await convert(tf(other), { vars: { most: "3" } });
    expect(scalingIn(result)).toEqual([{}]);
    expect(result.notes.map(({ message }) => message)).toEqual([
      saying("terminate_instances_on_delete"),
      saying("--var most was not used"),
    ]);
  });
});

describe("in a plan", () => {
  const fleets = { [`${FLEET}.web["a"]`]: { values: WEB }, [`${FLEET}.web["b"]`]: { values: WEB } };

  test.each([
    ["its key", [`${FLEET}.web`, "each.key"], undefined],
    ["its element", to("each.value"), [`${FLEET}.web`]],
  ])("a copy of a target finds its fleet by %s", async (_what, references, forEach) => {
    const plan = planOf({
      ...fleets,
      [`${TARGET}.web["b"]`]: { ...plannedTarget(references, upTo(6).autoscaling), forEach },
      [`${TARGET}.web["a"]`]: { ...plannedTarget(references, upTo(5).autoscaling), forEach },
    });
    expect(scalingIn(await convert(plan))).toEqual([upTo(5), upTo(6)]);
  });

  test("a target behind a local is for the only new fleet, and of several none is chosen", async () => {
    const target = { [`${TARGET}.web`]: plannedTarget(["local.id"]) };
    const one = await convert(planOf({ [`${FLEET}.web`]: { values: WEB }, ...target }));
    expect([scalingIn(one), said(one.notes)]).toEqual([[upTo(9)], saying("the only new one")]);
    const two = await convert(planOf({ ...fleets, ...target }));
    expect([scalingIn(two), said(two.notes)]).toEqual([[UNDECLARED, UNDECLARED], saying("Convert the .tf files")]);
  });

  test("hidden dimensions are noted", async () => {
    expect(said((await convert(newPlan())).notes)).toContain("taken to be FleetRequestId alone");
  });

  test("any other unknown value can be supplied", async () => {
    const plan = newPlan({ [`${ALARM}.busy`]: { threshold: ["local.limit"] } });
    const without = await convert(plan);
    expect([scalingIn(without), said(without.notes)]).toEqual([[UNDECLARED], saying(`--var ${ALARM}.busy.threshold=`)]);
    expect(scalingIn(await convert(plan, { vars: { [`${ALARM}.busy.threshold`]: "5000" } }))).toEqual([DECLARED]);
  });
});

const limits = (more: string) => targetTf(`min_capacity = 1\nmax_capacity = 9\n${more}`);
const stepping = (...alarms: string[]) => tf(targetTf(), STEP_TF, ...alarms);

test.each<[string, Record<string, string | object>, string]>([
  ["a step policy without an alarm", stepping(), "burst is fired by no alarms"],
  ["one with two", stepping(alarmTf(), alarmTf(undefined, "again")), "fired by 2 alarms"],
  ["one fired by OK", stepping(alarmTf(`${OWN_DIMENSION}\nok_actions = [${POLICY}.burst.arn]`)), "other than ALARM"],
  [
    "an alarm that is switched off",
    stepping(alarmTf(`${OWN_DIMENSION}\n${FIRES}\nactions_enabled = false`)),
    "switched off",
  ],
  ["an alarm on no fleet's metric", stepping(alarmTf(FIRES)), "would not mean the same"],
  [
    "the fleet's id in another dimension",
    stepping(alarmTf(`dimensions = { Pool = substr(${FLEET}.web.id, 4, 8) }\n${FIRES}`)),
    "uses a fleet's id",
  ],
  ["an action that runs once", tf(targetTf(), actionTf("at(2031-01-01T00:00:00)")), "morning runs once"],
  ["an action at a rate", tf(targetTf(), actionTf("rate(2 hours)")), "morning runs at rate(2 hours)"],
  ["a suspension", tf(limits("suspended_state { dynamic_scaling_in_suspended = true }")), "Scaling in is suspended"],
  ["an argument that is new to us", tf(targetTf(), trackingTf("warm_up = 5")), "cpu"],
  [
    "a predictive policy",
    tf(targetTf(), onTarget(POLICY, "ahead", 'policy_type = "PredictiveScaling"')),
    "of the type PredictiveScaling",
  ],
  ["a one-time fleet", { "main.tf": fleetTf('fleet_type = "request"') + targetTf() }, "maintain"],
  [
    "a capacity that was ignored already",
    { "main.tf": fleetTf("lifecycle { ignore_changes = [target_capacity] }") + targetTf() + STEP_TF },
    "no alarms",
  ],
  ["a value that needs itself", tf(targetTf(`min_capacity = 1\nmax_capacity = ${TARGET}.web.max_capacity`)), "nested"],
  ["too many policies", tf(targetTf(), onTarget(POLICY, "many", "count = 51")), "at most 50 policies"],
  [
    "a policy whose target is in another state",
    { "terraform.tfstate": stateOf(recorded().filter(([address]) => !address.startsWith(TARGET))) },
    "target is not in these files",
  ],
  [
    "a template's suspension",
    templateOf('      SuspendedState: { ScheduledScalingSuspended: "true" }'),
    "Scheduled scaling is suspended",
  ],
  ["a template's unknown value", templateOf("      ScheduledActions: !ImportValue Times"), "--var Times="],
])("with %s, the spec leaves the capacity alone and a note says why", async (_what, files, reason) => {
  const result = await convert(files);
  expect(scalingIn(result)).toEqual([UNDECLARED]);
  expect(result.notes.find(({ message }) => message.includes("not in the spec"))?.message).toContain(reason);
});

const tagging = (id: string) => `resource "aws_ec2_tag" "owner" {\nresource_id = ${id}\n}\n`;
const SINGLE = `resource "aws_spot_instance_request" "box" {\nami = "${AMI}"\ninstance_type = "m5.large"\n}\n`;
const ELSEWHERE = "could not be matched";

test.each<[string, Record<string, string | object>, string]>([
  ["a resource", tf(tagging(`${FLEET}.web.id`)), `aws_ec2_tag.owner refers to ${FLEET}.web`],
  ["one through a local", tf(`locals { id = ${FLEET}.web.id }\n`, tagging("local.id")), "aws_ec2_tag.owner refers"],
  ["a module", tf(`module "scaler" {\nfleet = ${FLEET}.web.id\n}\n`), "module.scaler refers"],
  ["an output", { ...tf(), "out.tf.json": { output: { id: { value: `\${${FLEET}.web.id}` } } } }, "output.id refers"],
  ["an alarm that fires no policy", tf(alarmTf(OWN_DIMENSION)), `${ALARM}.busy refers`],
  [
    "an alarm's other action",
    stepping(alarmTf(`${OWN_DIMENSION}\nalarm_actions = [${POLICY}.burst.arn, aws_sns_topic.ops.arn]`)),
    "has other actions too",
  ],
  ["an alarm's name", stepping(alarmTf()), "no place for its alarm_name"],
  [
    "a target's tags and lifecycle",
    tf(limits('tags = { a = "b" }\nlifecycle {\n}')),
    "no place for its tags, lifecycle",
  ],
  ["a target that is switched off", tf(limits("count = 0")), `Skipped ${TARGET}.web`],
  ["a target for a fleet from elsewhere", tf(targetTf(undefined, "module.fleet.id")), ELSEWHERE],
  [
    "a resource beside a single instance",
    { "main.tf": SINGLE + tagging("aws_spot_instance_request.box.spot_instance_id") },
    "refers to aws_spot_instance_request.box",
  ],
  [
    "a resource in a state",
    {
      "terraform.tfstate": stateOf(
        recorded({ "aws_cloudwatch_dashboard.ops": { dashboard_body: `["${ID}-backlog"]` } }),
      ),
    },
    "aws_cloudwatch_dashboard.ops refers",
  ],
  ["an output in a state", { "terraform.tfstate": stateOf(recorded(), { id: { value: ID } }) }, "output.id refers"],
  [
    "an address of a single instance in a state",
    {
      "terraform.tfstate": stateOf([
        ["aws_spot_instance_request.box", { ...LAUNCH, id: "sir-abcd1234", spot_instance_id: "i-0abc" }],
        ["aws_eip.box", { instance: "i-0abc" }],
      ]),
    },
    "aws_eip.box refers",
  ],
  ["the bounds in a state with actions", { "terraform.tfstate": stateOf(recorded()) }, "rewrite the bounds"],
  [
    "a resource in a plan",
    planOf({
      [`${FLEET}.web`]: { values: WEB },
      "aws_ec2_tag.owner": { values: {}, unknown: { resource_id: to(`${FLEET}.web`) } },
    }),
    "aws_ec2_tag.owner refers",
  ],
  [
    "a resource in a template",
    templateOf("", "  Name:\n    Type: AWS::SSM::Parameter\n    Properties: { Value: !Sub 'id ${Web}' }"),
    "Name refers to Web",
  ],
  ["an output in a template", templateOf("", "Outputs:\n  Id: { Value: !Ref Web }"), "The output Id refers to Web"],
  ["a target's role in a template", templateOf(), "no place for its RoleARN"],
  ["a target whose condition is false", templateOf("    Condition: Never"), "Skipped Target: its condition Never"],
  [
    "a target in another template",
    {
      "request.json": request(),
      "scaling.yaml": templateOf()["stack.yaml"].replace("AWS::EC2::SpotFleet", "Custom::Other"),
    },
    ELSEWHERE,
  ],
])("%s gets a note", async (_what, files, note) => {
  const result = await convert(files);
  expect(onlySpec(result).ignore_changes).toBeUndefined();
  expect(said(result.notes)).toContain(note);
});

test("an order of creation is no reference", async () => {
  const result = await convert(tf(`resource "aws_sqs_queue" "jobs" {\ndepends_on = [${FLEET}.web]\n}\n`));
  expect(said(result.notes)).not.toContain("refers");
});

test("references without end are refused", async () => {
  const outputs = Array.from({ length: 400 }, (_, at) => `output "o${at}" { value = ${FLEET}.web }\n`);
  const result = await convert({ "main.tf": fleetTf("count = 1000") + outputs.join("") });
  expect(said(result.problems)).toContain("expands too far");
});
