// What the next instance of a fleet is likely to be. EC2 chooses the pools, so this is the mean of those it may take.
import type { Offer } from "../../core/budget/purchase.ts";
import { sum } from "../../lib/collections.ts";
import type { Pool } from "../../model/observation.ts";
import { type Market, type Prices, pricesOf } from "../../model/prices.ts";
import { REPORTED_WHEN_UNSET } from "../../spec/attributes/requirements.ts";
import { isFleetSpec, type Spec } from "../../spec/index.ts";
import type { Choice, Choices } from "./choices.ts";
import { noPrice } from "./estimate.ts";

export type Next = Offer | { unknown: string };

type Priced = Choice & Offer;

export interface Shop {
  spec: Spec;
  choices: Choices;
  prices: Prices;
  /** What the serving fleet runs. */
  running: readonly Pool[];
  /** The serving fleet chose among the same pools, in the same way. */
  isAsBefore: boolean;
}

export function nextInstance(shop: Shop, market: Market): Next {
  const { spec, choices, prices } = shop;
  if ("unknown" in choices) return choices;
  const running = shop.running.filter(({ lifecycle }) => lifecycle === market);
  const lacking = choices.find(({ type, zone, requirements }) => {
    return !requirements && pricesOf(prices, market, type, zone).length === 0;
  });
  const offers = allowed(
    choices.flatMap((choice) => offersOf(choice, market, prices, running)),
    market,
  );
  const unpriced = lacking ?? (offers.length === 0 ? choices[0] : undefined);
  if (unpriced) return noPrice(prices, market, unpriced.type, unpriced.zone);

  const { strategy, pools } = strategyOf(spec, market);
  if (strategy === "lowestPrice") return meanOf(offers.toSorted((a, b) => perUnit(a) - perUnit(b)).slice(0, pools));
  const mix = running.flatMap(({ instance_type, availability_zone, count }) => {
    const offer = offers.find(
      ({ type, zone = availability_zone }) => type === instance_type && zone === availability_zone,
    );
    return offer ? Array<Offer>(count).fill(offer) : [];
  });
  if (shop.isAsBefore && mix.length > 0) return meanOf(mix);
  const rank = ({ priority }: Priced): number =>
    (/prioritized/i.test(strategy) ? priority : undefined) ?? Number.MAX_SAFE_INTEGER;
  const first = offers.reduce((least, offer) => Math.min(least, rank(offer)), Number.MAX_SAFE_INTEGER);
  return meanOf(offers.filter((offer) => rank(offer) === first));
}

/** A pool with no zone may be in any, but those where its type runs now are the likely ones. */
function offersOf(choice: Choice, market: Market, prices: Prices, running: readonly Pool[]): Priced[] {
  const inUse = running.filter((pool) => pool.instance_type === choice.type).map((pool) => pool.availability_zone);
  const zones = market === "spot" && !choice.zone && inUse.length > 0 ? inUse : [choice.zone];
  return zones.flatMap((zone) =>
    pricesOf(prices, market, choice.type, zone).map((hourly) => ({ ...choice, zone, hourly })),
  );
}

/** Without those above `spot_price`, or above the price protection of their requirements. */
function allowed(offers: readonly Priced[], market: Market): readonly Priced[] {
  const cheapest = offers.reduce((least, offer) => Math.min(least, perUnit(offer)), Number.POSITIVE_INFINITY);
  const within = offers.filter((offer) => {
    const { maxPrice = Number.POSITIVE_INFINITY, requirements } = offer;
    if (market === "spot" && perUnit(offer) > maxPrice) return false;
    const percent =
      market === "spot"
        ? (requirements?.SpotMaxPricePercentageOverLowestPrice ??
          REPORTED_WHEN_UNSET.spot_max_price_percentage_over_lowest_price)
        : (requirements?.OnDemandMaxPricePercentageOverLowestPrice ??
          REPORTED_WHEN_UNSET.on_demand_max_price_percentage_over_lowest_price);
    return !requirements || perUnit(offer) <= cheapest * (1 + Number(percent) / 100);
  });
  return within.length > 0 ? within : offers;
}

export function strategyOf(spec: Spec, market: Market): { strategy: string; pools: number } {
  if (!isFleetSpec(spec)) return { strategy: "lowestPrice", pools: 1 };
  if (market === "on-demand") return { strategy: spec.on_demand_allocation_strategy ?? "lowestPrice", pools: 1 };
  return { strategy: spec.allocation_strategy, pools: spec.instance_pools_to_use_count ?? 1 };
}

function perUnit({ hourly, units }: Offer): number {
  return hourly / units;
}

function meanOf(offers: readonly Offer[]): Offer {
  const mean = (part: keyof Offer): number => sum(offers.map((offer) => offer[part])) / offers.length;
  return { hourly: mean("hourly"), units: mean("units") };
}
