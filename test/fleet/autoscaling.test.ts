import { expect, test } from "vitest";
import {
  cancelOutside,
  condition,
  fleet,
  idOf,
  newStack,
  OTHER_AMI,
  resizeOutside,
  type Stack,
  templateFleet,
} from "../support/fleets.ts";
import { BALANCED, patched, serving, web } from "../support/rollouts.ts";
import { alarms, autoscaled, CPU, scale, scaling, targetOf, targets } from "../support/scaling.ts";
import { HOUR, MINUTE, SECOND } from "../support/stack.ts";

const WRITE = /^(Put(Scaling|Metric|Scheduled)|Delete(Scaling|Alarms)|(Reg|Dereg)isterScalable|Modify)/;
const writes = (stack: Stack) => stack.simulator.calls.map(({ action }) => action).filter((one) => WRITE.test(one));
const atRest = (fleetId: string, bounds = [2, 30]) => [
  { fleetId, bounds, suspended: [], policies: ["cpu", "queue"], actions: [] },
];

async function started(fields: object = {}, options: Parameters<typeof newStack>[0] = {}) {
  const stack = await newStack({ scanIntervalSeconds: 60, ...options });
  const id = idOf(await stack.apply("web", fleet({ ...autoscaled(), ...fields })));
  return { stack, id };
}

test("a policy moves the fleet both ways, and we write nothing for it", async () => {
  const { stack, id } = await started();
  expect(scaling(stack)).toEqual(atRest(id));
  const before = writes(stack);
  stack.control.setLoad("web", 4);
  await stack.advance(30 * MINUTE);
  expect(targets(stack)).toEqual([8]);
  const resource = await stack.get("web");
  expect(resource.status.capacity).toMatchObject({
    wanted: 8,
    running: 8,
    source: "autoscaler",
    bounds: { max_capacity: 30 },
  });
  expect(condition(resource, "Autoscaling")).toMatchObject({ status: "True", reason: "Active" });
  stack.control.setLoad("web", 1.5);
  await stack.advance(40 * MINUTE);
  expect([targets(stack), writes(stack)]).toEqual([[3], before]);
  expect(await stack.reasons("web")).not.toContain("Drifted");
  expect((await stack.plan("web", fleet(autoscaled()))).action).toBe("none");
});

test("the first fleet starts within the bounds", async () => {
  const { stack } = await started({ target_capacity: 0 });
  expect(stack.sent("RequestSpotFleet")[0].SpotFleetRequestConfig.TargetCapacity).toBe(2);
});

test.each([
  { how: "an AMI change", cancel: "kept" },
  { how: "an outside cancel", cancel: "kept" },
  { how: "an outside cancel", cancel: "dropped" },
] as const)("scaling and its capacity follow $how, where a cancel leaves it $cancel", async ({ how, cancel }) => {
  const { stack, id } = await started({}, { simulator: { behaviour: { scalingAfterCancel: cancel } } });
  resizeOutside(stack, id, 7);
  await stack.advance(MINUTE);
  if (how === "an AMI change") await stack.apply("web", fleet(autoscaled(), { ami: OTHER_AMI }));
  else cancelOutside(stack, id);
  await stack.advance(3 * MINUTE);
  const next = idOf(await stack.get("web"));
  expect([next === id, targets(stack), scaling(stack)]).toEqual([false, [7], atRest(next)]);
  expect(alarms(stack).map(({ name }) => name.includes(next))).toEqual([true]);
  stack.control.setMetric("AWS/SQS", "Depth", 500);
  await stack.advance(2 * MINUTE);
  expect(targets(stack)).toEqual([10]);
});

test("an edit puts only what changed, and taking autoscaling out removes all of it", async () => {
  const { stack, id } = await started();
  resizeOutside(stack, id, 7);
  await stack.advance(MINUTE);
  const before = writes(stack).length;
  await stack.apply("web", fleet(autoscaled({ target_tracking: [{ ...CPU, target_value: 60 }] })));
  expect(writes(stack).slice(before)).toEqual(["RegisterScalableTarget", "PutScalingPolicy"]);
  await stack.apply("web", fleet(autoscaled({ step_scaling: [] })));
  expect([scaling(stack)[0]?.policies, alarms(stack)]).toEqual([["cpu"], []]);
  await stack.apply("web", fleet());
  expect([stack.control.scaling(), targets(stack)]).toEqual([{ targets: [], alarms: [] }, [2]]);
});

test("what an edit has removed is not copied to the new fleet from a stale read", async () => {
  const { stack } = await started();
  await stack.advance(MINUTE);
  stack.control.setTimings({ staleReadMs: 40 * SECOND });
  await stack.apply("web", fleet({}, { ami: OTHER_AMI }));
  await stack.advance(10 * MINUTE);
  expect(stack.control.scaling()).toEqual({ targets: [], alarms: [] });
});

test("a lower maximum drains what it takes away", async () => {
  const stack = await serving(web(autoscaled()));
  const { status } = await stack.apply("web", web(autoscaled({ max_capacity: 4 })));
  await stack.advance(5 * MINUTE);
  expect([stack.running().length, stack.cutOff(), scaling(stack)]).toEqual([4, [], atRest(status.id ?? "", [2, 4])]);
});

const DAMAGE: Record<string, (stack: Stack, id: string) => unknown> = {
  "the target is deregistered": ({ simulator }, id) => simulator.call("DeregisterScalableTarget", targetOf(id)),
  "the bounds are changed": ({ simulator }, id) =>
    simulator.call("RegisterScalableTarget", { ...targetOf(id), MinCapacity: 40, MaxCapacity: 50 }),
  "it is suspended": ({ simulator }, id) =>
    simulator.call("RegisterScalableTarget", { ...targetOf(id), SuspendedState: { DynamicScalingOutSuspended: true } }),
  "a policy is deleted": ({ simulator }, id) =>
    simulator.call("DeleteScalingPolicy", { ...targetOf(id), PolicyName: "cpu" }),
  "the alarm is deleted": (stack) =>
    stack.simulator.call("DeleteAlarms", { AlarmNames: alarms(stack).map(({ name }) => name) }),
  "the alarm is edited": (stack) =>
    stack.simulator.call("PutMetricAlarm", { ...alarms(stack)[0].definition, Threshold: 1 }),
};

test.each(Object.keys(DAMAGE))("when %s, that is reported and healed", async (damage) => {
  const { stack, id } = await started();
  await stack.advance(MINUTE);
  DAMAGE[damage](stack, id);
  await stack.advance(8 * MINUTE);
  expect(scaling(stack)).toEqual(atRest(id));
  expect(alarms(stack).map(({ definition, actions }) => [definition.Threshold, actions.length])).toEqual([[100, 1]]);
  expect(await stack.reasons("web")).toEqual(expect.arrayContaining(["Drifted", "Healed"]));
});

test.each(Object.keys(DAMAGE))("under report, when %s, that is only reported", async (damage) => {
  const { stack, id } = await started({ drift_policy: "report" });
  await stack.advance(MINUTE);
  DAMAGE[damage](stack, id);
  const before = writes(stack);
  await stack.advance(8 * MINUTE);
  expect(condition(await stack.get("web"), "Drifted")).toMatchObject({ status: "True", reason: "ScalingChanged" });
  expect(writes(stack)).toEqual(before);
});

test("something that keeps changing the bounds is left to it for a while", async () => {
  const { stack, id } = await started();
  for (let minute = 0; minute < 12; minute++) {
    stack.simulator.call("RegisterScalableTarget", { ...targetOf(id), MaxCapacity: 9 });
    await stack.advance(MINUTE);
  }
  expect(condition(await stack.get("web"), "Contested")?.message).toContain("autoscaling");
});

test.each([{ surge: "100%" }, { surge: 2 }])(
  "with a surge of $surge, a rollout scales out, and scale-in waits",
  async ({ surge }) => {
    const fields = { ...autoscaled(), rollout: { max_surge: surge } };
    const stack = await serving(web(fields));
    await stack.put("web", patched(fields));
    await stack.until(() => stack.simulator.calls.some(({ action }) => action === "DeregisterTargets"));
    expect(scaling(stack).map(({ suspended }) => suspended)).toEqual([["scaleIn"], ["scaleIn"]]);

    const [, ofNew] = alarms(stack);
    stack.control.setAlarm(ofNew.name, "ALARM");
    await stack.advance(5 * SECOND);
    stack.control.setAlarm(ofNew.name, "OK");
    const { status } = await stack.settle("web");
    await stack.advance(2 * MINUTE);
    expect([status.phase, targets(stack), scaling(stack)]).toEqual(["active", [13], atRest(status.id ?? "")]);
    expect([stack.seen.leastReady, stack.cutOff()]).toEqual([10, []]);
  },
);

test("a scale-out of the old fleet's last part is added to the whole", async () => {
  const fields = { ...autoscaled(), rollout: { max_surge: 2 } };
  const stack = await serving(web(fields));
  const [ofOld] = alarms(stack);
  await stack.put("web", patched(fields));
  await stack.until(() => stack.seen.mostNew >= 8);
  stack.control.setAlarm(ofOld.name, "ALARM");
  await stack.advance(5 * SECOND);
  stack.control.setAlarm(ofOld.name, "OK");
  await stack.settle("web");
  await stack.advance(2 * MINUTE);
  expect(targets(stack)).toEqual([13]);
});

test("a rollout that fails leaves the old fleet scaling as before", async () => {
  const stack = await serving(web(autoscaled()));
  stack.control.registerImage(OTHER_AMI, { fails: "health-checks" });
  const { status } = await stack.apply("web", patched(autoscaled()));
  await stack.advance(2 * MINUTE);
  expect([status.phase, targets(stack), scaling(stack), alarms(stack).length]).toEqual([
    "failed",
    [10],
    atRest(status.id ?? ""),
    1,
  ]);
});

test("a scale-out that comes with our own resize, while going back, is kept", async () => {
  const fields = { ...autoscaled(), target_capacity: 4, rollout: { max_surge: 2, alarms: ["errors"] } };
  const stack = await serving(web(fields));
  const id = idOf(await stack.get("web"));
  stack.control.setAlarm("errors", "OK");
  await stack.put("web", patched(fields));
  await stack.until(() => stack.seen.mostNew >= 3);
  stack.control.setAlarm("errors", "ALARM");
  stack.control.setTimings({ modifyMs: 0 });
  const undo = stack.aroundCall(async (call, run) => {
    const answer = await run();
    const { SpotFleetRequestId, TargetCapacity } = stack.sent("ModifySpotFleetRequest").at(-1) ?? {};
    if (call.action !== "ModifySpotFleetRequest" || SpotFleetRequestId !== id || TargetCapacity !== 4) return answer;
    undo();
    resizeOutside(stack, id, 7);
    return answer;
  });
  await stack.settle("web");
  await stack.advance(2 * MINUTE);
  expect([targets(stack), stack.running().length, stack.cutOff()]).toEqual([[7], 7, []]);
});

test("an edit whose scaling AWS refuses has failed, and is put right by applying again", async () => {
  const stack = await newStack({ scanIntervalSeconds: 60 });
  const undo = stack.aroundCall(async (call, run) => {
    if (call.action !== "PutScalingPolicy") return run();
    throw Object.assign(new Error("Not allowed."), {
      name: "AccessDeniedException",
      $metadata: { httpStatusCode: 400 },
    });
  });
  const failed = await stack.apply("web", fleet(autoscaled()));
  expect(failed.status).toMatchObject({ phase: "failed", failure: { reason: "AccessDeniedException" } });
  expect(condition(failed, "Autoscaling")?.status).toBe("False");
  undo();
  const { status } = await stack.apply("web", fleet(autoscaled()));
  expect([status.phase, scaling(stack)]).toEqual(["active", atRest(status.id ?? "")]);
});

test.each(["RegisterScalableTarget", "PutScalingPolicy", "PutMetricAlarm"])(
  "a Lambda that dies after %s leaves nothing behind when the resource is deleted at once",
  async (action) => {
    const stack = await newStack({ scanIntervalSeconds: 60 });
    let hasDied = false;
    stack.aroundCall(async (call, run) => {
      const answer = await run();
      if (call.action !== action || hasDied) return answer;
      hasDied = true;
      return Promise.race([]);
    });
    await stack.put("web", fleet(autoscaled()));
    await stack.until(() => hasDied);
    await stack.remove("web");
    expect(stack.control.scaling()).toEqual({ targets: [], alarms: [] });
  },
);

test("reads that lag hold the setup up, and fail nothing", async () => {
  const stack = await newStack({ scanIntervalSeconds: 60 });
  stack.control.setTimings({ staleReadMs: 90 * SECOND });
  const { status } = await stack.apply("web", fleet(autoscaled()));
  await stack.advance(15 * MINUTE);
  expect([status.phase, scaling(stack)]).toEqual(["active", atRest(status.id ?? "")]);
  expect((await stack.reasons("web")).filter((one) => one === "Failed" || one === "Drifted")).toEqual([]);
});

test("an override stops the autoscaler, which then goes on from where it was", async () => {
  const { stack, id } = await started();
  stack.control.setLoad("web", 4);
  await stack.advance(30 * MINUTE);
  expect(condition(await scale(stack, { target_capacity: 0 }), "Autoscaling")?.reason).toBe("Overridden");
  stack.control.setMetric("AWS/SQS", "Depth", 500);
  await stack.advance(20 * MINUTE);
  expect([targets(stack), stack.running()]).toEqual([[0], []]);
  stack.control.setMetric("AWS/SQS", "Depth", 0);
  await scale(stack, { clear: true });
  expect([targets(stack), scaling(stack)]).toEqual([[8], atRest(id)]);
  expect(await stack.reasons("web")).not.toContain("Drifted");
});

test("after an override above its maximum, the autoscaler starts from that maximum", async () => {
  const { stack, id } = await started(autoscaled({ max_capacity: 6 }));
  await scale(stack, { target_capacity: 9, duration: "10m" });
  expect(targets(stack)).toEqual([9]);
  await stack.advance(15 * MINUTE);
  expect([targets(stack), scaling(stack)]).toEqual([[6], atRest(id, [2, 6])]);
});

test("schedules move the bounds, and the capacity with them", async () => {
  const schedules = [
    { cron: "0 1 * * *", min_capacity: 6 },
    { cron: "0 2 * * *", min_capacity: 0, max_capacity: 0 },
  ];
  const { stack, id } = await started({ schedules }, { now: Date.UTC(2030, 0, 1, 0, 55) });
  expect((await stack.get("web")).status.capacity).toMatchObject({
    wanted: 0,
    next: { min_capacity: 6, max_capacity: 30 },
  });
  await stack.advance(10 * MINUTE);
  expect([targets(stack), scaling(stack)]).toEqual([[6], atRest(id, [6, 30])]);
  await stack.advance(HOUR);
  expect([stack.running(), scaling(stack)]).toEqual([[], atRest(id, [0, 0])]);
});

test.each([4, 2])("with %i of 4 units covered, a policy still scales out, and Spot comes back", async (lost) => {
  const stack = await newStack({ scanIntervalSeconds: 60 });
  const fields = { ...autoscaled({ step_scaling: [] }), on_demand_fallback: { after: "1m", max_capacity: 20 } };
  const id = idOf(await stack.apply("web", templateFleet({ ...fields, ...BALANCED, target_capacity: 4 })));
  stack.control.setLoad("web", 2);
  await stack.advance(MINUTE);
  stack.control.emptyPools();
  for (const instance of stack.running().slice(0, lost)) stack.control.interrupt(instance.id);
  const markets = () =>
    ["spot", "on-demand"].map((one) => stack.running().filter(({ lifecycle }) => lifecycle === one).length);
  await stack.advance(6 * MINUTE);
  expect(markets()).toEqual([4 - lost, lost]);

  stack.control.setLoad("web", 2.5);
  await stack.advance(15 * MINUTE);
  const covered = await stack.get("web");
  expect([markets(), covered.status.capacity?.wanted]).toEqual([[4 - lost, lost + 1], 5]);
  expect(condition(covered, "Autoscaling")?.reason).toBe("Covered");
  const { warnings } = await stack.plan("web", { ...covered.spec, on_demand_fallback: undefined });
  expect(warnings).toEqual([{ reason: "CoverRemoved", message: expect.stringContaining(`${4 - lost} of 5 units`) }]);

  stack.control.refillPools();
  await stack.advance(18 * MINUTE);
  expect([markets(), targets(stack), scaling(stack)]).toEqual([[5, 0], [5], [{ ...atRest(id)[0], policies: ["cpu"] }]]);
  expect(await stack.reasons("web")).not.toContain("Drifted");
});

test("a quiet scan reads scaling by the page, and writes nothing", async () => {
  const stack = await newStack();
  for (let index = 0; index < 30; index++) await stack.put(`web-${index}`, fleet(autoscaled()));
  await stack.idle();
  await stack.advance(6 * MINUTE);
  await stack.scan();
  const [calls, executions] = [stack.simulator.calls.length, stack.executions.length];
  await stack.scan();
  const actions = stack.simulator.calls.slice(calls).map(({ action }) => action);
  expect(scaling(stack).length).toBe(30);
  expect(actions.filter((one) => /Scal|Sched|Alarm/.test(one)).sort()).toEqual([
    "DescribeAlarms",
    "DescribeScalableTargets",
    ...Array(6).fill("DescribeScalingPolicies"),
    "DescribeScheduledActions",
  ]);
  expect(stack.executions.length).toBe(executions);
});
