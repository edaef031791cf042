// Today's code, opened on snapshots that a release made (see checks/fixtures/main.ts). None may be edited.
import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { startExecution } from "../../src/local/execution.ts";
import { createSimulator } from "../../src/simulator/index.ts";
import { startTestStack } from "../support/stack.ts";
import { useVirtualTime } from "../support/virtual-time.ts";
import {
  answersOf,
  type Course,
  continueExecutions,
  goOn,
  type Machine,
  readBundles,
  type Snapshot,
  withOpened,
} from "./snapshot.ts";
import { isTooSoon, unexpectedWrites } from "./snapshot-effects.ts";

const FIXTURES = "test/store/fixtures";
const today = { startTestStack, useVirtualTime, createSimulator, startExecution };

/** The release did not price On-Demand instances. */
const priced = (answers: Snapshot["answers"]) =>
  JSON.parse(JSON.stringify(answers), (_, value) =>
    value?.note?.endsWith("On-Demand part is not priced.") ? { hourly_usd: expect.any(Number) } : value,
  );

/** Where the release's answer was wrong or lacking. */
const CORRECTED: Record<string, (answers: Snapshot["answers"]) => unknown> = {
  "on-demand-cover-steady": priced,
  "on-demand-hand-back-pending": priced,
  // A delete past its timeout had no failure, and so was waited for without end.
  "deleting-overdue": (answers) =>
    JSON.parse(JSON.stringify(answers), (key, value) => {
      if (key === "failure") return { reason: "Timeout" };
      const isAboutTimeout = typeof value === "string" && value.startsWith("The delete timeout");
      return isAboutTimeout ? expect.stringContaining("The delete timeout") : value;
    }),
};

function expectNoHarm(course: Course, ...released: [Course, ...Course[]]) {
  expect.soft(unexpectedWrites(course.writes, ...released.map(({ writes }) => writes))).toEqual([]);
  expect.soft(course.outcome).toEqual(released[0].outcome);
  expect.soft(course.fewestInstances, "the fewest instances").toBeGreaterThanOrEqual(released[0].fewestInstances);
}

describe.each(readdirSync(FIXTURES).filter((name) => name.endsWith("-snapshots")))("%s", (directory) => {
  const machine: Machine = JSON.parse(readFileSync(`${FIXTURES}/${directory}/machine.json`, "utf8"));

  for (const [name, snapshot] of readBundles(`${FIXTURES}/${directory}`).flatMap((bundle) => Object.entries(bundle))) {
    const { answers, restarted, continued } = snapshot;

    if (!snapshot.sameTable)
      test(`${name} opens whole, and goes on as the release did`, () =>
        withOpened(today, snapshot, async (stack) => {
          expect.soft(await answersOf(stack, snapshot)).toMatchObject(CORRECTED[name]?.(answers) ?? answers);
          const course = await goOn(stack, snapshot);
          expectNoHarm(course, restarted);
          const [first, released] = [course.firstExecution, restarted.firstExecution];
          const needless = first !== null && (released === null || isTooSoon(first, released));
          expect(needless, `an execution at ${first} s, when the release was at rest`).toBe(false);
        }));

    if (continued)
      test(`${name} takes no harm from the release's execution`, () =>
        withOpened(today, snapshot, async (stack) => {
          const course = await goOn(stack, snapshot, () => continueExecutions(today, stack, snapshot, machine));
          expect.soft(course.endings).toEqual(snapshot.executions.map(() => "SUCCEEDED"));
          // The old execution may finish the work, or step aside for a new one.
          expectNoHarm(course, continued, restarted);
        }));
  }
});
