import { describe, expect, test } from "vitest";
import type { FleetCapacity, Resource, ResourceEvent } from "../../src/api/model.ts";
import { axisTicks, capacityHistory, fleetIds, targetOf } from "../../src/ui/app/detail/capacity-history.ts";
import { mentions } from "../../src/ui/app/list/search.ts";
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
  const ok = { level: "ok", label: "active" };
  const resources = [
    resource({ name: "web-10", verdict: ok, spec: { tags: { Team: "Data (EU)", tier: "database" } } }),
    resource({
      name: "web-9",
      verdict: ok,
      id: "sfr-123",
      spec: { launch_specification: [{ tags: { tier: "data" } }] },
    }),
    resource({ name: "short", verdict: { level: "attention", label: "short" } }),
    resource({
      name: "wrecked",
      phase: "failed",
      verdict: { level: "attention", label: "failed" },
      spec: { launch_template_config: [{ overrides: [{ instance_type: "p3.2xlarge" }] }] },
    }),
  ];

  test.each([
    ["", ["wrecked", "short", "web-9", "web-10"]],
    ["sort=name", ["short", "web-9", "web-10", "wrecked"]],
    ["sort=name&reverse=true", ["wrecked", "web-10", "web-9", "short"]],
    ["sort=constructor&page=x", ["wrecked", "short", "web-9", "web-10"]],
    ["filter=attention", ["wrecked", "short"]],
    ["filter=active", ["web-9", "web-10"]],
    ["search=team%3Ddata+(eu)", ["web-10"]],
    ["search=tier%3Ddata", ["web-9"]],
    ["search=tier%3D+web-1", ["web-10"]],
    ["search=P3.", ["wrecked"]],
    ["search=SFR-123", ["web-9"]],
  ])("shows the right rows for ?%s", (query, names) => {
    const selection = parseSelection(new URLSearchParams(query));
    const found = resources.filter((one) => mentions(one, selection.search));
    expect(select(found, selection).map(({ name }) => name)).toEqual(names);
  });

  test("keeps any search in its address", () => {
    const selection = { search: "a?b&c=#/ %", filter: "failed", sort: "cost", reverse: true, page: 3 } as const;
    const route = parseRoute(selectionLink(selection));
    expect(route.page === "list" && parseSelection(route.query)).toEqual(selection);
  });
});

test.each(["#/fleets", "#/fleets/..", "#/fleets/web/toString", "#/other/web"])("%s is no page", (hash) => {
  expect(parseRoute(hash)).toEqual({ page: "unknown" });
});
