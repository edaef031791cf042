// What one market of a fleet holds once a submission is applied: its cost, and what its budget buys.
import { unitsByMarket } from "../../core/budget/allowance.ts";
import { sum } from "../../lib/collections.ts";
import { SLACK } from "../../model/capacity.ts";
import { instancesFor, type Market } from "../../model/prices.ts";
import type { Course, Target } from "./course.ts";
import type { Amount } from "./estimate.ts";
import type { Next } from "./next-instance.ts";

/** The serving fleet's instances in one market. */
export interface Holding {
  amounts: readonly Amount[];
  instances: number;
  units: number;
}

export interface Outlook {
  amounts: readonly Amount[];
  /** The units that the budget buys in all. Absent with no budget, or no known price. */
  buys?: number;
}

export interface Purse {
  market: Market;
  next: Next;
  budget?: number;
}

const NOTHING: Holding = { amounts: [], instances: 0, units: 0 };

export function outlookOf(course: Course, held: Holding, purse: Purse): Outlook {
  if (course.is === "idle") return { amounts: held.amounts };
  const units = expectedUnits(course.to, purse.market);
  if (course.is === "renewed") return grown(NOTHING, units, purse);
  // A fleet that is short now stays so, unless more is asked for.
  const isRaised = units > expectedUnits(course.from, purse.market) && !isCoverHandedBack(course, purse);
  if (isRaised && units > held.units) return grown(held, units, purse);
  const asked = unitsByMarket(course.to)[purse.market] + (purse.market === "spot" ? 0 : course.to.cover);
  return { ...grown(held, 0, purse), amounts: course.shedsExcess ? shrunk(held, asked) : held.amounts };
}

/** Cover stands in for Spot units that EC2 does not have. */
export function expectedUnits(target: Target, market: Market): number {
  return Math.max(0, unitsByMarket(target)[market] + (market === "spot" ? -target.cover : target.cover));
}

/** Undefined if it runs none, or one whose price is unknown. */
export function meanInstance({ amounts, instances, units }: Holding): Next | undefined {
  const known = amounts.filter((amount) => typeof amount === "number");
  if (instances === 0 || units === 0 || known.length < amounts.length) return undefined;
  return { hourly: sum(known) / instances, units: units / instances };
}

function isCoverHandedBack({ from, to }: { from: Target; to: Target }, { market }: Purse): boolean {
  return market === "spot" && unitsByMarket(to).spot <= unitsByMarket(from).spot;
}

function grown(held: Holding, units: number, { next, budget }: Purse): Outlook {
  const missing = units - held.units;
  if ("unknown" in next) return { amounts: missing > SLACK ? [...held.amounts, next] : held.amounts };
  const needed = Math.max(0, Math.ceil(missing / next.units - SLACK));
  const known = held.amounts.filter((amount) => typeof amount === "number");
  if (budget === undefined || known.length < held.amounts.length)
    return { amounts: [...held.amounts, needed * next.hourly] };
  const affordable = instancesFor(budget - sum(known), next.hourly);
  return {
    amounts: [...held.amounts, Math.min(needed, affordable) * next.hourly],
    buys: Number((held.units + Math.floor(affordable * next.units + SLACK)).toFixed(6)),
  };
}

/** Whole instances go, for as long as the rest make up the units. */
function shrunk({ amounts, instances, units }: Holding, wanted: number): readonly Amount[] {
  if (units <= wanted) return amounts;
  const share = Math.ceil((wanted / units) * instances - SLACK) / instances;
  return share > 0 ? amounts.map((amount) => (typeof amount === "number" ? amount * share : amount)) : [];
}
