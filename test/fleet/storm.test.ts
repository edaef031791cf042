import { describe, expect, test } from "vitest";
import { AMI, cancelOutside, fleet, idOf, newStack, ROLE, resizeOutside, type Stack } from "../support/fleets.ts";
import { web } from "../support/rollouts.ts";
import { MINUTE, SECOND } from "../support/stack.ts";

const SLOW = { interruptionNoticeMs: 2 * MINUTE, targetDrainMs: 5 * MINUTE };
const drained = (stack: Stack) =>
  stack.sent("DeregisterTargets").flatMap(({ Targets }) => Targets.map(({ Id }) => Id as string));

async function atRest(stack: Stack) {
  await stack.advance(20 * SECOND);
  await stack.idle();
  stack.control.setTimings(SLOW);
  stack.control.setRateLimits(true);
  stack.simulator.resetCalls();
  stack.usage.reset();
  return stack.running().map(({ id }) => id);
}

async function balanced(target_capacity: number) {
  const stack = await newStack();
  await stack.apply("web", web({ target_capacity }));
  return { stack, ids: await atRest(stack) };
}

/** Evenly over five seconds. */
async function interrupt(stack: Stack, ids: string[]) {
  for (const [index, id] of ids.entries())
    setTimeout(() => stack.control.interrupt(id), (index * 5 * SECOND) / ids.length);
  await stack.advance(5 * SECOND);
}

describe("a storm of notices", () => {
  test.each([
    { lost: 10, level: "attention", summary: "It is interrupted, with 0 of 10 units. 1 cause found." },
    { lost: 1, level: "busy", summary: "It is interrupted, with 9 of 10 units. Nothing needs you yet." },
  ])("on $lost of 10 instances shows in the status while EC2 still counts them", async ({ lost, level, summary }) => {
    const { stack, ids } = await balanced(10);
    await interrupt(stack, ids.slice(0, lost));
    await stack.advance(30 * SECOND);
    const { verdict, capacity, conditions } = (await stack.get("web")).status;
    expect([verdict, capacity]).toMatchObject([
      { level, label: "interrupted" },
      { running: 10, ready: 10 - lost },
    ]);
    expect(conditions[0]).toMatchObject({ type: "Ready", status: lost === 10 ? "False" : "True" });
    expect((await stack.api("GET", "/fleets/web/explain")).body).toMatchObject({
      summary,
      causes: [{ reason: "Interrupted" }],
    });
    await stack.advance(3 * MINUTE);
    await stack.scan();
    expect((await stack.settle("web")).status.verdict).toMatchObject({ level: "ok", label: "active" });
  });

  test("for a scale-in is no trouble", async () => {
    const { stack } = await balanced(10);
    await stack.apply("web", web({ target_capacity: 10, ignore_changes: ["target_capacity"] }));
    resizeOutside(stack, idOf(await stack.get("web")), 2);
    await stack.advance(30 * SECOND);
    expect(await stack.reasons("web")).toContain("InterruptionWarning");
    expect((await stack.get("web")).status.verdict).toMatchObject({ level: "ok" });
  });

  test("on one fleet drains every instance, with a few writes of the record and a short history", async () => {
    const { stack, ids } = await balanced(200);
    let recordWrites = 0;
    stack.aroundCall((call, run) => {
      if (call.function === "on-event" && call.action === "put" && call.input.pk === "fleet") recordWrites += 1;
      return run();
    });
    await interrupt(stack, ids);
    await stack.advance(3 * SECOND);
    expect(new Set(drained(stack))).toEqual(new Set(ids));
    expect(recordWrites).toBeLessThan(40);
    expect((await stack.reasons("web")).filter((reason) => reason === "InterruptionWarning").length).toBeLessThan(25);
    await stack.advance(MINUTE);
    expect([stack.errors(), stack.cloud.queue.size]).toEqual([[], 0]);
  });

  test("for other people's instances costs a few calls to EC2, no write and no dead letter", async () => {
    const stack = await newStack();
    const LaunchSpecifications = [{ ImageId: AMI, InstanceType: "m5.large" as const }];
    const SpotFleetRequestConfig = { IamFleetRole: ROLE, TargetCapacity: 400, LaunchSpecifications };
    stack.simulator.call("RequestSpotFleet", { SpotFleetRequestConfig });
    const ids = await atRest(stack);
    await interrupt(stack, ids);
    await stack.advance(3 * SECOND);
    expect(ids).toHaveLength(400);
    expect(stack.simulator.counts.DescribeInstances).toBeLessThan(30);
    expect([stack.usage.writeUnits, stack.cloud.queue.size, stack.deadLetters]).toEqual([0, 0, []]);
  });

  test.each(["ReceiveMessage", "DeleteMessageBatch", "DescribeInstances", "put"])(
    "loses no notice while %s fails",
    async (action) => {
      const { stack, ids } = await balanced(40);
      let refused = 0;
      const undo = stack.aroundCall(async (call, run) => {
        if (call.function !== "on-event" || call.action !== action) return run();
        throw new Error(`Refusal ${++refused}`);
      });
      for (const id of ids) stack.control.interrupt(id);
      await stack.advance(10 * SECOND);
      undo();
      await stack.advance(30 * SECOND);
      expect(refused).toBeGreaterThan(0);
      expect([new Set(drained(stack)), stack.deadLetters]).toEqual([new Set(ids), []]);
    },
  );
});

describe("the queue of events", () => {
  test("hands a lone notice on without a wait", async () => {
    const { stack, ids } = await balanced(2);
    stack.control.interrupt(ids[0]);
    await stack.advance(0);
    expect(drained(stack)).toEqual([ids[0]]);
  });

  test("brings back only the events of a resource that could not be written", async () => {
    const stack = await newStack();
    const ids = [idOf(await stack.apply("stuck", fleet())), idOf(await stack.apply("web", fleet()))];
    await atRest(stack);
    stack.failTableWrites({ matches: ({ input }) => input.sk === "stuck" });
    stack.cloud.queue.send("not JSON");
    for (const id of ids) cancelOutside(stack, id);
    await stack.advance(6 * MINUTE);
    expect(stack.live()).toHaveLength(1);
    expect(stack.deadLetters).not.toEqual([]);
    expect(stack.deadLetters.filter(({ body }) => !body.includes(ids[0]))).toEqual([]);
  });

  test("may be bypassed by an earlier release's rule, whose event is answered or else thrown back", async () => {
    const { stack, ids } = await balanced(2);
    const detail = { "instance-id": ids[0], "instance-action": "terminate" };
    const event = { source: "aws.ec2", "detail-type": "EC2 Spot Instance Interruption Warning", detail };
    const invoke = () => stack.finish(stack.cloud.lambdas.invoke({ function: "on-event", trigger: "queue", event }));
    stack.failTableWrites({ count: 1 });
    await expect(invoke()).rejects.toThrow("Internal server error");
    await invoke();
    await stack.advance(0);
    expect(drained(stack)).toEqual([ids[0]]);
  });
});
