import { describe, expect, test } from "vitest";
import { type WantedCapacity, wantedCapacity } from "../../src/core/capacity/wanted.ts";
import { newestGoal } from "../../src/core/goal.ts";
import type { Resource } from "../../src/model/resource.ts";
import { after, check, type Row } from "./outcome.ts";
import {
  AUTOSCALED,
  applied,
  CANCELLED,
  FALLBACK,
  type Fields,
  fresh,
  frozen,
  MINUTE,
  NOW,
  observed,
  REPRICED,
  replacing,
  running,
  SINGLE,
  sized,
  starting,
  world,
} from "./support.ts";

const live = (target: number, onDemandTarget = 0) => ({ observed: observed({ target, onDemandTarget }) });
const ON_DEMAND_IGNORED = { ignore_changes: ["on_demand_target_capacity"] };
const covered = { applied: applied(FALLBACK, 2) };

describe("the wanted capacity", () => {
  test.each<[string, Resource, Partial<WantedCapacity>]>([
    [
      "it is the spec's",
      fresh({ spec: { on_demand_target_capacity: 1 } }),
      { total: 4, onDemand: 1, source: "spec", cover: 0, maxCover: 0 },
    ],
    ["a single instance is a fleet of one", fresh({ spec: SINGLE }), { total: 1, onDemand: 0 }],
    ["a resize from outside does not change it", running({ fleet: live(10) }), { total: 4, source: "spec" }],
    [
      "an ignored total is the live one",
      running({ spec: AUTOSCALED, fleet: live(10, 2) }),
      { total: 10, onDemand: 0, source: "external" },
    ],
    ["an ignored total can be zero", running({ spec: AUTOSCALED, fleet: live(0) }), { total: 0, source: "external" }],
    [
      "an ignored On-Demand part is the live one, within the spec's total",
      running({ spec: ON_DEMAND_IGNORED, fleet: live(10, 2) }),
      { total: 4, onDemand: 2, source: "spec" },
    ],
    [
      "an ignored total is the spec's until there is a fleet",
      fresh({ spec: AUTOSCALED }),
      { total: 4, source: "spec" },
    ],
    [
      "an ignored total is the spec's until the fleet has been seen",
      starting({ spec: AUTOSCALED }),
      { total: 4, source: "spec" },
    ],
    [
      "our own cover does not pass for someone else's number",
      running({ spec: FALLBACK, edit: { ...AUTOSCALED, on_demand_fallback: undefined }, fleet: covered }),
      { total: 4, onDemand: 0, cover: 0, source: "spec" },
    ],
    ["cover comes on top", running({ spec: FALLBACK, cover: { units: 2 } }), { total: 4, onDemand: 0, cover: 2 }],
    ["cover is at most max_capacity", running({ spec: FALLBACK, cover: { units: 9 } }), { cover: 3, maxCover: 3 }],
    [
      "cover is at most the Spot part",
      running({ spec: { ...FALLBACK, on_demand_target_capacity: 3 }, cover: { units: 3 } }),
      { cover: 1, maxCover: 1 },
    ],
    ["there is no cover without a fallback", running({ cover: { units: 2 } }), { cover: 0 }],
    [
      "it may change when a trend has lasted long enough",
      running({ spec: FALLBACK, cover: { units: 0, trend: { direction: "up", since: NOW } } }),
      { changesAt: NOW + 5 * MINUTE },
    ],
  ])("%s", (_, resource, expected) => {
    const seen = world(frozen(resource));
    expect(wantedCapacity(resource, newestGoal(resource, seen), seen)).toMatchObject(expected);
  });
});

const overlaid = (overlay: Fields) => ({ candidate: { overlay: expect.objectContaining(overlay) } });

describe("a new fleet's capacity and ignored settings", () => {
  test.each<Row>([
    [
      "it starts with the spec's capacity",
      running({ edit: REPRICED }),
      { old: sized(3) },
      overlaid({ target_capacity: 4 }),
    ],
    [
      "it starts with the room that a fleet above its capacity leaves",
      running({ edit: REPRICED }),
      { old: sized(7) },
      overlaid({ target_capacity: 1 }),
    ],
    [
      "it starts with an autoscaler's capacity",
      running({ spec: AUTOSCALED, edit: REPRICED }),
      { old: sized(10) },
      overlaid({ target_capacity: 10 }),
    ],
    [
      "it starts with the capacity that a cancelled fleet last had",
      running({ spec: AUTOSCALED }),
      { old: { ...CANCELLED, ...sized(10) } },
      overlaid({ target_capacity: 10 }),
    ],
    [
      "it starts with the capacity that a vanished fleet last had",
      after(running({ spec: AUTOSCALED }), { old: sized(10) }, { old: null }),
      { later: 5 * MINUTE, old: null, instances: {} },
      overlaid({ target_capacity: 10 }),
    ],
    [
      "it starts with ignored tags as they are, without AWS's own or ours",
      running({ spec: { ignore_changes: ["tags"] }, edit: REPRICED }),
      { old: { tags: { team: "b", "aws:x": "y" } } },
      overlaid({ tags: { team: "b" } }),
    ],
    [
      "it starts with the resource's cover",
      running({ spec: FALLBACK, edit: REPRICED, fleet: covered, cover: { units: 2 } }),
      { old: { fulfilled: 4 } },
      overlaid({ target_capacity: 6, on_demand_target_capacity: 2 }),
    ],
    [
      "on trial, it follows the autoscaler before it takes over",
      replacing({ spec: AUTOSCALED }),
      { old: sized(10) },
      { next: "Modify new target_capacity=10", serving: { token: "old" } },
    ],
  ])("%s", check);
});
