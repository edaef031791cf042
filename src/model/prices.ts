// What instances cost by the hour, and what a fleet's budgets buy.
import { isFleetSpec, type Spec } from "../spec/index.ts";
import type { InstanceSize } from "./health.ts";
import type { Pool } from "./observation.ts";

export type Market = Pool["lifecycle"];

export const MARKETS: readonly Market[] = ["spot", "on-demand"];

export const BUDGET_FIELDS = { spot: "spot_max_total_price", "on-demand": "on_demand_max_total_price" } as const;

/** For Linux. A price that is not known is absent. */
export interface Prices {
  /** By instance type, then by zone. */
  spot: ReadonlyMap<string, ReadonlyMap<string, number>>;
  onDemand: ReadonlyMap<string, number>;
  /** Holds for every figure made from these prices. */
  caveat?: string;
  /** Present where the region has no source of On-Demand prices. */
  whyNoOnDemand?: string;
}

/** What it takes to hold a fleet's instances against its budgets. */
export interface Pricing {
  prices: Prices;
  /** By instance type. Read only for fleets that count vCPUs or memory. */
  sizes: ReadonlyMap<string, InstanceSize>;
  /** By the hash of a spec: the types that only its launch templates name. */
  templateTypes: ReadonlyMap<string, readonly string[]>;
}

/** The units that each budget buys in all. A market is absent if it has no budget, or no known price. */
export type Allowance = Partial<Record<Market, number>>;

export function budgetOf(spec: Spec, market: Market): number | undefined {
  const budget = isFleetSpec(spec) ? spec[BUDGET_FIELDS[market]] : undefined;
  return budget === undefined ? undefined : Number(budget);
}

export function hasBudget(spec: Spec): boolean {
  return MARKETS.some((market) => budgetOf(spec, market) !== undefined);
}

/** One price for each zone that it may be in. Empty if none is known. */
export function pricesOf({ spot, onDemand }: Prices, market: Market, type: string, zone?: string): number[] {
  const zones = spot.get(type) ?? new Map<string, number>();
  const found = market === "on-demand" ? [onDemand.get(type)] : zone ? [zones.get(zone)] : [...zones.values()];
  return found.filter((price) => price !== undefined);
}

/** How many instances at this price fit into an amount. Sums of prices have rounding errors. */
export function instancesFor(amount: number, price: number): number {
  return Math.max(0, Math.floor((amount + 1e-6) / price));
}
