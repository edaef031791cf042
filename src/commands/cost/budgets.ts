// What a plan says about budgets.
import { buysNothing, unitsByMarket } from "../../core/budget/allowance.ts";
import { needsNewFleet } from "../../core/decide.ts";
import { limitsFor } from "../../core/rollout/situation.ts";
import { count } from "../../lib/words.ts";
import { type Capacity, SLACK } from "../../model/capacity.ts";
import { type Allowance, BUDGET_FIELDS, type Market } from "../../model/prices.ts";
import type { Reason } from "../../model/reason.ts";
import { isRefresh } from "../impact/takeover.ts";
import type { Preview } from "../preview.ts";
import { dollars } from "./estimate.ts";

export interface Budget {
  market: Market;
  hourly_usd: number;
  wanted: number;
  /** Null when a price is unknown. */
  buys: number | null;
}

function allowanceIn(budgets: readonly Budget[]): Allowance {
  return Object.fromEntries(budgets.flatMap(({ market, buys }) => (buys === null ? [] : [[market, buys]])));
}

/** As much of the capacity as the budgets buy. */
export function affordable(capacity: Capacity, budgets: readonly Budget[]): Capacity {
  const [asked, bought] = [unitsByMarket(capacity), allowanceIn(budgets)];
  const within = (market: Market): number => Math.min(asked[market], bought[market] ?? asked[market]);
  return { total: within("spot") + within("on-demand"), onDemand: within("on-demand") };
}

/** Such a new fleet is given up, and the old one stays. */
export function isUnaffordable({ decision, desired }: Preview, budgets: readonly Budget[]): boolean {
  return decision.action === "replace" && buysNothing(allowanceIn(budgets), desired.capacity);
}

export function budgetRemarks(previewed: Preview, budgets: readonly Budget[]): { warnings: Reason[]; notes: string[] } {
  const binding = budgets.filter(({ buys, wanted }) => buys !== null && buys + SLACK < wanted);
  const outcome = isUnaffordable(previewed, budgets)
    ? "The change fails, and the old fleet stays."
    : "The fleet stops there, and no On-Demand cover makes up the rest.";
  const shortfalls = binding.map((budget) => `${sentenceOf(budget)} ${outcome}`);
  if (previewed.decision.action === "none") return { warnings: [], notes: shortfalls };
  const others = needsNewFleet(previewed.decision) ? budgets.filter((budget) => !binding.includes(budget)) : [];
  return {
    warnings: [...shortfalls, ...refreshObstacles(previewed, budgets)].map((message) => ({
      reason: "BudgetReached",
      message,
    })),
    notes: others.map(sentenceOf),
  };
}

function sentenceOf({ market, hourly_usd, wanted, buys }: Budget): string {
  const budget = `${BUDGET_FIELDS[market]} (${dollars(hourly_usd)} an hour)`;
  if (buys === null) return `What ${budget} buys is unknown, since a price is.`;
  return `At today's prices ${budget} buys ${buys < wanted ? `${buys} of ${wanted} units` : count(buys, "unit")}.`;
}

function refreshObstacles(previewed: Preview, budgets: readonly Budget[]): string[] {
  const { capacity, policy } = previewed.desired;
  const { unavailable } = limitsFor(capacity.total, policy.rollout.surge, policy.rollout.unavailable);
  const spent = budgets.filter(({ buys, wanted }) => buys !== null && wanted > 0 && buys <= wanted + SLACK);
  if (!isRefresh(previewed) || unavailable > 0) return [];
  return spent.map(
    ({ market }) =>
      `${BUDGET_FIELDS[market]} has no room for a new instance beside the old ones, so the refresh fails. Raise it, or raise rollout.max_unavailable.`,
  );
}
