// EC2 stops launching at a budget and does not say so.
import { describe, expect, test } from "vitest";
import {
  AMI,
  cancelOutside,
  condition,
  fleet,
  idOf,
  newStack,
  OTHER_AMI,
  type Stack,
  TEMPLATE,
  templateFleet,
} from "../support/fleets.ts";
import { BALANCED } from "../support/rollouts.ts";
import { scale, targets } from "../support/scaling.ts";
import { HOUR, MINUTE } from "../support/stack.ts";

/** m5.large is $0.10 as Spot, and $0.096 On-Demand. */
async function priced() {
  const stack = await newStack({ scanIntervalSeconds: 60 });
  stack.control.setPrice("m5.large", 0.1);
  stack.control.setPrice("m5.2xlarge", 0.3);
  return stack;
}

const mix = (stack: Stack) =>
  ["spot", "on-demand"].map((lifecycle) => stack.running().filter((one) => one.lifecycle === lifecycle).length);
const eight = (budget: string | undefined, fields: object = {}, launch: object = {}) =>
  fleet({ target_capacity: 8, spot_max_total_price: budget, ...fields }, launch);
const FALLBACK = { target_capacity: 8, on_demand_fallback: { after: "1m", max_capacity: 8 } };

function interrupt(stack: Stack, count: number) {
  const spot = stack.running().filter(({ lifecycle }) => lifecycle === "spot");
  for (const { id } of spot.slice(0, count)) stack.control.interrupt(id);
}

describe("the On-Demand fallback", () => {
  const requirements = { vcpu_count: { min: 2, max: 2 }, memory_mib: { min: 1 }, allowed_instance_types: ["m5.*"] };
  test.each([
    ["a named type", {}, undefined, 5],
    ["no wait", { on_demand_fallback: { after: "1s", max_capacity: 8 } }, undefined, 5],
    ["weights", {}, [{ instance_type: "m5.2xlarge", weighted_capacity: 4 }], 1],
    [
      "requirements",
      { target_capacity: 16, target_capacity_unit_type: "vcpu" },
      [{ instance_requirements: requirements }],
      5,
    ],
    ["a budget that buys nothing", { spot_max_total_price: "0.05" }, undefined, 0],
  ])("does not cover what the Spot budget rules out, with %s", async (_, fields, overrides, spot) => {
    const stack = await priced();
    await stack.apply("web", templateFleet({ ...FALLBACK, spot_max_total_price: "0.55", ...fields }, overrides));
    await stack.advance(10 * MINUTE);
    expect([mix(stack), stack.sent("ModifySpotFleetRequest")]).toEqual([[spot, 0], []]);
    expect(condition(await stack.get("web"), "Fulfilled")).toMatchObject({ status: "False", reason: "BudgetReached" });
  });

  test("knows the price of a type that only the template names", async () => {
    const stack = await priced();
    const LaunchTemplateData = { ImageId: AMI, InstanceType: "m5.2xlarge" } as const;
    stack.simulator.call("CreateLaunchTemplate", { LaunchTemplateName: "big", LaunchTemplateData });
    const launch_template_config = [{ launch_template_specification: { name: "big", version: "1" } }];
    await stack.apply("web", templateFleet({ ...FALLBACK, spot_max_total_price: "0.2", launch_template_config }));
    await stack.advance(10 * MINUTE);
    expect(mix(stack)).toEqual([0, 0]);
  });

  test("covers a real shortage, up to what the budget had bought, and hands it back", async () => {
    const stack = await priced();
    await stack.apply("web", templateFleet({ ...FALLBACK, spot_max_total_price: "0.55" }));
    await stack.advance(2 * MINUTE);
    const refill = stack.control.emptyPools();
    interrupt(stack, 3);
    await stack.advance(10 * MINUTE);
    expect(mix(stack)).toEqual([2, 3]);
    refill();
    await stack.advance(10 * MINUTE);
    expect(mix(stack)).toEqual([5, 0]);
    expect((await stack.get("web")).status).toMatchObject({ phase: "active", rollout: null, step: null });
  });

  test("hands cover back when a price rise makes the budget the cause", async () => {
    const stack = await priced();
    await stack.apply("web", templateFleet({ ...FALLBACK, ...BALANCED, spot_max_total_price: "0.85" }));
    stack.control.emptyPools();
    interrupt(stack, 4);
    await stack.advance(10 * MINUTE);
    expect(mix(stack)).toEqual([4, 4]);
    stack.control.setPrice("m5.large", 0.2);
    await stack.advance(20 * MINUTE);
    expect(mix(stack)).toEqual([4, 0]);
  });

  test("asks for no more cover than the On-Demand budget buys", async () => {
    const stack = await priced();
    const budget = { on_demand_target_capacity: 1, on_demand_max_total_price: "0.30" };
    await stack.apply("web", templateFleet({ ...FALLBACK, ...budget }));
    stack.control.emptyPools();
    interrupt(stack, 7);
    await stack.advance(10 * MINUTE);
    expect(stack.live()).toMatchObject([{ onDemandTargetCapacity: 3 }]);
    expect(condition(await stack.get("web"), "OnDemandFallback")?.reason).toBe("SpotShortfall");
  });

  test("covers as if there were no budget while no price can be had", async () => {
    const stack = await priced();
    stack.control.addFault({ action: "DescribeSpotPriceHistory", code: "UnauthorizedOperation" });
    stack.control.emptyPools();
    await stack.apply("web", templateFleet({ ...FALLBACK, spot_max_total_price: "5" }));
    await stack.advance(10 * MINUTE);
    expect(mix(stack)).toEqual([0, 8]);
  });
});

describe("a lowered budget", () => {
  test.each([
    ["one that bound already", "0.65", {}],
    ["one that did not bind", "5", {}],
    ["none", undefined, {}],
    ["batches", "0.65", { rollout: { max_surge: 1 }, ...BALANCED }],
    ["no surge", "0.65", { rollout: { max_surge: 0, max_unavailable: 1 } }],
    ["a wait for fulfilment", "0.65", { wait_for_fulfillment: true }],
    ["a one-time fleet", "0.65", { fleet_type: "request" }],
  ])("is applied, after %s", async (name, before, fields) => {
    const stack = await priced();
    expect((await stack.apply("web", eight(before, fields))).status.phase).toBe("active");
    await stack.advance(2 * MINUTE);
    const plan = await stack.plan("web", eight("0.35", fields));
    expect(plan.cost).toMatchObject({ to: { hourly_usd: 0.3 }, budgets: [{ market: "spot", wanted: 8, buys: 3 }] });
    expect(plan.warnings).toContainEqual({ reason: "BudgetReached", message: expect.stringContaining("3 of 8 units") });

    const capacity = stack.watchCapacity();
    const began = Date.now();
    const applied = await stack.apply("web", eight("0.35", fields));
    expect([applied.status.phase, Date.now() - began < 10 * MINUTE]).toEqual(["active", true]);
    await stack.advance(HOUR / 2);
    expect([mix(stack), stack.sent("RequestSpotFleet").length]).toEqual([[3, 0], 2]);
    expect(stack.live()).toMatchObject([{ targetCapacity: 8 }]);
    expect(capacity.least).toBeGreaterThanOrEqual(plan.rollout?.least_ready ?? 8);
    expect(capacity.least).toBeGreaterThanOrEqual(name === "no surge" ? 2 : 3);
    expect(condition(await stack.get("web"), "Fulfilled")).toMatchObject({
      reason: "BudgetReached",
      message: expect.stringContaining("spot_max_total_price buys 3 of 8 units"),
    });
  });

  test.each([{}, { max_surge: 2 }])("for On-Demand is applied, with %o", async (rollout) => {
    const stack = await priced();
    const spec = (budget: string) =>
      templateFleet({ target_capacity: 8, on_demand_target_capacity: 4, on_demand_max_total_price: budget, rollout });
    await stack.apply("web", spec("0.30"));
    const capacity = stack.watchCapacity();
    expect((await stack.apply("web", spec("0.10"))).status.phase).toBe("active");
    await stack.advance(5 * MINUTE);
    expect([mix(stack), capacity.least]).toEqual([[4, 1], 5]);
  });

  test("is applied to a fleet that spreads over types of unlike weight", async () => {
    const stack = await priced();
    const launch_specification = [
      { ami: AMI, instance_type: "m5.large", availability_zone: "us-east-1a" },
      { ami: AMI, instance_type: "m5.2xlarge", availability_zone: "us-east-1a", weighted_capacity: 4 },
    ];
    const spec = (budget: string) =>
      eight(budget, { target_capacity: 20, allocation_strategy: "diversified", launch_specification });
    await stack.apply("web", spec("1.30"));
    expect((await stack.apply("web", spec("0.75"))).status.phase).toBe("active");
    expect((await stack.get("web")).status.cost?.hourly_usd).toBeLessThanOrEqual(0.75);
  });

  test.each(["pending", "error"] as const)("costs no capacity in a real shortage that shows as %s", async (shows) => {
    const stack = await priced();
    stack.control.setBehaviour({ shortageShowsAs: shows });
    const old = idOf(await stack.apply("web", eight("0.65")));
    await stack.advance(MINUTE);
    const capacity = stack.watchCapacity();
    const refill = stack.control.emptyPools();
    expect((await stack.apply("web", eight("0.35"))).status).toMatchObject({ phase: "failed", id: old });
    expect(capacity.least).toBe(6);
    refill();
    await stack.advance(HOUR);
    expect([mix(stack), (await stack.get("web")).status.phase]).toEqual([[3, 0], "active"]);
  });

  test("costs no capacity when a quota stops the new fleet short of it", async () => {
    const stack = await priced();
    await stack.apply("web", eight("0.65"));
    await stack.advance(MINUTE);
    stack.control.setQuotas({ spotVcpus: 14 });
    const capacity = stack.watchCapacity();
    expect((await stack.apply("web", eight("0.35"))).status.phase).toBe("failed");
    expect(capacity.least).toBe(6);
  });

  test("that buys nothing fails once, and leaves the old fleet", async () => {
    const stack = await priced();
    await stack.apply("web", eight("0.65"));
    await stack.advance(MINUTE);
    const { cost, warnings } = await stack.plan("web", eight("0.01"));
    expect([cost.to, warnings?.at(-1)?.message]).toEqual([cost.from, expect.stringContaining("The change fails")]);
    const { status } = await stack.apply("web", eight("0.01"));
    expect(status.failure).toMatchObject({ reason: "BudgetReached", retry_at: null });
    expect([mix(stack), stack.live().length]).toEqual([[6, 0], 1]);
  });
});

describe("a fleet at its budget", () => {
  test("takes a new image, and goes back from a bad one", async () => {
    const stack = await priced();
    const fields = { rollout: { max_surge: 2, ready_timeout: "2m" }, ...BALANCED };
    await stack.apply("web", eight("0.55", fields));
    await stack.advance(MINUTE);
    const capacity = stack.watchCapacity();
    expect((await stack.apply("web", eight("0.55", fields, { ami: OTHER_AMI }))).status.phase).toBe("active");
    stack.control.registerImage(AMI, { fails: "health-checks" });
    expect((await stack.apply("web", eight("0.55", fields))).status.failure?.reason).toBe("Unhealthy");
    await stack.advance(5 * MINUTE);
    expect([stack.running().map(({ imageId }) => imageId), capacity.least]).toEqual([Array(5).fill(OTHER_AMI), 5]);
  });

  test.each([
    ["an autoscaler", { autoscaling: { min_capacity: 8, max_capacity: 20 } }, undefined],
    ["a schedule", { schedules: [{ cron: "0 8 * * *", target_capacity: 8 }] }, undefined],
    ["an override", {}, 8],
  ])("takes a lower one, and no cover, when its capacity comes from %s", async (_, fields, override) => {
    const stack = await priced();
    const spec = (spot_max_total_price: string) =>
      templateFleet({ ...FALLBACK, target_capacity: 2, spot_max_total_price, ...fields });
    await stack.apply("web", spec("0.55"));
    if (override) await scale(stack, { target_capacity: override });
    await stack.advance(3 * MINUTE);
    expect(mix(stack)).toEqual([5, 0]);
    expect((await stack.plan("web", spec("0.35"))).cost).toMatchObject({
      to: { hourly_usd: 0.3 },
      budgets: [{ wanted: 8, buys: 3 }],
    });
    expect((await stack.apply("web", spec("0.35"))).status.phase).toBe("active");
    await stack.advance(3 * MINUTE);
    expect([mix(stack), targets(stack)]).toEqual([[3, 0], [8]]);
  });

  test("is healed after a cancel that left its instances running, which then go", async () => {
    const stack = await priced();
    cancelOutside(stack, idOf(await stack.apply("web", eight("0.55", { wait_for_fulfillment: true }))), false);
    await stack.advance(10 * MINUTE);
    expect([mix(stack), stack.live().length, (await stack.get("web")).status.phase]).toEqual([[5, 0], 1, "active"]);
  });

  test("scales in behind a load balancer", async () => {
    const stack = await priced();
    await stack.apply("web", eight("0.55", BALANCED));
    await stack.advance(MINUTE);
    for (const target_capacity of [6, 3])
      expect((await stack.apply("web", eight("0.55", { ...BALANCED, target_capacity }))).status.phase).toBe("active");
    await stack.advance(5 * MINUTE);
    expect(mix(stack)).toEqual([3, 0]);
  });

  test("is quiet: a scan starts nothing, writes no record, and asks for prices once", async () => {
    const stack = await priced();
    for (const name of ["a", "b", "c"]) await stack.apply(name, eight("0.55"));
    await stack.advance(20 * MINUTE);
    const etag = async () => (await stack.api("GET", "/fleets/a")).headers.etag;
    const before = [stack.executions.at(-1)?.name, await etag()];
    stack.simulator.resetCalls();
    await stack.scan();
    expect(stack.simulator.counts.DescribeSpotPriceHistory).toBe(1);
    expect([stack.executions.at(-1)?.name, await etag()]).toEqual(before);
  });

  async function refreshed(budget: string, max_unavailable: number, target_capacity = 8) {
    const stack = await priced();
    const rollout = { refresh_instances: true, max_unavailable };
    const spec = (version: string) =>
      templateFleet({ target_capacity, spot_max_total_price: budget, rollout }, undefined, version);
    await stack.apply("web", spec("1"));
    await stack.advance(MINUTE);
    const version = { LaunchTemplateId: TEMPLATE, SourceVersion: "1", LaunchTemplateData: { ImageId: OTHER_AMI } };
    stack.simulator.call("CreateLaunchTemplateVersion", version);
    const capacity = stack.watchCapacity();
    const { warnings = [] } = await stack.plan("web", spec("2"));
    const { status } = await stack.apply("web", spec("2"));
    await stack.advance(5 * MINUTE);
    const renewed = stack.running().filter(({ imageId }) => imageId === OTHER_AMI).length;
    const warned = warnings.some(({ message }) => message.includes("the refresh fails"));
    return { status, outcome: [status.phase, warned, renewed, stack.running().length, capacity.least] };
  }

  test("is refreshed as far as max_unavailable makes room", async () => {
    expect((await refreshed("0.75", 1)).outcome).toEqual(["active", false, 7, 7, expect.toBeOneOf([6, 7])]);
  });

  test("is refreshed in the little room that is left", async () => {
    expect((await refreshed("0.85", 0, 7)).outcome).toEqual(["active", false, 7, 7, 7]);
  });

  test.each([8, 5])("fails a refresh of %i units that has no room, once and with the fix", async (units) => {
    const { status, outcome } = await refreshed("0.55", 0, units);
    expect(outcome).toEqual(["failed", true, 0, 5, 5]);
    expect(status.failure).toMatchObject({ message: expect.stringContaining("max_unavailable"), retry_at: null });
  });
});
