// A plan's cost: from all that is billed now, to all that is billed once it is applied.

import type { PriceBook } from "../../aws/price-book.ts";
import { unitsByMarket } from "../../core/budget/allowance.ts";
import { needsNewFleet } from "../../core/decide.ts";
import { launchOverlay } from "../../core/rollout/candidate.ts";
import { count } from "../../lib/words.ts";
import { countIn } from "../../model/observation.ts";
import { budgetOf, hasBudget, MARKETS, type Market, type Prices } from "../../model/prices.ts";
import { billedPools, servingOf } from "../../model/resource.ts";
import { endsExcess, poolsOf, type Spec, same, withSettings } from "../../spec/index.ts";
import type { Account } from "../impact/account.ts";
import type { Preview } from "../preview.ts";
import { type Budget, isUnaffordable } from "./budgets.ts";
import { type Choices, choicesOf } from "./choices.ts";
import { type Course, courseOf, lastCourseOf, reachOf, type Target } from "./course.ts";
import { type Amount, amountsOf, type Cost, costOf, runningCost, typesIn } from "./estimate.ts";
import { nextInstance, type Shop, strategyOf } from "./next-instance.ts";
import { expectedUnits, type Holding, meanInstance, type Outlook, outlookOf } from "./outlook.ts";

export interface PlanCost {
  from: Cost;
  to: Cost;
  /** At the least and the most capacity that schedules or an autoscaler can ask for. */
  range?: Record<"min" | "max", Cost & { target_capacity: number }>;
  budgets?: Budget[];
}

export interface CostPorts {
  prices: PriceBook;
  account: Account;
}

export async function planCost(ports: CostPorts, previewed: Preview): Promise<PlanCost> {
  const { resource, world, desired, decision } = previewed;
  const spec = withSettings(desired.spec, launchOverlay(resource, desired, 0, world));
  const course = courseOf(previewed);
  const reach = decision.action === "none" ? undefined : reachOf(previewed);
  const courses: Course[] = reach ? [course, { is: "renewed", to: reach.max }] : [course];
  const markets = MARKETS.filter((market) => courses.some((one) => mayLaunch(one, spec, market)));
  const asker = `the cost of ${resource.kind}/${resource.name}`;
  const choices: Choices = markets.length > 0 ? await choicesOf(ports.account, spec, asker) : [];

  const types = typesIn(billedPools(resource));
  for (const market of markets) types[market].push(...("unknown" in choices ? [] : choices.map(({ type }) => type)));
  const prices = await ports.prices.lookUp(types);
  const shop = { spec, choices, prices, running: resource.pools, isAsBefore: choosesAsBefore(previewed, spec) };
  const outlookIn = (market: Market, taken: Course): Outlook => {
    const next = markets.includes(market) ? nextInstance(shop, market) : { unknown: "" };
    return outlookOf(taken, holdingOf(previewed, market, prices), { market, next, budget: budgetOf(spec, market) });
  };
  const left = leftBehind(previewed, shop);
  const costAfter = (taken: Course): Cost =>
    costOf([...MARKETS.flatMap((market) => outlookIn(market, taken).amounts), ...left], prices, remarksOn(left, taken));

  const from = runningCost(resource, prices);
  if (course.is === "idle") return { from, to: from };
  const budgets = MARKETS.flatMap((market) => {
    const [hourly_usd, wanted] = [budgetOf(spec, market), unitsByMarket(course.to)[market]];
    return hourly_usd === undefined ? [] : { market, hourly_usd, wanted, buys: outlookIn(market, course).buys ?? null };
  });
  const to = isUnaffordable(previewed, budgets) ? from : costAfter(course);
  const costAt = (target: Target): Cost & { target_capacity: number } => {
    const asked = costAfter({ is: "renewed", to: target });
    return { target_capacity: target.total, ...(endsExcess(spec) ? asked : withExcessKept(asked, to)) };
  };
  return {
    from,
    to,
    range: reach && { min: costAt(reach.min), max: costAt(reach.max) },
    budgets: hasBudget(spec) ? budgets : undefined,
  };
}

/** Where a lower target ends no instance, it never costs less than what runs once the spec is applied. */
function withExcessKept(asked: Cost, applied: Cost): Cost {
  if (asked.hourly_usd === null) return asked;
  if (applied.hourly_usd === null) return applied;
  if (asked.hourly_usd >= applied.hourly_usd) return asked;
  const kept = "It counts the instances above this capacity, which NoTermination keeps.";
  return { ...applied, note: [kept, applied.note ?? []].flat().join(" ") };
}

/** Most plans launch nothing, and so look nothing up but the prices of what runs. */
function mayLaunch(course: Course, spec: Spec, market: Market): boolean {
  if (course.is === "idle") return false;
  if (budgetOf(spec, market) !== undefined) return true;
  const before = course.is === "resized" ? expectedUnits(course.from, market) : 0;
  return expectedUnits(course.to, market) > before;
}

function choosesAsBefore({ resource, world }: Preview, spec: Spec): boolean {
  const serving = servingOf(resource);
  const mannerOf = (one: Spec): unknown => [
    poolsOf(one)
      .map((pool) => [pool.instance_type, pool.subnet_id, pool.availability_zone].join())
      .sort(),
    MARKETS.map((market) => strategyOf(one, market)),
  ];
  return serving !== undefined && same(mannerOf(world.spec(serving.applied.spec)), mannerOf(spec));
}

function holdingOf({ resource }: Preview, market: Market, prices: Prices): Holding {
  const pools = resource.pools.filter(({ lifecycle }) => lifecycle === market);
  const { fulfilled = 0, onDemandFulfilled = 0 } = servingOf(resource)?.observed ?? {};
  const units = market === "spot" ? fulfilled - onDemandFulfilled : onDemandFulfilled;
  return { amounts: amountsOf(pools, prices), instances: countIn(pools), units };
}

/** The instances that no fleet will look after: those kept already, and those that this replacement keeps. */
function leftBehind(previewed: Preview, shop: Shop): Amount[] {
  const { resource, world, desired, decision } = previewed;
  const kept = amountsOf(resource.keptPools ?? [], shop.prices);
  const serving = servingOf(resource);
  if (!serving || !needsNewFleet(decision) || desired.policy.terminatesInstances) return kept;
  const keptNow = MARKETS.flatMap((market) => {
    const held = holdingOf(previewed, market, shop.prices);
    const budget = budgetOf(world.spec(serving.applied.spec), market);
    const next = meanInstance(held) ?? nextInstance(shop, market);
    return outlookOf(lastCourseOf(previewed), held, { market, next, budget }).amounts;
  });
  return [...kept, ...keptNow];
}

function remarksOn(left: readonly Amount[], course: Course): string[] {
  const cover = course.is === "idle" ? 0 : course.to.cover;
  return [
    left.some((amount) => amount !== 0) ? "It counts the instances that replaced fleets leave running." : [],
    cover > 0 ? `It counts ${count(cover, "On-Demand unit")} of cover, until Spot is back.` : [],
  ].flat();
}
