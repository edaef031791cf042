// The other side of each point on which the fallback relies, and which AWS does not document.
import { describe, expect, test } from "vitest";
import type { Behaviour } from "../../src/simulator/index.ts";
import { condition, newStack, type Stack, templateFleet } from "../support/fleets.ts";
import { BALANCED } from "../support/rollouts.ts";
import { MINUTE, SECOND } from "../support/stack.ts";

const COVERED = { target_capacity: 2, on_demand_fallback: { after: "20s", max_capacity: 2 } };
const LAUNCHING: { side: string; behaviour: Partial<Behaviour>; fields?: object }[] = [
  { side: "FulfilledCapacity leaves On-Demand units out", behaviour: { fulfilledIncludesOnDemand: false } },
  { side: "On-Demand instances lack the fleet's tag", behaviour: { tagsOnDemandWithFleet: false }, fields: BALANCED },
  { side: "a lower target ends no On-Demand instance", behaviour: { scaleInEndsOnDemand: false } },
  { side: "a fleet registers a drained target again", behaviour: { fleetRegistersAgain: true }, fields: BALANCED },
];
const NONE_IN_ERROR = { side: "a fleet in error launches no On-Demand", behaviour: { launchesOnDemandInError: false } };
const ALL_BUT_THAT = {
  side: "the first four hold at once",
  behaviour: Object.assign({}, ...LAUNCHING.map(({ behaviour }) => behaviour)),
  fields: BALANCED,
};

const mix = (stack: Stack) =>
  ["spot", "on-demand"].map((lifecycle) => stack.running().filter((one) => one.lifecycle === lifecycle).length);

async function serving(behaviour: Partial<Behaviour>, spec: object) {
  const stack = await newStack({ scanIntervalSeconds: 60, simulator: { behaviour } });
  await stack.apply("web", spec);
  await stack.advance(15 * SECOND);
  return stack;
}

async function shortOfOne(behaviour: Partial<Behaviour>, fields: object = {}) {
  const stack = await serving(behaviour, templateFleet({ ...COVERED, ...fields }));
  const refill = stack.control.emptyPools();
  stack.control.interrupt(stack.running()[0]?.id ?? "");
  await stack.advance(2 * MINUTE);
  return { stack, refill };
}

/** The status shows what runs, and a scan finds nothing to do. */
async function expectTrueAndQuiet(stack: Stack) {
  await stack.idle();
  const [writes, executions] = [stack.writes().length, stack.executions.length];
  await stack.scan();
  const { status } = await stack.get("web");
  const ids = (instances: { id: string }[] = []) => instances.map(({ id }) => id).sort();
  expect(ids(status.observed?.instances)).toEqual(ids(stack.running()));
  expect([status.phase, status.observed?.fulfilled_capacity]).toEqual(["active", stack.running().length]);
  expect([stack.writes().length, stack.executions.length, stack.live().length]).toEqual([writes, executions, 1]);
  expect(stack.errors()).toEqual([]);
}

/** Those that we ended with no drain. A fleet that registers them again leaves no moment at which they are out. */
function undrained(stack: Stack) {
  const drained = JSON.stringify(stack.sent("DeregisterTargets"));
  return stack.simulator
    .instances()
    .filter((one) => one.endedWhileRegistered && one.endedBy !== "interruption" && !drained.includes(one.id));
}

describe("a fallback and its hand-back", () => {
  test.each([...LAUNCHING, ALL_BUT_THAT])("work when $side", async ({ behaviour, fields }) => {
    const { stack, refill } = await shortOfOne(behaviour, fields);
    expect(mix(stack)).toEqual([1, 1]);
    expect(condition(await stack.get("web"), "OnDemandFallback")).toMatchObject({
      status: "True",
      reason: "SpotShortfall",
    });
    await expectTrueAndQuiet(stack);

    const capacity = stack.watchCapacity();
    refill();
    await stack.advance(6 * MINUTE);
    expect([mix(stack), capacity.least, undrained(stack)]).toEqual([[2, 0], 2, []]);
    expect(stack.simulator.fleets()).toMatchObject([{ targetCapacity: 2, onDemandTargetCapacity: 0 }]);
    await expectTrueAndQuiet(stack);
  });

  test(`say that nothing covers when ${NONE_IN_ERROR.side}`, async () => {
    const { stack, refill } = await shortOfOne(NONE_IN_ERROR.behaviour);
    // Past the time after which any other error would bring a new fleet.
    await stack.advance(5 * MINUTE);
    const short = await stack.get("web");
    expect([mix(stack), condition(short, "Fulfilled")?.status]).toEqual([[1, 0], "False"]);
    expect(condition(short, "OnDemandFallback")).toMatchObject({
      reason: "NotLaunched",
      message: expect.stringContaining("launched 0 of the 1"),
    });
    expect(stack.sent("ModifySpotFleetRequest")).toHaveLength(1);

    refill();
    await stack.advance(3 * MINUTE);
    expect([mix(stack), stack.simulator.fleets().length]).toEqual([[2, 0], 1]);
    await expectTrueAndQuiet(stack);
  });

  test("say that the cover is left when the stack may not terminate it", async () => {
    const { stack, refill } = await shortOfOne({ tagsOnDemandWithFleet: false }, BALANCED);
    stack.control.addFault({ action: "TerminateInstances", code: "UnauthorizedOperation" });
    refill();
    await stack.advance(2 * MINUTE);
    expect(mix(stack)).toEqual([2, 1]);
    expect(condition(await stack.get("web"), "CleanedUp")?.status).toBe("False");
  });
});

describe("a rollout of a fleet with On-Demand units", () => {
  const sides: typeof LAUNCHING = [...LAUNCHING, NONE_IN_ERROR, ALL_BUT_THAT];
  test.each(sides)("works in batches when $side", async ({ behaviour, fields }) => {
    const spec = templateFleet({
      target_capacity: 3,
      on_demand_target_capacity: 2,
      rollout: { max_surge: 1 },
      ...fields,
    });
    const stack = await serving(behaviour, spec);
    const capacity = stack.watchCapacity();
    await stack.apply("web", { ...spec, allocation_strategy: "diversified" });
    await stack.advance(15 * SECOND);
    expect([mix(stack), capacity.least, undrained(stack)]).toEqual([[1, 2], 3, []]);
    expect(stack.simulator.fleets()).toMatchObject([{ state: "cancelled" }, { state: "active" }]);
    await expectTrueAndQuiet(stack);
  });
});

test("a quiet scan asks nothing about a single fleet, on the usual side", async () => {
  const stack = await serving({}, templateFleet({ on_demand_target_capacity: 1 }));
  await stack.apply("spot", templateFleet());
  await stack.idle();
  stack.simulator.resetCalls();
  await stack.scan();
  // The instances that run, and those that EC2 has taken back.
  expect(stack.simulator.counts).toMatchObject({ DescribeSpotFleetRequests: 1, DescribeInstances: 2 });
  expect(stack.simulator.counts.DescribeSpotFleetInstances).toBeUndefined();
});
