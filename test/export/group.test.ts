import { expect, test } from "vitest";
import { autoscaled, cpuPolicy, fleet, launch, stepPolicy, templateFleet, withValue } from "../spec/samples.ts";
import { launching } from "../spec/support.ts";
import { exported } from "./support.ts";

const group = (input: unknown) => exported("terraform-asg", input);
const overriding = (...overrides: object[]) =>
  withValue(templateFleet, "launch_template_config[].overrides", overrides);
const [A, B] = ["subnet-0000000000000000a", "subnet-0000000000000000b"];
const ALWAYS = ["drift_policy", "iam_fleet_role", "rollout"];
const lostFields = (input: unknown) =>
  group(input).lost.flatMap((path) => (ALWAYS.includes(path) ? [] : (path.split(".").at(-1) ?? [])));

test("types in subnets become one template and one group, which imports nothing", () => {
  const input = launching({ instance_type: undefined, instance_types: ["m5.large", "c5.large"], subnet_id: [A, B] });
  const { code } = group(input);
  expect(code.match(/(resource|import) \S+/g)).toEqual([
    'resource "aws_launch_template"',
    'resource "aws_autoscaling_group"',
  ]);
  expect(code).toContain(`min_size = 2 max_size = 2 desired_capacity = 2 vpc_zone_identifier = ["${A}", "${B}"]`);
  expect(code).toContain('override { instance_type = "c5.large" } override { instance_type = "m5.large" }');
  expect(lostFields(input)).toEqual([]);
});

test("fractional weights are made whole, and all else that counts units with them", () => {
  const { code } = group({
    ...overriding({ instance_type: "m5.large", weighted_capacity: 0.5 }, { instance_type: "m5.xlarge" }),
    ...autoscaled({ step_scaling: [{ ...stepPolicy, adjustment_type: "ChangeInCapacity" }] }),
    launch_specification: undefined,
    on_demand_target_capacity: 1,
    spot_price: "0.1",
    schedules: [{ cron: "0 8 * * 1", min_capacity: 3 }],
  });
  for (const part of [
    "min_size = 2 max_size = 12 desired_capacity = 4",
    "on_demand_base_capacity = 2",
    'spot_max_price = "0.05"',
    'instance_type = "m5.large" weighted_capacity = "1"',
    'instance_type = "m5.xlarge" weighted_capacity = "2"',
    "scaling_adjustment = 100",
    'recurrence = "0 8 * * 1" time_zone = "UTC" min_size = 6 max_size = 12 desired_capacity = -1',
  ])
    expect(code).toContain(part);
});

test("priorities become the order of the types", () => {
  const { code } = group(overriding({ instance_type: "c5.large" }, { instance_type: "m5.large", priority: 1 }));
  expect(code.match(/\w+\.large/g)).toEqual(["m5.large", "c5.large"]);
});

const c5 = { instance_type: "c5.large" };
test.each([
  ["subnet_id", launching({ subnet_id: A }, { ...c5, subnet_id: B })],
  ["instance_type", launching({ subnet_id: A }, { subnet_id: B, key_name: "other" })],
  ["weighted_capacity", launching({ subnet_id: A }, { subnet_id: B, weighted_capacity: 2 })],
  ["spot_price", launching({ spot_price: "0.1" }, c5)],
  ["availability_zone", launching({ subnet_id: A }, { availability_zone: "us-east-1b" })],
  ["allocation_strategy", { ...fleet, allocation_strategy: "diversified" }],
  ["instance_pools_to_use_count", { ...fleet, instance_pools_to_use_count: 21 }],
  ["cron", { ...fleet, schedules: [{ cron: "0 8 L * *", target_capacity: 1 }] }],
  ["ignore_changes", { ...fleet, ignore_changes: ["target_capacity"] }],
  ["max_capacity", { ...templateFleet, on_demand_fallback: { max_capacity: 1 } }],
  ["fleet_type", { ...fleet, fleet_type: "request" }],
])("a %s that a group cannot have is listed", (field, input) => {
  expect(lostFields(input)).toEqual([field]);
});

test("policies read the group's metrics, and one that a group lacks is left out", () => {
  const tracking = (name: string, metric_name: string) => ({
    name,
    target_value: 1,
    customized_metric_specification: { namespace: "AWS/EC2Spot", metric_name, statistic: "Average" },
  });
  const target_tracking = [
    cpuPolicy,
    tracking("held", "FulfilledCapacity"),
    tracking("pools", "EligibleInstancePoolCount"),
  ];
  const { code, hcl } = group(autoscaled({ target_tracking }));
  expect(code).toContain('predefined_metric_type = "ASGAverageCPUUtilization"');
  expect(code).toContain('enabled_metrics = ["GroupInServiceCapacity"]');
  expect(code).toContain('name = "AutoScalingGroupName" value = aws_autoscaling_group.web.name');
  expect(code).not.toMatch(/EC2Spot|FleetRequestId|web_pools/);
  expect(hcl).toContain("The policy pools is left out");
});

test("a single instance becomes a group of one that keeps IMDSv2 and its tags", () => {
  const input = { ...launch, tags: { Name: "box" }, metadata_options: { http_tokens: "required" } };
  const { code } = exported("terraform-asg", input, "instance");
  expect(code).toContain("min_size = 1 max_size = 1 desired_capacity = 1");
  expect(code).toContain('metadata_options { http_tokens = "required" }');
  expect(code).toContain('resource_type = "instance" tags = { Name = "box" }');
});

test("a template of ours is copied, since it goes with the fleet, and its subnet moves to the group", () => {
  const network_interfaces = [{ subnet_id: A }, { device_index: 1, subnet_id: B }];
  const input = { ...templateFleet, launch_template_config: [{ launch_template: { ...launch, network_interfaces } }] };
  const { code } = group(input);
  expect(code).toContain('resource "aws_launch_template" "web" { name_prefix = "web-"');
  expect(code).toContain(`vpc_zone_identifier = ["${A}"]`);
  expect(code).not.toMatch(/lt-0|import|subnet_id/);
  expect(lostFields(input)).toEqual(["subnet_id"]);
});

test.each([
  [["a10g", "t4"], '["t4"]'],
  [["a10g"], '["a10g"]'],
])("the accelerators %j are narrowed to %s, never widened to any", (accelerator_names, written) => {
  const instance_requirements = { vcpu_count: { min: 2 }, memory_mib: { min: 1024 }, accelerator_names };
  const input = overriding({ instance_requirements });
  expect(group(input).code).toContain(`accelerator_names = ${written}`);
  expect(lostFields(input)).toEqual(["accelerator_names"]);
});
