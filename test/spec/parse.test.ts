import { describe, expect, test } from "vitest";
import { compactSpec, durationMs, upgradeSpec } from "../../src/spec/index.ts";
import { fleet, type Input, launch, requirementsFleet, templateFleet, withValue } from "./samples.ts";
import { canonical, faultsOf, launching } from "./support.ts";

const OVERRIDES = "launch_template_config[].overrides";
const NEEDS = `${OVERRIDES}[].instance_requirements`;
const needsPath = NEEDS.replaceAll("[]", "[0]");
const manyTags = (count: number) => Object.fromEntries(Array.from({ length: count }, (_, n) => [`k${n}`, "v"]));
const subnets = (count: number) => Array.from({ length: count }, (_, n) => `subnet-${n}`).join();
const rebalancing = (capacity_rebalance: Input) => ({ ...fleet, spot_maintenance_strategies: { capacity_rebalance } });
const oneTime = (extra: Input) => ({ ...templateFleet, fleet_type: "request", ...extra });
const fallback = { on_demand_fallback: { max_capacity: 1 } };
const needing = (min: number, max: number) => ({
  instance_requirements: { vcpu_count: { min, max }, memory_mib: { min: 0 } },
});
const DELAY = "spot_maintenance_strategies.capacity_rebalance.termination_delay";

test("the canonical form fills in the defaults that callers rely on, and compacts back to the input", () => {
  expect(canonical(fleet)).toEqual({
    ...fleet,
    on_demand_target_capacity: 0,
    fleet_type: "maintain",
    allocation_strategy: "lowestPrice",
    excess_capacity_termination_policy: "Default",
    instance_interruption_behaviour: "terminate",
    terminate_instances_on_delete: true,
    tags: {},
    wait_for_fulfillment: false,
    timeouts: { create: "10m", update: "10m", delete: "15m" },
    drift_policy: "heal",
    ignore_changes: [],
  });
  expect(compactSpec(canonical(fleet))).toEqual(fleet);
});

test.each([
  [undefined, undefined, true],
  [undefined, false, false],
  [undefined, true, true],
  [true, false, true],
  [false, true, false],
])("with on_delete %s and with_expiration %s, a delete terminates: %s", (onDelete, withExpiration, want) => {
  const spec = canonical({
    ...fleet,
    terminate_instances_on_delete: onDelete,
    terminate_instances_with_expiration: withExpiration,
  });
  expect(spec.terminate_instances_on_delete).toBe(want);
  expect(canonical(compactSpec(spec))).toEqual(spec);
});

test("every fault is reported at once, at the index the user wrote", () => {
  const input = {
    ...launching(
      { instance_type: "z1d.large" },
      {
        instance_type: "a1.large",
        root_block_device: [{ volume_size: "big" }],
        iam_instance_profile: "a",
        iam_instance_profile_arn: "b",
      },
    ),
    iam_fleet_role: "arm:aws:iam::111122223333:role/fleet-role",
    on_demand_target_capacity: 1,
    colour: "red",
  };
  expect([...new Set(faultsOf(input).map(({ path }) => path))].sort()).toEqual([
    "colour",
    "iam_fleet_role",
    "launch_specification[1].iam_instance_profile_arn",
    "launch_specification[1].root_block_device[0].volume_size",
    "on_demand_target_capacity",
  ]);
});

test.each<[string, string, unknown]>([
  ["", "must be an object", [fleet]],
  ["target_capacity", "is required", { ...fleet, target_capacity: "" }],
  ["target_capacity", "0 to 10000", { ...fleet, target_capacity: 10_001 }],
  ["target_capacity", "whole number", { ...fleet, target_capacity: 1.5 }],
  ["target_capacity", "whole number", { ...fleet, target_capacity: "0x10" }],
  ["spot_prise", "did you mean spot_price?", { ...fleet, spot_prise: 1 }],
  ["SpotPrice", "did you mean spot_price?", { ...fleet, SpotPrice: 1 }],
  ["launch_specification[0].security_groups", "vpc_security_group_ids", launching({ security_groups: ["sg-1"] })],
  ["constructor", "unknown field", { ...fleet, constructor: 1 }],
  ["tags_all", "default_tags", { ...fleet, tags_all: { a: "b" } }],
  ["spot_request_state", "is computed", { ...fleet, spot_request_state: "active" }],
  ["allocation_strategy", "did you mean diversified?", { ...fleet, allocation_strategy: "diversify" }],
  ["spot_price", "above 0", { ...fleet, spot_price: "0.00" }],
  ["spot_price", "no sign or currency", { ...fleet, spot_price: "$0.05" }],
  ["timeouts.create", "with a unit", { ...fleet, timeouts: { create: 600 } }],
  ["timeouts", "one block", { ...fleet, timeouts: [{}, {}] }],
  ["ignore_changes[0]", "must be one of", { ...fleet, ignore_changes: ["spot_price"] }],
  ["tags", "limit is 47", { ...fleet, tags: manyTags(48) }],
  ["tags.AWS:x", "reserved", { ...fleet, tags: { "AWS:x": "1" } }],
  ["tags.spotkeeper:name", "reserved", { ...fleet, tags: { "spotkeeper:name": "1" } }],
  ["tags.k", "256", { ...fleet, tags: { k: "v".repeat(257) } }],
  ["tags.k", "broken Unicode", { ...fleet, tags: { k: "\ud800" } }],
  ["load_balancers", "limit is 5", { ...fleet, load_balancers: [..."abcdef"] }],
  [
    "instance_interruption_behavior",
    "conflicts",
    { ...fleet, instance_interruption_behaviour: "stop", instance_interruption_behavior: "hibernate" },
  ],
  ["instance_interruption_behavior", "maintain", oneTime({ instance_interruption_behavior: "stop" })],
  ["target_capacity", "maintain", oneTime({ target_capacity: 0 })],
  ["excess_capacity_termination_policy", "maintain", oneTime({ excess_capacity_termination_policy: "noTermination" })],
  ["replace_unhealthy_instances", "maintain", oneTime({ replace_unhealthy_instances: true })],
  [
    "spot_maintenance_strategies",
    "maintain",
    { ...rebalancing({ replacement_strategy: "launch" }), fleet_type: "request" },
  ],
  [DELAY, "120 to 7200", rebalancing({ replacement_strategy: "launch-before-terminate", termination_delay: 30 })],
  [DELAY, "is required", rebalancing({ replacement_strategy: "launch-before-terminate" })],
  [DELAY, "needs", rebalancing({ replacement_strategy: "launch", termination_delay: 600 })],
  ["on_demand_target_capacity", "at most target_capacity", { ...templateFleet, on_demand_target_capacity: 3 }],
  ["allocation_strategy", "launch_template_config", { ...fleet, allocation_strategy: "capacityOptimizedPrioritized" }],
  [
    "instance_pools_to_use_count",
    "lowestPrice",
    { ...fleet, allocation_strategy: "diversified", instance_pools_to_use_count: 2 },
  ],
  ["target_capacity_unit_type", "instance_requirements", { ...templateFleet, target_capacity_unit_type: "vcpu" }],
  [
    "valid_until",
    "later than",
    { ...fleet, valid_from: "2040-01-01T10:00:00Z", valid_until: "2040-01-01T11:00:00+02:00" },
  ],
  ["draining_timeout", "target_group_arns", { ...fleet, draining_timeout: "1m" }],
  ["on_demand_fallback", "only from launch templates", { ...fleet, ...fallback }],
  ["on_demand_fallback", "maintain", oneTime(fallback)],
  [
    "on_demand_fallback",
    "keep running",
    { ...templateFleet, ...fallback, excess_capacity_termination_policy: "NoTermination" },
  ],
  ["on_demand_fallback", "fight", { ...templateFleet, ...fallback, ignore_changes: "on_demand_target_capacity" }],
  ["launch_specification", "is required, unless", { ...fleet, launch_specification: [] }],
  ["launch_template_config", "keep one", { ...fleet, ...templateFleet }],
  ["launch_specification", "301 pools", launching({ subnet_id: subnets(300) }, { instance_type: "c5.large" })],
  ["launch_specification[1]", "repeats the pool", launching({ key_name: "a" }, { key_name: "b" })],
  [
    "launch_specification[0].subnet_id",
    "one subnet per zone",
    launching({ subnet_id: subnets(3), availability_zone: "us-east-1a" }),
  ],
  [
    "launch_specification[0].availability_zone",
    "one zone",
    launching({ subnet_id: "subnet-a", availability_zone: "us-east-1a,us-east-1b" }),
  ],
  [
    "launch_specification[0].iam_instance_profile_arn",
    "keep one",
    launching({
      iam_instance_profile: "web",
      iam_instance_profile_arn: "arn:aws:iam::111122223333:instance-profile/web",
    }),
  ],
  ["launch_specification[0].placement_tenancy", "default, dedicated", launching({ placement_tenancy: "host" })],
  ["launch_specification[0].user_data_file", "CLI only", launching({ user_data_file: "boot.sh" })],
  [
    "launch_specification[0].ebs_block_device.encrypted",
    "snapshot_id",
    launching({ ebs_block_device: { device_name: "/dev/sdf", snapshot_id: "snap-1", encrypted: true } }),
  ],
  [
    "launch_specification[0].ephemeral_block_device.device_name",
    "once",
    launching({
      ebs_block_device: { device_name: "/dev/sdf" },
      ephemeral_block_device: { device_name: "/dev/sdf", virtual_name: "ephemeral0" },
    }),
  ],
  [
    "launch_template_config[0].launch_template_specification.name",
    "keep one",
    withValue(templateFleet, "launch_template_config[].launch_template_specification.name", "web"),
  ],
  [
    "launch_template_config[0].launch_template_specification.version",
    "$Latest",
    withValue(templateFleet, "launch_template_config[].launch_template_specification.version", "latest"),
  ],
  [needsPath, "keep one", withValue(requirementsFleet, `${OVERRIDES}[].instance_type`, "m5.large")],
  [`${needsPath}.vcpu_count.max`, "at least min", withValue(requirementsFleet, `${NEEDS}.vcpu_count.max`, 1)],
  [`${needsPath}.memory_mib`, "is required", withValue(requirementsFleet, `${NEEDS}.memory_mib`, {})],
  [
    "launch_template_config[0].overrides[1]",
    "overlapping",
    withValue(templateFleet, OVERRIDES, [needing(0, 2), needing(2, 4)]),
  ],
])("%s is refused with %j and no other fault", (path, words, input) => {
  expect(faultsOf(input)).toEqual([{ path, message: expect.stringContaining(words) }]);
});

test.each<[string, Input]>([
  ["300 pools", launching({ subnet_id: subnets(300) })],
  ["47 tags", { ...fleet, tags: manyTags(47) }],
  ["a tag of 256 emoji", { ...fleet, tags: { k: "🙂".repeat(256) } }],
  [
    "a pool count of 1 with any strategy",
    { ...fleet, allocation_strategy: "diversified", instance_pools_to_use_count: 1 },
  ],
  ["requirements that do not overlap", withValue(templateFleet, OVERRIDES, [needing(0, 2), needing(3, 4)])],
])("a fleet with %s is accepted", (_what, input) => {
  expect(faultsOf(input)).toEqual([]);
});

test("an instance refuses a list of subnets, and stopping a one-time request", () => {
  const input = { ...launch, subnet_id: subnets(2), spot_type: "one-time", instance_interruption_behaviour: "stop" };
  expect(faultsOf(input, "instance").map(({ path }) => path)).toEqual(["subnet_id", "instance_interruption_behaviour"]);
});

test("tags named like JavaScript's own properties are ordinary tags", () => {
  const { tags } = canonical({ ...fleet, tags: JSON.parse('{"__proto__": 1, "constructor": true, "empty": ""}') });
  expect(Object.entries(tags)).toEqual([
    ["__proto__", "1"],
    ["constructor", "true"],
    ["empty", ""],
  ]);
  expect(Object.getPrototypeOf(tags)).toBe(Object.prototype);
});

test("lists that multiply, and endless nesting, are refused with a bounded answer", () => {
  const overrides = Array(300).fill({ subnet_id: subnets(300) });
  const config = { launch_template_specification: { name: "web", version: 1 }, overrides };
  const faults = faultsOf({ ...templateFleet, launch_template_config: Array(300).fill(config) });
  expect(faults[0]?.message).toContain("too large");
  const loop: unknown[] = [];
  loop.push(loop);
  expect(faultsOf({ ...fleet, tags: { loop }, launch_specification: loop, load_balancers: loop })).toHaveLength(3);
  expect(faultsOf(launching(...Array(300).fill(manyTags(100))))).toHaveLength(1_001);
});

describe("times", () => {
  test.each([
    "2040-01-31T10:00:00.999Z",
    "2040-01-31t10:00z",
    "2040-01-31 11:00:00 +01:00",
    "2040-01-31T04:30:00-0530",
    "2040/1/31 10:00 UTC",
    "2040-01-31 10:00:00 +0000 UTC",
    "20400131T100000Z",
    "Tue, 31 Jan 2040 10:00:00 GMT",
    "January 31, 2040 12:00 PM +02:00",
    new Date("2040-01-31T10:00:00Z"),
    Date.UTC(2040, 0, 31, 10) / 1_000,
  ])("%s is the same instant", (valid_until) => {
    expect(canonical({ ...fleet, valid_until }).valid_until).toBe("2040-01-31T10:00:00Z");
  });

  test.each([
    ["2040-01-31T10:00:00", "no time zone"],
    ["2040-01-31", "time zone"],
    ["01/02/2040", "day and month"],
    ["2040-01-31 10:00 IST", "ambiguous time zone"],
    ["2040-02-30T10:00:00Z", "exists"],
    ["2040-01-01T10:61:00Z", "exists"],
    ["tomorrow", "date and time"],
  ])("%s is refused with %j", (valid_until, words) => {
    expect(faultsOf({ ...fleet, valid_until })).toEqual([
      { path: "valid_until", message: expect.stringContaining(words) },
    ]);
  });
});

test.each([
  [".50", "0.5"],
  ["010.0", "10"],
  [1e-7, "0.0000001"],
  ["5e-2", "0.05"],
  ["1.5E2", "150"],
  [100, "100"],
])("the price %j is %s", (spot_price, want) => {
  expect(canonical({ ...fleet, spot_price }).spot_price).toBe(want);
});

test("durations have one spelling and a length", () => {
  expect(canonical({ ...fleet, timeouts: { create: "1.5H", update: "90 s" } }).timeouts).toEqual({
    create: "1h30m",
    update: "1m30s",
    delete: "15m",
  });
  expect(durationMs("1h30m")).toBe(5_400_000);
  expect(() => durationMs("soon")).toThrow("not a duration");
});

test("a stored spec is upgraded past today's rules and limits, but never loses a field", () => {
  const stored = {
    ...fleet,
    target_capacity: 20_000,
    on_demand_target_capacity: 1,
    spot_price: "0.050",
    tags: manyTags(50),
  };
  expect(upgradeSpec("fleet", stored)).toMatchObject({ ...stored, spot_price: "0.05", drift_policy: "heal" });
  expect(() => upgradeSpec("fleet", { ...fleet, from_the_future: 1 })).toThrow("from_the_future");
});
