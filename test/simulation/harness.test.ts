import { expect, test } from "vitest";
import { MemoryTable } from "../../checks/simulation/memory-table.ts";
import { runSeed } from "../../checks/simulation/run.ts";

test("a seed replays exactly, whatever ran in between", async () => {
  const replay = (seed: number) => runSeed(seed, { trace: true, verbose: true });
  const [first, other] = [await replay(12), await replay(13)];

  expect(first.timeline.length).toBeGreaterThan(50);
  expect(other.timeline).not.toEqual(first.timeline);
  expect([await replay(12), await replay(13)]).toEqual([first, other]);
});

// `from` is a seed that shows it today. The search goes on from there, since any change reshuffles the seeds.
test.each([
  { sabotage: "no-client-token", invariant: "one-per-generation", from: 4 },
  { sabotage: "no-fencing", invariant: "no-lost-submission", from: 1 },
  { sabotage: "no-health-gate", invariant: "no-gap", from: 39 },
  { sabotage: "no-drain-wait", invariant: "drain-first", from: 39 },
  { sabotage: "no-kept-excess", invariant: "drain-first", from: 39 },
  { sabotage: "no-recall", invariant: "converges", from: 118 },
  { sabotage: "no-ceiling", invariant: "within-surge", from: 39 },
  { sabotage: "no-table-id", invariant: "restore", from: 41 },
  { sabotage: "no-history", invariant: "runs-once", from: 215 },
  { sabotage: "no-repair-count", invariant: "no-fight", from: 322 },
  { sabotage: "no-version-in-use", invariant: "templates-in-use", from: 21 },
  { sabotage: "no-pruning", invariant: "templates-tidy", from: 31 },
  { sabotage: "no-alarm-action", invariant: "scaling-follows", from: 5 },
] as const)("$sabotage breaks $invariant in a seed that passes without it", async ({ sabotage, invariant, from }) => {
  let caught: number | undefined;
  for (let seed = from; seed < from + 150 && caught === undefined; seed++) {
    const { violation } = await runSeed(seed, { sabotage });
    if (violation?.invariant === invariant && !(await runSeed(seed)).violation) caught = seed;
  }
  expect(caught).toBeDefined();
});

test("the table refuses an item over DynamoDB's size limit", () => {
  const table = new MemoryTable();
  expect(table.put({ pk: "a", sk: "b", body: "x".repeat(399 * 1024) })).toBe(true);
  expect(() => table.put({ pk: "a", sk: "b", body: "x".repeat(400 * 1024) })).toThrow(/size/);
});
