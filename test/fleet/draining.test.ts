import { expect, test } from "vitest";
import { AMI, idOf, OTHER_AMI, resizeOutside, templateFleet } from "../support/fleets.ts";
import { BALANCED, patched, serving, web } from "../support/rollouts.ts";
import { MINUTE, SECOND } from "../support/stack.ts";

const ECS = { target_group_arns: undefined, ecs_cluster: "jobs" };
const policyOf = (stack: Awaited<ReturnType<typeof serving>>) =>
  stack.live()[0]?.config.ExcessCapacityTerminationPolicy?.toLowerCase();

test("a scale-in drains the instances that it ends, the unhealthy first, and puts the excess policy back", async () => {
  const stack = await serving(web());
  const [sick = ""] = stack.first;
  stack.control.setTargetHealth("unhealthy", sick);
  expect((await stack.apply("web", web({ target_capacity: 4 }))).status.phase).toBe("active");
  expect([stack.running().length, stack.ready().length, stack.cutOff(), policyOf(stack)]).toEqual([
    4,
    4,
    [],
    "default",
  ]);
  expect(await stack.reasons("web")).not.toContain("Drifted");
});

test("a scale-in drains even an instance that launched meanwhile, and was not seen to serve", async () => {
  const stack = await serving(web({ target_capacity: 4 }));
  stack.control.setTimings({ pendingMs: 0, targetDrainMs: 2 * MINUTE });
  await stack.put("web", web({ target_capacity: 3 }));
  await stack.advance(20 * SECOND);
  resizeOutside(stack, idOf(await stack.get("web")), 5);
  await stack.advance(6 * MINUTE);
  expect([stack.simulator.instances().length, stack.running().length, stack.cutOff()]).toEqual([5, 3, []]);
});

test("an edit that stops keeping the excess drains it", async () => {
  const keeping = (target_capacity: number) =>
    web({ target_capacity, excess_capacity_termination_policy: "NoTermination" });
  const stack = await serving(keeping(10));
  await stack.apply("web", keeping(4));
  expect(stack.running()).toHaveLength(10);
  await stack.apply("web", web({ target_capacity: 4 }));
  expect([stack.ready().length, stack.cutOff(), policyOf(stack)]).toEqual([4, [], "default"]);
});

test("with nothing to drain, a scale-in is left to EC2 only while every instance is ready", async () => {
  const plain = (target_capacity: number) => web({ target_group_arns: undefined, target_capacity });
  const stack = await serving(plain(10));
  await stack.apply("web", plain(6));
  expect([stack.sent("ModifySpotFleetRequest").length, stack.sent("TerminateInstances")]).toEqual([1, []]);

  const six = stack.running().map(({ id }) => id);
  stack.control.setTimings({ bootMs: 10 * MINUTE });
  await stack.apply("web", plain(12));
  await stack.advance(15 * SECOND);
  await stack.apply("web", plain(6));
  expect(stack.running().map(({ id }) => id)).toEqual(six);
});

test("a scale-in that is edited back puts its instances back", async () => {
  const stack = await serving(web());
  await stack.put("web", web({ target_capacity: 4 }));
  await stack.until(() => stack.sent("DeregisterTargets").length > 0);
  await stack.apply("web", web());
  await stack.advance(MINUTE);
  expect([stack.ready().map(({ id }) => id), stack.running().length, policyOf(stack)]).toEqual([
    stack.first,
    10,
    "default",
  ]);
});

test("instances are put back though one of them ends just then", async () => {
  const stack = await serving(web({ target_capacity: 4 }));
  stack.control.setTimings({ targetDrainMs: 5 * MINUTE });
  await stack.put("web", web({ target_capacity: 1 }));
  await stack.advance(20 * SECOND);
  const [lost, ...others] = stack.sent("DeregisterTargets")[0].Targets.map(({ Id }) => Id);
  const mend = stack.aroundCall((call, run) => {
    if (call.action !== "RegisterTargets") return run();
    mend();
    stack.simulator.call("TerminateInstances", { InstanceIds: [lost] });
    return run();
  });
  await stack.put("web", web({ target_capacity: 4 }));
  await stack.advance(MINUTE);
  expect(stack.ready().map(({ id }) => id)).toEqual(expect.arrayContaining(others));
});

test("an instance that was put back is registered again if its deregistration lands a second time, late", async () => {
  const stack = await serving(web({ target_capacity: 4 }));
  await stack.put("web", web({ target_capacity: 2 }));
  await stack.until(() => stack.sent("DeregisterTargets").length === 1);
  await stack.apply("web", web({ target_capacity: 4 }));
  await stack.idle();
  stack.simulator.call("DeregisterTargets", stack.sent("DeregisterTargets")[0]);
  await stack.advance(7 * MINUTE);
  expect(stack.ready().map(({ id }) => id)).toEqual(stack.first);
});

test("a fleet that was given up makes up for one that is left shrunk under report, and the status shows it", async () => {
  const reporting = { target_capacity: 3, drift_policy: "report" };
  const stack = await serving(web(reporting));
  const id = idOf(await stack.get("web"));
  await stack.put("web", patched({ ...reporting, rollout: { warmup: "1m" } }));
  await stack.until(() => stack.ready().length === 6);
  resizeOutside(stack, id, 2);
  await stack.advance(5 * SECOND);
  await stack.put("web", web(reporting));
  await stack.advance(20 * MINUTE);
  const executions = stack.executions.length;
  await stack.advance(3 * MINUTE);
  expect(stack.executions).toHaveLength(executions);
  const { fleets, verdict } = (await stack.get("web")).status;
  expect([fleets.map(({ role }) => role), verdict.label]).toEqual([["serving", "retiring"], "drifted"]);
  expect([stack.ready().length, stack.live().length]).toEqual([3, 2]);
  await stack.apply("web", web({ target_capacity: 3 }));
  await stack.advance(5 * MINUTE);
  expect([stack.images(), stack.live().length]).toEqual([[AMI, AMI, AMI], 1]);
});

test("a rise that is edited back before any read shows it is drained too", async () => {
  const stack = await serving(web({ target_capacity: 2 }));
  await stack.advance(2 * MINUTE);
  stack.control.setTimings({ staleReadMs: 100 * SECOND });
  await stack.put("web", web({ target_capacity: 3 }));
  await stack.until(() => stack.ready().length === 3);
  await stack.put("web", web({ target_capacity: 2 }));
  await stack.advance(10 * MINUTE);
  expect([stack.running().length, stack.cutOff()]).toEqual([2, []]);
});

test.each([BALANCED, {}])(
  "with %j, the fallback's cover goes only once the Spot instances are ready",
  async (fields) => {
    const stack = await serving(
      templateFleet({ ...fields, target_capacity: 4, on_demand_fallback: { after: "10s", max_capacity: 4 } }),
    );
    const refill = stack.control.emptyPools();
    for (const id of stack.first) stack.control.interrupt(id);
    await stack.advance(4 * MINUTE);
    stack.seen.leastReady = stack.ready().length;
    refill();
    await stack.advance(6 * MINUTE);
    expect([stack.seen.leastReady, stack.cutOff(), policyOf(stack)]).toEqual([4, [], "default"]);
    expect(stack.running().map(({ lifecycle }) => lifecycle)).toEqual(Array(4).fill("spot"));
  },
);

test.each([
  { fields: { draining_timeout: "1m" }, cutOff: 0 },
  { fields: {}, cutOff: 10 },
])("a delete with $fields ends $cutOff registered instances", async ({ fields, cutOff }) => {
  const stack = await serving(web(fields));
  await stack.remove("web");
  expect([stack.cutOff().length, stack.running()]).toEqual([cutOff, []]);
});

test.each([
  { behaviour: "terminate", deregistered: 3 },
  { behaviour: "stop", deregistered: 0 },
])(
  "notices for instances that are to $behaviour deregister $deregistered within seconds",
  async ({ behaviour, deregistered }) => {
    const stack = await serving(web({ instance_interruption_behaviour: behaviour }));
    stack.control.setTimings({ interruptionNoticeMs: 2 * MINUTE });
    for (const id of stack.first.slice(0, 3)) stack.control.interrupt(id);
    await stack.advance(3 * SECOND);
    expect(stack.sent("DeregisterTargets").flatMap(({ Targets }) => Targets)).toHaveLength(deregistered);
    expect(stack.sent("TerminateInstances")).toEqual([]);
  },
);

test("with ecs_cluster, no instance ends while it has tasks", async () => {
  const stack = await serving(web(ECS));
  stack.control.setTimings({ taskDrainMs: MINUTE });
  await stack.apply("web", patched({ ...ECS, rollout: { max_surge: "50%" } }));
  expect(stack.simulator.instances().filter((one) => one.endedWithTasks)).toEqual([]);
  expect(stack.images()).toEqual(Array(10).fill(OTHER_AMI));
});

test("tasks that ECS never moves are waited for only until timeouts.delete", async () => {
  const stack = await serving(web(ECS));
  stack.control.setContainerInstance({ standaloneTasks: 1 }, stack.first[0]);
  const start = Date.now();
  await stack.apply("web", patched({ ...ECS, timeouts: { delete: "5m" } }));
  expect(Math.floor((Date.now() - start) / MINUTE)).toBe(5);
});

test("instances that do not join the cluster are not ready", async () => {
  const stack = await serving(web(ECS));
  stack.control.registerImage(OTHER_AMI, { fails: "health-checks" });
  const { status } = await stack.apply("web", patched({ ...ECS, rollout: { ready_timeout: "2m" } }));
  expect(status.failure?.message).toContain("not active in the ECS cluster jobs");
  expect(stack.running().map(({ id }) => id)).toEqual(stack.first);
});
