// EC2 stops launching at a budget without a word, just as it does for a lack of capacity. Only prices tell the two apart.
import { sum } from "../../lib/collections.ts";
import { instancesFor } from "../../model/prices.ts";

/** One instance, running or on offer. */
export interface Offer {
  units: number;
  hourly: number;
}

export interface Spending {
  budget: number;
  running: readonly Offer[];
  /** The kinds that it runs, and may launch more of. */
  chosen: readonly Offer[];
  /** All that its pools offer. */
  offers: readonly Offer[];
  /** Its strategy takes the pools in turn, so the next instance may be any of them. */
  spreads: boolean;
}

/**
 * The units that the budget buys in all. While there is room for another instance this is the most that it could buy,
 * so that a shortage is not put down to the budget. Undefined if nothing is on offer at a known price.
 */
export function unitsBought({ budget, running, chosen, offers, spreads }: Spending): number | undefined {
  const all = [...chosen, ...offers];
  if (all.length === 0) return undefined;
  const spent = sum(running.map(({ hourly }) => hourly));
  const room = budget - spent;
  // A pool that would take most of the budget by itself does not show that the budget is spent.
  const next = spreads && spent >= budget / 3 ? all : chosen;
  const isSpent = next.some(({ hourly }) => instancesFor(room, hourly) === 0);
  const more = isSpent ? 0 : all.reduce((most, one) => Math.max(most, instancesFor(room, one.hourly) * one.units), 0);
  return Number((sum(running.map(({ units }) => units)) + more).toFixed(6));
}
