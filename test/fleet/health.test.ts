import { expect, test } from "vitest";
import { Health } from "../../src/api/model.ts";
import { withoutEffect } from "../api/support.ts";
import { AMI, fleet, newStack, type Stack } from "../support/fleets.ts";
import { BALANCED } from "../support/rollouts.ts";
import { MINUTE, SECOND } from "../support/stack.ts";

async function healthOf(stack: Stack, path = "/fleets/web") {
  const { healthy, ...rest } = Health.parse((await stack.api("GET", `${path}/health`)).body);
  return { ...rest, units: healthy.reduce((total, { units }) => total + units, 0) };
}

test("an active fleet has no ready units until its instances pass every check", async () => {
  const stack = await newStack();
  stack.control.setTargetHealth("unhealthy");
  const spec = fleet({ ...BALANCED, target_capacity: 4, rollout: { alarms: ["errors"] } }, { weighted_capacity: 2 });
  expect((await stack.apply("web", spec)).status.phase).toBe("active");
  await stack.advance(MINUTE);
  expect(await withoutEffect(stack, () => healthOf(stack))).toMatchObject({
    floor: 4,
    units: 0,
    obstacle: null,
    problems: [expect.stringContaining("2 of 2 instances are not healthy in")],
  });

  stack.control.setTargetHealth(null);
  expect(await healthOf(stack)).toMatchObject({ floor: 4, units: 4, obstacle: null, problems: [] });
  stack.control.setAlarm("errors", "ALARM");
  expect((await healthOf(stack)).obstacle).toEqual({ message: "The alarm errors is in ALARM.", lasting: true });
});

test.each([
  { fields: {}, floor: 10 },
  { fields: { rollout: { max_unavailable: "20%" } }, floor: 8 },
  { fields: { rollout: { max_unavailable: "100%", max_surge: 0 } }, floor: 1 },
  { fields: { fleet_type: "request" }, floor: 10 },
  { fields: { target_capacity: 0 }, floor: 0 },
])("a fleet that got no capacity needs $floor units with $fields", async ({ fields, floor }) => {
  const stack = await newStack();
  stack.control.emptyPools();
  await stack.apply("web", fleet({ target_capacity: 10, ...fields }));
  expect(await healthOf(stack)).toMatchObject({ floor, units: 0, obstacle: null });
});

test("a one-time fleet is not held to the instances that it has had and lost", async () => {
  const stack = await newStack();
  await stack.apply("web", fleet({ fleet_type: "request", target_capacity: 3, wait_for_fulfillment: true }));
  await stack.advance(15 * SECOND);
  stack.control.interrupt(stack.running()[0]?.id ?? "");
  await stack.advance(3 * MINUTE);
  await stack.reconcile("web");
  expect(await healthOf(stack)).toMatchObject({ floor: 2, units: 2 });
});

test("a resource that has not settled well says so, and whether waiting helps", async () => {
  const stack = await newStack({ kind: "instance" });
  const box = { ami: AMI, instance_type: "m5.large" };
  const now = () => healthOf(stack, "/instances/box");
  await stack.put("box", box);
  expect((await now()).obstacle).toMatchObject({ lasting: false });
  await stack.settle("box");
  await stack.advance(MINUTE);
  expect(await now()).toMatchObject({ obstacle: null, floor: 1, units: 1 });

  await stack.api("POST", "/instances/box/pause");
  await stack.put("box", { ...box, instance_type: "m5.enormous" });
  expect((await now()).obstacle).toEqual({ message: expect.stringContaining("paused"), lasting: true });
  await stack.api("POST", "/instances/box/resume");
  await stack.settle("box");
  expect((await now()).obstacle).toEqual({ message: "It has failed.", lasting: true });
});
