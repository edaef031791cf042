import { distinct, sum } from "../../lib/collections.ts";
import { capacityOf } from "../../model/capacity.ts";
import type { Pool } from "../../model/observation.ts";
import { poolsOf, type Spec } from "../../spec/index.ts";
import type { Prices } from "./price-book.ts";

export interface Cost {
  /** Null when a price is unknown. */
  hourly_usd: number | null;
  note?: string;
}

export function instanceTypesOf(spec: Spec): string[] {
  return distinct(poolsOf(spec).map((option) => option.instance_type));
}

function rounded(usd: number): number {
  return Number(usd.toFixed(6));
}

function unknown(note: string): Cost {
  return { hourly_usd: null, note };
}

/** We read Spot prices only, so a total with On-Demand capacity in it is unknown. */
function withOnDemand(spotUsd: number, onDemand: number): Cost {
  if (onDemand === 0) return { hourly_usd: rounded(spotUsd) };
  return unknown(`The Spot part is $${spotUsd.toFixed(4)} an hour. The On-Demand part is not priced.`);
}

/** What the running instances cost at today's prices. */
export function runningCost(pools: readonly Pool[], prices: Prices): Cost {
  const spot = pools.filter((pool) => pool.lifecycle === "spot");
  const priceOf = (pool: Pool): number | undefined =>
    prices.get(pool.instance_type)?.find(({ zone }) => zone === pool.availability_zone)?.hourlyUsd;
  const unpriced = spot.find((pool) => priceOf(pool) === undefined);
  if (unpriced)
    return unknown(`No Spot price is known for ${unpriced.instance_type} in ${unpriced.availability_zone}.`);
  return withOnDemand(sum(spot.map((pool) => (priceOf(pool) ?? 0) * pool.count)), pools.length - spot.length);
}

/** What a spec would cost. EC2 chooses the pools, so this takes the cheapest for `lowestPrice`, and else their mean. */
export function estimateCost(spec: Spec, prices: Prices): Cost {
  const { total, onDemand } = capacityOf(spec);
  const units = total - onDemand;
  if (units <= 0) return withOnDemand(0, onDemand);

  const totals: number[] = [];
  for (const { instance_type: type, availability_zone: zone, weighted_capacity: weight = 1 } of poolsOf(spec)) {
    if (type === undefined) return unknown("The instance types come from a launch template or from requirements.");
    const hourly = (prices.get(type) ?? [])
      .filter((price) => zone === undefined || price.zone === zone)
      .map((price) => price.hourlyUsd);
    if (hourly.length === 0) return unknown(`No Spot price is known for ${type}${zone ? ` in ${zone}` : ""}.`);
    totals.push((sum(hourly) / hourly.length) * Math.ceil(units / weight - 1e-9));
  }
  const cheapestWins = "allocation_strategy" in spec && spec.allocation_strategy === "lowestPrice";
  return withOnDemand(cheapestWins ? Math.min(...totals) : sum(totals) / totals.length, onDemand);
}

/** `spot_price` is per unit, which surprises people: a heavier instance may cost a multiple of it. */
export function priceCeilings(spec: Spec): string[] {
  const ceilings = poolsOf(spec).flatMap(
    ({ instance_type: type, weighted_capacity: weight = 1, spot_price: price = spec.spot_price }) => {
      if (!type || price === undefined || weight === 1) return [];
      const usd = rounded(Number(price) * weight);
      return `${type} counts as ${weight} units, so it may cost up to $${usd === Number(usd.toFixed(2)) ? usd.toFixed(2) : usd} an hour.`;
    },
  );
  return distinct(ceilings).slice(0, 10);
}
