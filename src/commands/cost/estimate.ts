// Sums of money, some of whose parts may be unknown.
import { distinct, sum } from "../../lib/collections.ts";
import type { Pool } from "../../model/observation.ts";
import { type Market, type Prices, pricesOf } from "../../model/prices.ts";
import { billedPools, type Resource } from "../../model/resource.ts";
import { poolsOf, type Spec } from "../../spec/index.ts";

export interface Cost {
  /** Null when a price is unknown. */
  hourly_usd: number | null;
  note?: string;
}

/** By the hour, or else why it is unknown. */
export type Amount = number | { unknown: string };

function rounded(usd: number): number {
  return Number(usd.toFixed(6));
}

export function dollars(usd: number): string {
  return `$${rounded(usd) === Number(usd.toFixed(2)) ? usd.toFixed(2) : rounded(usd)}`;
}

export function noPrice(prices: Prices, market: Market, type: string, zone?: string): Exclude<Amount, number> {
  if (market === "spot") return { unknown: `No Spot price is known for ${type}${zone ? ` in ${zone}` : ""}.` };
  return { unknown: [`No On-Demand price is known for ${type}.`, prices.whyNoOnDemand ?? []].flat().join(" ") };
}

export function costOf(parts: readonly Amount[], { caveat }: Prices, remarks: readonly string[] = []): Cost {
  const known = sum(parts.filter((part) => typeof part === "number"));
  const why = parts.find((part) => typeof part !== "number")?.unknown;
  const rest = why && known > 0 ? `The rest is $${known.toFixed(4)} an hour.` : undefined;
  const note = distinct([why, rest, ...remarks, caveat]).join(" ");
  return { hourly_usd: why ? null : rounded(known), ...(note && { note }) };
}

export function amountsOf(pools: readonly Pool[], prices: Prices): Amount[] {
  return pools.map(({ lifecycle, instance_type: type, availability_zone: zone, count }) => {
    const [price] = pricesOf(prices, lifecycle, type, zone);
    return price === undefined ? noPrice(prices, lifecycle, type, zone) : price * count;
  });
}

export function typesIn(pools: readonly Pool[]): Record<Market, string[]> {
  const typesOf = (market: Market): string[] =>
    pools.filter(({ lifecycle }) => lifecycle === market).map((pool) => pool.instance_type);
  return { spot: typesOf("spot"), "on-demand": typesOf("on-demand") };
}

/** What its instances cost at today's prices. */
export function runningCost(resource: Resource, prices: Prices): Cost {
  return costOf(amountsOf(billedPools(resource), prices), prices);
}

/** `spot_price` is per unit, which surprises people: a heavier instance may cost a multiple of it. */
export function priceCeilings(spec: Spec): string[] {
  const ceilings = poolsOf(spec).flatMap(
    ({ instance_type: type, weighted_capacity: weight = 1, spot_price: price = spec.spot_price }) => {
      if (!type || price === undefined || weight === 1) return [];
      return `${type} counts as ${weight} units, so it may cost up to ${dollars(Number(price) * weight)} an hour.`;
    },
  );
  return distinct(ceilings).slice(0, 10);
}
