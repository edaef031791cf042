import { expect, test } from "vitest";
import { type Cohort, forecast, type Machine, type Takeover } from "../../src/core/rollout/forecast.ts";

const SMALL: Machine = { units: 1, vcpus: 2, family: "Standard" };
const running = (count: number, fields: Partial<Cohort> = {}): Cohort => ({
  ...SMALL,
  onDemand: false,
  count,
  ...fields,
});
const wanting = (total: number, onDemand = 0) => ({ wanted: { total, onDemand } });
const limits = (surge: number, unavailable = 0) => ({ surge: { units: surge }, unavailable: { units: unavailable } });

const TEN: Takeover = {
  ...wanting(10),
  surge: { percent: 100 },
  unavailable: { units: 0 },
  old: [running(10)],
  oldTarget: 10,
  current: [],
  manner: "batches",
};

type Row = [when: string, given: Partial<Takeover> & { machine?: Partial<Machine> }, want: number[]];

// Batches, peak instances, peak vCPUs, least ready.
test.each<Row>([
  ["nothing is set", {}, [1, 20, 40, 10]],
  ["there is nothing to replace", { old: [], oldTarget: 0, manner: "new-whole" }, [1, 10, 20, 0]],
  ["the surge is 20%", { surge: { percent: 20 } }, [5, 12, 24, 10]],
  ["the last batch is smaller", limits(3), [4, 13, 26, 10]],
  ["old instances go first", limits(0, 3), [4, 10, 20, 7]],
  ["both limits make room", limits(1, 2), [4, 11, 22, 8]],
  ["all may go first", limits(0, 10), [1, 10, 20, 0]],
  ["both limits round to nothing", { ...limits(0), unavailable: { percent: 5 } }, [10, 11, 22, 10]],
  ["the fleet grows too", { ...limits(2), ...wanting(20) }, [5, 22, 44, 10]],
  ["the fleet shrinks too", { ...limits(1), ...wanting(4) }, [4, 11, 22, 4]],
  ["nothing is wanted", wanting(0), [0, 10, 20, 0]],
  ["the old fleet is short", { ...limits(2), old: [running(6)] }, [5, 12, 24, 6]],
  ["the new type is larger", { ...limits(2), machine: { vcpus: 8 } }, [5, 12, 84, 10]],
  ["the new type has another quota", { ...limits(2), machine: { family: "P" } }, [5, 12, 20, 10]],
  ["a new instance outweighs the surge", { ...limits(1), machine: { units: 4 } }, [3, 11, 22, 10]],
  ["an old instance outweighs the surge", { ...limits(1), old: [running(2, { units: 5 })] }, [2, 11, 22, 10]],
  ["weights are fractions", { old: [running(100, { units: 0.1 })], machine: { units: 0.1 } }, [1, 200, 400, 10]],
  [
    "On-Demand instances use no Spot quota",
    { ...wanting(10, 4), old: [running(4, { onDemand: true }), running(6)] },
    [1, 20, 24, 10],
  ],
  ["the old fleet can only go whole", { ...limits(2), manner: "old-whole" }, [1, 20, 40, 10]],
  ["the new fleet can only come whole", { ...limits(2), manner: "new-whole" }, [1, 20, 40, 10]],
  ["one fleet is refreshed", { ...limits(2), manner: "refresh" }, [5, 12, 24, 10]],
  ["only some are outdated", { manner: "refresh", old: [running(3)], current: [running(7)] }, [1, 13, 26, 10]],
  [
    "ten thousand go one by one",
    { ...limits(1), ...wanting(10_000), old: [running(10_000)], oldTarget: 10_000 },
    [10_000, 10_001, 20_002, 10_000],
  ],
])("when %s", (_, { machine, ...given }, want) => {
  const { batches, peakInstances, peakVcpus, leastReady } = forecast({ ...TEN, ...given }, { ...SMALL, ...machine });
  expect([batches, peakInstances, peakVcpus, leastReady]).toEqual(want);
});
