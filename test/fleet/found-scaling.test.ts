import { expect, test } from "vitest";
import { AMI, cancelOutside, fleet, idOf, newStack, OTHER_AMI, ROLE, type Stack } from "../support/fleets.ts";
import { patched, serving, web } from "../support/rollouts.ts";
import { alarms, autoscaled, scale, scaleOutside, scaling, targetOf, targets } from "../support/scaling.ts";
import { MINUTE } from "../support/stack.ts";

const THEIRS = { ignore_changes: ["target_capacity"] };
const copy = (fleetId: string) => ({ fleetId, bounds: [2, 20], suspended: [], policies: ["up"], actions: ["peak"] });
const on = (stack: Stack, id: string) => scaling(stack).find(({ fleetId }) => fleetId === id);
const theirAlarm = (stack: Stack) => alarms(stack).find(({ name }) => name === "busy")?.definition;

/** A scan has seen their scaling, which a cancel will drop. */
async function scannedWithTheirScaling() {
  const stack = await newStack({
    scanIntervalSeconds: 60,
    simulator: { behaviour: { scalingAfterCancel: "dropped" } },
  });
  const id = idOf(await stack.apply("web", fleet(THEIRS)));
  scaleOutside(stack, id, "rate(1 day)");
  await stack.advance(2 * MINUTE);
  return { stack, id };
}

test("each new fleet gets a copy, the plan says so, and their alarm is as it was", async () => {
  const stack = await serving(web(THEIRS));
  scaleOutside(stack, idOf(await stack.get("web")), "rate(1 day)");
  const before = theirAlarm(stack);
  const batches = { ...THEIRS, rollout: { max_surge: 3 } };
  expect((await stack.plan("web", patched(batches))).notes.join()).toMatch(
    /the policy up, 1 scheduled action. The new fleet gets a copy/,
  );

  for (const spec of [patched(batches), web(batches)]) {
    const id = idOf(await stack.apply("web", spec));
    await stack.advance(MINUTE);
    expect([on(stack, id), targets(stack), scaling(stack).length]).toEqual([copy(id), [10], 2]);
    const ours = alarms(stack).filter(({ name }) => name !== "busy");
    expect(ours).toMatchObject([
      { actions: [expect.stringContaining(id)], definition: { Dimensions: [{ Value: id }] } },
    ]);
    expect(stack.control.scaling().targets.at(-1)?.tags).toEqual({ team: "web" });
  }
  stack.control.setLoad("web", 8);
  await stack.advance(10 * MINUTE);
  expect(targets(stack)).toEqual([12]);
  await stack.remove("web");
  expect([alarms(stack).length, scaling(stack).length, theirAlarm(stack)]).toEqual([1, 1, before]);
});

test("a healed fleet gets the copy that a scan took, though the cancel has dropped the original", async () => {
  const { stack, id } = await scannedWithTheirScaling();
  expect(stack.sent("RegisterScalableTarget").filter((call) => call.SuspendedState)).toEqual([]);
  cancelOutside(stack, id);
  await stack.advance(2 * MINUTE);
  expect(scaling(stack)).toEqual([copy(idOf(await stack.get("web")))]);
});

test("a delete that is taken back gives the fleet the scaling again that it had taken off", async () => {
  const fields = { ...THEIRS, draining_timeout: "5m" };
  const stack = await serving(web(fields));
  scaleOutside(stack, idOf(await stack.get("web")), "rate(1 day)");
  const id = idOf(await stack.apply("web", patched(fields)));
  await stack.advance(15 * MINUTE);
  await stack.api("DELETE", "/fleets/web");
  await stack.until(() => !on(stack, id));
  await stack.put("web", patched(fields));
  await stack.advance(15 * MINUTE);
  expect([idOf(await stack.get("web")), on(stack, id)]).toEqual([id, copy(id)]);
});

test("the copy outlasts a heal that fails for a long time", async () => {
  const { stack, id } = await scannedWithTheirScaling();
  const mend = stack.control.addFault({ action: "RequestSpotFleet", code: "MaxSpotFleetRequestCountExceeded" });
  cancelOutside(stack, id);
  await stack.advance(8 * MINUTE);
  mend();
  await stack.advance(16 * MINUTE);
  expect(scaling(stack)).toEqual([copy(idOf(await stack.get("web")))]);
});

test("their scaling is as it was after a rollout that fails, and after an override", async () => {
  const stack = await serving(web(THEIRS));
  const id = idOf(await stack.get("web"));
  scaleOutside(stack, id, "rate(1 day)");
  stack.control.registerImage(OTHER_AMI, { fails: "health-checks" });
  await stack.apply("web", patched(THEIRS));
  await stack.advance(2 * MINUTE);
  expect(scaling(stack)).toEqual([copy(id)]);

  await scale(stack, { target_capacity: 0 });
  expect(on(stack, id)?.suspended).toEqual(["scaleIn", "scaleOut", "scheduled"]);
  await stack.advance(10 * MINUTE);
  await scale(stack, { clear: true });
  expect([scaling(stack), targets(stack)]).toEqual([[copy(id)], [10]]);
});

test("a copy is theirs to change or remove", async () => {
  const stack = await newStack({ scanIntervalSeconds: 60 });
  scaleOutside(stack, idOf(await stack.apply("web", fleet(THEIRS))));
  const second = idOf(await stack.apply("web", fleet(THEIRS, { ami: OTHER_AMI })));
  stack.simulator.call("RegisterScalableTarget", { ...targetOf(second), MaxCapacity: 7 });
  await stack.advance(6 * MINUTE);
  const third = idOf(await stack.apply("web", fleet(THEIRS)));
  expect(on(stack, third)?.bounds).toEqual([2, 7]);
  stack.simulator.call("DeregisterScalableTarget", targetOf(third));
  await stack.advance(6 * MINUTE);
  expect(on(stack, third)).toBeUndefined();
  expect(on(stack, idOf(await stack.apply("web", fleet(THEIRS, { ami: OTHER_AMI }))))).toBeUndefined();
});

test("a policy that the spec does not declare stays beside those that it does", async () => {
  const stack = await newStack({ scanIntervalSeconds: 60 });
  scaleOutside(stack, idOf(await stack.apply("web", fleet(THEIRS))));
  await stack.apply("web", fleet(autoscaled()));
  const id = idOf(await stack.apply("web", fleet(autoscaled(), { ami: OTHER_AMI })));
  expect(on(stack, id)).toMatchObject({ bounds: [2, 30], policies: ["cpu", "queue", "up"] });
});

async function imported(schedule?: string, bounds?: object) {
  const stack = await newStack({ scanIntervalSeconds: 60 });
  const config = {
    IamFleetRole: ROLE,
    TargetCapacity: 5,
    LaunchSpecifications: [{ ImageId: AMI, InstanceType: "m5.large" as const }],
  };
  const id = stack.simulator.call("RequestSpotFleet", { SpotFleetRequestConfig: config }).SpotFleetRequestId ?? "";
  await stack.advance(MINUTE);
  scaleOutside(stack, id, schedule);
  const action = { ScheduledActionName: "peak", Schedule: schedule, ScalableTargetAction: bounds };
  if (bounds) stack.simulator.call("PutScheduledAction", { ...targetOf(id), ...action });
  const { body } = await stack.api("POST", "/fleets/web/import", { id });
  await stack.advance(3 * MINUTE);
  return { stack, id, body };
}

test("an import declares the scaling, and leaves their alarm to fire it until that is gone", async () => {
  const { stack, id, body } = await imported();
  expect(body.spec.autoscaling).toMatchObject({ min_capacity: 2, max_capacity: 20, step_scaling: [{ name: "up" }] });
  expect([stack.sent("PutScalingPolicy").length, alarms(stack).length, targets(stack)]).toEqual([1, 1, [5]]);
  expect((await stack.plan("web", body.spec)).action).toBe("none");
  stack.simulator.call("DeleteAlarms", { AlarmNames: ["busy"] });
  await stack.advance(3 * MINUTE);
  expect(alarms(stack)).toMatchObject([{ definition: { Threshold: 70, Dimensions: [{ Value: id }] } }]);
});

test("an import leaves scaling that a spec cannot hold to its owner, and says why", async () => {
  const { stack, id, body } = await imported("rate(1 day)");
  expect([body.spec.autoscaling, body.spec.ignore_changes]).toEqual([undefined, ["target_capacity"]]);
  expect(body.notes.join()).toContain("peak");
  expect(scaling(stack)).toEqual([copy(id)]);
});

test("an import does not resize the fleet for a scheduled action that is not in force", async () => {
  const { stack, body } = await imported("cron(0 3 1 7 ? *)", { MinCapacity: 0, MaxCapacity: 0 });
  expect([targets(stack), body.spec.schedules, body.spec.ignore_changes]).toEqual([
    [5],
    undefined,
    ["target_capacity"],
  ]);
  expect(body.notes.join()).toContain("would resize it from 5 to 0");
});

test("an import whose schedules only move the bounds declares them, and says so once", async () => {
  const { stack, body } = await imported("cron(0 3 1 7 ? *)", { MinCapacity: 4, MaxCapacity: 9 });
  expect([targets(stack), scaling(stack)[0].bounds]).toEqual([[5], [4, 9]]);
  expect(body.notes.join()).toContain("The bounds change, and the capacity does not");
  expect((await stack.plan("web", body.spec)).notes).toEqual([]);
  expect(await stack.reasons("web")).not.toContain("ScalingFound");
});
