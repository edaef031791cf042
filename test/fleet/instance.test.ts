import { describe, expect, test } from "vitest";
import { AMI, idOf, newStack, OTHER_AMI, type Stack } from "../support/fleets.ts";
import { MINUTE, SECOND } from "../support/stack.ts";

const spec = (fields: object = {}) => ({
  ami: AMI,
  instance_type: "m5.large",
  tags: { Name: "box" },
  volume_tags: { disk: "1" },
  ...fields,
});
const tagged = { tags: { Name: "box" }, volumes: [{ tags: { disk: "1" } }] };
const open = (stack: Stack) =>
  stack.simulator.spotRequests().filter(({ state }) => state === "open" || state === "active");

describe("a single Spot instance", () => {
  test("gets its tags, also on a successor, and changes them in place", async () => {
    const stack = await newStack({ kind: "instance" });
    const box = await stack.apply("box", spec({ user_data: "#!/bin/sh\n" }));
    expect(stack.running()).toMatchObject([
      { ...tagged, id: box.status.observed?.instance_id, userData: btoa("#!/bin/sh\n") },
    ]);
    stack.control.interrupt(stack.running()[0]?.id ?? "");
    await stack.advance(20 * SECOND);
    expect(stack.running()).toMatchObject([tagged]);
    expect(idOf(await stack.apply("box", spec({ user_data: "#!/bin/sh\n", tags: { team: "red" } })))).toBe(
      box.status.id,
    );
    expect(stack.running().map(({ tags }) => tags)).toEqual([{ team: "red" }]);
  });

  test("is requested with its start time, unless that has passed", async () => {
    const stack = await newStack({ kind: "instance" });
    await stack.apply("box", spec({ valid_from: "2020-01-01T00:00:00Z" }));
    await stack.apply("later", spec({ valid_from: "2040-01-01T00:00:00Z" }));
    expect(stack.sent("RequestSpotInstances").map((call) => call.ValidFrom)).toEqual([
      undefined,
      new Date("2040-01-01"),
    ]);
  });

  test("is replaced with no gap", async () => {
    const stack = await newStack({ kind: "instance" });
    await stack.apply("box", spec());
    const capacity = stack.watchCapacity();
    await stack.apply("box", spec({ ami: OTHER_AMI }));
    expect(stack.running()).toMatchObject([{ ...tagged, imageId: OTHER_AMI }]);
    expect([capacity.least, open(stack).length]).toEqual([1, 1]);
  });

  test("is deleted request first, so that it cannot come back", async () => {
    const stack = await newStack({ kind: "instance" });
    await stack.apply("box", spec());
    stack.simulator.resetCalls();
    await stack.remove("box");
    await stack.advance(MINUTE);
    expect(stack.writes()).toEqual(["CancelSpotInstanceRequests", "TerminateInstances"]);
    expect([stack.running(), open(stack)]).toEqual([[], []]);
  });

  test("is not leaked by a delete that comes before EC2 shows the instance", async () => {
    const stack = await newStack({ kind: "instance" });
    stack.control.setTimings({ visibilityLagMs: MINUTE, launchMs: 50 * SECOND });
    await stack.put("box", spec());
    await stack.advance(65 * SECOND);
    expect(stack.running()).toHaveLength(1);
    await stack.remove("box");
    expect(stack.running()).toEqual([]);
  });

  test("is made once though the reply is lost, and found though the id never arrives", async () => {
    const stack = await newStack({ kind: "instance" });
    stack.control.addFault({ action: "RequestSpotInstances", lostReply: true, count: 2 });
    await stack.apply("box", spec());
    expect(stack.simulator.spotRequests()).toHaveLength(1);
    stack.control.addFault({ action: "RequestSpotInstances", lostReply: true });
    await stack.put("lost", spec());
    await stack.advance(2 * SECOND);
    await stack.remove("lost");
    expect([open(stack).length, stack.running().length]).toEqual([1, 1]);
  });

  test("whose request is cancelled behind our back is healed, and the stray instance goes", async () => {
    const stack = await newStack({ kind: "instance" });
    const id = idOf(await stack.apply("box", spec()));
    const capacity = stack.watchCapacity();
    stack.simulator.call("CancelSpotInstanceRequests", { SpotInstanceRequestIds: [id] });
    const box = await stack.reconcile("box");
    expect(box.status.id).not.toBe(id);
    expect(stack.running()).toMatchObject([{ spotRequestId: box.status.id }]);
    expect(capacity.least).toBe(1);
  });

  test("that is one-time ends when it is interrupted", async () => {
    const stack = await newStack({ kind: "instance" });
    await stack.apply("box", spec({ spot_type: "one-time" }));
    stack.control.interrupt(stack.running()[0]?.id ?? "");
    await stack.advance(20 * SECOND);
    expect((await stack.get("box")).status.phase).toBe("ended");
    expect(stack.simulator.spotRequests()).toHaveLength(1);
  });

  test("is imported, and plans as none", async () => {
    const stack = await newStack({ kind: "instance" });
    const LaunchSpecification = { ImageId: AMI, InstanceType: "m5.large" as const, UserData: btoa("#!/bin/sh\n") };
    const id = stack.simulator.call("RequestSpotInstances", { Type: "persistent", LaunchSpecification })
      .SpotInstanceRequests?.[0]?.SpotInstanceRequestId;
    await stack.advance(5 * SECOND);
    expect((await stack.api("POST", "/instances/box/import", { id })).status).toBe(202);
    await stack.settle("box");
    expect(
      (await stack.plan("box", { ami: AMI, instance_type: "m5.large", user_data: "#!/bin/sh\n" })).changes,
    ).toEqual([]);
  });
});
