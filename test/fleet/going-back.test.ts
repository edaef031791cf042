import { describe, expect, test } from "vitest";
import { AMI, idOf, OTHER_AMI, resizeOutside, templateFleet } from "../support/fleets.ts";
import { BALANCED, patched, serving, web } from "../support/rollouts.ts";
import { MINUTE, SECOND } from "../support/stack.ts";

const THIRD_AMI = "ami-0aaaaaaaaaaaaaaa3";
const all = (image: string, count = 10) => Array(count).fill(image);
const inBatches = (fields: object = {}) => ({ rollout: { max_surge: "20%", ready_timeout: "3m", ...fields } });

async function halfway(fields: object = {}) {
  const stack = await serving(web());
  const old = idOf(await stack.get("web"));
  await stack.put("web", patched(inBatches(fields)));
  await stack.until(() => stack.sent("TerminateInstances").length === 2);
  return Object.assign(stack, { old });
}

function expectBack(stack: Awaited<ReturnType<typeof halfway>>) {
  expect([stack.images(), stack.seen.leastReady, stack.seen.mostUnits, stack.cutOff()]).toEqual([all(AMI), 10, 12, []]);
  expect(stack.live()).toMatchObject([{ id: stack.old, targetCapacity: 10 }]);
  expect(stack.live()[0]?.config.ExcessCapacityTerminationPolicy?.toLowerCase()).toBe("default");
}

describe("a rollout goes back", () => {
  test("to an ignored capacity, though no read had shown that it was lowered", async () => {
    const fields = { ignore_changes: ["target_capacity"], rollout: { max_surge: 0, max_unavailable: 4 } };
    const stack = await serving(web({ ...fields, target_group_arns: [] }));
    stack.control.setTimings({ staleReadMs: 8 * SECOND });
    await stack.put("web", patched({ ...fields, target_group_arns: [] }));
    await stack.until(() => stack.sent("ModifySpotFleetRequest").length === 1);
    await stack.put("web", web({ ...fields, target_group_arns: [] }));
    await stack.advance(5 * MINUTE);
    expect([stack.live().map((one) => one.targetCapacity), stack.images()]).toEqual([[10], all(AMI)]);
  });

  test("from its first batch, which is all that a bad image ever gets", async () => {
    const stack = await serving(web());
    stack.control.registerImage(OTHER_AMI, { fails: "health-checks" });
    await stack.put("web", patched(inBatches({ ready_timeout: "2m" })));
    await stack.until(async () => (await stack.progress())?.going_back);
    expect(await stack.progress()).toMatchObject({ new: 10, ready: 10 });
    expect((await stack.settle("web")).status.failure?.reason).toBe("Unhealthy");
    expect([stack.seen.mostNew, stack.ready().map(({ id }) => id)]).toEqual([2, stack.first]);
  });

  test("from a later batch", async () => {
    const stack = await halfway();
    stack.control.registerImage(OTHER_AMI, { fails: "health-checks" });
    expect((await stack.settle("web")).status).toMatchObject({ phase: "failed", id: stack.old, rollout: null });
    expectBack(stack);
  });

  test("for an alarm", async () => {
    const stack = await halfway({ alarms: ["errors"] });
    stack.control.setAlarm("errors", "ALARM");
    expect((await stack.settle("web")).status.failure).toMatchObject({ reason: "AlarmFiring", retry_at: null });
    expectBack(stack);
  });

  test("for an alarm that does not exist", async () => {
    const stack = await serving(web());
    stack.control.setAlarm("typo", null);
    expect((await stack.apply("web", patched({ rollout: { alarms: ["typo"] } }))).status.failure?.reason).toBe(
      "AlarmNotFound",
    );
    expect(stack.images()).toEqual(all(AMI));
  });

  test("for instances that die before they are warm", async () => {
    const stack = await serving(web());
    stack.control.registerImage(OTHER_AMI, { diesAfterMs: 75 * SECOND });
    const { status } = await stack.apply("web", patched({ rollout: { warmup: "1m", ready_timeout: "5m" } }));
    expect(status.failure).toMatchObject({ reason: "LaunchFailing", retry_at: null });
    expect([stack.seen.leastReady, stack.ready().map(({ id }) => id)]).toEqual([10, stack.first]);
  });

  test("not for instances that die later, but the crash loop is reported until it ends", async () => {
    const stack = await serving(web());
    stack.control.registerImage(OTHER_AMI, { diesAfterMs: 2 * MINUTE });
    await stack.apply("web", patched());
    await stack.advance(8 * MINUTE);
    expect((await stack.get("web")).status).toMatchObject({ phase: "failed", failure: { reason: "LaunchFailing" } });
    stack.control.registerImage(OTHER_AMI, {});
    await stack.advance(14 * MINUTE);
    expect((await stack.get("web")).status).toMatchObject({ phase: "active", failure: null });
  });

  test("for a rollback", async () => {
    const stack = await halfway();
    await stack.put("web", web(inBatches()));
    expect((await stack.settle("web")).status.phase).toBe("active");
    expectBack(stack);
  });

  test("only as far as the old fleet can make up", async () => {
    const stack = await halfway({ alarms: ["errors"] });
    const refill = stack.control.emptyPools({ imageId: AMI });
    stack.control.setAlarm("errors", "ALARM");
    expect((await stack.settle("web")).status).toMatchObject({ phase: "failed", rollout: { going_back: true } });
    await stack.advance(30 * MINUTE);
    expect(stack.ready()).toHaveLength(10);
    refill();
    await stack.advance(10 * MINUTE);
    expectBack(stack);
  });
});

test("a rollback after two failed edits returns to the last that worked", async () => {
  const stack = await serving(web({ target_capacity: 1 }));
  for (const ami of ["ami-0000000000000bad1", "ami-0000000000000bad2"]) {
    stack.control.registerImage(ami, { fails: "launch" });
    expect((await stack.apply("web", web({ target_capacity: 1 }, { ami }))).status.phase).toBe("failed");
  }
  expect((await stack.get("web")).status.last_good_generation).toBe(1);
  await stack.api("POST", "/fleets/web/rollback");
  expect(await stack.settle("web")).toMatchObject({
    spec: { launch_specification: [{ ami: AMI }] },
    status: { phase: "active" },
  });
});

describe("halfway through", () => {
  test("a third image takes over from both", async () => {
    const stack = await halfway();
    await stack.apply("web", web(inBatches(), { ami: THIRD_AMI }));
    expect([stack.images(), stack.seen.leastReady, stack.cutOff()]).toEqual([all(THIRD_AMI), 10, []]);
    expect(stack.seen.mostUnits).toBe(12);
  });

  test("a pause stops every write, and costs the batch none of its time", async () => {
    const stack = await halfway();
    await stack.advance(10 * SECOND);
    await stack.api("POST", "/fleets/web/pause");
    await stack.advance(SECOND);
    const writes = stack.writes().length;
    await stack.advance(20 * MINUTE);
    expect(stack.writes()).toHaveLength(writes);
    await stack.api("POST", "/fleets/web/resume");
    expect((await stack.settle("web")).status.phase).toBe("active");
    expect([stack.images(), stack.seen.leastReady]).toEqual([all(OTHER_AMI), 10]);
  });

  test("a delete ends both fleets", async () => {
    const stack = await halfway();
    await stack.remove("web");
    expect([stack.live(), stack.running()]).toEqual([[], []]);
  });

  test.each(["DeregisterTargets", "TerminateInstances", "DescribeInstanceStatus"] as const)(
    "a denied %s takes nothing away, and is reported",
    async (action) => {
      const stack = await halfway();
      const mend = stack.control.addFault({ action, code: "UnauthorizedOperation" });
      expect((await stack.settle("web")).status.failure?.reason).toBe("UnauthorizedOperation");
      mend();
      await stack.advance(30 * MINUTE);
      expect([stack.images(), stack.seen.leastReady]).toEqual([all(OTHER_AMI), 10]);
    },
  );
});

describe("refresh_instances", () => {
  const versioned = (version: string, fields: object = {}) =>
    templateFleet(
      { ...BALANCED, target_capacity: 10, ...inBatches({ refresh_instances: true, ...fields }) },
      undefined,
      version,
    );
  const versions = (stack: Awaited<ReturnType<typeof serving>>) =>
    stack.running().map(({ tags }) => tags["aws:ec2launchtemplate:version"]);

  test.each([
    { limits: {}, least: 10 },
    { limits: { max_surge: "100%" }, least: 10 },
    { limits: { max_surge: 0, max_unavailable: 4 }, least: 6 },
  ])("with $limits rolls a template edit through the same fleet", async ({ limits, least }) => {
    const stack = await serving(versioned("1", limits));
    const id = idOf(await stack.get("web"));
    expect((await stack.apply("web", versioned("2", limits))).status).toMatchObject({ phase: "active", id });
    expect([versions(stack), stack.seen.leastReady, stack.cutOff()]).toEqual([all("2"), least, []]);
    expect(stack.simulator.fleets()).toMatchObject([{ targetCapacity: 10 }]);
  });

  test("keeps within the surge when it comes to the On-Demand instances", async () => {
    const mixed = (version: string) => ({
      ...versioned(version, { max_surge: 2 }),
      target_capacity: 4,
      on_demand_target_capacity: 2,
    });
    const stack = await serving(mixed("1"));
    await stack.apply("web", mixed("2"));
    expect([versions(stack), stack.seen.leastReady, stack.seen.mostUnits]).toEqual([all("2", 4), 4, 6]);
  });

  test("touches no instance if it fails before it has begun", async () => {
    const limits = { max_surge: 0, max_unavailable: 2, alarms: ["errors"] };
    const stack = await serving(versioned("1", limits));
    stack.control.setAlarm("errors", "ALARM");
    expect((await stack.apply("web", versioned("2", limits))).status.failure?.reason).toBe("AlarmFiring");
    expect([stack.seen.leastReady, stack.sent("DeregisterTargets")]).toEqual([10, []]);
  });

  test("rolls what an edit launched, though it was taken back before any read showed it", async () => {
    const stack = await serving(versioned("1"));
    await stack.advance(MINUTE);
    stack.control.setTimings({ staleReadMs: 40 * SECOND });
    await stack.put("web", { ...versioned("2"), target_capacity: 11 });
    await stack.until(() => stack.simulator.instances().length === 11);
    await stack.put("web", { ...versioned("1"), target_capacity: 11 });
    await stack.until(() => versions(stack).includes("2"));
    await stack.advance(15 * MINUTE);
    expect([versions(stack), stack.seen.leastReady]).toEqual([all("1", 11), 10]);
  });

  test("drains a surge that a taint takes back before any read has shown it", async () => {
    const stack = await serving(versioned("1", { max_surge: 2 }));
    await stack.advance(MINUTE);
    stack.control.setTimings({ pendingMs: 0, bootMs: 0, targetHealthyMs: 0, staleReadMs: 40 * SECOND });
    await stack.put("web", versioned("2", { max_surge: 2 }));
    await stack.until(() => stack.simulator.instances().length === 12);
    await stack.api("POST", "/fleets/web/taint");
    await stack.advance(4 * MINUTE);
    expect(stack.cutOff()).toEqual([]);
  });

  test("rolls an instance of an overtaken edit that EC2 counts, but does not list yet", async () => {
    const one = (version: string) => ({ ...versioned(version, { max_surge: 1 }), target_capacity: 1 });
    const stack = await serving(one("1"));
    await stack.advance(MINUTE);
    stack.control.setTimings({ visibilityLagMs: 40 * SECOND });
    await stack.put("web", one("2"));
    await stack.until(() => stack.simulator.instances().length === 2);
    await stack.put("web", one("1"));
    await stack.advance(8 * SECOND);
    await stack.put("web", { ...one("1"), target_capacity: 2 });
    await stack.advance(8 * MINUTE);
    expect(versions(stack)).toEqual(["1", "1"]);
  });

  test("ends on a fleet that someone has shrunk, and that is left so under report", async () => {
    const reporting = (version: string) => ({ ...versioned(version), drift_policy: "report" });
    const stack = await serving(reporting("1"));
    resizeOutside(stack, idOf(await stack.get("web")), 0);
    await stack.advance(3 * MINUTE);
    const { status } = await stack.apply("web", reporting("2"));
    expect([status.phase, status.rollout ?? undefined, stack.running()]).toEqual(["active", undefined, []]);
  });

  test("goes back to the old version in the same way", async () => {
    const stack = await serving(versioned("1", { alarms: ["errors"] }));
    await stack.put("web", versioned("2", { alarms: ["errors"] }));
    await stack.until(() => stack.sent("TerminateInstances").length === 2);
    stack.control.setAlarm("errors", "ALARM");
    expect((await stack.settle("web")).status).toMatchObject({ phase: "failed", failure: { reason: "AlarmFiring" } });
    expect([versions(stack), stack.seen.leastReady, stack.cutOff()]).toEqual([all("1"), 10, []]);
  });
});
