import fc from "fast-check";
import { expect, test } from "vitest";
import { compactSpec, foldPools, parseSpec } from "../../src/spec/index.ts";
import { fleet, type Input, launch, templateFleet, withValue } from "./samples.ts";
import { canonical, faultsOf, launching, parsed } from "./support.ts";

const TYPES = ["c5.large", "m5.large", "r5.large"];
const SUBNETS = ["subnet-a", "subnet-b"];
const OVERRIDE = "launch_template_config[0].overrides[0]";
const listing = (instance_types: unknown, more: Input = {}) => ({ instance_type: undefined, instance_types, ...more });
const overriding = (...overrides: Input[]) => withValue(templateFleet, "launch_template_config[].overrides", overrides);
const writtenOut = TYPES.flatMap((instance_type) => SUBNETS.map((subnet_id) => ({ instance_type, subnet_id })));

test.each([
  { where: "launch specifications", spec: launching },
  { where: "overrides", spec: overriding },
])("lists in $where are exactly the pools written out", ({ spec }) => {
  const spellings = [
    listing(TYPES, { subnet_id: SUBNETS }),
    listing([...TYPES.toReversed(), " m5.large", null], { subnet_id: SUBNETS.join() }),
    listing(TYPES.join(", "), { instance_type: null, subnet_id: SUBNETS }),
  ];
  for (const entry of spellings) {
    expect(JSON.stringify(canonical(spec(entry)))).toBe(JSON.stringify(canonical(spec(...writtenOut))));
  }
});

test("a single instance takes a list of one type", () => {
  expect(parsed("instance", { ...launch, ...listing([launch.instance_type]) })).toEqual(parsed("instance", launch));
  expect(faultsOf({ ...launch, ...listing(TYPES) }, "instance")).toEqual([
    { path: "instance_types", message: expect.stringContaining("need a fleet") },
  ]);
});

const requirements = { instance_requirements: { vcpu_count: { min: 1 }, memory_mib: { min: 0 } } };
const many = (count: number, name: string) => Array.from({ length: count }, (_, n) => name.replace("N", `${n}`));

test.each<[string, string, Input]>([
  ["launch_specification[0].instance_types[1]", "an instance type", launching(listing(["m5.large", "large"]))],
  ["launch_specification[0].instance_types[0]", "must be text", launching(listing([{ type: "m5.large" }]))],
  ["launch_specification[0].instance_types", "is required", launching(listing([]))],
  ["launch_specification[0].instance_types", "conflicts with instance_type", launching({ instance_types: TYPES })],
  ["launch_specification[0].instance_types", "at most 300", launching(listing(many(301, "mN.large")))],
  ["launch_specification[0].subnet_id[1]", "a subnet id", launching({ subnet_id: ["subnet-a", "b"] })],
  ["launch_specification", "302 pools", launching(listing(many(151, "mN.large"), { subnet_id: SUBNETS }))],
  ["launch_specification[1]", "(r5.large in", launching(listing(["r5.large"], { key_name: "a" }), listing(TYPES))],
  [`${OVERRIDE}.instance_requirements`, "with instance_types;", overriding(listing(TYPES, requirements))],
  [`${OVERRIDE}.priority`, "a number", overriding(listing(TYPES, { priority: "first" }))],
])("%s is blamed once, as it was written: %s", (path, words, input) => {
  expect(faultsOf(input)).toEqual([{ path, message: expect.stringContaining(words) }]);
});

test("folding joins only the pools that are otherwise alike", () => {
  const heavy = { instance_type: "m5.xlarge", subnet_id: "subnet-a", weighted_capacity: 2 };
  const lacking = { instance_type: "z1d.large", subnet_id: "subnet-b" };
  expect(foldPools(compactSpec(canonical(launching(...writtenOut, heavy, lacking))))).toEqual({
    ...fleet,
    launch_specification: [
      { ami: launch.ami, instance_types: TYPES, subnet_id: "subnet-a, subnet-b" },
      { ami: launch.ami, ...heavy },
      { ami: launch.ami, ...lacking },
    ],
  });
});

test("any pools, once folded, parse to the same spec", () => {
  const pool = fc.record(
    {
      instance_type: fc.constantFrom(...TYPES),
      subnet_id: fc.constantFrom(...SUBNETS),
      availability_zone: fc.constantFrom("us-east-1a", "us-east-1b"),
      weighted_capacity: fc.constant(2),
    },
    { requiredKeys: [] },
  );
  const property = fc.property(
    fc.constantFrom(launching, overriding),
    fc.array(pool, { maxLength: 6 }),
    (of, pools) => {
      const result = parseSpec("fleet", of(...pools));
      fc.pre(result.ok);
      expect(canonical(foldPools(compactSpec(result.spec)))).toStrictEqual(result.spec);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 1_000 });
});
