import { describe, expect, test } from "vitest";
import { AMI, fleet, idOf, newStack, OTHER_AMI, ROLE, resizeOutside, type Stack } from "../support/fleets.ts";
import { BALANCED } from "../support/rollouts.ts";
import { HOUR, MINUTE, SECOND } from "../support/stack.ts";
import { reportOf, watchWrites } from "./support.ts";

const box = { ami: AMI, instance_type: "m5.large" };
const instance = { kind: "instance" } as const;
const counted = async (stack: Stack, query = "") => (await reportOf(stack, query)).total.interruptions;

async function interrupt(stack: Stack, count = 1) {
  const ids = stack
    .running()
    .map(({ id }) => id)
    .slice(0, count);
  for (const id of ids) stack.control.interrupt(id);
  await stack.advance(10 * SECOND);
  return ids;
}

async function scans(stack: Stack, times: number, everyMs: number) {
  for (let round = 0; round < times; round++) {
    await stack.advance(everyMs);
    await stack.scan();
  }
}

test("what we or others end is no interruption, though EC2 warns of each and gives it the same reason", async () => {
  const stack = await newStack();
  stack.control.setBehaviour({ warnsOfEveryTermination: true, scaleInWaitsForNotice: true });
  await stack.apply("web", fleet({ target_capacity: 6 }));
  resizeOutside(stack, idOf(await stack.apply("web", fleet({ target_capacity: 4 }))), 3);
  await scans(stack, 1, 10 * SECOND);
  await stack.apply("web", fleet({ target_capacity: 4, ...BALANCED, rollout: { max_surge: 2 } }, { ami: OTHER_AMI }));
  await stack.apply("box", box, instance);
  await stack.remove("box", instance);
  await stack.remove("web");
  await stack.scan();

  const causes = new Set(stack.simulator.instances().map(({ endedBy }) => endedBy));
  expect([...causes].sort()).toEqual(["cancel", "scale-in", "terminate"]);
  expect(await counted(stack)).toBe(0);
});

test("one is counted in the midst of a scale-in, at once, and stays one after EC2 has forgotten it", async () => {
  const stack = await newStack();
  await stack.apply("web", fleet({ target_capacity: 6 }));
  await stack.apply("web", fleet({ target_capacity: 3 }));
  await interrupt(stack);
  expect(await counted(stack)).toBe(1);
  for (const gap of [0, MINUTE, 2 * HOUR, HOUR]) {
    await scans(stack, 1, gap);
    expect(await counted(stack)).toBe(1);
  }
  expect(await counted(stack, "?since=1h")).toBe(0);
  expect((await stack.table.items()).filter(({ pk }) => pk.startsWith("interruptions#"))).toHaveLength(1);
});

test.each([
  ["a fleet", fleet(), {}],
  ["a single instance", box, instance],
])("of %s, lost and doubled events change nothing", async (_, spec, target) => {
  const stack = await newStack();
  await stack.apply("web", spec, target);
  stack.dropEvents();
  await interrupt(stack);
  await scans(stack, 2, MINUTE);
  stack.dropEvents(false);
  const [id] = await interrupt(stack);
  const detail = { "instance-id": id, "instance-action": "terminate" };
  await stack.deliver({ source: "aws.ec2", "detail-type": "EC2 Spot Instance Interruption Warning", detail });
  await scans(stack, 2, MINUTE);
  expect(await counted(stack)).toBe(2);
});

describe("an instance that is stopped", () => {
  const stopping = fleet({ target_capacity: 1, instance_interruption_behaviour: "stop" });

  test("counts once however long it stays so, has no hours meanwhile, and counts again the next time", async () => {
    const stack = await newStack();
    await stack.apply("web", stopping);
    for (const total of [1, 2]) {
      stack.control.emptyPools();
      await interrupt(stack);
      await scans(stack, 3, 20 * MINUTE);
      expect((await reportOf(stack, "?since=30m")).total.instance_hours).toBe(0);
      stack.control.refillPools();
      await scans(stack, 3, 6 * MINUTE);
      expect([await counted(stack), stack.simulator.instances().length]).toEqual([total, 1]);
    }
  });

  test("counts by its warning if it runs again before any scan", async () => {
    const stack = await newStack();
    await stack.apply("web", stopping);
    const [id] = await interrupt(stack);
    await stack.until(() => stack.running().some((one) => one.id === id));
    await scans(stack, 4, 6 * MINUTE);
    expect(await counted(stack)).toBe(1);
  });
});

test("another's fleet is not counted, nor a released one once it has gone", async () => {
  const stack = await newStack();
  const LaunchSpecifications = [{ ImageId: AMI, InstanceType: "m5.large" as const }];
  stack.simulator.call("RequestSpotFleet", {
    SpotFleetRequestConfig: { IamFleetRole: ROLE, TargetCapacity: 1, LaunchSpecifications },
  });
  await stack.apply("web", fleet());
  await stack.idle();
  expect((await stack.api("POST", "/fleets/web/release")).status).toBe(200);
  await scans(stack, 1, 10 * MINUTE);
  expect(await interrupt(stack, 3)).toHaveLength(3);
  await stack.scan();
  expect(await counted(stack)).toBe(0);
});

test("a storm takes two writes, and a scan that dies between them counts none twice", async () => {
  const stack = await newStack();
  await stack.apply("web", fleet({ target_capacity: 250 }));
  stack.dropEvents();
  await interrupt(stack, 250);
  const undo = stack.failTableWrites({ matches: ({ input }) => (input as { sk: string }).sk === "judged" });
  await stack.scan();
  undo();
  await stack.advance(MINUTE);
  const writes = watchWrites(stack);
  await scans(stack, 2, MINUTE);
  expect(writes.filter((pk) => pk.startsWith("interruptions"))).toEqual(["interruptions#2030-01-01", "interruptions"]);
  expect(await counted(stack)).toBe(250);
});

test("if EC2 cannot be asked, the report says so, and a later scan makes up for it", async () => {
  const stack = await newStack();
  await stack.apply("web", fleet());
  await interrupt(stack);
  const undo = stack.aroundCall(async (call, run) => {
    if (JSON.stringify(call.input).includes("state-reason-code")) throw new Error("socket hang up");
    return run();
  });
  await stack.scan();
  expect((await reportOf(stack)).notes).toContainEqual(expect.stringContaining("since the last scan are missing"));
  undo();
  await scans(stack, 1, 30 * MINUTE);
  await stack.advance(2 * HOUR);
  expect([await counted(stack), stack.errors()]).toEqual([1, []]);
});
