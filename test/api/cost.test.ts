import { expect, test } from "vitest";
import { AMI, fleet, SUBNET_B, templateFleet } from "../support/fleets.ts";
import { HOUR, MINUTE, type TestStack } from "../support/stack.ts";
import { shareStack } from "./support.ts";

let stack: TestStack;
shareStack((started) => (stack = started));

// Prices are cached by instance type, so each test has a type of its own.
function pricedAt(instance_type: string, price: number | null) {
  stack.simulator.control.setPrice(instance_type, price);
  return (fields: object = {}, launch: object = {}) => fleet(fields, { instance_type, ...launch });
}

async function runningCost(name: string, spec: object, kind: "fleet" | "instance" = "fleet") {
  expect((await stack.apply(name, spec, { kind })).status.phase).toBe("active");
  await stack.idle();
  return (await stack.get(name, { kind })).status.cost;
}

const usd = (from: number, to: number) => ({ from: { hourly_usd: from }, to: { hourly_usd: to } });

test("a plan, a read and a list show the hourly cost, and how a change moves it", async () => {
  const spec = pricedAt("c5.large", 0.03);
  expect((await stack.plan("known", spec())).cost).toEqual(usd(0, 0.06));
  expect(await runningCost("known", spec())).toEqual({ hourly_usd: 0.06 });
  expect((await stack.api("GET", "/fleets")).body.items).toContainEqual(
    expect.objectContaining({ name: "known", status: expect.objectContaining({ cost: { hourly_usd: 0.06 } }) }),
  );
  expect((await stack.plan("known", spec())).cost).toEqual(usd(0.06, 0.06));
  expect((await stack.plan("known", spec({ target_capacity: 5 }))).cost).toEqual(usd(0.06, 0.15));
  expect((await stack.plan("known", spec({ target_capacity: 0 }))).cost).toEqual(usd(0.06, 0));
});

test("weights count in whole instances", async () => {
  const spec = pricedAt("c5.xlarge", 0.1)({ target_capacity: 10 }, { weighted_capacity: 4 });
  expect((await stack.plan("weighted", spec)).cost).toEqual(usd(0, 0.3));
  expect(await runningCost("weighted", spec)).toEqual({ hourly_usd: 0.3 });
});

test("a single instance costs its zone's price", async () => {
  pricedAt("r5.large", 0.04);
  stack.simulator.control.setPrice("r5.large", 0.07, "us-east-1b");
  const spec = { ami: AMI, instance_type: "r5.large", availability_zone: "us-east-1b" };
  expect((await stack.plan("single", spec, { kind: "instance" })).cost).toEqual(usd(0, 0.07));
  expect(await runningCost("single", spec, "instance")).toEqual({ hourly_usd: 0.07 });
});

test("a missing price is unknown, not zero, and blocks nothing", async () => {
  const spec = pricedAt("m6i.large", null)();
  const unknown = { hourly_usd: null, note: expect.stringContaining("m6i.large") };
  expect((await stack.plan("unpriced", spec)).cost.to).toEqual(unknown);
  expect(await runningCost("unpriced", spec)).toEqual(unknown);
});

test("On-Demand capacity has the plain Linux price, which is asked for once in twelve hours", async () => {
  pricedAt("m6a.large", 0.05);
  const spec = templateFleet({ on_demand_target_capacity: 1 }, [{ instance_type: "m6a.large" }]);
  expect((await stack.plan("mixed", spec)).cost).toEqual(usd(0, 0.146));
  // Plans and reads are served by different Lambdas, each with its own memory.
  stack.simulator.resetCalls();
  expect(await runningCost("mixed", spec)).toEqual({ hourly_usd: 0.146 });
  for (const [hours, calls] of [
    [11, 1],
    [2, 2],
  ] as const) {
    await stack.advance(hours * HOUR);
    await stack.get("mixed");
    expect(stack.simulator.counts.GetProducts).toBe(calls);
  }
});

test("bare metal has an On-Demand price", async () => {
  const spec = templateFleet({ on_demand_target_capacity: 2 }, [{ instance_type: "c5.metal" }]);
  expect((await stack.plan("metal", spec)).cost).toEqual(usd(0, 8.16));
});

test("while the Price List fails, the total is unknown and the rest is named", async () => {
  pricedAt("r6a.large", 0.05);
  const spec = templateFleet({ on_demand_target_capacity: 1 }, [{ instance_type: "r6a.large" }]);
  const undo = stack.simulator.control.addFault({ action: "GetProducts", code: "AccessDeniedException" });
  const partial = { hourly_usd: null, note: "No On-Demand price is known for r6a.large. The rest is $0.0500 an hour." };
  expect((await stack.plan("denied", spec)).cost.to).toEqual(partial);
  expect(await runningCost("denied", spec)).toEqual(partial);
  undo();
  await stack.advance(MINUTE);
  expect((await stack.get("denied")).status.cost).toEqual({ hourly_usd: 0.176 });
});

const FOUR_VCPUS = {
  vcpu_count: { min: 4, max: 4 },
  memory_mib: { min: 1 },
  allowed_instance_types: ["r5.*", "r6i.*"],
};
const SENT = { VCpuCount: { Min: 4, Max: 4 }, MemoryMiB: { Min: 1 }, AllowedInstanceTypes: ["r5.*", "r6i.*"] };

test.each([
  ["template", { InstanceType: "r5.xlarge" }, undefined, {}, 0.24],
  ["template-requirements", { InstanceRequirements: SENT }, undefined, {}, 0.22],
  ["requirements", {}, [{ instance_requirements: FOUR_VCPUS }], {}, 0.22],
  [
    "vcpus",
    {},
    [{ instance_requirements: FOUR_VCPUS }],
    { target_capacity: 10, target_capacity_unit_type: "vcpu" },
    0.33,
  ],
])("types that the spec does not name are priced: %s", async (name, data, overrides, fields, hourly_usd) => {
  pricedAt("r5.xlarge", 0.12);
  pricedAt("r6i.xlarge", 0.11);
  stack.simulator.call("CreateLaunchTemplate", {
    LaunchTemplateName: name,
    LaunchTemplateData: { ImageId: AMI, ...data },
  });
  const launch_template_config = [{ launch_template_specification: { name, version: "$Latest" }, overrides }];
  const spec = templateFleet({ launch_template_config, ...fields });
  expect((await stack.plan(name, spec)).cost.to).toEqual({ hourly_usd });
  expect(await runningCost(name, spec)).toEqual({ hourly_usd });
});

test("requirements that cannot be looked up leave the cost unknown", async () => {
  const action = "GetInstanceTypesFromInstanceRequirements";
  const undo = stack.simulator.control.addFault({ action, code: "UnauthorizedOperation" });
  const { cost } = await stack.plan(
    "unmet",
    templateFleet({}, [{ instance_requirements: { ...FOUR_VCPUS, memory_mib: { min: 2 } } }]),
  );
  undo();
  expect(cost.to).toEqual({ hourly_usd: null, note: expect.stringContaining("UnauthorizedOperation") });
});

test("a subnet gives the zone whose price counts", async () => {
  const spec = pricedAt("c6i.xlarge", 0.05)({}, { subnet_id: SUBNET_B });
  stack.simulator.control.setPrice("c6i.xlarge", 0.09, "us-east-1b");
  expect((await stack.plan("zoned", spec)).cost).toEqual(usd(0, 0.18));
});

test.each([
  ["UnauthorizedOperation", "c6i.large"],
  ["RequestLimitExceeded", "c6a.large"],
])("while prices fail with %s the cost is unknown, and then it returns", async (code, type) => {
  const spec = pricedAt(type, 0.02)();
  const undo = stack.simulator.control.addFault({ action: "DescribeSpotPriceHistory", code });
  expect(await stack.plan(code, spec)).toMatchObject({ action: "create", cost: { to: { hourly_usd: null } } });
  expect(await runningCost(code, spec)).toMatchObject({ hourly_usd: null });
  undo();
  await stack.advance(MINUTE);
  expect((await stack.get(code)).status.cost).toEqual({ hourly_usd: 0.04 });
});

test("a price is asked for once, and again when it is old", async () => {
  const spec = pricedAt("r6i.large", 0.1)();
  stack.simulator.resetCalls();
  await Promise.all(["a", "b", "c"].map((name) => stack.plan(name, spec)));
  expect(stack.simulator.counts.DescribeSpotPriceHistory).toBe(1);
  pricedAt("r6i.large", 0.2);
  await stack.advance(11 * MINUTE);
  expect((await stack.plan("a", spec)).cost.to).toEqual({ hourly_usd: 0.4 });
});
