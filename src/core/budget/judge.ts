// Keeps, for each fleet that has a budget and is short of its target, what that budget buys.
import { distinct } from "../../lib/collections.ts";
import { SLACK } from "../../model/capacity.ts";
import { type Fleet, isLive, type LiveFleet, type Timeline } from "../../model/fleet.ts";
import { type Instance, instancesOf, isAlive, isBilled, type Observed } from "../../model/observation.ts";
import { budgetOf, hasBudget, MARKETS, type Market, type Pricing, pricesOf } from "../../model/prices.ts";
import type { Resource } from "../../model/resource.ts";
import { isFleetSpec, poolsOf, type Spec, templateConfigsOf, unitTypeOf } from "../../spec/index.ts";
import { type Need, READ_BACK } from "../need.ts";
import { poolsFitting, weightOf } from "../rollout/weights.ts";
import type { World } from "../world.ts";
import { type Offer, unitsBought } from "./purchase.ts";

export function judgeBudgets(resource: Resource, world: World): Resource {
  const fleets = resource.fleets.map((fleet) => {
    if (!isLive(fleet)) return fleet;
    const budget = needsPrices(fleet, fleet.observed, world) ? judged(fleet, world) : undefined;
    return budget === fleet.timeline.budget ? fleet : { ...fleet, timeline: { ...fleet.timeline, budget } };
  });
  return { ...resource, fleets };
}

/** Only a read-back and the scan have prices. */
export function budgetNeeds({ fleets }: Resource, world: World): Need[] {
  return fleets.some((fleet) => isLive(fleet) && needsPrices(fleet, fleet.observed, world)) ? [READ_BACK] : [];
}

export function needsPrices(fleet: Fleet, observed: Observed | undefined, world: Pick<World, "spec">): boolean {
  if (!isLive(fleet) || fleet.role === "retiring" || !observed || !isAlive(observed)) return false;
  const { target, onDemandTarget, fulfilled, onDemandFulfilled } = observed;
  const missing = Math.max(onDemandTarget - onDemandFulfilled, target - onDemandTarget - fulfilled + onDemandFulfilled);
  return missing > SLACK && hasBudget(world.spec(fleet.applied.spec));
}

/** What was last known stands while a price cannot be had. */
function judged(fleet: LiveFleet, { inventory, pricing, spec }: World): Timeline["budget"] {
  const { budget = {} } = fleet.timeline;
  if (!inventory || !pricing) return budget;
  const instances = instancesOf(inventory, fleet.id).filter(isBilled);
  const bought = MARKETS.flatMap((market) => {
    const units = buys(fleet, spec(fleet.applied.spec), instances, market, pricing) ?? budget.buys?.[market];
    return units === undefined ? [] : [[market, units] as const];
  });
  return { buys: Object.fromEntries(bought) };
}

function buys(
  fleet: LiveFleet,
  spec: Spec,
  instances: readonly Instance[],
  market: Market,
  pricing: Pricing,
): number | undefined {
  const budget = budgetOf(spec, market);
  const { prices, sizes, templateTypes } = pricing;
  if (budget === undefined || (unitTypeOf(spec) && sizes.size === 0)) return undefined;
  const priced = (instance: Instance): Offer[] =>
    pricesOf(prices, market, instance.facts.instance_type, instance.facts.availability_zone)
      .slice(0, 1)
      .map((hourly) => ({ hourly, units: weightOf(spec, instance, pricing) }));
  const own = instances.filter(({ facts }) => facts.lifecycle === market);
  const running = own.flatMap(priced);
  if (running.length < own.length) return undefined;

  // An earlier edit may have launched types that the fleet will not launch again.
  const fromTemplates = templateTypes.get(fleet.applied.spec) ?? [];
  const named = distinct([...poolsOf(spec).map((pool) => pool.instance_type), ...fromTemplates]);
  const isNamed = fromTemplates.length > 0 && !hasRequirements(spec);
  const isCurrent = (instance: Instance): boolean =>
    poolsFitting(spec, instance).length > 0 && (!isNamed || named.includes(instance.facts.instance_type));

  const ofPools = poolsOf(spec).flatMap(({ instance_type: type, availability_zone, weighted_capacity: units = 1 }) =>
    (type ? [type] : fromTemplates)
      .flatMap((one) => pricesOf(prices, market, one, availability_zone))
      .map((hourly) => ({ hourly, units })),
  );
  return unitsBought({
    budget,
    running,
    chosen: own.filter(isCurrent).flatMap(priced),
    offers: [...ofPools, ...instances.filter(isCurrent).flatMap(priced)],
    spreads: market === "spot" && spreads(spec) && !fleet.timeline.error?.cause?.isShortage,
  });
}

function hasRequirements(spec: Spec): boolean {
  return templateConfigsOf(spec).some(({ overrides }) => overrides?.some((one) => one.instance_requirements));
}

function spreads(spec: Spec): boolean {
  if (!isFleetSpec(spec)) return false;
  const { allocation_strategy: strategy, instance_pools_to_use_count: pools = 1 } = spec;
  return strategy === "diversified" || strategy === "priceCapacityOptimized" || pools > 1;
}
