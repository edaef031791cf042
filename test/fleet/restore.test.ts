// The whole stack's pause, and a table that is older than EC2.
import { describe, expect, test } from "vitest";
import type { Item } from "../../src/runtime/table.ts";
import {
  cancelOutside,
  condition,
  fleet,
  idOf,
  newStack,
  OTHER_AMI,
  owningFleet,
  resizeOutside,
  type Stack,
} from "../support/fleets.ts";
import { MINUTE, SECOND } from "../support/stack.ts";

async function look(stack: Stack) {
  await stack.advance(MINUTE);
  await stack.scan();
  await stack.advance(30 * SECOND);
}

describe("the stack's pause", () => {
  test("stops work that is under way, new work and repairs, until it ends", async () => {
    const stack = await newStack();
    const id = idOf(await stack.apply("web", fleet()));
    await stack.apply("jobs", fleet());
    await stack.apply("held", fleet());
    await stack.api("POST", "/fleets/held/pause");
    stack.control.setTimings({ launchMs: 20 * SECOND });
    await stack.put("jobs", fleet({}, { ami: OTHER_AMI }));
    await stack.advance(5 * SECOND);

    const { body } = await stack.api("POST", "/pause", { reason: "Störung <b>" });
    expect(body.paused).toEqual({
      by: expect.stringContaining("arn:"),
      at: new Date().toISOString(),
      reason: "Störung <b>",
      restored: false,
    });
    resizeOutside(stack, id, 1);
    stack.simulator.resetCalls();
    await stack.put("fresh", fleet());
    await stack.put("held", fleet({ target_capacity: 3 }));
    await look(stack);
    expect(stack.writes()).toEqual([]);
    const missing = await stack.api("GET", "/fleets/nothing");
    expect(JSON.parse(decodeURIComponent(missing.headers["spotkeeper-paused"] ?? ""))).toEqual(body.paused);
    expect(condition(await stack.get("web"), "Paused")?.reason).toBe("StackPaused");
    expect((await stack.api("GET", "/resume")).body.items).toMatchObject([
      { name: "fresh", action: "create" },
      { name: "held", action: "none", message: expect.stringContaining("stays paused") },
      { name: "jobs", action: "replace" },
      { name: "web", action: "update", message: expect.stringContaining("target_capacity from 1 to 2") },
    ]);

    expect((await stack.api("POST", "/resume")).body.paused).toBeNull();
    await stack.idle();
    expect(stack.live().map(({ targetCapacity }) => targetCapacity)).toEqual([2, 2, 2, 2]);
    expect((await stack.get("held")).status.paused).toBe(true);
  });

  test.each([{ reason: 7 }, { reason: "x".repeat(501) }, { why: "typo" }])("is refused for %j", async (body) => {
    const stack = await newStack();
    expect((await stack.api("POST", "/pause", body)).status).toBe(422);
    expect((await stack.api("GET", "/status")).body.paused).toBeNull();
  });
});

async function restore(stack: Stack, backup: Item[]) {
  await stack.idle();
  for (const item of await stack.table.items()) await stack.table.delete(item);
  for (const item of backup) await stack.table.put(item);
  stack.table.reidentify();
  stack.simulator.resetCalls();
  await look(stack);
}

describe("a restored table", () => {
  test("from the middle of a rollout goes on to the fleet that now serves, and takes nothing from it", async () => {
    const stack = await newStack();
    const batches = { rollout: { max_surge: 1, warmup: "10s" } };
    await stack.apply("web", fleet(batches));
    await stack.put("web", fleet(batches, { ami: OTHER_AMI }));
    await stack.advance(6 * SECOND);
    const backup = await stack.table.items();
    const id = idOf(await stack.settle("web"));
    await restore(stack, backup);
    const capacity = stack.watchCapacity();
    expect((await stack.api("GET", "/resume")).body.items).toMatchObject([
      { message: expect.stringContaining(`rollout to ${id}`) },
    ]);
    await stack.api("POST", "/resume");
    expect([(await stack.settle("web")).status.id, capacity.least]).toEqual([id, 2]);
  });

  test.each([
    { kind: "fleet", spec: fleet({ fleet_type: "request" }) },
    { kind: "instance", spec: { ami: OTHER_AMI, instance_type: "m5.large", spot_type: "one-time" } },
  ] as const)("does not run a one-time $kind again until it is applied again", async ({ kind, spec }) => {
    const stack = await newStack({ kind });
    await stack.api("POST", "/pause");
    await stack.put("job", spec);
    await stack.idle();
    const backup = await stack.table.items();
    await stack.api("POST", "/resume");
    await look(stack);
    stack.simulator.call("TerminateInstances", { InstanceIds: stack.running().map(({ id }) => id) });
    await look(stack);
    await restore(stack, backup);
    expect((await stack.api("GET", "/resume")).body.items).toMatchObject([{ action: "none" }]);
    await stack.api("POST", "/resume");
    expect([(await stack.settle("job")).status.failure?.reason, stack.writes()]).toEqual(["AlreadyRan", []]);
    expect((await stack.apply("job", spec)).status.phase).toBe("active");
  });

  test.each([
    ["edited", [owningFleet()]],
    ["created", []],
  ])("finds the template of a fleet that was %s since, so that its file replaces nothing", async (_, earlier) => {
    const stack = await newStack();
    await stack.apply("other", fleet());
    for (const spec of earlier) await stack.apply("web", spec);
    const backup = await stack.table.items();
    const spec = owningFleet({}, { ami: OTHER_AMI });
    const id = idOf(await stack.apply("web", spec));
    await restore(stack, backup);
    const before = stack.running().map(({ id }) => id);
    await stack.api("POST", "/fleets/web/import", { id });
    await stack.put("web", spec);
    await stack.api("POST", "/resume");
    expect((await stack.settle("web")).status.phase).toBe("active");
    expect(stack.running().map(({ id }) => id)).toEqual(before);
    await stack.remove("web");
    expect(stack.simulator.templates()).toEqual([]);
  });

  /** Since the backup, one fleet has been scaled, one replaced, one deleted and one created. */
  async function restored() {
    const stack = await newStack();
    for (const name of ["scaled", "replaced", "deleted"]) await stack.apply(name, fleet());
    const backup = await stack.table.items();
    const scaled = idOf(await stack.apply("scaled", fleet({ target_capacity: 5 })));
    const replaced = idOf(await stack.apply("replaced", fleet({}, { ami: OTHER_AMI })));
    const created = idOf(await stack.apply("created", fleet()));
    await stack.remove("deleted");
    await restore(stack, backup);
    return { stack, ids: { scaled, replaced, created } };
  }

  test("starts paused, and says what resuming would do", async () => {
    const { stack, ids } = await restored();
    const { paused } = (await stack.api("GET", "/status")).body;
    expect([stack.writes(), paused.restored]).toEqual([[], true]);
    expect(Date.now() - Date.parse(paused.at)).toBeCloseTo(90 * SECOND, -1);
    expect((await stack.api("GET", "/resume")).body.items).toMatchObject([
      { name: "deleted", action: "create" },
      { name: "replaced", action: "none", message: expect.stringContaining(ids.replaced) },
      { name: "scaled", action: "update", message: expect.stringContaining("target_capacity from 5 to 2") },
      { name: "created", action: "none", message: expect.stringContaining(ids.created) },
    ]);
    await stack.api("POST", "/pause", { reason: "Looking into it" });
    expect((await stack.api("GET", "/status")).body.paused.restored).toBe(true);
  });

  test("doubles no fleet even if it is resumed blindly, and the running one can then be imported", async () => {
    const { stack, ids } = await restored();
    await stack.api("POST", "/resume");
    await stack.put("created", fleet());
    await look(stack);
    for (const name of ["replaced", "created"] as const) {
      const { failure } = (await stack.get(name)).status;
      expect(failure).toMatchObject({
        reason: "AlreadyRunning",
        message: expect.stringContaining(`import fleet/${name} ${ids[name]}`),
      });
      expect((await stack.api("POST", `/fleets/${name}/import`, { id: ids[name] })).status).toBe(202);
      expect((await stack.settle(name)).status).toMatchObject({ phase: "active", id: ids[name] });
    }
    expect(stack.sent("RequestSpotFleet")).toHaveLength(1);
  });
});

describe("a fleet with someone's ownership tags", () => {
  test("is refused by a second stack, which names its owner and makes no second", async () => {
    const first = await newStack();
    const second = await newStack({ simulator: first.simulator });
    const id = idOf(await first.apply("web", fleet()));
    const { status, body } = await second.api("POST", "/fleets/other/import", { id });
    expect([status, body.detail]).toEqual([
      409,
      expect.stringContaining(`${(await first.api("GET", "/status")).body.name}, as web`),
    ]);
    await second.scan();
    expect([
      (await second.api("GET", "/status")).body.orphans,
      (await second.api("GET", "/unmanaged")).body.items,
    ]).toEqual([[], []]);
    expect((await second.apply("web", fleet())).status.failure?.reason).toBe("AlreadyRunning");
    expect(first.live()).toHaveLength(1);
  });

  test("cannot push out the fleet that serves, if it is only a copy", async () => {
    const stack = await newStack();
    const id = idOf(await stack.apply("web", fleet()));
    const { config, tags } = stack.simulator.fleet(id) ?? expect.unreachable();
    const Tags = Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));
    const TagSpecifications = [{ ResourceType: "spot-fleet-request" as const, Tags }];
    const copy = stack.simulator.call("RequestSpotFleet", {
      SpotFleetRequestConfig: { ...config, ClientToken: undefined, TagSpecifications },
    });
    await stack.advance(5 * SECOND);
    expect((await stack.api("POST", "/fleets/web/import", { id: copy.SpotFleetRequestId })).status).toBe(409);
    cancelOutside(stack, id);
    await stack.advance(5 * SECOND);
    expect((await stack.api("POST", "/fleets/web/import", { id: copy.SpotFleetRequestId })).status).toBe(202);
    expect([(await stack.settle("web")).status.id, stack.live().length]).toEqual([copy.SpotFleetRequestId, 1]);
  });
});
