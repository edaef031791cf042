import { describe, expect, test } from "vitest";
import { nextCover } from "../../src/core/capacity/cover.ts";
import { nextLull, type Standing } from "../../src/core/capacity/lull.ts";
import { coverFor } from "../../src/core/capacity/shortfall.ts";
import type { Cover } from "../../src/model/capacity.ts";
import type { Serving } from "../../src/model/fleet.ts";
import type { Observed } from "../../src/model/observation.ts";
import { check, type Row } from "./outcome.ts";
import {
  ago,
  applied,
  CANCELLED,
  FALLBACK,
  frozen,
  type Given,
  hash,
  MINUTE,
  NOW,
  observed,
  patchTo,
  REPORT,
  replacing,
  running,
  SECOND,
  serving,
  wrote,
} from "./support.ts";

const rising = (units: number, ms: number): Cover => ({ units, trend: { direction: "up", since: ago(ms) } });
const falling = (units: number, ms: number): Cover => ({ units, trend: { direction: "down", since: ago(ms) } });

describe("the cover moves only when the need has differed for five minutes", () => {
  test.each<[title: string, before: Cover | undefined, needed: number, after: Cover]>([
    ["with no need there is none", undefined, 0, { units: 0 }],
    ["a shortfall starts the wait", undefined, 2, rising(0, 0)],
    ["it does not rise a second early", rising(0, 5 * MINUTE - SECOND), 2, rising(0, 5 * MINUTE - SECOND)],
    ["it rises to what is needed when the wait is over", rising(0, 5 * MINUTE), 3, { units: 3 }],
    ["a shortfall that passes is forgotten", rising(0, 4 * MINUTE), 0, { units: 0 }],
    ["Spot coming back starts the wait", { units: 2 }, 0, falling(2, 0)],
    ["it falls when the wait is over", falling(2, 5 * MINUTE), 1, { units: 1 }],
    ["a change of direction starts the wait again", rising(2, 5 * MINUTE), 1, falling(2, 0)],
  ])("%s", (_, before, needed, expected) =>
    expect(nextCover(frozen(before), needed, 5 * MINUTE, NOW)).toEqual(expected),
  );

  test("with no wait it moves at once", () => expect(nextCover(undefined, 2, 0, NOW)).toEqual({ units: 2 }));
});

const fleet = (cover: number, seen: Partial<Observed>) =>
  serving(
    {},
    { applied: applied({}, cover), observed: observed({ target: 4 + cover, onDemandTarget: cover, ...seen }) },
  );

describe("one fleet's part of the resource's cover", () => {
  test.each<[title: string, fleet: Serving | undefined, ofResource: number, part: number]>([
    ["a fleet yet to be made gets all of it", undefined, 2, 2],
    ["a fleet gets what it is short of", fleet(0, { fulfilled: 3 }), 2, 1],
    ["it gets no more than the resource has", fleet(0, { fulfilled: 0 }), 2, 2],
    ["it gets none for another fleet's shortfall", fleet(0, {}), 2, 0],
    ["it gets none before it has started", fleet(0, { state: "submitted", fulfilled: 0 }), 2, 0],
    ["it keeps what it has when Spot is back", fleet(2, {}), 2, 2],
    ["it gives it up when the resource's cover falls", fleet(2, {}), 0, 0],
    ["On-Demand units do not count as Spot coming back", fleet(1, { fulfilled: 3 }), 3, 2],
    ["part of a unit is covered by a whole one", fleet(0, { fulfilled: 3.5 }), 2, 1],
    ["rounding in fractional weights is no shortfall", fleet(0, { fulfilled: 3.9999999 }), 2, 0],
    ["capacity that nobody is asking EC2 for is no shortfall", fleet(0, { target: 1 }), 2, 0],
  ])("%s", (_, one, cover, part) => {
    expect(coverFor(frozen(one), { total: 4, onDemand: 0, source: "spec", cover, maxCover: 3 })).toBe(part);
  });
});

const SHORT = { old: { fulfilled: 2 } };
const COVER = "Modify old target_capacity=6 on_demand_target_capacity=2";
const HAND_BACK = "Modify old target_capacity=4 on_demand_target_capacity=0";
const BOTH = ["target_capacity", "on_demand_target_capacity"];
const covering = { ...patchTo(FALLBACK, BOTH), target: { spec: hash(FALLBACK), cover: 2, overlay: {} } };
const bare = (cover?: Cover, given: Given = {}) => running({ spec: FALLBACK, cover, ...given });
const covered = (cover: Cover, given: Given = {}) =>
  bare(cover, { fleet: { applied: applied(FALLBACK, 2) }, ...given });

describe("the On-Demand fallback", () => {
  test.each<Row>([
    ["a new shortfall is only timed", bare(), SHORT, { next: "rest", record: { cover: rising(0, 0) } }],
    ["the workflow wakes when the wait is nearly over", bare(rising(0, 270 * SECOND)), SHORT, { seconds: 30 }],
    ["a lasting shortfall raises both capacities", bare(rising(0, 5 * MINUTE)), SHORT, { next: COVER }],
    [
      "it does so under report too",
      bare(rising(0, 5 * MINUTE), { spec: { ...FALLBACK, ...REPORT } }),
      SHORT,
      { next: COVER },
    ],
    ["nothing is raised while paused", bare(rising(0, 5 * MINUTE), { paused: true }), SHORT, { next: "rest" }],
    [
      "the cover is applied once a read shows it",
      bare({ units: 2 }, { fleet: { writes: wrote(covering, "accepted", NOW) } }),
      { old: { settings: { target_capacity: 6, on_demand_target_capacity: 2 }, fulfilled: 4 } },
      { serving: { applied: { cover: 2 } }, events: ["OnDemandFallback"] },
    ],
    [
      "cover is no drift, and makes the fleet fulfilled",
      covered({ units: 2 }),
      { old: { fulfilled: 4 } },
      { next: "rest", drift: undefined, conditions: { Fulfilled: "True Fulfilled" } },
    ],
    [
      "it is kept for a while after Spot is back",
      covered({ units: 2 }),
      {},
      { next: "rest", record: { cover: falling(2, 0) } },
    ],
    ["it is handed back when Spot has been back long enough", covered(falling(2, 5 * MINUTE)), {}, { next: HAND_BACK }],
    [
      "it is handed back at once when the fallback is removed",
      covered({ units: 2 }, { edit: { on_demand_fallback: undefined } }),
      { old: { fulfilled: 4 } },
      { next: HAND_BACK, record: { cover: undefined } },
    ],
    ["it outlives a lost fleet", covered({ units: 2 }), { old: CANCELLED }, { candidate: { applied: { cover: 2 } } }],
    [
      "a successor's shortfall is covered on the successor alone",
      replacing({ spec: FALLBACK, cover: rising(0, 5 * MINUTE) }),
      { new: { fulfilled: 2 } },
      { next: "Modify new target_capacity=6 on_demand_target_capacity=2" },
    ],
  ])("%s", check);
});

describe("under a scaling policy, EC2 is asked for the missing Spot units for a minute after every ten", () => {
  const two = { units: 2 };
  const [lull, due] = [{ lullUntil: NOW + SECOND }, { lullFrom: NOW }];
  test.each<[title: string, before: object, cover: Cover, standing: Standing, added: object]>([
    ["the minute starts once the fleet has the whole target", {}, two, "asks", { lullFrom: NOW + MINUTE }],
    ["and not before", {}, two, "may-lull", {}],
    ["a lull follows it", due, two, "asks", { lullUntil: NOW + 10 * MINUTE }],
    ["and lasts through the resize that it needs", lull, two, "may-lull", lull],
    ["and through a new shortfall", lull, rising(2, 0), "may-lull", lull],
    ["until its time is up", { lullUntil: NOW }, two, "may-lull", {}],
    ["or the cover grows", lull, { units: 3 }, "may-lull", {}],
    ["or Spot comes back", lull, falling(2, 0), "may-lull", {}],
    ["or a rollout starts", lull, two, "must-ask", {}],
  ])("%s", (_, before, cover, standing, added) =>
    expect(nextLull({ ...two, ...before }, cover, standing, NOW)).toEqual({ ...cover, ...added }),
  );
});
