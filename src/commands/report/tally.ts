// Adds usage up, by group, by day and by pool.

import type { Identity } from "../../model/resource.ts";
import { type Tags, tagValue } from "../../model/tags.ts";
import { DAY_MS, dayOf, daysOf, HOUR_MS, type Interruption, poolNamed, type UsageEntry } from "../../model/usage.ts";
import type { Rates } from "./rates.ts";
import { type Period, startOf } from "./stretches.ts";

/** Hours are instance-hours, and amounts are of the hours whose own price is known. */
export interface Tally {
  spotHours: number;
  onDemandHours: number;
  spend: number;
  atOnDemand: number;
  unpricedHours: number;
  /** Priced Spot hours that have no On-Demand price to be compared with. */
  uncomparedHours: number;
  interruptions: number;
}

export interface Tallies {
  total: Tally;
  /** Null is for whatever lacks the tag. */
  groups: Map<string | null, Tally>;
  days: Map<string, Tally>;
  pools: Map<string, Tally>;
}

export interface Question extends Period {
  /** The key to group by. Without it, each resource is a group. */
  tag?: string;
}

const NOTHING: Readonly<Tally> = {
  spotHours: 0,
  onDemandHours: 0,
  spend: 0,
  atOnDemand: 0,
  unpricedHours: 0,
  uncomparedHours: 0,
  interruptions: 0,
};
const FIGURES = Object.keys(NOTHING) as (keyof Tally)[];

export function groupNameOf({ kind, name }: Identity): string {
  return `${kind}/${name}`;
}

/** `lives` is what `laidOut` gives. */
export function tally(
  lives: ReadonlyMap<string, readonly UsageEntry[]>,
  interruptions: readonly Interruption[],
  rates: Rates,
  { since, until, tag }: Question,
): Tallies {
  const days = new Map(daysOf(since, until).map((day) => [day, { ...NOTHING }]));
  const all: Tallies = { total: { ...NOTHING }, groups: new Map(), days, pools: new Map() };
  const groupOf = (owner: Identity, tags: Tags): string | null =>
    tag === undefined ? groupNameOf(owner) : (tagValue(tags, tag) ?? null);
  const add = (group: string | null, day: string, pool: string, part: Tally): void => {
    for (const sum of [all.total, slot(all.groups, group), slot(days, day), slot(all.pools, pool)])
      for (const figure of FIGURES) sum[figure] += part[figure];
  };

  for (const entry of [...lives.values()].flat()) {
    const group = groupOf(entry, entry.tags);
    for (const span of entry.spans) {
      for (const [from, to] of byDay(span.from, span.to)) {
        const day = dayOf(from);
        for (const [pool, count] of Object.entries(span.counts))
          add(group, day, pool, priced(rates, pool, count, from, to));
      }
    }
  }
  for (const one of firstSightings(interruptions).filter(({ at }) => at >= since)) {
    const life = lives.get(one.uid) ?? [];
    const tags = (life.findLast((entry) => startOf(entry) <= one.at) ?? life[0])?.tags ?? {};
    add(groupOf(one, tags), dayOf(Math.min(one.at, until)), one.pool, { ...NOTHING, interruptions: 1 });
  }
  return all;
}

function slot<Key>(tallies: Map<Key, Tally>, key: Key): Tally {
  const found = tallies.get(key) ?? { ...NOTHING };
  tallies.set(key, found);
  return found;
}

function* byDay(from: number, to: number): Generator<[number, number]> {
  for (let day = from - (from % DAY_MS); day < to; day += DAY_MS)
    yield [Math.max(from, day), Math.min(to, day + DAY_MS)];
}

function firstSightings(interruptions: readonly Interruption[]): Interruption[] {
  return [...new Map(interruptions.toSorted((a, b) => b.at - a.at).map((one) => [one.key, one])).values()];
}

function priced({ spot, today }: Rates, pool: string, count: number, from: number, to: number): Tally {
  const { instance_type, lifecycle } = poolNamed(pool);
  const hoursOf = (ms: number): number => (count * ms) / HOUR_MS;
  const hours = hoursOf(to - from);
  const listPrice = today.onDemand.get(instance_type);
  if (lifecycle === "on-demand") {
    const spend = hours * (listPrice ?? 0);
    const unpricedHours = listPrice === undefined ? hours : 0;
    return { ...NOTHING, onDemandHours: hours, spend, atOnDemand: spend, unpricedHours };
  }
  const prices = spot.get(pool) ?? [];
  const pricedFrom = Math.min(to, Math.max(from, prices[0]?.since ?? to));
  let spend = 0;
  for (let index = indexInForce(prices, from), at = pricedFrom; at < to; index++) {
    const end = Math.min(to, prices[index + 1]?.since ?? to);
    spend += hoursOf(end - at) * (prices[index]?.hourlyUsd ?? 0);
    at = end;
  }
  const pricedHours = hoursOf(to - pricedFrom);
  return {
    ...NOTHING,
    spotHours: hours,
    spend,
    atOnDemand: pricedHours * (listPrice ?? 0),
    unpricedHours: hoursOf(pricedFrom - from),
    uncomparedHours: listPrice === undefined ? pricedHours : 0,
  };
}

/** Of the last price that began by `time`, or else of the first. */
function indexInForce(prices: readonly { since: number }[], time: number): number {
  let [low, high] = [0, prices.length - 1];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if ((prices[middle]?.since ?? 0) <= time) low = middle;
    else high = middle - 1;
  }
  return low;
}
