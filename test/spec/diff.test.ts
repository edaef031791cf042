import { expect, test } from "vitest";
import { diffSpecs } from "../../src/spec/index.ts";
import { fleet, type Input, ROOT_DEVICES, templateFleet, withValue } from "./samples.ts";
import { canonical, launching } from "./support.ts";

const diff = (from: Input, to: Input) => diffSpecs(canonical(from), canonical(to), { rootDevices: ROOT_DEVICES });
const summary = (from: Input, to: Input) =>
  diff(from, to).map((change) => [change.path, change.from, change.to, change.class]);
const overriding = (...overrides: Input[]) => withValue(templateFleet, "launch_template_config[].overrides", overrides);

test("an edit that moves a pool in the sort order names only that field, among 300 pools", () => {
  const pools = Array.from({ length: 300 }, (_, n) => ({
    instance_type: `m${n % 100}.large`,
    subnet_id: `subnet-${n % 3}`,
    key_name: `k${n}`,
  }));
  const edited = pools.with(7, { ...pools[7], instance_type: "a1.large" } as (typeof pools)[0]);
  expect(summary(launching(...pools), launching(...edited))).toEqual([
    ["launch_specification[0].instance_type", "m7.large", "a1.large", "replace"],
  ]);

  const changes = diff(launching(...pools), launching(...pools.map((pool) => ({ ...pool, ami: "ami-new" }))));
  expect(changes.map(({ path }) => path)).toEqual(pools.map((_, n) => `launch_specification[${n}].ami`));
});

test("swapping volume tags between two pools replaces nothing", () => {
  const [red, blue] = ["red", "blue"].map((colour) => ({ volume_tags: { a: colour, b: colour, c: colour } }));
  const other = { instance_type: "c5.large" };
  const changes = diff(launching({ ...red }, { ...other, ...blue }), launching({ ...blue }, { ...other, ...red }));
  expect(changes.map((change) => change.class)).toEqual(Array(6).fill("in-place"));
});

test("an added launch specification replaces, and an added or removed override does not", () => {
  const added = diff(launching({}), launching({}, { instance_type: "r5.large", volume_tags: { a: "b" } }));
  expect(added.map((change) => [change.from, change.forces_replacement])).toEqual(Array(3).fill([null, true]));
  const one = overriding({ instance_type: "m5.large" });
  const path = "launch_template_config[0].overrides[1]";
  expect(summary(overriding({ instance_type: "m5.large" }, { instance_type: "r5.large" }), one)).toEqual([
    [`${path}.instance_type`, "r5.large", null, "in-place"],
  ]);
  expect(summary(one, overriding({ instance_type: "m5.large" }, { weighted_capacity: 1 }))).toEqual([
    [path, null, {}, "in-place"],
  ]);
});

test("switching between launch specifications and templates replaces in both directions", () => {
  const changes = [...diff(fleet, templateFleet), ...diff(templateFleet, fleet)];
  expect(changes.map((change) => change.forces_replacement)).toEqual(Array(10).fill(true));
});

test("a request fleet is replaced for what needs a modify, but not for tags", () => {
  const before = { ...templateFleet, fleet_type: "request" };
  const after = {
    ...overriding({ instance_type: "c5.large" }),
    fleet_type: "request",
    target_capacity: 3,
    tags: { a: "b" },
  };
  expect(diff(before, after).map((change) => [change.path, change.forces_replacement])).toEqual([
    ["target_capacity", true],
    ["tags.a", false],
    ["launch_template_config[0].overrides[0].instance_type", true],
  ]);
});

test("an EBS device on the root device's name is the root device", () => {
  const asEbs = (volume_size?: number, device_name = "/dev/xvda") =>
    launching({ ebs_block_device: { device_name, volume_size } });
  const asRoot = launching({ root_block_device: { volume_size: 20 } });
  expect([
    diff(asEbs(20), asRoot),
    diff(asRoot, asEbs(20)),
    diff(asEbs(), launching({ root_block_device: { delete_on_termination: true } })),
  ]).toEqual([[], [], []]);
  expect(summary(asEbs(10), asRoot)).toEqual([
    ["launch_specification[0].root_block_device.volume_size", 10, 20, "replace"],
  ]);
  expect(summary(asEbs(10), asEbs(20))).toEqual([
    ["launch_specification[0].ebs_block_device[0].volume_size", 10, 20, "replace"],
  ]);
  expect(diff(asEbs(20, "/dev/sdf"), asRoot)).not.toEqual([]);
  expect(diffSpecs(canonical(asEbs(20)), canonical(asRoot))).not.toEqual([]);
});

test("user data shows as a hash, and a tag named constructor as absent", () => {
  expect(summary(fleet, { ...launching({ user_data: "#!/bin/sh" }), tags: { constructor: "x" } })).toEqual([
    ["tags.constructor", null, "x", "in-place"],
    ["launch_specification[0].user_data", null, expect.stringMatching(/^sha256:[0-9a-f]{64}$/), "replace"],
  ]);
});

test("a create lists what is set beyond the defaults, and forces nothing", () => {
  const changes = diffSpecs(undefined, canonical({ ...fleet, timeouts: { create: "1m" } }));
  expect(changes.map(({ path }) => path)).toEqual([
    "iam_fleet_role",
    "target_capacity",
    "timeouts.create",
    "launch_specification[0].ami",
    "launch_specification[0].instance_type",
  ]);
  expect(changes.filter((change) => change.forces_replacement || change.from !== null)).toEqual([]);
});

test("the order of keys in a stored spec does not matter", () => {
  const spec = canonical(launching({ tags: { a: "1", b: "2" } }, { instance_type: "c5.large" }));
  const reversed = JSON.parse(JSON.stringify(spec), (_key, value) =>
    value?.constructor === Object ? Object.fromEntries(Object.entries(value).reverse()) : value,
  );
  expect(diffSpecs(reversed, spec)).toEqual([]);
});
