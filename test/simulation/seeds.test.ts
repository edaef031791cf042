import { expect, test } from "vitest";
import { describeFailure } from "../../checks/simulation/report.ts";
import { runSeed } from "../../checks/simulation/run.ts";

const BATCH = 50;

test.each([1, 51, 101, 151])("the 50 seeds from %i keep every invariant, under real faults", async (from) => {
  const outcomes = [];
  for (let seed = from; seed < from + BATCH; seed++) outcomes.push(await runSeed(seed));

  expect(outcomes.filter(({ violation }) => violation).map((outcome) => describeFailure(outcome))).toEqual([]);
  const kinds = outcomes.flatMap(({ totals }) => Object.values(totals).flatMap((group) => Object.keys(group)));
  expect([...new Set(kinds)]).toEqual(
    expect.arrayContaining([
      "crash before a call",
      "crash after a call",
      "reply lost",
      "throttled",
      "table write failed",
      "Lambda delivered twice",
      "event dropped",
      "ready instances taken away",
      "instances ended after draining",
      "requests and raises",
    ]),
  );
});
