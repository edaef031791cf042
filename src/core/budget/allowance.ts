// How much of a capacity a fleet's own budgets rule out. That part is not missing: nobody waits for it or covers it.
import { type Capacity, SLACK } from "../../model/capacity.ts";
import type { LiveFleet } from "../../model/fleet.ts";
import { type Allowance, BUDGET_FIELDS, MARKETS, type Market } from "../../model/prices.ts";
import type { Reason } from "../../model/reason.ts";

export function unitsByMarket({ total, onDemand }: Capacity): Record<Market, number> {
  return { spot: total - onDemand, "on-demand": onDemand };
}

export function unaffordable(allowance: Allowance, capacity: Capacity, markets: readonly Market[] = MARKETS): number {
  const asked = unitsByMarket(capacity);
  return markets.reduce(
    (units, market) => units + Math.max(0, asked[market] - (allowance[market] ?? asked[market])),
    0,
  );
}

/** Such a budget is taken for a mistake, so no fleet counts as fulfilled by it and none gives way for it. */
export function buysNothing(allowance: Allowance, capacity: Capacity): boolean {
  return capacity.total > 0 && unaffordable(allowance, capacity) + SLACK >= capacity.total;
}

export function allowanceOf({ timeline }: LiveFleet): Allowance {
  return timeline.budget?.buys ?? {};
}

/** What EC2 shows as its target, less our cover. */
function askedOf({ observed, applied: { cover } }: LiveFleet): Capacity {
  const { target = 0, onDemandTarget = 0 } = observed ?? {};
  return { total: Math.max(0, target - cover), onDemand: Math.max(0, onDemandTarget - cover) };
}

/** The units of its present target that it can do without. */
export function excusedUnits(fleet: LiveFleet): number {
  const [allowance, asked] = [allowanceOf(fleet), askedOf(fleet)];
  return buysNothing(allowance, asked) ? 0 : unaffordable(allowance, asked);
}

/**
 * The units that a rollout to this fleet may end up without. Beside other fleets a budget counts only once the fleet
 * has spent it, so that old instances do not go for a Spot shortage that looks like one.
 */
export function forgoneUnits(fleet: LiveFleet, wanted: Capacity, isAlone: boolean): number {
  const allowance = allowanceOf(fleet);
  if (buysNothing(allowance, wanted)) return 0;
  const { fulfilled = 0, onDemandFulfilled = 0 } = fleet.observed ?? {};
  const all = unaffordable(allowance, wanted);
  if (isAlone || fulfilled + SLACK >= wanted.total - all) return all;
  // Cover stands in for Spot units.
  const own = Math.min(onDemandFulfilled, askedOf(fleet).onDemand);
  const has = { spot: fulfilled - own, "on-demand": onDemandFulfilled };
  const spent = MARKETS.filter((market) => has[market] + SLACK >= (allowance[market] ?? Number.POSITIVE_INFINITY));
  return unaffordable(allowance, wanted, spent);
}

/** Why it has less than its target, if a budget is a reason. */
export function budgetShortfall(fleet: LiveFleet, capacity: Capacity = askedOf(fleet)): Reason | undefined {
  const [allowance, asked] = [allowanceOf(fleet), unitsByMarket(capacity)];
  const sentences = MARKETS.filter((market) => unaffordable(allowance, capacity, [market]) > SLACK).map(
    (market) => `${BUDGET_FIELDS[market]} buys ${allowance[market]} of ${asked[market]} units at today's prices.`,
  );
  return sentences.length > 0 ? { reason: "BudgetReached", message: sentences.join(" ") } : undefined;
}
