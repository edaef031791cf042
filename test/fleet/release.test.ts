import { describe, expect, test } from "vitest";
import { markAbandoned } from "../../src/store/owners.ts";
import {
  AMI,
  condition,
  fleet,
  idOf,
  newStack,
  OTHER_AMI,
  owningFleet,
  resizeOutside,
  type Stack,
  templateFleet,
} from "../support/fleets.ts";
import { alarms, autoscaled, scale, scaleOutside, scaling } from "../support/scaling.ts";
import { MINUTE, SECOND } from "../support/stack.ts";

const release = (stack: Stack, path = "/fleets/web", query = "") => stack.api("POST", `${path}/release${query}`);
const tagsOf = (stack: Stack, id: string) =>
  [...stack.simulator.fleets(), ...stack.simulator.spotRequests()].find((one) => one.id === id)?.tags;
const runningIds = (stack: Stack) => stack.running().map(({ id }) => id);
const templates = (stack: Stack) => stack.simulator.templates().filter(({ assumed }) => !assumed);
const orphans = async (stack: Stack) => (await stack.api("GET", "/status")).body.orphans;

async function managed(spec: object = fleet({ tags: { team: "web" } })) {
  const stack = await newStack({ scanIntervalSeconds: 60 });
  const id = idOf(await stack.apply("web", spec));
  return { stack, id };
}

/** Reads then show the fleet as it was, and do not hide it as too new. */
async function lagBy(stack: Stack, staleReadMs: number) {
  await stack.advance(staleReadMs + MINUTE);
  stack.control.setTimings({ staleReadMs });
}

/** As when a leftover was imported: the table says that we gave up on the token of the fleet that serves. */
async function abandonToken(stack: Stack) {
  const put = async (item: Parameters<Stack["table"]["put"]>[0]) => stack.table.put(item).then(() => true);
  const token = stack.live()[0]?.clientToken ?? "";
  await markAbandoned({ put } as never, { token, terminate: true }, Date.now());
}

describe("a release", () => {
  test("removes our tags and record with one write, and leaves the fleet and its scaling to themselves", async () => {
    const { stack, id } = await managed(
      fleet({ tags: { team: "web" }, ...autoscaled() }, { user_data: "#!/bin/sh\n" }),
    );
    await stack.idle();
    const before = { writes: stack.writes().length, ids: runningIds(stack), scaling: scaling(stack) };
    expect((await release(stack, "/fleets/web", "?dry_run=true")).body).toMatchObject({ id, released: false });
    expect((await stack.api("POST", "/fleets/web/release", { dry_run: true })).status).toBe(422);
    expect((await stack.api("POST", "/fleets/web/release", undefined, { "if-match": '"other"' })).status).toBe(412);
    expect(await release(stack)).toMatchObject({ status: 200, body: { id, released: true, notes: [] } });
    expect((await release(stack)).status).toBe(404);
    expect([runningIds(stack), scaling(stack), alarms(stack).length]).toEqual([before.ids, before.scaling, 1]);

    resizeOutside(stack, id, 3);
    stack.control.interrupt(before.ids[0] ?? "");
    await stack.advance(12 * MINUTE);
    expect(stack.writes().slice(before.writes)).toEqual(["DeleteTags", "ModifySpotFleetRequest"]);
    expect([tagsOf(stack, id), stack.running().length, await orphans(stack)]).toEqual([{ team: "web" }, 3, []]);
    const left = (await stack.table.items()).filter(({ pk, sk }) => /^(fleet|owner)/.test(pk) && !/^event#/.test(sk));
    expect([left, stack.errors()]).toEqual([[], []]);
  });

  test("can be undone by an import, after which a delete leaves nothing behind", async () => {
    const { stack, id } = await managed(fleet(autoscaled()));
    await release(stack);
    expect((await stack.api("POST", "/fleets/back/import", { id })).status).toBe(202);
    expect((await stack.settle("back")).status).toMatchObject({ id, phase: "active" });
    expect(tagsOf(stack, id)).toMatchObject({ "spotkeeper:name": "back" });
    await stack.remove("back");
    expect([stack.live(), scaling(stack), alarms(stack)]).toEqual([[], [], []]);
  });

  test("is not undone by reads that still show our tags, even with an abandoned token", async () => {
    const { stack, id } = await managed();
    await abandonToken(stack);
    await lagBy(stack, 4 * MINUTE);
    await release(stack);
    await stack.scan();
    expect(await orphans(stack)).toEqual([]);
    await stack.advance(12 * MINUTE);
    expect(stack.live().map((one) => one.id)).toEqual([id]);

    // Tags that really come back are reported, and still cancel nothing.
    stack.simulator.call("CreateTags", { Resources: [id], Tags: [{ Key: "spotkeeper:name", Value: "web" }] });
    await stack.advance(6 * MINUTE);
    expect([await orphans(stack), stack.live()]).toMatchObject([[{ id }], [{ id }]]);
  });

  test("lets the name be used at once, while reads still show it on the released fleet", async () => {
    const { stack, id } = await managed();
    await lagBy(stack, 2 * MINUTE);
    await release(stack);
    await stack.put("web", fleet());
    await stack.advance(20 * SECOND);
    expect(stack.live()).toMatchObject([{ id }, { tags: { "spotkeeper:name": "web" } }]);
  });

  test("of a single instance leaves its request and instance, and says what stops", async () => {
    const stack = await newStack({ kind: "instance", scanIntervalSeconds: 60 });
    const id = idOf(await stack.apply("box", { ami: AMI, instance_type: "m5.large", tags: { Name: "box" } }));
    const { body } = await release(stack, "/instances/box");
    expect(body.notes).toEqual([expect.stringContaining("launches later")]);
    await stack.advance(3 * MINUTE);
    expect([tagsOf(stack, id), stack.running().map(({ tags }) => tags.Name)]).toEqual([{ Name: "box" }, ["box"]]);
    expect((await stack.api("POST", "/instances/box/import", { id })).status).toBe(202);
  });

  test("leaves a template of ours untagged, and nothing that we do later deletes it", async () => {
    const { stack, id } = await managed(owningFleet());
    const [made] = templates(stack);
    const { body } = await release(stack);
    expect(body.notes).toEqual([expect.stringContaining(`yours to delete once no fleet uses them: ${made?.id}`)]);
    await stack.apply("web", owningFleet({}, { ami: OTHER_AMI }));
    await stack.remove("web");
    await stack.api("POST", "/fleets/web/import", { id });
    await stack.settle("web");
    await stack.remove("web");
    await stack.advance(7 * MINUTE);
    expect(templates(stack)).toEqual([{ ...made, tags: {} }]);
  });

  test("tells of a failed edit, kept instances and schedules", async () => {
    const fields = { terminate_instances_on_delete: false, schedules: [{ cron: "0 8 * * *", target_capacity: 2 }] };
    const { stack, id: first } = await managed(fleet(fields));
    await stack.apply("web", fleet(fields, { ami: OTHER_AMI }));
    await stack.idle();
    stack.control.addFault({ action: "RequestSpotFleet", code: "InvalidParameterValue", status: 400 });
    await stack.apply("web", fleet(fields, { instance_type: "c5.large" }));
    await stack.idle();
    const { body } = await release(stack);
    expect(body.notes).toEqual([
      expect.stringContaining("Generation 3 failed"),
      expect.stringContaining(`left 2 instances running and billed, from ${first}`),
      expect.stringContaining("schedules stop"),
    ]);
    await stack.advance(12 * MINUTE);
    expect([stack.running().length, tagsOf(stack, first)]).toEqual([4, {}]);
  });
});

describe("a release that is cut short", () => {
  test("at any write, before or after it lands, is ended by the next", async () => {
    const stack = await newStack();
    let rounds = 0;
    for (let isCut = true; isCut; rounds++) {
      const [name, nth, isAfter] = [`web${rounds}`, Math.floor(rounds / 2), rounds % 2 === 1];
      const id = idOf(await stack.apply(name, fleet({ target_capacity: 1 })));
      await stack.idle();
      let writes = 0;
      const undo = stack.aroundCall(async (call, run) => {
        const isWrite = call.function === "api-import" && /^(put|delete|DeleteTags)$/.test(call.action);
        if (!isWrite || writes++ < nth) return run();
        if (isAfter && writes === nth + 1) await run();
        throw new Error("The Lambda died.");
      });
      isCut = (await release(stack, `/fleets/${name}`)).status === 500;
      undo();
      await stack.advance(MINUTE);
      await stack.scan();
      await stack.idle();
      expect([200, 404]).toContain((await release(stack, `/fleets/${name}`)).status);
      await stack.scan();
      expect([(await stack.api("GET", `/fleets/${name}`)).status, tagsOf(stack, id)]).toEqual([404, {}]);
      expect((await stack.api("POST", `/fleets/${name}/import`, { id })).status).toBe(202);
    }
    expect(rounds).toBeGreaterThan(10);
    expect([stack.live().length, stack.sent("CancelSpotFleetRequests")]).toEqual([rounds, []]);
  });

  test("says so, heals nothing and takes no other command, until a resume takes it back", async () => {
    const { stack, id } = await managed();
    const undo = stack.failTableWrites({ matches: ({ input }) => JSON.stringify(input).includes("released#") });
    expect((await release(stack)).status).toBe(500);
    undo();
    await stack.advance(3 * MINUTE);
    expect([condition(await stack.get("web"), "Paused")?.reason, tagsOf(stack, id)]).toEqual([
      "Releasing",
      { team: "web" },
    ]);
    const put = await stack.api("PUT", "/fleets/web", fleet({ target_capacity: 3 }));
    expect([put.status, (await stack.api("DELETE", "/fleets/web")).status]).toEqual([409, 409]);
    await stack.api("POST", "/fleets/web/resume");
    await stack.advance(2 * MINUTE);
    expect(tagsOf(stack, id)).toMatchObject({ "spotkeeper:name": "web" });
  });

  test("cannot be taken back once a template may have lost our tags, and is ended by the next", async () => {
    const { stack } = await managed(owningFleet());
    const undo = stack.failTableWrites({ matches: ({ input }) => JSON.stringify(input).includes("released#") });
    expect((await release(stack)).status).toBe(500);
    undo();
    stack.control.addFault({ action: "DeleteTags", code: "UnauthorizedOperation", status: 403, count: 1 });
    expect((await release(stack)).status).toBe(502);
    const resume = await stack.api("POST", "/fleets/web/resume");
    expect(resume).toMatchObject({ status: 409, body: { detail: expect.stringContaining("import it after that") } });
    expect([(await release(stack)).status, templates(stack)[0]?.tags]).toEqual([200, {}]);
  });

  test("by EC2's refusal leaves it managed", async () => {
    const { stack } = await managed();
    stack.control.addFault({ action: "DeleteTags", code: "UnauthorizedOperation", status: 403 });
    expect(await release(stack)).toMatchObject({ status: 502 });
    expect((await stack.get("web")).status).toMatchObject({ paused: false, phase: "active" });
  });
});

interface Obstacle {
  when: string;
  spec?: object;
  says: string;
  /** Answers the way to do what the refusal advises. */
  arrange(stack: Stack, id: string): Promise<() => Promise<unknown>>;
}

const covered = templateFleet({ on_demand_fallback: { after: "1m", max_capacity: 2 } });

test.each<Obstacle>([
  {
    when: "it is paused",
    says: "Resume it first",
    async arrange(stack) {
      await stack.api("POST", "/fleets/web/pause");
      return () => stack.api("POST", "/fleets/web/resume");
    },
  },
  {
    when: "the stack is paused",
    says: "resume --all",
    async arrange(stack) {
      await stack.api("POST", "/pause");
      return () => stack.api("POST", "/resume");
    },
  },
  {
    when: "an override has suspended its scaling",
    spec: fleet(autoscaled()),
    says: "scale web --clear",
    async arrange(stack) {
      await scale(stack, { target_capacity: 5 });
      return () => scale(stack, { clear: true });
    },
  },
  {
    when: "On-Demand capacity covers for it",
    spec: covered,
    says: "remove on_demand_fallback",
    async arrange(stack) {
      stack.control.emptyPools();
      stack.control.interrupt(stack.running()[0]?.id ?? "");
      await stack.advance(6 * MINUTE);
      return () => stack.apply("web", templateFleet({ on_demand_target_capacity: 1 }));
    },
  },
  {
    when: "a rollout is under way",
    says: "rollout is under way",
    async arrange(stack) {
      const refill = stack.control.emptyPools();
      await stack.put("web", fleet({}, { ami: OTHER_AMI }));
      await stack.advance(30 * SECOND);
      return async () => refill();
    },
  },
  {
    when: "the fleet before it is not yet cancelled",
    says: "would be leaked",
    async arrange(stack, id) {
      const undo = stack.control.hold("cancelled_terminating", id);
      await stack.apply("web", fleet({}, { ami: OTHER_AMI }));
      return async () => undo();
    },
  },
  {
    when: "we have suspended its scheduled actions",
    says: "Delete those actions",
    async arrange(stack, id) {
      scaleOutside(stack, id, "cron(0 8 * * ? *)");
      await stack.advance(2 * MINUTE);
      await stack.apply("web", fleet(autoscaled()));
      const ResourceId = `spot-fleet-request/${id}`;
      const ScalableDimension = "ec2:spot-fleet-request:TargetCapacity";
      const action = { ServiceNamespace: "ec2", ScalableDimension, ResourceId, ScheduledActionName: "peak" } as const;
      return async () => stack.simulator.call("DeleteScheduledAction", action);
    },
  },
])("a release is refused while $when, and its advice works", async ({ spec = fleet(), says, arrange }) => {
  const { stack, id } = await managed(spec);
  const mend = await arrange(stack, id);
  expect(await release(stack)).toMatchObject({ status: 409, body: { detail: expect.stringContaining(says) } });
  expect(stack.sent("DeleteTags")).toEqual([]);
  await mend();
  await stack.advance(8 * MINUTE);
  expect(await release(stack)).toMatchObject({ status: 200 });
  expect([stack.live().length, scaling(stack).flatMap(({ suspended }) => suspended)]).toEqual([1, []]);
});
