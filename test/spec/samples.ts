// One edit and at least one respelling of every attribute, as input a user could submit.
// The expected classes are written out here, apart from the attribute table, so that each checks the other.
import { gzipSync } from "node:zlib";
import { type ChangeClass, type Kind, type Shape, TABLES, walkAttributes } from "../../src/spec/index.ts";

export type Input = Record<string, unknown>;

export interface Sample {
  name: string;
  kind: Kind;
  /** As `walkAttributes` gives it: `launch_specification[].ami`. */
  attribute: string;
  /** Whether Terraform's aws_spot_fleet_request has the attribute too. */
  inTerraform: boolean;
  before: Input;
  after: Input;
}

export interface Edit extends Sample {
  /** The path of the one change that a plan shows. */
  path: string;
  class: ChangeClass;
}

const ACCOUNT = "111122223333";
const SUBNET_A = "subnet-0000000000000000a";
const SUBNET_B = "subnet-0000000000000000b";
const GROUPS = ["sg-00000000000000001", "sg-00000000000000002"];
const TARGET_GROUP = `arn:aws:elasticloadbalancing:us-east-1:${ACCOUNT}:targetgroup/web/0000000000000001`;
export const SCRIPT = "#!/bin/sh\necho 'héllo 世界' > /etc/motd\n";
export const ROOT_DEVICES = { "ami-000000000000000a1": "/dev/xvda", "ami-000000000000000a2": "/dev/xvda" };

export const launch = { ami: "ami-000000000000000a1", instance_type: "m5.large" };
const common = { iam_fleet_role: `arn:aws:iam::${ACCOUNT}:role/fleet-role`, target_capacity: 2 };
export const fleet: Input = { ...common, launch_specification: [launch] };
export const templateFleet: Input = {
  ...common,
  launch_template_config: [
    {
      launch_template_specification: { id: "lt-00000000000000001", version: "1" },
      overrides: [{ instance_type: "m5.large" }],
    },
  ],
};

/** A copy with the value at a path set. `[]` stands for a list's first member. */
export function withValue(base: Input, path: string, value: unknown): Input {
  const [step = "", ...rest] = path.split(".");
  const key = step.replace("[]", "");
  if (rest.length === 0) return { ...base, [key]: value };
  if (key === step) return { ...base, [key]: withValue((base[key] ?? {}) as Input, rest.join("."), value) };
  const [first = {}, ...others] = (base[key] ?? []) as Input[];
  return { ...base, [key]: [withValue(first, rest.join("."), value), ...others] };
}

export function valueAt(base: Input, path: string): unknown {
  return path
    .replaceAll("[]", ".0")
    .split(".")
    .reduce<unknown>((value, key) => (value as Input)?.[key], base);
}

const LAUNCH = "launch_specification[].";
const TEMPLATE = "launch_template_config[].launch_template_specification.";
const OVERRIDE = "launch_template_config[].overrides[].";
const NEEDS = `${OVERRIDE}instance_requirements.`;
const REBALANCE = "spot_maintenance_strategies.capacity_rebalance.";
const OURS =
  /spot_max_total_price|termination_delay|drift_policy|prevent_destroy|ignore_changes|draining_timeout|on_demand_fallback|volume_tags|rollout|ecs_cluster|autoscaling|schedules/;

export const requirementsFleet = withValue(templateFleet, "launch_template_config[].overrides", [
  { instance_requirements: { vcpu_count: { min: 2, max: 8 }, memory_mib: { min: 2048, max: 32768 } } },
]);

function sample(kind: Kind, attribute: string, what: string, before: Input, after: Input): Sample {
  const inTerraform = kind === "fleet" && !OURS.test(attribute);
  return { name: `${kind} ${attribute} ${what}`.trim(), kind, attribute, inTerraform, before, after };
}

/** Edits of one base and class. A map of tags must differ in the key `env`. */
export function editsOf(kind: Kind, changeClass: ChangeClass, base: Input, prefix: string, values: Input): Edit[] {
  return Object.entries(values).map(([field, value]) => {
    const path =
      (prefix + field).replaceAll("[]", "[0]") + (/((?<!metadata_)tags|dimensions)$/.test(field) ? ".env" : "");
    const attribute = prefix + field.replace("user_data", "user_data_sha256");
    return { ...sample(kind, attribute, "", base, withValue(base, prefix + field, value)), path, class: changeClass };
  });
}

export function launchEdits(kind: Kind, base: Input, prefix: string): Edit[] {
  const replacing = (from: Input, at: string, values: Input) => editsOf(kind, "replace", from, prefix + at, values);
  const having = (field: string, value: unknown) => withValue(base, prefix + field, value);
  const disk = { volume_size: 20, volume_type: "gp3" };
  const data = { device_name: "/dev/sdf", ...disk };
  const diskEdits = { volume_size: 40, volume_type: "gp2", iops: 4000, throughput: 250, encrypted: true };
  const kms_key_id = `arn:aws:kms:us-east-1:${ACCOUNT}:key/00000000-0000-0000-0000-000000000001`;
  return [
    ...replacing(base, "", {
      ami: "ami-000000000000000a2",
      instance_type: "c5.large",
      subnet_id: SUBNET_A,
      availability_zone: "us-east-1a",
      vpc_security_group_ids: GROUPS,
      key_name: "key-a",
      iam_instance_profile: "web",
      iam_instance_profile_arn: `arn:aws:iam::${ACCOUNT}:instance-profile/web`,
      placement_group: "close",
      placement_tenancy: "dedicated",
      ebs_optimized: true,
      monitoring: true,
    }),
    ...replacing(having("subnet_id", SUBNET_A), "", { associate_public_ip_address: true }),
    ...replacing(having("user_data", "#!/bin/sh\necho one\n"), "", { user_data: SCRIPT }),
    ...replacing(having("root_block_device", disk), "root_block_device.", {
      ...diskEdits,
      delete_on_termination: false,
    }),
    ...replacing(having("root_block_device", { ...disk, encrypted: true }), "root_block_device.", { kms_key_id }),
    ...replacing(having("ebs_block_device", [data]), "ebs_block_device[].", {
      ...diskEdits,
      delete_on_termination: false,
      device_name: "/dev/sdg",
      snapshot_id: "snap-00000000000000001",
    }),
    ...replacing(having("ebs_block_device", [{ ...data, encrypted: true }]), "ebs_block_device[].", { kms_key_id }),
    ...replacing(
      having("ephemeral_block_device", [{ device_name: "/dev/sdb", virtual_name: "ephemeral0" }]),
      "ephemeral_block_device[].",
      { device_name: "/dev/sdc", virtual_name: "ephemeral1" },
    ),
    ...editsOf(kind, "in-place", base, prefix, { volume_tags: { env: "live" } }),
  ];
}

function sharedEdits(kind: Kind, base: Input): Edit[] {
  return [
    ...editsOf(kind, "in-place", { ...base, tags: { env: "test" } }, "", { tags: { env: "live" } }),
    ...editsOf(kind, "replace", { ...base, spot_price: "0.5" }, "", { spot_price: "0.7" }),
    ...editsOf(kind, "replace", base, "", { valid_from: "2020-01-01T10:00:00Z", valid_until: "2040-01-01T10:00:00Z" }),
    ...editsOf(kind, "local", base, "", {
      wait_for_fulfillment: true,
      drift_policy: "report",
      ignore_changes: ["tags"],
      "timeouts.create": "20m",
      "timeouts.update": "20m",
      "timeouts.delete": "20m",
      "rollout.warmup": "1m",
      "rollout.ready_timeout": "20m",
      "rollout.alarms": ["errors", "latency"],
      ecs_cluster: "web",
      prevent_destroy: true,
    }),
  ];
}

const RANGES = [
  "vcpu_count",
  "memory_gib_per_vcpu",
  "total_local_storage_gb",
  "baseline_ebs_bandwidth_mbps",
  "network_bandwidth_gbps",
  "network_interface_count",
  "accelerator_count",
  "accelerator_total_memory_mib",
];
const delayed = { replacement_strategy: "launch-before-terminate", termination_delay: 600 };
const withFallback = { ...templateFleet, on_demand_fallback: { after: "2m", max_capacity: 1 } };
const named = withValue(templateFleet, TEMPLATE.slice(0, -1), { name: "web", version: "1" });

const TRACKING = "autoscaling.target_tracking[].";
const CUSTOM = `${TRACKING}customized_metric_specification.`;
const STEPPING = "autoscaling.step_scaling[].";
const ALARM = `${STEPPING}alarm.`;
const bounds = { min_capacity: 1, max_capacity: 6 };
const queue = { namespace: "AWS/SQS", metric_name: "ApproximateNumberOfMessagesVisible" };
const breach = { comparison_operator: "GreaterThanThreshold", threshold: 100, evaluation_periods: 3 };
export const cpuPolicy = { predefined_metric_type: "EC2SpotFleetRequestAverageCPUUtilization", target_value: 60 };
export const stepPolicy = {
  adjustment_type: "PercentChangeInCapacity",
  step_adjustment: [{ metric_interval_lower_bound: 0, scaling_adjustment: 50 }],
  alarm: { ...queue, statistic: "Sum", period: 60, ...breach },
};
export const autoscaled = (policies: Input = {}): Input => ({ ...fleet, autoscaling: { ...bounds, ...policies } });

/** Some fields, such as `return_data`, cannot change alone. Those are in scaling.test.ts. */
function scalingEdits(): Edit[] {
  const local = (base: Input, prefix: string, values: Input) => editsOf("fleet", "local", base, prefix, values);
  const tracking = (policy: Input) => autoscaled({ target_tracking: [policy] });
  const custom = (metric: Input) => tracking({ customized_metric_specification: metric, target_value: 10 });
  const stepping = (fields: Input) => autoscaled({ step_scaling: [{ ...stepPolicy, ...fields }] });
  const alarmed = (alarm: Input) => stepping({ alarm: { ...breach, ...alarm } });
  const otherMetric = { namespace: "Jobs", metric_name: "Waiting", dimensions: { env: "live" } };
  const label = (balancer: string) => `app/${balancer}/0000000000000001/targetgroup/web/0000000000000001`;
  const requests = tracking({
    ...cpuPolicy,
    predefined_metric_type: "ALBRequestCountPerTarget",
    resource_label: label("a"),
  });
  const tracked = { id: "m1", metric_stat: { metric: queue, stat: "Sum" } };
  const watched = { id: "m1", metric: { ...queue, stat: "Sum", period: 60 }, return_data: true };
  const half = { id: "e1", expression: "m1 / 2", return_data: true };
  const nightly = { cron: "0 20 * * *", target_capacity: 2 };
  return [
    ...local(autoscaled(), "autoscaling.", { min_capacity: 2, max_capacity: 8 }),
    ...local(tracking(cpuPolicy), TRACKING, {
      name: "cpu",
      predefined_metric_type: "EC2SpotFleetRequestAverageNetworkIn",
      target_value: 45.5,
      disable_scale_in: true,
      scale_in_cooldown: 0,
      scale_out_cooldown: 60,
    }),
    ...local({ ...requests, target_group_arns: [TARGET_GROUP] }, TRACKING, { resource_label: label("b") }),
    ...local(custom({ ...queue, statistic: "Sum" }), CUSTOM, { ...otherMetric, statistic: "Maximum", unit: "Count" }),
    ...local(custom({ metrics: [tracked] }), `${CUSTOM}metrics[].`, {
      id: "queued",
      label: "Queued",
      "metric_stat.stat": "p90",
      "metric_stat.unit": "Count/Second",
    }),
    ...local(custom({ metrics: [tracked] }), `${CUSTOM}metrics[].metric_stat.metric.`, otherMetric),
    ...local(custom({ metrics: [half, { ...tracked, return_data: false }] }), `${CUSTOM}metrics[].`, {
      expression: "m1 / 3",
    }),
    ...local(stepping({}), STEPPING, {
      name: "backlog",
      adjustment_type: "ChangeInCapacity",
      min_adjustment_magnitude: 2,
      metric_aggregation_type: "Maximum",
      cooldown: 60,
      "step_adjustment[].metric_interval_lower_bound": 0.5,
      "step_adjustment[].scaling_adjustment": 100,
    }),
    ...local(stepping({ step_adjustment: [{ metric_interval_upper_bound: 0, scaling_adjustment: -10 }] }), STEPPING, {
      "step_adjustment[].metric_interval_upper_bound": -5,
    }),
    ...local(stepping({}), ALARM, {
      ...otherMetric,
      statistic: "Maximum",
      period: 300,
      unit: "Count",
      comparison_operator: "GreaterThanOrEqualToThreshold",
      threshold: 5e9,
      evaluation_periods: 5,
      datapoints_to_alarm: 2,
      treat_missing_data: "notBreaching",
    }),
    ...local(alarmed({ ...queue, period: 60, extended_statistic: "p90" }), ALARM, {
      extended_statistic: "p99",
      evaluate_low_sample_count_percentiles: "ignore",
    }),
    ...local(alarmed({ metric_query: [watched] }), `${ALARM}metric_query[].`, {
      id: "queued",
      label: "Queued",
      account_id: ACCOUNT,
    }),
    ...local(alarmed({ metric_query: [watched] }), `${ALARM}metric_query[].metric.`, {
      ...otherMetric,
      stat: "p90",
      period: 300,
      unit: "Count",
    }),
    ...local(alarmed({ metric_query: [half, { ...watched, return_data: false }] }), `${ALARM}metric_query[].`, {
      expression: "m1 / 3",
      period: 120,
    }),
    ...local({ ...fleet, schedules: [nightly] }, "schedules[].", {
      cron: "30 21 * * MON-FRI",
      timezone: "Asia/Kolkata",
      target_capacity: 0,
    }),
    ...local({ ...autoscaled(), schedules: [{ cron: nightly.cron, ...bounds }] }, "schedules[].", {
      min_capacity: 2,
      max_capacity: 8,
    }),
  ];
}

export const edits: Edit[] = [
  ...scalingEdits(),
  ...sharedEdits("fleet", fleet),
  ...editsOf("fleet", "in-place", fleet, "", {
    target_capacity: 3,
    excess_capacity_termination_policy: "NoTermination",
  }),
  ...editsOf("fleet", "replace", fleet, "", {
    iam_fleet_role: `arn:aws:iam::${ACCOUNT}:role/other-role`,
    fleet_type: "request",
    allocation_strategy: "priceCapacityOptimized",
    instance_pools_to_use_count: 2,
    spot_max_total_price: "5.5",
    instance_interruption_behaviour: "stop",
    replace_unhealthy_instances: true,
    terminate_instances_with_expiration: true,
    load_balancers: ["classic-admin", "classic-web"],
    target_group_arns: [TARGET_GROUP],
    context: "reserved",
    [`${REBALANCE}replacement_strategy`]: "launch",
  }),
  ...editsOf("fleet", "replace", withValue(fleet, REBALANCE.slice(0, -1), delayed), REBALANCE, {
    termination_delay: 900,
  }),
  ...editsOf("fleet", "local", fleet, "", { terminate_instances_on_delete: false }),
  ...editsOf("fleet", "local", { ...fleet, target_group_arns: [TARGET_GROUP] }, "", { draining_timeout: "2m" }),
  ...editsOf("fleet", "local", withFallback, "on_demand_fallback.", { after: "3m", max_capacity: 2 }),
  ...editsOf("fleet", "local", templateFleet, "rollout.", {
    max_surge: "10%",
    max_unavailable: 1,
    refresh_instances: true,
  }),
  ...launchEdits("fleet", fleet, LAUNCH),
  ...editsOf("fleet", "replace", fleet, LAUNCH, { tags: { env: "live" }, weighted_capacity: 1.5, spot_price: "0.7" }),
  ...editsOf("fleet", "in-place", templateFleet, "", { on_demand_target_capacity: 1 }),
  ...editsOf("fleet", "replace", templateFleet, "", {
    on_demand_allocation_strategy: "prioritized",
    on_demand_max_total_price: "5.5",
  }),
  ...editsOf("fleet", "replace", requirementsFleet, "", { target_capacity_unit_type: "vcpu" }),
  ...editsOf("fleet", "in-place", templateFleet, TEMPLATE, { id: "lt-00000000000000002", version: "$Latest" }),
  ...editsOf("fleet", "in-place", named, TEMPLATE, { name: "worker" }),
  ...editsOf("fleet", "in-place", templateFleet, OVERRIDE, {
    instance_type: "c5.large",
    subnet_id: SUBNET_A,
    availability_zone: "us-east-1a",
    weighted_capacity: 2,
    priority: 1,
    spot_price: "0.7",
  }),
  ...editsOf("fleet", "in-place", requirementsFleet, NEEDS, {
    ...Object.fromEntries(
      RANGES.flatMap((name) => [
        [`${name}.min`, 1],
        [`${name}.max`, 16],
      ]),
    ),
    "memory_mib.min": 4096,
    "memory_mib.max": 65536,
    cpu_manufacturers: ["amd", "intel"],
    instance_generations: ["current"],
    allowed_instance_types: ["c5.*", "m5.*"],
    excluded_instance_types: ["t2.*"],
    bare_metal: "included",
    burstable_performance: "included",
    require_hibernate_support: true,
    local_storage: "excluded",
    local_storage_types: ["ssd"],
    accelerator_manufacturers: ["nvidia"],
    accelerator_names: ["a100", "t4"],
    accelerator_types: ["gpu"],
    spot_max_price_percentage_over_lowest_price: 50,
    on_demand_max_price_percentage_over_lowest_price: 50,
  }),
  ...sharedEdits("instance", launch),
  ...launchEdits("instance", launch, ""),
  ...editsOf("instance", "in-place", launch, "", { source_dest_check: false }),
  ...editsOf("instance", "in-place", launch, "metadata_options.", {
    http_endpoint: "disabled",
    http_tokens: "required",
    http_put_response_hop_limit: 2,
    http_protocol_ipv6: "enabled",
    instance_metadata_tags: "enabled",
  }),
  ...editsOf("instance", "replace", launch, "", { spot_type: "one-time", instance_interruption_behavior: "stop" }),
];

/** The same value, as someone else might write it. */
function respell(shape: Shape, value: unknown): unknown {
  switch (shape.type) {
    case "enum":
      return String(value).toUpperCase();
    case "price":
      return `${value}0`;
    case "time":
      return String(value).replace("10:00:00Z", "11:00:00+01:00");
    case "duration":
      return `${Number.parseInt(String(value), 10) * 60}s`;
    case "set":
      return [...(value as unknown[]).toReversed(), ...(value as unknown[])];
    case "tags":
      return { unset: null, ...(value as Input) };
    case "string":
      return ` ${value} `;
    default:
      return String(value);
  }
}

const declared = new Map(
  Object.entries(TABLES).flatMap(([kind, table]) =>
    walkAttributes(table).map(({ path, attribute }) => [`${kind} ${path}`, attribute] as const),
  ),
);

export function respellingsOf({ kind, attribute: path, before, after }: Edit): Sample[] {
  const attribute = declared.get(`${kind} ${path}`);
  if (!attribute) throw new Error(`No attribute ${path}`);
  if (path.endsWith("user_data_sha256")) {
    const plain = path.replace("_sha256", "");
    const base64 = Buffer.from(SCRIPT).toString("base64");
    const asBytes = (value: string) => withValue(withValue(after, plain, undefined), `${plain}_base64`, value);
    const gzip = gzipSync(SCRIPT).toString("base64");
    return [
      sample(kind, path, "already in base64", after, withValue(after, plain, base64)),
      sample(kind, path, "as user_data_base64", after, asBytes(base64)),
      sample(kind, path, "gzipped under either name", asBytes(gzip), withValue(after, plain, gzip)),
    ];
  }
  const respelt = withValue(after, path, respell(attribute.codec.shape, valueAt(after, path)));
  const samples = [sample(kind, path, "spelt differently", after, respelt)];
  if (valueAt(before, path) !== undefined) return samples;
  samples.push(sample(kind, path, "as null", before, withValue(before, path, null)));
  // Written out, this default also sets the delete rule; the pair for that is below.
  if (attribute.default === undefined || path === "terminate_instances_with_expiration") return samples;
  return [
    ...samples,
    sample(kind, path, "with its default written out", before, withValue(before, path, attribute.default)),
  ];
}

const pools = (...entries: Input[]): Input => ({
  ...fleet,
  launch_specification: entries.map((each) => ({ ...launch, ...each })),
});

export const respellings: Sample[] = [
  ...edits.flatMap(respellingsOf),
  sample("fleet", "launch_specification", "as one object", fleet, { ...fleet, launch_specification: launch }),
  sample(
    "fleet",
    "launch_specification",
    "in another order",
    pools({}, { instance_type: "c5.large" }),
    pools({ instance_type: "c5.large" }, {}),
  ),
  sample(
    "fleet",
    `${LAUNCH}subnet_id`,
    "as a comma list",
    pools({ subnet_id: SUBNET_A }, { subnet_id: SUBNET_B }),
    pools({ subnet_id: `${SUBNET_B}, ${SUBNET_A}` }),
  ),
  sample(
    "fleet",
    `${LAUNCH}instance_type`,
    "as instance_types",
    pools({ subnet_id: SUBNET_A }, { subnet_id: SUBNET_A, instance_type: "c5.large" }),
    pools({ subnet_id: [SUBNET_A], instance_type: null, instance_types: [launch.instance_type, "c5.large"] }),
  ),
  sample(
    "fleet",
    `${LAUNCH}root_block_device`,
    "as a list of one",
    pools({ root_block_device: { volume_size: 20 } }),
    pools({ root_block_device: [{ volume_size: 20 }] }),
  ),
  sample(
    "fleet",
    `${LAUNCH}root_block_device`,
    "with only defaults",
    fleet,
    pools({ root_block_device: [{ encrypted: false }] }),
  ),
  sample("fleet", "spot_price", "as a number", { ...fleet, spot_price: "0.500" }, { ...fleet, spot_price: 0.5 }),
  sample(
    "fleet",
    "instance_interruption_behaviour",
    "spelt the American way",
    { ...fleet, instance_interruption_behaviour: "stop" },
    { ...fleet, instance_interruption_behavior: "stop" },
  ),
  sample("fleet", "terminate_instances_with_expiration", "written out beside the delete rule", fleet, {
    ...fleet,
    terminate_instances_with_expiration: false,
    terminate_instances_on_delete: true,
  }),
];
