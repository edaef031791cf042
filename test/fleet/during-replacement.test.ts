import { describe, expect, test } from "vitest";
import {
  AMI,
  cancelOutside,
  condition,
  fleet,
  idOf,
  newStack,
  OTHER_AMI,
  resizeOutside,
  type Stack,
  TEMPLATE,
  templateFleet,
} from "../support/fleets.ts";
import { MINUTE, SECOND, type TestStackOptions } from "../support/stack.ts";

const AT_ONCE = 8 * SECOND;
/** A look every 30 seconds, and the time that EC2 takes to modify a fleet. */
const WITHOUT_AN_EVENT = 33 * SECOND;
const SCANS = { scanIntervalSeconds: 60 };

const drifted = async (stack: Stack) => condition(await stack.get("web"), "Drifted");
const images = (stack: Stack) => stack.running().map(({ imageId }) => imageId);

/** Over a minute into a replacement whose successor launches nothing, by when polling has slowed down. */
async function hang(stack: Stack, before: object, after: object) {
  const id = idOf(await stack.apply("web", before));
  await stack.put("web", after);
  await stack.advance(70 * SECOND);
  expect((await stack.get("web")).status.phase).toBe("replacing");
  return { stack, id, successor: stack.simulator.fleets()[1]?.id ?? "" };
}

async function newImageHangs(fields: object = {}, options?: TestStackOptions, launch: object = {}) {
  const stack = await newStack(options);
  const refill = stack.control.emptyPools({ imageId: OTHER_AMI });
  const spec = (ami: string) => fleet({ target_capacity: 4, ...fields }, { ...launch, ami });
  return { ...(await hang(stack, spec(AMI), spec(OTHER_AMI))), refill };
}

async function newTypeHangs(fields: object = {}, options?: TestStackOptions) {
  const stack = await newStack(options);
  stack.control.emptyPools({ instanceType: "r5.large" });
  const common = { target_capacity: 4, tags: { team: "red" }, ...fields };
  const after = templateFleet({ ...common, allocation_strategy: "diversified" }, [{ instance_type: "r5.large" }]);
  return hang(stack, templateFleet(common), after);
}

function settingsOf(stack: Stack, id: string) {
  const one = stack.simulator.fleet(id);
  return {
    state: one?.state,
    capacity: one?.targetCapacity,
    onDemand: one?.onDemandTargetCapacity,
    policy: one?.config.ExcessCapacityTerminationPolicy?.toLowerCase() ?? "default",
    type: one?.config.LaunchTemplateConfigs?.[0]?.Overrides?.[0]?.InstanceType,
    team: one?.tags.team,
  };
}
const APPLIED = { state: "active", capacity: 4, onDemand: 0, policy: "default", type: "m5.large", team: "red" };

function modifyEverything(stack: Stack, SpotFleetRequestId: string) {
  stack.simulator.call("ModifySpotFleetRequest", {
    SpotFleetRequestId,
    TargetCapacity: 2,
    OnDemandTargetCapacity: 1,
    ExcessCapacityTerminationPolicy: "noTermination",
    LaunchTemplateConfigs: [
      {
        LaunchTemplateSpecification: { LaunchTemplateId: TEMPLATE, Version: "1" },
        Overrides: [{ InstanceType: "c5.large" }],
      },
    ],
  });
}

const MODIFICATIONS = [
  { what: "capacity", reason: "CapacityChanged", cause: (stack: Stack, id: string) => resizeOutside(stack, id, 1) },
  { what: "capacities, policy and templates", reason: "(Capacity|Policy|Templates)Changed", cause: modifyEverything },
];
const DRIFTS = [
  ...MODIFICATIONS,
  {
    what: "tags",
    reason: "TagsChanged",
    cause: (stack: Stack, id: string) =>
      stack.simulator.call("DeleteTags", { Resources: [id], Tags: [{ Key: "team" }] }),
  },
];

describe("while a successor hangs, the serving fleet", () => {
  test.each(MODIFICATIONS)("has its $what healed at once when EC2 sends an event", async ({ cause }) => {
    const { stack, id, successor } = await newTypeHangs();
    cause(stack, id);
    await stack.advance(AT_ONCE);
    expect(settingsOf(stack, id)).toEqual(APPLIED);
    expect(stack.live().map((one) => one.id)).toEqual([id, successor]);
  });

  test.each(DRIFTS)("has its $what healed within 30 seconds without one", async ({ reason, cause }) => {
    const { stack, id } = await newTypeHangs();
    stack.dropEvents();
    cause(stack, id);
    await stack.advance(WITHOUT_AN_EVENT);
    expect(settingsOf(stack, id)).toEqual(APPLIED);
    await stack.advance(WITHOUT_AN_EVENT);
    expect([(await stack.get("web")).status.phase, (await drifted(stack))?.status]).toEqual(["replacing", "False"]);
    expect(JSON.stringify(stack.publishedEvents)).toMatch(
      new RegExp(`Spotkeeper Drifted.*${reason}.*Spotkeeper Healed`),
    );
  });

  test.each(DRIFTS)("has its $what only reported under `report`", async ({ reason, cause }) => {
    const { stack, id } = await newTypeHangs({ drift_policy: "report" });
    cause(stack, id);
    stack.simulator.resetCalls();
    await stack.advance(WITHOUT_AN_EVENT);
    expect(await drifted(stack)).toMatchObject({ status: "True", reason: expect.stringMatching(reason) });
    expect(stack.writes()).toEqual([]);
  });

  test("is no longer Drifted once someone else has put it right", async () => {
    const { stack, id } = await newImageHangs({ drift_policy: "report" });
    resizeOutside(stack, id, 1);
    await stack.advance(AT_ONCE);
    expect((await drifted(stack))?.status).toBe("True");
    resizeOutside(stack, id, 4);
    await stack.advance(AT_ONCE);
    expect((await drifted(stack))?.status).toBe("False");
  });

  test("is Drifted for as long as EC2 refuses the repair, which does not cost the successor", async () => {
    const { stack, id, successor } = await newImageHangs({}, SCANS);
    resizeOutside(stack, id, 1);
    const mend = stack.control.addFault({ action: "ModifySpotFleetRequest", code: "UnauthorizedOperation" });
    await stack.advance(MINUTE);
    expect(await drifted(stack)).toMatchObject({ status: "True", reason: "CapacityChanged" });
    mend();
    await stack.advance(3 * MINUTE);
    expect(stack.live()).toMatchObject([{ id, fulfilledCapacity: 4 }, { id: successor }]);
    expect((await drifted(stack))?.status).toBe("False");
  });

  test("is reported but left while paused, and healed on resume", async () => {
    const { stack, id } = await newImageHangs({}, SCANS);
    await stack.api("POST", "/fleets/web/pause");
    resizeOutside(stack, id, 1);
    stack.simulator.resetCalls();
    await stack.advance(90 * SECOND);
    expect([stack.writes(), (await drifted(stack))?.status]).toEqual([[], "True"]);
    await stack.api("POST", "/fleets/web/resume");
    await stack.advance(AT_ONCE);
    expect(images(stack)).toEqual(Array(4).fill(AMI));
  });

  test("has volume_tags put on its new instances", async () => {
    const { stack } = await newImageHangs({}, undefined, { volume_tags: { disk: "1" } });
    stack.control.interrupt(stack.running()[0]?.id ?? "");
    await stack.advance(95 * SECOND);
    expect(stack.running().map(({ volumes }) => volumes[0]?.tags)).toEqual(Array(4).fill({ disk: "1" }));
  });

  test("has its instances' tags put back", async () => {
    const { stack } = await newImageHangs({}, SCANS, { tags: { Name: "worker" } });
    stack.simulator.call("DeleteTags", { Resources: [stack.running()[0]?.id ?? ""], Tags: [{ Key: "Name" }] });
    await stack.advance(95 * SECOND);
    expect(stack.running().map(({ tags }) => tags.Name)).toEqual(Array(4).fill("worker"));
  });

  test("is covered by the On-Demand fallback, which is handed back", async () => {
    const stack = await newStack(SCANS);
    const covered = { target_capacity: 4, on_demand_fallback: { after: "1m", max_capacity: 2 } };
    const id = idOf(await stack.apply("web", templateFleet(covered)));
    stack.control.hold("submitted");
    await stack.put("web", templateFleet({ ...covered, allocation_strategy: "diversified" }));
    await stack.advance(10 * SECOND);
    const refill = stack.control.emptyPools();
    for (const lost of stack.running().slice(0, 2)) stack.control.interrupt(lost.id);
    await stack.advance(2 * MINUTE);
    expect(stack.simulator.fleet(id)).toMatchObject({ fulfilledCapacity: 4, onDemandFulfilledCapacity: 2 });
    expect(condition(await stack.get("web"), "OnDemandFallback")?.status).toBe("True");
    refill();
    await stack.advance(2 * MINUTE);
    expect(stack.simulator.fleet(id)).toMatchObject({ fulfilledCapacity: 4, onDemandTargetCapacity: 0 });
    expect(await stack.reasons("web")).not.toContain("Drifted");
  });

  test("is replaced all the same after a repair", async () => {
    const { stack, id, successor, refill } = await newImageHangs();
    resizeOutside(stack, id, 1);
    await stack.advance(AT_ONCE);
    const capacity = stack.watchCapacity();
    refill();
    expect((await stack.settle("web")).status).toMatchObject({ phase: "active", id: successor });
    expect([capacity.least, (await drifted(stack))?.status]).toEqual([4, "False"]);
  });
});

describe("when the serving fleet is lost", () => {
  test.each([
    { how: "is cancelled", lose: (stack: Stack, id: string) => cancelOutside(stack, id), within: 15 * SECOND },
    { how: "fails", lose: (stack: Stack, id: string) => stack.control.markFailed(id), within: 45 * SECOND },
  ])("as it $how, an empty successor gives way to the old spec, and is tried later", async ({ lose, within }) => {
    const { stack, id, successor, refill } = await newImageHangs({}, SCANS);
    await stack.advance(2 * MINUTE);
    lose(stack, id);
    await stack.advance(within);
    expect(images(stack)).toEqual(Array(4).fill(AMI));
    expect(stack.live().map((one) => one.id)).not.toContain(successor);

    const capacity = stack.watchCapacity();
    refill();
    await stack.advance(5 * MINUTE);
    expect((await stack.get("web")).status).toMatchObject({ phase: "active", failure: null });
    expect([images(stack), capacity.least]).toEqual([Array(4).fill(OTHER_AMI), 4]);
  });

  test("a successor that has only just been requested is given time to fill", async () => {
    const stack = await newStack(SCANS);
    const id = idOf(await stack.apply("web", fleet()));
    stack.control.setTimings({ launchMs: 20 * SECOND });
    await stack.put("web", fleet({}, { ami: OTHER_AMI }));
    await stack.advance(5 * SECOND);
    cancelOutside(stack, id);
    await stack.advance(30 * SECOND);
    expect([images(stack), stack.simulator.fleets().length]).toEqual([[OTHER_AMI, OTHER_AMI], 2]);
  });

  test("under `report` the old spec gets no new fleet", async () => {
    const { stack, id } = await newImageHangs({ drift_policy: "report" }, SCANS);
    cancelOutside(stack, id);
    await stack.advance(2 * MINUTE);
    expect(images(stack)).toEqual([]);
  });
});

describe("a successor", () => {
  test.each([9, 0])("that is resized to %i from outside is put back, and does not take over", async (size) => {
    const { stack, id, successor } = await newImageHangs();
    resizeOutside(stack, successor, size);
    await stack.advance(WITHOUT_AN_EVENT);
    expect(stack.live()).toMatchObject([
      { id, fulfilledCapacity: 4 },
      { id: successor, targetCapacity: 4 },
    ]);
  });

  test.each([
    { whose: "ours", fields: {}, capacity: 4 },
    { whose: "ignored", fields: { ignore_changes: ["target_capacity"] }, capacity: 7 },
  ])(
    "that times out while the old fleet is being resized is cancelled; capacity is $whose, and ends at $capacity",
    async ({ fields, capacity }) => {
      const { stack, id, successor } = await newImageHangs({ ...fields, timeouts: { create: "100s" } });
      const release = stack.control.hold("modifying", id);
      resizeOutside(stack, id, 7);
      await stack.advance(45 * SECOND);
      expect(stack.simulator.fleet(successor)?.state).toBe("cancelled");
      release();
      await stack.advance(AT_ONCE);
      expect(stack.live()).toMatchObject([{ id, targetCapacity: capacity, fulfilledCapacity: capacity }]);
      expect((await stack.get("web")).status).toMatchObject({ phase: "failed", id, failure: { reason: "Timeout" } });
    },
  );

  const group = "arn:aws:elasticloadbalancing:us-east-1:111122223333:targetgroup/web/0123456789abcdef";
  test.each([
    { while: "drains", fields: { target_group_arns: [group], draining_timeout: "10m" } },
    { while: "cannot be cancelled", fields: {} },
  ])("is healed at once while the old fleet $while", async ({ fields }) => {
    const stack = await newStack();
    await stack.apply("web", fleet(fields));
    stack.control.failCancels();
    await stack.put("web", fleet(fields, { ami: OTHER_AMI }));
    await stack.advance(2 * MINUTE);
    resizeOutside(stack, stack.live()[1]?.id ?? "", 1);
    await stack.advance(AT_ONCE);
    expect(stack.live()[1]).toMatchObject({ targetCapacity: 2, fulfilledCapacity: 2 });
  });
});

test("a single instance has its tags put back while its successor hangs", async () => {
  const stack = await newStack({ ...SCANS, kind: "instance" });
  const box = (ami: string) => ({ ami, instance_type: "m5.large", tags: { team: "red" } });
  const request = idOf(await stack.apply("box", box(AMI)));
  stack.control.emptyPools({ imageId: OTHER_AMI });
  await stack.put("box", box(OTHER_AMI));
  await stack.advance(2 * MINUTE);
  stack.simulator.call("DeleteTags", { Resources: [request, stack.running()[0]?.id ?? ""], Tags: [{ Key: "team" }] });
  await stack.advance(95 * SECOND);
  expect([stack.simulator.spotRequests()[0]?.tags.team, stack.running()[0]?.tags.team]).toEqual(["red", "red"]);
});
