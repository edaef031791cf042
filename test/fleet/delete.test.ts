import { describe, expect, test } from "vitest";
import { blackOut, condition, fleet, newStack, OTHER_AMI, type Stack } from "../support/fleets.ts";
import { MINUTE, SECOND } from "../support/stack.ts";

describe("a delete", () => {
  test.each([
    { fields: {}, terminates: true },
    { fields: { terminate_instances_with_expiration: false }, terminates: false },
    { fields: { terminate_instances_with_expiration: false, terminate_instances_on_delete: true }, terminates: true },
    { fields: { terminate_instances_with_expiration: true, terminate_instances_on_delete: false }, terminates: false },
  ])("with $fields terminates instances: $terminates", async ({ fields, terminates }) => {
    const stack = await newStack();
    await stack.apply("web", fleet(fields));
    await stack.remove("web");
    expect(stack.live()).toEqual([]);
    expect(stack.running()).toHaveLength(terminates ? 0 : 2);
  });

  test("lasts until EC2 confirms, past its timeout too, and then frees the name and forgets the user data", async () => {
    const stack = await newStack();
    await stack.apply("web", fleet({}, { user_data: "#!/bin/sh\n" }));
    const release = stack.control.hold("cancelled_terminating");
    await stack.api("DELETE", "/fleets/web");
    await stack.advance(20 * MINUTE);
    expect(condition(await stack.reconcile("web", 2), "Ready")).toMatchObject({
      reason: "Deleting",
      message: expect.stringContaining("timeout"),
    });
    release();
    await stack.advance(10 * SECOND);
    expect((await stack.api("GET", "/fleets/web")).status).toBe(404);
    await stack.advance(3 * MINUTE);
    await stack.scan();
    expect(
      (await stack.table.items()).filter((item) => item.expires === undefined && !/^(scan|pace|stack)/.test(item.pk)),
    ).toEqual([]);
    expect(await stack.apply("web", fleet())).toMatchObject({ generation: 1, status: { phase: "active" } });
    expect(stack.sent("CancelSpotFleetRequests")).toHaveLength(1);
  });

  test("sees a failure inside a successful reply, shows it and tries again", async () => {
    const stack = await newStack();
    await stack.apply("web", fleet());
    const mend = stack.control.failCancels();
    await stack.api("DELETE", "/fleets/web");
    await stack.advance(10 * SECOND);
    expect(condition(await stack.get("web"), "Ready")?.message).toContain("unexpectedError");
    mend();
    await stack.advance(2 * MINUTE);
    expect(stack.live()).toEqual([]);
    expect((await stack.api("GET", "/fleets/web")).status).toBe(404);
  });

  test.each([
    {
      when: "the fleet is not visible yet",
      arrange: (stack: Stack) => stack.control.setTimings({ visibilityLagMs: MINUTE }),
    },
    {
      when: "the reply to the request was lost",
      arrange: (stack: Stack) => stack.control.addFault({ action: "RequestSpotFleet", lostReply: true }),
    },
    { when: "the role is still being waited for", arrange: (stack: Stack) => stack.control.delayRole(MINUTE) },
    {
      when: "EC2 will not cancel a submitted fleet",
      arrange: (stack: Stack) => {
        stack.control.setBehaviour({ refuseCancelWhileSubmitted: true });
        stack.control.setTimings({ activationMs: 20 * SECOND });
      },
    },
  ])("leaks nothing when $when", async ({ arrange }) => {
    const stack = await newStack();
    arrange(stack);
    await stack.put("web", fleet());
    await stack.advance(500);
    await stack.remove("web");
    await stack.advance(5 * MINUTE);
    expect([stack.live(), stack.running()]).toEqual([[], []]);
  });

  test("in the middle of a replacement cancels both fleets", async () => {
    const stack = await newStack();
    await stack.apply("web", fleet());
    stack.control.emptyPools();
    await stack.put("web", fleet({}, { ami: OTHER_AMI }));
    await stack.advance(3 * MINUTE);
    const start = Date.now();
    await stack.remove("web");
    expect(Date.now() - start).toBeLessThanOrEqual(5 * SECOND);
    expect(stack.simulator.fleets().map(({ state }) => state)).toEqual(["cancelled", "cancelled"]);
  });

  test("does not need the fleet's history", async () => {
    const stack = await newStack();
    stack.control.failFleets({});
    stack.control.addFault({ action: "DescribeSpotFleetRequestHistory", code: "UnauthorizedOperation", status: 403 });
    expect((await stack.apply("web", fleet())).status.failure?.reason).toBe("FleetInError");
    await stack.remove("web");
    expect(stack.live()).toEqual([]);
  });

  test("that a failing submission takes back leaves the old fleet serving, and says so", async () => {
    const stack = await newStack();
    await stack.apply("web", fleet());
    const mend = stack.control.addFault({ action: "CancelSpotFleetRequests" });
    await stack.api("DELETE", "/fleets/web");
    await stack.advance(SECOND);
    const web = await stack.apply("web", fleet({}, { instance_type: "m5.enormous" }));
    mend();
    expect(condition(web, "Ready")?.message).toContain(`${stack.live()[0]?.id} keeps serving`);
    await stack.advance(20 * MINUTE);
    const { status } = await stack.reconcile("web");
    const executions = stack.executions.length;
    await stack.scan();
    expect([stack.executions.length, JSON.stringify(status)]).toEqual([
      executions,
      expect.not.stringContaining("CleanedUp"),
    ]);
    await stack.remove("web");
    expect(stack.live()).toEqual([]);
  });

  test("that is taken back spares a fleet that has come to serve while EC2 knew nothing of it", async () => {
    const stack = await newStack({ scanIntervalSeconds: 60 });
    const show = blackOut(stack);
    stack.control.setBehaviour({ lagHidesFromWrites: true });
    stack.control.setTimings({ visibilityLagMs: 15 * SECOND, launchMs: 0 });
    await stack.put("web", fleet());
    await stack.until(() => stack.live().length === 1);
    await stack.api("DELETE", "/fleets/web");
    await stack.until(() => stack.sent("CancelSpotFleetRequests").length === 1);
    await stack.put("web", fleet());
    await stack.until(() => stack.running().length === 2);
    const low = stack.watchCapacity();
    await stack.advance(MINUTE);
    show();
    await stack.advance(5 * MINUTE);
    expect([(await stack.get("web")).status.phase, low.least, stack.live().length]).toEqual(["active", 2, 1]);
  });

  test("gives way to a newer submission", async () => {
    const stack = await newStack();
    await stack.apply("web", fleet());
    stack.control.hold("cancelled_terminating");
    await stack.api("DELETE", "/fleets/web");
    await stack.advance(5 * SECOND);
    const web = await stack.apply("web", fleet());
    expect(stack.live()).toMatchObject([{ id: web.status.id }]);
  });
});
