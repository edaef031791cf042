import { describe, expect, test } from "vitest";
import { AMI, cancelOutside, idOf, OTHER_AMI, resizeOutside, templateFleet } from "../support/fleets.ts";
import { BALANCED, patched, serving, web } from "../support/rollouts.ts";
import { MINUTE, SECOND } from "../support/stack.ts";

const all = (image: string, count = 10) => Array(count).fill(image);
const inBatches = (fields: object = {}) => ({ rollout: { max_surge: "20%", ready_timeout: "3m", ...fields } });

describe("with no rollout settings", () => {
  test.each([
    { behind: "nothing", fields: { target_group_arns: undefined } },
    { behind: "a target group", fields: {} },
    { behind: "a classic load balancer", fields: { target_group_arns: undefined, load_balancers: ["classic"] } },
  ])("a fleet behind $behind goes only for ready capacity, and drained", async ({ fields }) => {
    const stack = await serving(web(fields));
    expect((await stack.apply("web", patched(fields))).status).toMatchObject({ phase: "active", rollout: null });
    expect([stack.seen.leastReady, stack.cutOff(), stack.images()]).toEqual([10, [], all(OTHER_AMI)]);
    expect(stack.sent("ModifySpotFleetRequest")).toEqual([]);
  });

  test("a single instance is replaced only once its successor passes its status checks", async () => {
    const box = (ami: string) => ({ ami, instance_type: "m5.large" });
    const stack = await serving(box(AMI), { kind: "instance" });
    await stack.apply("web", box(OTHER_AMI));
    expect([stack.seen.leastReady, stack.images()]).toEqual([1, [OTHER_AMI]]);
  });

  test.each([
    { fails: "health-checks", says: "not healthy in" },
    { fails: "status-checks", says: "status checks" },
  ] as const)("an image that fails $fails is taken back, and not tried again", async ({ fails, says }) => {
    const stack = await serving(web());
    stack.control.registerImage(OTHER_AMI, { fails });
    const { status } = await stack.apply("web", patched({ timeouts: { create: "2m" } }));
    expect(status.failure).toMatchObject({
      reason: "Unhealthy",
      message: expect.stringContaining(says),
      retry_at: null,
    });
    await stack.advance(10 * MINUTE);
    expect([stack.seen.leastReady, stack.images(), stack.simulator.fleets().length]).toEqual([10, all(AMI), 2]);
  });

  test.each([10 * SECOND, 0])("an image that dies in pending after %i ms is not tried again", async (pendingMs) => {
    const stack = await serving(web());
    stack.control.setTimings({ pendingMs, launchMs: 10 * SECOND });
    stack.control.registerImage(OTHER_AMI, { fails: "launch" });
    const { status } = await stack.apply("web", patched({ timeouts: { create: "1m" } }));
    const message = expect.stringContaining("Client.InternalError");
    expect(status.failure).toMatchObject({ reason: "LaunchFailing", message, retry_at: null });
    expect([stack.seen.leastReady, stack.live().length]).toEqual([10, 1]);
  });

  test("new instances that the old fleet cannot make up for stay, and the retry goes on with them", async () => {
    const stack = await serving(web());
    const refill = stack.control.emptyPools({ instanceType: "m5.large" });
    for (const id of stack.first) stack.control.interrupt(id);
    stack.control.setQuotas({ spotVcpus: 18 });
    await stack.advance(MINUTE);
    const { status } = await stack.apply("web", patched({ timeouts: { create: "2m" } }, { instance_type: "c5.large" }));
    expect([status.failure?.reason, stack.ready().length]).toEqual(["Timeout", 9]);
    const nine = stack.ready().map(({ id }) => id);
    stack.control.setQuotas({ spotVcpus: 100 });
    await stack.advance(5 * MINUTE);
    refill();
    expect((await stack.get("web")).status.phase).toBe("active");
    expect(stack.ready().map(({ id }) => id)).toEqual(expect.arrayContaining(nine));
    expect(stack.simulator.fleets()).toHaveLength(2);
  });

  test("old targets are registered again when the successor is lost during the drain", async () => {
    const stack = await serving(web());
    stack.control.setTimings({ targetDrainMs: 5 * MINUTE });
    await stack.put("web", patched());
    await stack.until(() => stack.sent("DeregisterTargets").length > 0);
    stack.control.emptyPools({ imageId: OTHER_AMI });
    for (const { id } of stack.ready()) stack.control.interrupt(id);
    await stack.advance(30 * SECOND);
    expect(stack.ready().map(({ id }) => id)).toEqual(stack.first);
    expect((await stack.settle("web")).status.phase).toBe("failed");
    expect(stack.ready().map(({ id }) => id)).toEqual(stack.first);
  });

  test("instances that an outside cancel left running go as in any replacement", async () => {
    const stack = await serving(web());
    cancelOutside(stack, idOf(await stack.get("web")), false);
    await stack.advance(5 * MINUTE);
    expect([stack.seen.leastReady, stack.cutOff(), stack.running().length]).toEqual([10, [], 10]);
    expect(stack.running().filter(({ id }) => stack.first.includes(id))).toEqual([]);
  });

  test.each([
    { when: "during the drain", staleReadMs: 0, call: "DeregisterTargets", fields: {} },
    {
      when: "just before the end, under stale reads",
      staleReadMs: 8 * SECOND,
      call: undefined,
      fields: { target_group_arns: undefined },
    },
  ])("a scale-out of the old fleet $when is followed", async ({ staleReadMs, call, fields }) => {
    const scaled = { ...fields, target_capacity: 4, ignore_changes: ["target_capacity"] };
    const stack = await serving(web(scaled));
    const old = idOf(await stack.get("web"));
    stack.control.setTimings({ staleReadMs });
    await stack.put("web", patched(scaled));
    await stack.until(() => (call ? stack.sent(call).length > 0 : stack.ready().length === 8));
    await stack.advance(call ? 0 : 5 * SECOND);
    resizeOutside(stack, old, 20);
    await stack.advance(10 * MINUTE);
    expect(stack.images()).toEqual(all(OTHER_AMI, 20));
  });
});

describe("in batches", () => {
  test.each([
    { limits: { max_surge: "20%" }, least: 10, most: 12 },
    { limits: { max_surge: 3 }, least: 10, most: 13 },
    { limits: { max_surge: 0, max_unavailable: "30%" }, least: 7, most: 10 },
    { limits: { max_surge: 1, max_unavailable: 2 }, least: 8, most: 11 },
    { limits: { max_surge: 0, max_unavailable: "100%" }, least: 0, most: 10 },
  ])("$limits keeps at least $least ready, with at most $most", async ({ limits, least, most }) => {
    const stack = await serving(web());
    const { status } = await stack.apply("web", patched({ rollout: limits }));
    expect([stack.seen.leastReady, stack.seen.mostUnits, stack.cutOff()]).toEqual([least, most, []]);
    expect([status.phase, stack.images()]).toEqual(["active", all(OTHER_AMI)]);
    expect(stack.live()).toMatchObject([{ targetCapacity: 10 }]);
    expect(await stack.reasons("web")).not.toContain("Drifted");
    expect((await stack.plan("web", patched({ rollout: limits }))).action).toBe("none");
  });

  test("it makes no difference if EC2 does not keep the excess policy that a modify names", async () => {
    const stack = await serving(web());
    stack.control.setBehaviour({ modifyKeepsExcessPolicy: false });
    const { status } = await stack.apply("web", patched({ rollout: { max_surge: "50%" } }));
    expect([status.phase, stack.seen.leastReady, stack.cutOff()]).toEqual(["active", 10, []]);
    expect(await stack.reasons("web")).not.toContain("Drifted");
  });

  test("a fleet fits under a quota that has no room for two", async () => {
    const stack = await serving(web());
    stack.control.setQuotas({ spotVcpus: 24 });
    stack.control.setTimings({ quotaReleaseMs: MINUTE });
    expect((await stack.apply("web", patched(inBatches()))).status.phase).toBe("active");
    expect([stack.seen.leastReady, stack.images()]).toEqual([10, all(OTHER_AMI)]);
  });

  test.each([
    { from: 4, to: 1 },
    { from: 1, to: 4 },
    { from: 1.5, to: 2.5 },
  ])("instances of weight $from give way to ones of weight $to", async ({ from, to }) => {
    const stack = await serving(web({ target_capacity: 12 }, { weighted_capacity: from }));
    const { status } = await stack.apply(
      "web",
      patched({ target_capacity: 12, rollout: { max_surge: 1 } }, { weighted_capacity: to }),
    );
    expect([status.phase, new Set(stack.images())]).toEqual(["active", new Set([OTHER_AMI])]);
    expect(stack.seen.leastReady).toBeGreaterThanOrEqual(12);
  });

  test("under a full quota, max_unavailable alone makes the room", async () => {
    const stack = await serving(web({ target_capacity: 6 }));
    stack.control.setQuotas({ spotVcpus: 12 });
    const { status } = await stack.apply("web", patched({ target_capacity: 6, rollout: { max_unavailable: 2 } }));
    await stack.advance(15 * SECOND);
    expect([status.failure, stack.images(), stack.seen.leastReady]).toEqual([null, all(OTHER_AMI, 6), 4]);
  });

  test("the On-Demand part is never short", async () => {
    const mixed = { ...BALANCED, target_capacity: 10, on_demand_target_capacity: 3 };
    const stack = await serving(templateFleet(mixed));
    let least = 3;
    stack.simulator.onChange(() => {
      least = Math.min(least, stack.ready().filter(({ lifecycle }) => lifecycle === "on-demand").length);
    });
    await stack.apply("web", templateFleet({ ...mixed, allocation_strategy: "diversified", ...inBatches() }));
    expect([least, stack.seen.leastReady, stack.seen.mostUnits]).toEqual([3, 10, 12]);
    expect(stack.live()).toMatchObject([{ targetCapacity: 10, onDemandFulfilledCapacity: 3 }]);
  });

  test.each([16, 3])("a capacity that is edited to %i halfway is where it ends", async (target_capacity) => {
    const stack = await serving(web());
    await stack.put("web", patched(inBatches()));
    await stack.until(() => stack.sent("TerminateInstances").length === 2);
    await stack.apply("web", patched({ ...inBatches(), target_capacity }));
    expect([stack.images(), stack.cutOff()]).toEqual([all(OTHER_AMI, target_capacity), []]);
    expect(stack.seen.leastReady).toBe(Math.min(10, target_capacity));
  });

  test("an autoscaler's capacity is kept, and its scale-out halfway is followed", async () => {
    const scaled = { target_capacity: 2, ignore_changes: ["target_capacity"] };
    const stack = await serving(web(scaled));
    const old = idOf(await stack.get("web"));
    resizeOutside(stack, old, 10);
    await stack.advance(2 * MINUTE);
    await stack.put("web", patched({ ...scaled, ...inBatches() }));
    await stack.until(() => stack.sent("TerminateInstances").length === 2);
    resizeOutside(stack, old, 14);
    await stack.settle("web");
    expect(stack.images()).toEqual(all(OTHER_AMI, 14));
  });

  test("with max_unavailable, an edit is applied though the pool is empty", async () => {
    const stack = await serving(web());
    stack.control.emptyPools();
    const stuck = await stack.apply("web", patched({ rollout: { ready_timeout: "1m" } }));
    expect(stuck.status.failure?.message).toContain("max_unavailable");
    const { status } = await stack.apply("web", patched({ rollout: { ready_timeout: "1m", max_unavailable: "100%" } }));
    expect([status.phase, stack.live().length, stack.running()]).toEqual(["active", 1, []]);
  });

  test("the status shows old, new, ready and draining", async () => {
    const stack = await serving(web());
    await stack.put("web", patched(inBatches()));
    await stack.until(() => stack.sent("DeregisterTargets").length === 2);
    expect(await stack.progress()).toMatchObject({
      wanted: 10,
      old: 6,
      new: 4,
      ready: 10,
      draining: 2,
      going_back: false,
    });
  });
});
