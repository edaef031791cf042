import { describe, expect, test } from "vitest";
import { AMI, cancelOutside, condition, fleet, idOf, newStack, OTHER_AMI, type Stack } from "../support/fleets.ts";
import { MINUTE, SECOND } from "../support/stack.ts";

const replaced = (fields: object = {}) => fleet(fields, { ami: OTHER_AMI });

describe("a replacement", () => {
  const long = `#!/bin/sh\n${"true\n".repeat(3000)}`;
  test.each([
    {
      path: "user_data",
      before: { user_data: `${long}echo one` },
      after: { user_data: `${long}echo two` },
      instance: { userData: btoa(`${long}echo two`) },
    },
    {
      path: "root_block_device.volume_type",
      before: { root_block_device: { volume_type: "gp2" } },
      after: { root_block_device: { volume_type: "gp3" } },
      instance: { volumes: [{ volumeType: "gp3" }] },
    },
    {
      path: "root_block_device.volume_size",
      before: { root_block_device: { volume_size: 10, encrypted: true } },
      after: { root_block_device: { volume_size: 40, encrypted: true } },
      instance: { volumes: [{ sizeGiB: 40, encrypted: true }] },
    },
    {
      path: "tags.team",
      before: { tags: { team: "red" } },
      after: { tags: { team: "blue" } },
      instance: { tags: { team: "blue" } },
    },
  ])(
    "for $path is planned by name, and reaches every instance and successor",
    async ({ path, before, after, instance }) => {
      const stack = await newStack();
      await stack.apply("web", fleet({}, before));
      expect(await stack.plan("web", fleet({}, after))).toMatchObject({
        action: "replace",
        changes: [{ path: `launch_specification[0].${path}` }],
      });
      await stack.apply("web", fleet({}, after));
      stack.control.interrupt(stack.running()[0]?.id ?? "");
      await stack.advance(10 * SECOND);
      expect(stack.running()).toMatchObject([instance, instance]);
    },
  );

  test("that fills slowly never lets capacity fall", async () => {
    const stack = await newStack();
    await stack.apply("web", fleet({ target_capacity: 6 }));
    const capacity = stack.watchCapacity();
    stack.control.setTimings({ launchIntervalMs: 20 * SECOND });
    const web = await stack.apply("web", replaced({ target_capacity: 6 }));
    expect(stack.live().map(({ id }) => id)).toEqual([web.status.id]);
    await stack.idle();
    expect(capacity.least).toBe(6);
    expect(stack.running().map(({ imageId }) => imageId)).toEqual(Array(6).fill(OTHER_AMI));
  });

  test.each([
    {
      how: "never fills",
      reason: "Timeout",
      arrange: (stack: Stack) => stack.control.emptyPools({ imageId: OTHER_AMI }),
    },
    {
      how: "goes into error",
      reason: "iamFleetRoleInvalid",
      arrange: (stack: Stack) =>
        stack.control.failFleets({ imageId: OTHER_AMI }, [{ subType: "iamFleetRoleInvalid", description: "No." }]),
    },
  ])("that $how is cancelled, and the old fleet serves on", async ({ reason, arrange }) => {
    const stack = await newStack();
    const id = idOf(await stack.apply("web", fleet()));
    const capacity = stack.watchCapacity();
    arrange(stack);
    const web = await stack.apply("web", replaced());
    expect(web.status).toMatchObject({ phase: "failed", id, failure: { reason } });
    expect(stack.live()).toMatchObject([{ id }]);
    expect(capacity.least).toBe(2);
  });

  test("that timed out is tried again with growing pauses, until it works", async () => {
    const stack = await newStack({ scanIntervalSeconds: 60 });
    await stack.apply("web", fleet());
    const refill = stack.control.emptyPools({ imageId: OTHER_AMI });
    await stack.put("web", replaced({ timeouts: { create: "10s" } }));
    await stack.until(() => stack.simulator.fleets().length === 5);
    const times = stack.simulator
      .fleets()
      .slice(1)
      .map(({ createdAt }) => createdAt);
    const gaps = times.slice(1).map((time, index) => Math.floor((time - (times[index] ?? 0)) / MINUTE));
    expect(gaps).toEqual([1, 2, 4]);
    refill();
    expect((await stack.settle("web")).status).toMatchObject({ phase: "active", failure: null });
  });

  test("that failed for good does not stop the old spec from being healed", async () => {
    const stack = await newStack();
    const id = idOf(await stack.apply("web", fleet()));
    await stack.apply("web", fleet({}, { instance_type: "m5.enormous" }));
    cancelOutside(stack, id);
    await stack.advance(20 * SECOND);
    expect(stack.running()).toMatchObject([{ instanceType: "m5.large" }, { instanceType: "m5.large" }]);
    expect((await stack.get("web")).status).toMatchObject({ phase: "failed", id: stack.live()[0]?.id });
  });

  test("leaves the old instances running if asked to, and lists them", async () => {
    const stack = await newStack();
    const keep = { target_capacity: 1, terminate_instances_on_delete: false };
    const old = idOf(await stack.apply("web", fleet(keep)));
    expect((await stack.plan("web", replaced(keep))).notes.join()).toContain("keep running");
    const web = await stack.apply("web", replaced(keep));
    expect(stack.simulator.fleet(old)?.state).toBe("cancelled_running");
    expect(web.status.observed?.kept_instances?.map(({ id }) => id)).toEqual(stack.simulator.fleet(old)?.instanceIds);
  });

  test("that a taint forced, and that failed, does not hold up the next edit", async () => {
    const stack = await newStack();
    const id = idOf(await stack.apply("web", fleet()));
    stack.control.registerImage(AMI, { missing: true });
    await stack.api("POST", "/fleets/web/taint");
    expect((await stack.settle("web")).status.phase).toBe("failed");
    expect((await stack.plan("web", fleet({ target_capacity: 1 }))).action).toBe("update");
    expect((await stack.apply("web", fleet({ target_capacity: 1 }))).status).toMatchObject({ phase: "active", id });
  });

  test("has not settled while a cancel that failed is being tried again", async () => {
    const stack = await newStack();
    await stack.apply("web", fleet());
    const mend = stack.control.failCancels();
    await stack.put("web", replaced());
    await stack.advance(5 * SECOND);
    expect(condition(await stack.get("web"), "CleanedUp")).toMatchObject({
      status: "False",
      reason: "unexpectedError",
    });
    mend();
    await stack.settle("web");
    expect(stack.live()).toHaveLength(1);
  });

  test("is forced by taint, and undone by rollback", async () => {
    const stack = await newStack();
    const first = idOf(await stack.apply("web", fleet()));
    await stack.api("POST", "/fleets/web/taint");
    expect(idOf(await stack.settle("web"))).not.toBe(first);
    await stack.apply("web", replaced());
    await stack.api("POST", "/fleets/web/rollback");
    expect((await stack.settle("web")).generation).toBe(4);
    expect(stack.live()).toMatchObject([{ config: { LaunchSpecifications: [{ ImageId: AMI }] } }]);
    expect(stack.simulator.fleets()).toHaveLength(4);
  });
});

describe("a newer submission", () => {
  test.each([
    { next: "the applied spec", spec: fleet(), fleets: 2 },
    { next: "a third spec", spec: fleet({}, { key_name: "third" }), fleets: 3 },
    { next: "a capacity that the new fleet can reach", spec: replaced({ target_capacity: 0 }), fleets: 2 },
  ])("of $next wins within seconds over a replacement that hangs", async ({ spec, fleets }) => {
    const stack = await newStack();
    await stack.apply("web", fleet());
    stack.control.emptyPools({ imageId: OTHER_AMI });
    await stack.put("web", replaced());
    await stack.advance(5 * MINUTE);
    const start = Date.now();
    const web = await stack.apply("web", spec);
    expect(Date.now() - start).toBeLessThanOrEqual(5 * SECOND);
    expect(web.status.phase).toBe("active");
    expect(stack.live()).toMatchObject([{ id: web.status.id }]);
    expect(stack.simulator.fleets()).toHaveLength(fleets);
  });

  test("finds and cancels a fleet whose id was never learnt", async () => {
    const stack = await newStack();
    const lose = stack.control.addFault({ action: "RequestSpotFleet", lostReply: true });
    await stack.put("web", replaced());
    await stack.until(() => stack.live().length === 1);
    await stack.advance(0);
    lose();
    await stack.apply("web", fleet());
    await stack.idle();
    expect(stack.live()).toMatchObject([{ config: { LaunchSpecifications: [{ ImageId: AMI }] } }]);
  });

  test("twenty times over converges on the last, with two new fleets at most", async () => {
    const stack = await newStack();
    await stack.apply("web", fleet());
    const capacity = stack.watchCapacity();
    for (let edit = 1; edit <= 20; edit++) {
      await stack.put("web", fleet({}, { key_name: `key-${edit}` }));
      await stack.advance(300);
    }
    await stack.settle("web");
    expect(stack.live()).toMatchObject([{ config: { LaunchSpecifications: [{ KeyName: "key-20" }] } }]);
    expect(stack.simulator.fleets().length).toBeLessThanOrEqual(3);
    expect(capacity.least).toBe(2);
  });
});

describe("draining", () => {
  const group = (name: string) =>
    `arn:aws:elasticloadbalancing:us-east-1:111122223333:targetgroup/${name}/0123456789abcdef`;
  const draining = { target_group_arns: [group("web")], draining_timeout: "2m" };
  const timeOf = (stack: Stack, action: string) =>
    stack.simulator.calls.find((call) => call.action === action)?.time ?? Number.NaN;

  test("waits for health, deregisters the old instances, and waits again before it cancels", async () => {
    const stack = await newStack();
    await stack.apply("web", fleet(draining));
    const old = stack.running().map(({ id }) => id);
    stack.control.setTimings({ targetHealthyMs: MINUTE });
    const start = Date.now();
    await stack.apply("web", replaced(draining));
    expect(
      stack
        .sent("DeregisterTargets")
        .flatMap((call) => call.Targets.map((target: { Id: string }) => target.Id))
        .sort(),
    ).toEqual(old.sort());
    expect(timeOf(stack, "DeregisterTargets") - start).toBeGreaterThanOrEqual(MINUTE);
    expect(timeOf(stack, "CancelSpotFleetRequests") - timeOf(stack, "DeregisterTargets")).toBeGreaterThanOrEqual(
      2 * MINUTE,
    );
    expect(stack.live()).toHaveLength(1);
  });

  test("keeps the old fleet in service when the new one never gets healthy", async () => {
    const stack = await newStack();
    const id = idOf(await stack.apply("web", fleet(draining)));
    const old = stack.running().map((one) => one.id);
    stack.control.setTargetHealth("unhealthy");
    const web = await stack.apply("web", replaced({ ...draining, timeouts: { create: "1m" } }));
    expect(web.status.failure?.message).toContain("not healthy");
    expect(stack.live()).toMatchObject([{ id }]);
    expect(
      stack
        .running()
        .filter((one) => one.targetGroupArns.length > 0)
        .map((one) => one.id),
    ).toEqual(old);
  });

  test("is not needed for the new instances to be in a new group before the old ones go", async () => {
    const stack = await newStack();
    await stack.apply("web", fleet({ target_group_arns: [group("web")], load_balancers: ["classic"] }));
    let inBoth = 0;
    stack.simulator.onChange(({ cause }) => {
      if (cause === "CancelSpotFleetRequests")
        inBoth = stack.running().filter((one) => one.targetGroupArns.length === 2).length;
    });
    await stack.apply("web", fleet({ target_group_arns: [group("web"), group("admin")], load_balancers: ["classic"] }));
    expect(inBoth).toBe(2);
    expect(stack.live()[0]?.config.LoadBalancersConfig?.ClassicLoadBalancersConfig?.ClassicLoadBalancers).toEqual([
      { Name: "classic" },
    ]);
  });
});
