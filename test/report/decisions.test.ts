import { expect, test } from "vitest";
import { laidOut } from "../../src/commands/report/stretches.ts";
import { remembered } from "../../src/core/interruptions.ts";
import { canMerge, merged, reportedTags } from "../../src/model/meter.ts";
import type { Table } from "../../src/runtime/table.ts";
import type { Spec } from "../../src/spec/index.ts";
import { readUsage } from "../../src/store/usage.ts";
import { MINUTE } from "../support/stack.ts";

const meter = { spec: "s", since: 10 * MINUTE, counts: { a: 4 } };

test("merged changes keep the mean of each pool", () => {
  const twice = merged(merged(meter, { a: 1, b: 2 }, 20 * MINUTE), {}, 50 * MINUTE);
  const earlier = { from: 10 * MINUTE, to: 50 * MINUTE, counts: { a: 1.75, b: 1.5 } };
  expect(twice).toEqual({ spec: "s", since: 50 * MINUTE, counts: {}, earlier });
  expect([59, 60].map((minute) => canMerge(twice, minute * MINUTE))).toEqual([true, false]);
});

test("a clock that is behind the last change takes no time back", () => {
  expect(merged(meter, { a: 1 }, 9 * MINUTE)).toEqual({ ...meter, counts: { a: 1 } });
});

test.each([
  {
    when: "they follow each other",
    filed: [
      [5, 9],
      [0, 5],
    ],
    want: [
      [2, 5],
      [5, 9],
    ],
  },
  {
    when: "a failed write was tried again later",
    filed: [
      [0, 6],
      [0, 4],
      [6, 9],
    ],
    want: [
      [2, 6],
      [6, 9],
    ],
  },
  {
    when: "a failed write came after the one that won",
    filed: [
      [0, 4],
      [0, 6],
      [4, 9],
    ],
    want: [
      [2, 4],
      [4, 9],
    ],
  },
  {
    when: "the record is still open",
    filed: [
      [3, 4],
      [3, 30],
    ],
    want: [[3, 20]],
  },
  { when: "it ended before the period", filed: [[0, 2]], want: [] },
])("entries count each moment once when $when", ({ filed, want }) => {
  const owner = { kind: "fleet", name: "web", uid: "u", tags: {} } as const;
  const entries = filed.map(([from = 0, to = 0]) => ({ ...owner, spans: [{ from, to, counts: {} }] }));
  const life = laidOut(entries, { since: 2, until: 20 }).get("u") ?? [];
  expect(life.flatMap(({ spans }) => spans.map(({ from, to }) => [from, to]))).toEqual(want);
});

test.each([
  { when: "EC2 lists it", before: null, listed: true, want: { i: null } },
  { when: "a read leaves it out", before: null, listed: false, want: { i: 20 * MINUTE } },
  { when: "the next read has it again", before: 19 * MINUTE, listed: true, want: { i: null } },
  { when: "it has been missing for a while", before: 11 * MINUTE, listed: false, want: { i: 11 * MINUTE } },
  { when: "no stale read can show it any more", before: 10 * MINUTE, listed: false, want: {} },
])("what is remembered of a counted instance when $when", ({ before, listed, want }) => {
  const judged = { round: 1, instances: { i: before } };
  expect(remembered(judged, new Set(listed ? ["i"] : []), [], 20 * MINUTE)).toEqual(want);
});

test("an instance tag counts if every instance gets it, and the resource's own comes first", () => {
  const launch_specification = [
    { tags: { all: "1", some: "1", team: "x" } },
    { tags: { all: "1", some: "2", team: "x" } },
  ];
  const spec = { fleet_type: "maintain", tags: { team: "y" }, launch_specification } as unknown as Spec;
  expect(reportedTags(spec)).toEqual({ all: "1", team: "y" });
});

test("usage is read page by page, and given up on once there is too much", async () => {
  let pages = 0;
  const query = async () => ({ items: [{ format: 1, body: "{}" }], next: ++pages % 10 ? "more" : undefined });
  const table = { query } as unknown as Table;
  expect(await readUsage(table, 0, MINUTE, 10)).toHaveLength(10);
  expect([await readUsage(table, 0, MINUTE, 3), pages]).toEqual([undefined, 14]);
});
