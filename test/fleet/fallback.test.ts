import { describe, expect, test } from "vitest";
import { cancelOutside, condition, newStack, resizeOutside, type Stack, templateFleet } from "../support/fleets.ts";
import { MINUTE, SECOND } from "../support/stack.ts";

const spec = (fields: object = {}) =>
  templateFleet({ target_capacity: 4, on_demand_fallback: { after: "2m", max_capacity: 2 }, ...fields });
const mix = (stack: Stack) =>
  ["spot", "on-demand"].map((lifecycle) => stack.running().filter((one) => one.lifecycle === lifecycle).length);

async function shortOf(lost: number, fields: object = {}) {
  const stack = await newStack({ scanIntervalSeconds: 60 });
  await stack.apply("web", spec(fields));
  const refill = stack.control.emptyPools();
  for (const { id } of stack.running().slice(0, lost)) stack.control.interrupt(id);
  return { stack, refill };
}

describe("On-Demand fallback", () => {
  test.each(["heal", "report"])(
    "covers a lasting shortfall and hands it back with no gap, and is no drift under %s",
    async (drift_policy) => {
      const { stack, refill } = await shortOf(2, { drift_policy });
      await stack.advance(110 * SECOND);
      expect(mix(stack)).toEqual([2, 0]);
      await stack.advance(5 * MINUTE);
      expect(mix(stack)).toEqual([2, 2]);
      expect(condition(await stack.get("web"), "OnDemandFallback")?.status).toBe("True");
      expect((await stack.plan("web", spec({ drift_policy }))).action).toBe("none");

      const capacity = stack.watchCapacity();
      refill();
      await stack.advance(MINUTE);
      expect(mix(stack)).toEqual([4, 2]);
      await stack.advance(5 * MINUTE);
      expect([mix(stack), capacity.least]).toEqual([[4, 0], 4]);
      expect(stack.sent("ModifySpotFleetRequest")).toHaveLength(2);
      expect(await stack.reasons("web")).not.toContain("Drifted");
    },
  );

  test("stops at max_capacity, and ends at once when it is taken out of the spec", async () => {
    const { stack } = await shortOf(4);
    await stack.advance(10 * MINUTE);
    expect(mix(stack)).toEqual([0, 2]);
    await stack.apply("web", spec({ on_demand_fallback: null }));
    expect(stack.live()).toMatchObject([{ targetCapacity: 4, onDemandTargetCapacity: 0 }]);
  });

  test("does not take a scale-down behind our back for a shortfall", async () => {
    const { stack } = await shortOf(0, { drift_policy: "report" });
    resizeOutside(stack, stack.live()[0]?.id ?? "", 1);
    await stack.advance(10 * MINUTE);
    expect(mix(stack)).toEqual([1, 0]);
  });

  test("does not flap when Spot comes and goes", async () => {
    const { stack, refill } = await shortOf(1);
    await stack.advance(5 * MINUTE);
    refill();
    for (let round = 0; round < 4; round++) {
      await stack.advance(MINUTE);
      const again = stack.control.emptyPools();
      stack.control.interrupt(stack.running().find((one) => one.lifecycle === "spot")?.id ?? "");
      await stack.advance(MINUTE);
      again();
    }
    expect(stack.sent("ModifySpotFleetRequest")).toHaveLength(1);
  });

  test("lets a replacement finish while there is no Spot capacity", async () => {
    const covered = { on_demand_fallback: { after: "1m", max_capacity: 4 } };
    const { stack } = await shortOf(4, covered);
    await stack.advance(5 * MINUTE);
    const capacity = stack.watchCapacity();
    expect((await stack.apply("web", spec({ ...covered, allocation_strategy: "diversified" }))).status.phase).toBe(
      "active",
    );
    expect([stack.live().length, capacity.least]).toEqual([1, 4]);
  });

  const SIX = { target_capacity: 6, on_demand_fallback: { after: "15m", max_capacity: 6 } };
  async function covered() {
    const { stack, refill } = await shortOf(6, SIX);
    await stack.advance(20 * MINUTE);
    expect(mix(stack)).toEqual([0, 6]);
    return { stack, refill };
  }

  const BOTH = { ignore_changes: ["target_capacity", "on_demand_target_capacity"] };
  test.each([
    ["ignore_changes on both capacities", BOTH],
    ["that, in a new fleet", { ...BOTH, allocation_strategy: "diversified" }],
    ["that, under `report`", { ...BOTH, drift_policy: "report" }],
    ["an autoscaler", { autoscaling: { min_capacity: 1, max_capacity: 20 } }],
  ])("is undone when its place is taken by %s", async (_, fields) => {
    const { stack, refill } = await covered();
    const edited = spec({ ...SIX, on_demand_fallback: null, ...fields });
    expect((await stack.plan("web", edited)).target_capacity).toEqual({ from: 6, to: 6 });
    await stack.put("web", edited);
    await stack.advance(MINUTE);
    refill();
    await stack.advance(5 * MINUTE);
    expect(stack.live()).toMatchObject([{ targetCapacity: 6, onDemandTargetCapacity: 0 }]);
    expect(mix(stack)).toEqual([6, 0]);
  });

  test("carries over to the fleet that heals a cancelled one", async () => {
    const { stack } = await covered();
    cancelOutside(stack, stack.live()[0]?.id ?? "");
    await stack.advance(MINUTE);
    expect([mix(stack), stack.live().length]).toEqual([[0, 6], 1]);
  });

  test("carries over to a replacement whose timeout is shorter than `after`, and is in the plan's cost", async () => {
    const { stack } = await covered();
    const edited = spec({ ...SIX, allocation_strategy: "diversified" });
    expect((await stack.plan("web", edited)).cost).toEqual({
      from: { hourly_usd: 0.576 },
      to: { hourly_usd: 0.576, note: expect.stringContaining("6 On-Demand units of cover") },
    });
    const capacity = stack.watchCapacity();
    expect((await stack.apply("web", edited)).status.phase).toBe("active");
    expect([mix(stack), capacity.least]).toEqual([[0, 6], 6]);
  });
});
