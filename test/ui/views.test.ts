import { describe, expect, test } from "vitest";
import type { FleetCapacity, Resource, ResourceEvent } from "../../src/api/model.ts";
import { axisTicks, capacityHistory, fleetIds, targetOf } from "../../src/ui/app/detail/capacity-history.ts";
import { compare } from "../../src/ui/app/detail/comparison.ts";
import { parseSelection, select, selectionLink } from "../../src/ui/app/list/selection.ts";
import { parseRoute } from "../../src/ui/app/route.ts";

function resource({ name = "web", spec = {}, observed = {}, ...status }) {
  const base = {
    phase: "active",
    observed_generation: 1,
    conditions: [],
    fleets: [],
    observed: { pools: [], ...observed },
  };
  return { kind: "fleet", name, generation: 1, spec, status: { ...base, ...status } } as unknown as Resource;
}

describe("desired beside observed", () => {
  const fallback = [{ type: "OnDemandFallback", status: "True" }];

  test.each([
    { when: "EC2 agrees", spec: { target_capacity: 2 }, observed: { target_capacity: 2 }, want: ["same"] },
    { when: "capacity went to 0", spec: { target_capacity: 2 }, observed: { target_capacity: 0 }, want: ["differs"] },
    { when: "EC2 does not read a field back", spec: { timeouts: { create: "1m" } }, want: ["unread"] },
    { when: "a tag was removed", spec: { tags: { team: "a" } }, observed: { tags_all: {} }, want: ["differs"] },
    { when: "tags are not read yet", spec: { tags: { team: "a" } }, want: ["unread"] },
    {
      when: "someone added a tag",
      spec: { tags: { team: "a" } },
      observed: { tags_all: { team: "a", constructor: "b" } },
      want: ["same", "added"],
    },
    { when: "a set is in another order", spec: { ids: ["a", "b"] }, observed: { ids: ["b", "a"] }, want: ["same"] },
    {
      when: "blocks come in another order, with defaults",
      spec: { launch_specification: [{ instance_type: "a" }, { instance_type: "b" }] },
      observed: { launch_specification: [{ instance_type: "b", monitoring: false }, { instance_type: "a" }] },
      want: ["same", "same", "added"],
    },
    {
      when: "an autoscaler owns capacity",
      spec: { target_capacity: 2, ignore_changes: ["target_capacity"] },
      observed: { target_capacity: 9 },
      want: ["ignored", "unread"],
    },
    {
      when: "On-Demand covers a shortfall",
      spec: { on_demand_target_capacity: 0 },
      observed: { on_demand_target_capacity: 2 },
      conditions: fallback,
      want: ["fallback"],
    },
    {
      when: "an override has set the capacity, and cut the On-Demand part",
      spec: { target_capacity: 4, on_demand_target_capacity: 2 },
      observed: { target_capacity: 1, on_demand_target_capacity: 1 },
      capacity: { source: "override", wanted: 1 },
      want: ["scaled", "scaled"],
    },
    {
      when: "the capacity is neither the spec's nor the schedule's",
      spec: { target_capacity: 4 },
      observed: { target_capacity: 9 },
      capacity: { source: "schedule", wanted: 1 },
      want: ["differs"],
    },
    { when: "EC2 respells a fixed field", spec: { context: "a" }, observed: { context: "A" }, want: ["respelt"] },
    {
      when: "a replacement failed",
      spec: { context: "new" },
      observed: { context: "old" },
      phase: "failed",
      want: ["differs"],
    },
  ])("gives $want when $when", ({ want, ...state }) => {
    expect(compare(resource(state)).map(({ verdict }) => verdict)).toEqual(want);
  });
});

describe("capacity over time", () => {
  const old: FleetCapacity = { id: "old", role: "serving", state: "active", target: 4, fulfilled: 4 };
  const next: FleetCapacity = { id: "new", role: "candidate", state: "active", target: 6, fulfilled: 1 };
  const event = (at: number, fleets?: FleetCapacity[]) =>
    ({ sequence: at, at: new Date(at).toISOString(), fleets }) as ResourceEvent;
  const events = [event(900, [old, next]), event(500), event(100, [old])];

  test("starts a span with the capacity that held at its start", () => {
    const samples = capacityHistory(events, { at: 1000, fleets: [next] }, 300);
    expect(samples.map(({ at }) => at)).toEqual([700, 900, 1000]);
    expect(fleetIds(samples)).toEqual(["old", "new"]);
  });

  test("never runs backwards when the browser's clock is behind", () => {
    expect(capacityHistory(events, { at: 0, fleets: [] }, Infinity).map(({ at }) => at)).toEqual([100, 900, 900]);
  });

  test("does not add the two targets of a replacement", () => {
    expect(targetOf({ at: 0, fleets: [next, old] })).toBe(4);
  });

  test.each([
    [0, [0, 1]],
    [2.5, [0, 1, 2, 3]],
    [10_000, [0, 5000, 10_000]],
  ])("has a round axis for a peak of %d", (peak, ticks) => {
    expect(axisTicks(peak)).toEqual(ticks);
  });
});

describe("the list", () => {
  const resources = [
    resource({ name: "web-10", spec: { tags: { Team: "Data (EU)" } } }),
    resource({ name: "web-9", id: "sfr-123" }),
    resource({ name: "short", observed: { target_capacity: 4, fulfilled_capacity: 3 } }),
    resource({ name: "wrecked", phase: "failed" }),
  ];

  test.each([
    ["", ["wrecked", "short", "web-9", "web-10"]],
    ["sort=name", ["short", "web-9", "web-10", "wrecked"]],
    ["sort=constructor&page=x", ["wrecked", "short", "web-9", "web-10"]],
    ["filter=attention", ["wrecked", "short"]],
    ["search=team%3Ddata+(eu", ["web-10"]],
    ["search=SFR-123", ["web-9"]],
  ])("shows the right rows for ?%s", (query, names) => {
    expect(select(resources, parseSelection(new URLSearchParams(query))).map(({ name }) => name)).toEqual(names);
  });

  test.each([
    { reason: "FleetInError", fulfilled_capacity: 4, listed: 1 },
    { reason: "NotStarted", fulfilled_capacity: 0, listed: 0 },
  ])("flags $listed for an active fleet that is $reason", ({ reason, fulfilled_capacity, listed }) => {
    const conditions = [{ type: "Ready", status: "False", reason }];
    const fleet = resource({ conditions, observed: { target_capacity: 4, fulfilled_capacity } });
    expect(select([fleet], parseSelection(new URLSearchParams("filter=attention")))).toHaveLength(listed);
  });

  test("keeps any search in its address", () => {
    const selection = { search: "a?b&c=#/ %", filter: "failed", sort: "cost", page: 3 } as const;
    const route = parseRoute(selectionLink(selection));
    expect(route.page === "list" && parseSelection(route.query)).toEqual(selection);
  });
});

test.each(["#/fleets", "#/fleets/..", "#/fleets/web/toString", "#/other/web"])("%s is no page", (hash) => {
  expect(parseRoute(hash)).toEqual({ page: "unknown" });
});
