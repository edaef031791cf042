import { describe, expect, test } from "vitest";
import { condition, newStack, resizeOutside, type Stack, templateFleet } from "../support/fleets.ts";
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
});
