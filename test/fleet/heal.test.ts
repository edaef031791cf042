import { describe, expect, test } from "vitest";
import {
  cancelOutside,
  condition,
  fleet,
  idOf,
  newStack,
  OTHER_AMI,
  resizeOutside,
  type Stack,
} from "../support/fleets.ts";
import { DAY, HOUR, MINUTE, SECOND } from "../support/stack.ts";

/** A settled fleet whose events are lost, so that only the scan can notice anything. */
async function scanned(spec: object) {
  const stack = await newStack();
  const id = idOf(await stack.apply("web", spec));
  await stack.advance(MINUTE);
  stack.dropEvents();
  const scan = async () => {
    await stack.advance(5 * SECOND);
    await stack.scan();
    await stack.idle();
    return stack.get("web");
  };
  return { stack, id, scan };
}

const DRIFTS = [
  { reason: "FleetCancelled", cause: (stack: Stack, id: string) => cancelOutside(stack, id) },
  { reason: "FleetCancelled", cause: (stack: Stack, id: string) => cancelOutside(stack, id, false) },
  { reason: "FleetCancelled", cause: (stack: Stack, id: string) => stack.control.markFailed(id) },
  { reason: "FleetVanished", cause: (stack: Stack, id: string) => stack.control.vanish(id) },
  { reason: "CapacityChanged", cause: (stack: Stack, id: string) => resizeOutside(stack, id, 30) },
  {
    reason: "PolicyChanged",
    cause: (stack: Stack, id: string) =>
      stack.simulator.call("ModifySpotFleetRequest", {
        SpotFleetRequestId: id,
        ExcessCapacityTerminationPolicy: "noTermination",
      }),
  },
  {
    reason: "TagsChanged",
    cause: (stack: Stack, id: string) =>
      stack.simulator.call("DeleteTags", { Resources: [id], Tags: [{ Key: "Name" }] }),
  },
  {
    reason: "InstanceTagsChanged",
    cause: (stack: Stack) =>
      stack.simulator.call("DeleteTags", { Resources: [stack.running()[0]?.id ?? ""], Tags: [{ Key: "Name" }] }),
  },
];
const tagged = (fields: object = {}) =>
  fleet({ tags: { Name: "worker-fleet" }, ...fields }, { tags: { Name: "worker" } });

describe("the scan", () => {
  test.each(DRIFTS)("finds $reason and heals it", async ({ reason, cause }) => {
    const { stack, id, scan } = await scanned(tagged());
    cause(stack, id);
    const web = await scan();
    await stack.advance(5 * SECOND);
    expect(stack.live()).toMatchObject([{ id: web.status.id, targetCapacity: 2, tags: { Name: "worker-fleet" } }]);
    expect(stack.live()[0]?.config.ExcessCapacityTerminationPolicy).not.toBe("noTermination");
    expect(stack.running().map(({ tags }) => tags.Name)).toEqual(["worker", "worker"]);
    expect([web.status.phase, condition(web, "Drifted")?.status]).toEqual(["active", "False"]);
    expect(JSON.stringify(stack.publishedEvents)).toMatch(
      new RegExp(`Spotkeeper Drifted.*${reason}.*Spotkeeper Healed`),
    );
  });

  test.each(DRIFTS)("only reports $reason under `report`, and is then quiet", async ({ reason, cause }) => {
    const { stack, id, scan } = await scanned(tagged({ drift_policy: "report" }));
    cause(stack, id);
    stack.simulator.resetCalls();
    expect(condition(await scan(), "Drifted")).toMatchObject({ status: "True", reason });
    const executions = stack.executions.length;
    await scan();
    expect([stack.writes(), stack.executions.length]).toEqual([[], executions]);
  });

  test("replaces a fleet that has worked and is now stuck in error", async () => {
    const { stack, id, scan } = await scanned(fleet());
    stack.control.failFleets({ fleetId: id });
    stack.control.interrupt(stack.running()[0]?.id ?? "");
    expect(condition(await scan(), "Drifted")?.reason).toBe("FleetInError");
    expect(stack.simulator.fleets()).toHaveLength(1);
    await stack.advance(5 * MINUTE);
    expect(idOf(await scan())).not.toBe(id);
    expect(stack.live()).toMatchObject([{ fulfilledCapacity: 2 }]);
  });

  test("resizes a fleet that is stuck in error, rather than replace it", async () => {
    const { stack, id, scan } = await scanned(fleet({ target_capacity: 4 }));
    stack.control.failFleets({}, [{ subType: "spotInstanceCountLimitExceeded", description: "Over the quota." }]);
    stack.control.interrupt(stack.running()[0]?.id ?? "");
    await scan();
    await stack.advance(10 * MINUTE);
    expect((await stack.plan("web", fleet())).action).toBe("update");
    await stack.apply("web", fleet());
    expect(stack.simulator.fleets()).toMatchObject([{ id, targetCapacity: 2 }]);
  });

  test.each([2, 7])("keeps a fleet that EC2 denies knowing for %i minutes", async (minutes) => {
    const { stack, id } = await scanned(fleet());
    const capacity = stack.watchCapacity();
    stack.control.setTimings({ launchMs: MINUTE });
    const show = stack.aroundCall(async (call, run) => {
      const answer = (await run()) as { SpotFleetRequestConfigs?: { SpotFleetRequestId: string }[] };
      const others = answer?.SpotFleetRequestConfigs?.filter((one) => one.SpotFleetRequestId !== id);
      return call.action === "DescribeSpotFleetRequests" ? { SpotFleetRequestConfigs: others } : answer;
    });
    await stack.scan();
    await stack.advance(minutes * MINUTE);
    show();
    await stack.advance(2 * MINUTE);
    await stack.scan();
    await stack.idle();
    expect([capacity.least, stack.simulator.fleets().length, stack.live().length]).toEqual([2, 1, 1]);
  });

  test("leaves capacity to an autoscaler, and a replacement starts at the live value and follows it", async () => {
    const owned = { target_capacity: 4, ignore_changes: ["target_capacity"] };
    const { stack, id, scan } = await scanned(fleet(owned));
    resizeOutside(stack, id, 30);
    expect(condition(await scan(), "Drifted")?.status).toBe("False");
    stack.control.setTimings({ launchMs: 20 * SECOND });
    await stack.put("web", fleet(owned, { ami: OTHER_AMI }));
    await stack.advance(5 * SECOND);
    resizeOutside(stack, id, 35);
    await stack.settle("web");
    expect(stack.sent("RequestSpotFleet")[1].SpotFleetRequestConfig.TargetCapacity).toBe(30);
    expect(stack.live()).toMatchObject([{ fulfilledCapacity: 35 }]);
  });

  test("under `report` writes an edit, and leaves other drift alone", async () => {
    const { stack, id, scan } = await scanned(fleet({ drift_policy: "report" }));
    resizeOutside(stack, id, 9);
    await scan();
    await stack.apply("web", fleet({ drift_policy: "report", tags: { a: "b" } }));
    expect(stack.live()).toMatchObject([{ targetCapacity: 9, tags: { a: "b" } }]);
  });

  test("writes nothing to EC2 for a paused resource, and catches up on resume", async () => {
    const { stack, id, scan } = await scanned(fleet());
    await stack.api("POST", "/fleets/web/pause");
    cancelOutside(stack, id);
    stack.simulator.resetCalls();
    expect(condition(await scan(), "Drifted")?.status).toBe("True");
    await stack.put("web", fleet({ target_capacity: 3 }));
    await scan();
    expect(stack.writes()).toEqual([]);
    await stack.api("POST", "/fleets/web/resume");
    await stack.settle("web");
    expect(stack.live()).toMatchObject([{ targetCapacity: 3 }]);
  });

  test.each([
    { what: "an expired fleet", spec: () => fleet({ valid_until: "2030-01-01T01:00:00Z" }) },
    { what: "a finished one-time fleet", spec: () => fleet({ fleet_type: "request" }) },
  ])("does not recreate $what", async ({ spec }) => {
    const { stack, scan } = await scanned(spec());
    await stack.advance(2 * HOUR);
    for (const { id } of stack.running()) stack.control.interrupt(id);
    expect((await scan()).status.phase).toBe("ended");
    await stack.advance(3 * DAY);
    expect((await scan()).status.phase).toBe("ended");
    expect((await stack.api("PUT", "/fleets/web", spec())).status).toBe(200);
    expect(stack.writes()).toEqual(["RequestSpotFleet"]);
  });

  test("never reads a failed describe, or one that skips a fleet, as gone", async () => {
    const { stack, scan } = await scanned(fleet());
    const mend = stack.control.addFault({ action: "DescribeSpotFleetRequests" });
    await scan();
    mend();
    expect(stack.logs.at(-1)).toMatchObject({ level: "ERROR" });
    let skips = 3;
    stack.aroundCall(async (call, run) =>
      call.action.startsWith("DescribeSpotFleetRequests") && skips-- > 0 ? { SpotFleetRequestConfigs: [] } : run(),
    );
    expect((await scan()).status.phase).toBe("active");
    expect(skips).toBeLessThan(0);
    expect(stack.writes()).toEqual(["RequestSpotFleet"]);
  });

  test("finds 120 fleets through short pages and throttling, and is quiet", async () => {
    const stack = await newStack();
    stack.dropEvents();
    for (let index = 0; index < 120; index++)
      await stack.put(`web-${index}`, fleet({ target_capacity: 1 }, { tags: { a: "b" } }));
    await stack.idle();
    await stack.advance(MINUTE);
    stack.control.setMaxPageSize(50);
    for (const action of ["DescribeSpotFleetRequests", "DescribeInstances"] as const)
      stack.control.addFault({ action, code: "RequestLimitExceeded", every: 3 });
    stack.simulator.resetCalls();
    stack.usage.reset();
    await stack.scan();

    expect([stack.writes(), stack.usage.executions, stack.usage.writeUnits]).toEqual([[], 0, 1]);
    const describes = stack.simulator.calls.filter((call) => call.action === "DescribeSpotFleetRequests");
    expect(describes.map((call) => call.outcome)).toEqual(["ok", "ok", "RequestLimitExceeded", "ok"]);
    expect(describes[3]?.time).toBeGreaterThan(describes[2]?.time ?? 0);
    const { body } = await stack.api("GET", "/fleets?limit=200");
    expect(body.items.filter((item: { status: { phase: string } }) => item.status.phase === "active")).toHaveLength(
      120,
    );
  });

  test("restarts work whose execution never began, or died", async () => {
    const stack = await newStack();
    stack.dropEvents();
    stack.dropExecutionEvents();
    const mend = stack.aroundCall((call, run) => (call.service === "sfn" ? Promise.reject(new Error("down")) : run()));
    await stack.put("web", fleet());
    mend();
    expect(stack.executions).toEqual([]);
    await stack.scan();
    await stack.until(() => stack.live().length === 1);
    stack.executions[0]?.abort();
    await stack.advance(MINUTE);
    await stack.scan();
    expect((await stack.settle("web")).status.id).toBe(
      stack.simulator
        .fleets()
        .map(({ id }) => id)
        .join(),
    );
  });

  test("reports a fleet whose record is lost, and does not cancel it", async () => {
    const { stack, id } = await scanned(fleet());
    await stack.table.delete({ pk: "fleet", sk: "web" });
    await stack.scan();
    expect((await stack.api("GET", "/status")).body.orphans).toEqual([{ id, name: "web", state: "active" }]);
    expect(stack.live()).toHaveLength(1);
    expect((await stack.api("POST", "/fleets/web/import", { id })).status).toBe(202);
  });

  test("cancels a fleet that turns up after we gave up on its token", async () => {
    const stack = await newStack();
    stack.control.setTimings({ visibilityLagMs: 4 * MINUTE });
    stack.control.addFault({ action: "RequestSpotFleet", lostReply: true });
    await stack.put("web", fleet());
    await stack.advance(500);
    await stack.remove("web");
    await stack.advance(5 * MINUTE);
    expect(stack.live()).toHaveLength(1);
    await stack.scan();
    expect(stack.live()).toEqual([]);
  });

  test("cancels the double that a retry makes when EC2 has forgotten the token", async () => {
    const stack = await newStack();
    stack.control.setBehaviour({ tokenLifetimeMs: 0 });
    stack.control.addFault({ action: "RequestSpotFleet", lostReply: true, count: 1 });
    const id = idOf(await stack.apply("web", fleet()));
    expect(stack.live()).toHaveLength(2);
    await stack.scan();
    expect(stack.live()).toMatchObject([{ id }]);
  });

  test("counts a lasting shortfall for the alarm", async () => {
    const { stack, scan } = await scanned(fleet());
    stack.control.emptyPools();
    stack.control.interrupt(stack.running()[0]?.id ?? "");
    await scan();
    expect(stack.logs.filter((line) => line.LastingShortfall)).toEqual([]);
    await stack.advance(15 * MINUTE);
    await scan();
    expect(stack.logs.filter((line) => line.LastingShortfall)).toMatchObject([{ LastingShortfall: 1 }]);
  });
});
