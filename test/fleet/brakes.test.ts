// When not to act.
import { describe, expect, test } from "vitest";
import {
  AMI,
  blackOut,
  cancelOutside,
  condition,
  fleet,
  idOf,
  newStack,
  OTHER_AMI,
  resizeOutside,
  type Stack,
} from "../support/fleets.ts";
import { web as balanced, serving } from "../support/rollouts.ts";
import { scale } from "../support/scaling.ts";
import { MINUTE, SECOND } from "../support/stack.ts";

async function scanFor(stack: Stack, minutes: number, every = 5) {
  for (let passed = 0; passed < minutes; passed += every) {
    await stack.advance(every * MINUTE);
    await stack.scan();
  }
  await stack.advance(10 * SECOND);
  return stack.get("web");
}

/** One move of a rival that wants a capacity of five, and the time until its next. */
async function rivalStrikes(stack: Stack, id: string) {
  const live = stack.simulator.fleet(id);
  if (live?.state === "active" && live.targetCapacity !== 5) resizeOutside(stack, id, 5);
  await stack.advance(12 * SECOND);
}

describe("short is not broken", () => {
  test("a successor waits out a shortage that EC2 words as a bad configuration", async () => {
    const stack = await newStack();
    await stack.apply("web", fleet());
    const refill = stack.control.emptyPools({ imageId: OTHER_AMI });
    await stack.put("web", fleet({}, { ami: OTHER_AMI }));
    await stack.advance(30 * SECOND);
    refill();
    expect([(await stack.settle("web")).status.phase, stack.simulator.fleets().length]).toEqual(["active", 2]);
  });

  test.each([
    { cause: "a shortage", cut: (stack: Stack) => stack.control.emptyPools() },
    { cause: "a deregistered image", cut: (stack: Stack) => stack.control.registerImage(AMI, { missing: true }) },
    { cause: "a deleted key", cut: (stack: Stack) => stack.control.setMissing("key-pair", "ops") },
  ])("a working fleet is not replaced for $cause", async ({ cut }) => {
    const stack = await newStack();
    const id = idOf(await stack.apply("web", fleet({}, { key_name: "ops" })));
    cut(stack);
    stack.control.interrupt(stack.running()[0]?.id ?? "");
    const web = await scanFor(stack, 20);
    expect([web.status.id, stack.writes(), condition(web, "Fulfilled")?.status]).toEqual([
      id,
      ["RequestSpotFleet"],
      "False",
    ]);
  });

  test("a heal that cannot pass stops, and applying the same spec starts it again", async () => {
    const stack = await newStack();
    const id = idOf(await stack.apply("web", fleet()));
    stack.control.registerImage(AMI, { missing: true });
    cancelOutside(stack, id);
    expect((await scanFor(stack, 90, 10)).status.failure).toMatchObject({ reason: "ImageNotFound", retry_at: null });
    stack.control.registerImage(AMI, {});
    expect((await stack.apply("web", fleet())).status.phase).toBe("active");
  });

  test.each([
    { fault: { fails: "launch" as const }, says: "Client.InternalError" },
    { fault: { diesAfterMs: 15 * SECOND }, says: "Client.InstanceInitiatedShutdown" },
  ])("a fleet whose instances keep dying is reported with $says", async ({ fault, says }) => {
    const stack = await newStack();
    await stack.apply("web", fleet({ target_capacity: 1 }));
    stack.control.setTimings({ launchMs: 10 * SECOND });
    stack.control.registerImage(AMI, fault);
    stack.control.interrupt(stack.running()[0]?.id ?? "");
    const { failure } = (await scanFor(stack, 3, 1)).status;
    expect(failure).toMatchObject({ reason: "LaunchFailing", message: expect.stringContaining(says) });
  });
});

describe("EC2's answers are empty", () => {
  test.each([
    { what: "of fleets", actions: /^DescribeSpotFleetRequests$/, made: 1 },
    { what: "of instances too", actions: /^Describe(SpotFleetRequests|Instances)$/, made: 1 },
    { what: "of anything", actions: /^Describe(SpotFleet|Instances)/, made: 2 },
  ])("an hour without descriptions $what makes $made fleets in all", async ({ actions, made }) => {
    const stack = await newStack();
    await stack.apply("web", fleet());
    const capacity = stack.watchCapacity();
    const mend = blackOut(stack, actions);
    expect((await scanFor(stack, 60, 15)).status.failure?.reason).toBe("FleetNotShown");
    expect(stack.simulator.fleets()).toHaveLength(made);
    mend();
    expect((await scanFor(stack, 2, 1)).status.phase).toBe("active");
    expect([stack.live().length, capacity.least]).toEqual([1, 2]);
  });

  test("a fleet that was never shown, and cannot be tainted since it has expired, ends", async () => {
    const stack = await newStack();
    stack.control.setTimings({ visibilityLagMs: 10 * SECOND });
    await stack.put("web", fleet({ valid_until: "2030-01-01T00:08:00Z" }));
    await stack.until(() => stack.live().length === 1);
    stack.control.vanish(stack.live()[0]?.id ?? "");
    expect((await scanFor(stack, 20)).status.phase).toBe("ended");
  });
});

describe("someone else has a say", () => {
  test.each([1, 10])("a rival that sets the capacity to %i every ten seconds is given way to", async (theirs) => {
    const stack = await newStack();
    const id = idOf(await stack.apply("web", fleet()));
    for (let round = 0; round < 30; round++) {
      const live = stack.simulator.fleet(id);
      if (live?.state === "active" && live.targetCapacity !== theirs) resizeOutside(stack, id, theirs);
      await stack.advance(10 * SECOND);
    }
    const web = await stack.get("web");
    expect(
      stack.sent("ModifySpotFleetRequest").filter(({ TargetCapacity }) => TargetCapacity === theirs).length,
    ).toBeLessThan(9);
    expect(condition(web, "Contested")?.message).toContain("ignore_changes: [target_capacity]");
    expect([condition(web, "Drifted")?.status, stack.live()[0]?.targetCapacity]).toEqual(["True", theirs]);
    expect(stack.logs.filter((line) => line.Contested)).toHaveLength(1);

    const later = await scanFor(stack, 20);
    expect([condition(later, "Contested"), stack.live()[0]?.targetCapacity]).toEqual([undefined, 2]);
  });

  test.each([
    {
      against: "a schedule",
      first: "remove the schedules",
      fields: { schedules: [{ cron: "0 0 1 1 *", target_capacity: 2 }] },
    },
    {
      against: "an override, under report",
      first: "clear the override",
      fields: { drift_policy: "report" },
      override: 2,
    },
  ])("a rival is given way to against $against, and no more of its instances are ended", async (row) => {
    const stack = await serving(balanced({ target_capacity: 2, ...row.fields }));
    const id = idOf(await stack.get("web"));
    if (row.override) await scale(stack, { target_capacity: row.override, duration: "1h" });
    stack.control.setTimings({ pendingMs: 0, bootMs: 0, targetHealthyMs: 0, targetDrainMs: 2 * MINUTE });
    async function fight(rounds: number) {
      for (let round = 0; round < rounds; round++) await rivalStrikes(stack, id);
    }
    await fight(15);
    const contested = await stack.get("web");
    expect(condition(contested, "Contested")?.message).toContain(`${row.first} and hand it the field`);
    expect(JSON.stringify(contested.status)).not.toMatch(/is put back|puts it back|"external"/);
    stack.simulator.resetCalls();
    await fight(12);
    const { ModifySpotFleetRequest: resizes, TerminateInstances: ended } = stack.simulator.counts;
    expect([resizes, ended, stack.ready().length, stack.cutOff()]).toEqual([undefined, undefined, 5, []]);
  });

  test.each([false, true])(
    "a truce that begins on a read from before our last repair cuts no instance off (override: %s)",
    async (isOverridden) => {
      const stack = await serving(balanced({ target_capacity: 2 }));
      const id = idOf(await stack.get("web"));
      if (isOverridden) await scale(stack, { target_capacity: 1 });
      stack.control.setTimings({ pendingMs: 0, bootMs: 0, targetHealthyMs: 0, targetDrainMs: 2 * MINUTE });
      while (!condition(await stack.get("web"), "Contested")) await rivalStrikes(stack, id);
      await stack.advance(MINUTE);
      if (stack.simulator.fleet(id)?.targetCapacity !== 5) resizeOutside(stack, id, 5);
      await stack.advance(2 * MINUTE);
      stack.control.setTimings({ staleReadMs: 40 * SECOND });
      await stack.advance(8 * MINUTE);
      expect([stack.cutOff(), stack.ready().length]).toEqual([[], isOverridden ? 1 : 2]);
    },
  );

  test("a truce with a rival that lowers a held fleet cuts no instance off", async () => {
    const stack = await serving(balanced({ target_capacity: 7 }));
    const id = idOf(await stack.get("web"));
    stack.control.setTimings({ pendingMs: 0, bootMs: 0, targetHealthyMs: 0, targetDrainMs: 8 * MINUTE });
    await stack.put("web", balanced({ target_capacity: 6 }));
    await stack.until(() => stack.sent("DeregisterTargets").length === 1);
    const lower = { SpotFleetRequestId: id, TargetCapacity: 5, ExcessCapacityTerminationPolicy: "noTermination" };
    for (let round = 0; round < 70; round++) {
      const live = stack.simulator.fleet(id);
      if (live?.state === "active" && live.targetCapacity !== 5) stack.simulator.call("ModifySpotFleetRequest", lower);
      await stack.advance(12 * SECOND);
    }
    expect(await stack.reasons("web")).toContain("Contested");
    expect([stack.cutOff(), stack.seen.leastReady]).toEqual([[], 6]);
  });

  test("a scaler that lowers the target to choose the instance itself loses none to us", async () => {
    const stack = await newStack();
    const SpotFleetRequestId = idOf(await stack.apply("web", fleet({ ignore_changes: ["target_capacity"] })));
    const lowered = {
      SpotFleetRequestId,
      TargetCapacity: 1,
      ExcessCapacityTerminationPolicy: "noTermination",
    } as const;
    stack.simulator.call("ModifySpotFleetRequest", lowered);
    const web = await scanFor(stack, 10);
    expect([stack.running().length, condition(web, "Drifted")?.status]).toEqual([2, "False"]);
  });
});

describe("a one-time fleet runs once", () => {
  const jobs = (fields: object = {}, launch: object = {}) => fleet({ fleet_type: "request", ...fields }, launch);

  test.each(["cancelled", "active"] as const)(
    "when it runs during an outage, and is then %s",
    async (spentRequestFleet) => {
      const stack = await newStack();
      stack.control.setBehaviour({ spentRequestFleet });
      stack.control.registerImage(AMI, { diesAfterMs: 20 * SECOND });
      const mend = blackOut(stack);
      await stack.put("web", jobs({ wait_for_fulfillment: true }));
      await stack.advance(2 * MINUTE);
      mend();
      expect([(await scanFor(stack, 15)).status.phase, stack.simulator.instances().length]).toEqual(["ended", 2]);
    },
  );

  test.each(["cancelled", "active"] as const)(
    "as a successor whose first jobs end before its last begins, and is then %s",
    async (spentRequestFleet) => {
      const stack = await newStack();
      stack.control.setBehaviour({ spentRequestFleet });
      await stack.apply("web", jobs({ target_capacity: 1 }));
      stack.control.setTimings({ launchIntervalMs: 30 * SECOND });
      stack.control.registerImage(OTHER_AMI, { diesAfterMs: 20 * SECOND });
      await stack.put("web", jobs({ target_capacity: 4 }, { ami: OTHER_AMI }));
      expect((await scanFor(stack, 30)).status.phase).toBe("ended");
      const runs = stack.simulator.instances().filter(({ imageId }) => imageId === OTHER_AMI);
      expect([runs.map(({ endedBy }) => endedBy), stack.running()]).toEqual([Array(4).fill("crash"), []]);
    },
  );
});
