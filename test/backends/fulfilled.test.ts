import { expect, test } from "vitest";
import { isInDoubt, type Weights, weightsOf, wholeCount } from "../../src/backends/spot-fleet/fulfilled.ts";
import type { Observed } from "../../src/model/observation.ts";

/** A fleet that is asked for 4 Spot units and 2 On-Demand ones, and has the On-Demand ones. */
function counting(fulfilled: number, rest: Partial<Observed> = {}): Observed {
  return {
    state: "active",
    reportedState: "active",
    target: 6,
    onDemandTarget: 2,
    onDemandFulfilled: 2,
    fulfilled,
    ...rest,
  };
}

const PLAIN: Weights = [];
const HEAVY: Weights = [
  { type: "m5.large", units: 2 },
  { type: "c5.large", units: 1 },
];
const MIXED: Weights = [{ type: "m5.large", units: 2 }, { units: 1 }];
const HANDING_BACK = { target: 4, onDemandTarget: 0 };

test.each([
  { when: "it is full", observed: counting(6), weights: PLAIN, spot: 4, want: 6 },
  { when: "it is less than the On-Demand units", observed: counting(1), weights: PLAIN, spot: 0, want: 3 },
  { when: "Spot is short", observed: counting(4), weights: PLAIN, spot: 2, want: 4 },
  { when: "Spot instances make up all of it", observed: counting(4), weights: PLAIN, spot: 4, want: 6 },
  { when: "they make up a short count", observed: counting(2), weights: PLAIN, spot: 2, want: 4 },
  { when: "they do by weight", observed: counting(4), weights: HEAVY, spot: 2, want: 6 },
  { when: "they might by weight", observed: counting(4), weights: MIXED, spot: 2, want: 4 },
  { when: "cover is being handed back", observed: counting(4, HANDING_BACK), weights: PLAIN, spot: 4, want: 6 },
  { when: "a fleet of vCPUs is fulfilled", observed: counting(4, { activity: "fulfilled" }), spot: 0, want: 6 },
  { when: "a fleet of vCPUs is in error", observed: counting(4, { activity: "error" }), spot: 4, want: 4 },
])("EC2's count comes to $want when $when", ({ observed, weights, spot, want }) => {
  expect(wholeCount(observed, weights, Array(spot).fill("m5.large"))).toBe(want);
});

test.each([
  { when: "is full", observed: counting(6), want: false },
  { when: "has no On-Demand units", observed: counting(1, { onDemandFulfilled: 0 }), want: false },
  { when: "counts less than its On-Demand units", observed: counting(1), want: false },
  { when: "seems short of Spot", observed: counting(4), want: true },
])("a fleet that $when is worth a call: $want", ({ observed, want }) => {
  expect(isInDoubt(observed)).toBe(want);
});

test("weights come from the overrides, unless a unit is a vCPU", () => {
  const Overrides = [{ InstanceType: "m5.large", WeightedCapacity: 2 }, {}] as const;
  const config = { IamFleetRole: "", TargetCapacity: 1, LaunchTemplateConfigs: [{ Overrides: [...Overrides] }] };
  expect([weightsOf(config), weightsOf({ ...config, TargetCapacityUnitType: "vcpu" })]).toEqual([MIXED, undefined]);
});
