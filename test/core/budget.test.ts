import { expect, test } from "vitest";
import { forgoneUnits } from "../../src/core/budget/allowance.ts";
import { unitsBought } from "../../src/core/budget/purchase.ts";
import { spotShortfall } from "../../src/core/capacity/shortfall.ts";
import { isFulfilled } from "../../src/core/fleet/life.ts";
import type { Allowance } from "../../src/model/prices.ts";
import { applied, observed, serving } from "./support.ts";

const SMALL = { units: 1, hourly: 0.1 };
const BIG = { units: 4, hourly: 0.3 };
const HUGE = { units: 1, hourly: 0.9 };

test.each([
  ["nothing runs yet", 0.55, [], [SMALL], false, 5],
  ["a budget that is met to the cent", 0.3, [SMALL, SMALL], [SMALL], false, 3],
  ["less than one instance", 0.05, [], [SMALL], false, 0],
  ["prices have risen above it", 0.15, [SMALL, SMALL], [SMALL], false, 2],
  ["the best pool, while there is room", 0.65, [], [SMALL, BIG], false, 8],
  ["the kind that it runs no longer fits", 0.55, [BIG], [SMALL, BIG], false, 4],
  ["a pool that it does not use does not fit", 0.35, [SMALL, SMALL], [SMALL, BIG], false, 3],
  ["that pool is next in turn", 0.35, [SMALL, SMALL], [SMALL, BIG], true, 2],
  ["that pool would take most of the budget", 0.95, [SMALL], [SMALL, HUGE], true, 9],
  ["no price", 1, [], [], false, undefined],
])("what a budget buys: %s", (_, budget, running, offers, spreads, units) => {
  expect(unitsBought({ budget, running, chosen: running, offers, spreads })).toBe(units);
});

/** A fleet of 8 units, of which `own` are On-Demand. */
function fleetWith(buys: Allowance | undefined, spot: number, { own = 0, onDemand = own, cover = 0 } = {}) {
  const counts = {
    target: 8 + cover,
    onDemandTarget: own + cover,
    fulfilled: spot + onDemand,
    onDemandFulfilled: onDemand,
  };
  return serving({}, { applied: applied({}, cover), observed: observed(counts), timeline: { budget: { buys } } });
}

test.each([
  ["at its budget", fleetWith({ spot: 5 }, 5), true, 0, 3],
  ["short of its budget", fleetWith({ spot: 5 }, 2), false, 3, 0],
  ["short, and covered", fleetWith({ spot: 5 }, 2, { onDemand: 3, cover: 3 }), true, 3, 3],
  ["a budget that does not bind", fleetWith({ spot: 20 }, 5), false, 3, 0],
  ["a budget that buys nothing", fleetWith({ spot: 0 }, 0), false, 0, 0],
  ["no known price", fleetWith({}, 5), false, 3, 0],
  ["prices not yet asked for", fleetWith(undefined, 5), false, 0, 0],
  ["little room for cover", fleetWith({ "on-demand": 3 }, 0, { own: 2 }), false, 1, 0],
  ["at its On-Demand budget", fleetWith({ "on-demand": 1 }, 4, { own: 4, onDemand: 1 }), true, 0, 3],
  ["at that one, and short of Spot", fleetWith({ "on-demand": 1, spot: 3 }, 1, { own: 4, onDemand: 1 }), false, 0, 3],
])("a fleet: %s", (_, fleet, fulfilled, cover, forgone) => {
  const wanted = { total: 8, onDemand: (fleet.observed?.onDemandTarget ?? 0) - fleet.applied.cover };
  const needed = spotShortfall(fleet, { ...wanted, source: "spec", cover: 0, maxCover: 8 });
  expect([isFulfilled(fleet), needed, forgoneUnits(fleet, wanted, false)]).toEqual([fulfilled, cover, forgone]);
});
