// A report in the API's shape.
import { whyUnpriced } from "../commands/report/rates.ts";
import type { Findings } from "../commands/report/report.ts";
import type { Question, Tally } from "../commands/report/tally.ts";
import { MAX_ANSWER_BYTES } from "../lib/answer-size.ts";
import { groupBy, sum } from "../lib/collections.ts";
import { count } from "../lib/words.ts";
import { HOUR_MS, poolNamed } from "../model/usage.ts";
import { firstInBytes, omission } from "./fit.ts";
import type { Report, ReportGroup, ReportPool, Usage } from "./model.ts";

const ESTIMATE =
  "This is an estimate at Linux list prices, not your bill. Disks, traffic, licences and discounts are left out.";

export function reportView(findings: Findings, question: Question): Report {
  const { tallies } = findings;
  const whole = { groups: groupsOf(findings, question), pools: poolsOf(findings), unpriced: unpricedOf(findings) };
  const shown = {
    groups: firstInBytes(whole.groups, MAX_ANSWER_BYTES / 2),
    pools: firstInBytes(whole.pools, MAX_ANSWER_BYTES / 4),
    unpriced: firstInBytes(whole.unpriced, MAX_ANSWER_BYTES / 8),
  };
  const omitted = (["groups", "pools", "unpriced"] as const).flatMap(
    (path) => omission(path, whole[path].length - shown[path].length) ?? [],
  );
  return {
    since: iso(question.since),
    until: iso(question.until),
    by: question.tag === undefined ? "fleet" : `tag:${question.tag}`,
    estimate: true,
    total: usageOf(tallies.total),
    days: [...tallies.days].map(([day, tally]) => ({ day, ...usageOf(tally) })),
    ...shown,
    notes: notesOn(findings, question),
    omitted: omitted.length > 0 ? omitted : undefined,
  };
}

function usageOf(tally: Tally): Usage {
  const hours = hoursIn(tally);
  const hasSpend = tally.unpricedHours === 0 || tally.spend > 0;
  const isCompared = hasSpend && tally.uncomparedHours === 0;
  const savings = tally.atOnDemand - tally.spend;
  return {
    instance_hours: rounded(hours),
    spot_hours: rounded(tally.spotHours),
    on_demand_hours: rounded(tally.onDemandHours),
    spend_usd: hasSpend ? rounded(tally.spend) : null,
    on_demand_usd: isCompared ? rounded(tally.atOnDemand) : null,
    savings_usd: isCompared ? rounded(savings) : null,
    savings_percent: isCompared && tally.atOnDemand > 0 ? rounded((100 * savings) / tally.atOnDemand, 1) : null,
    unpriced_hours: rounded(tally.unpricedHours),
    interruptions: tally.interruptions,
  };
}

function groupsOf({ tallies, managed }: Findings, { tag }: Question): ReportGroup[] {
  return [...tallies.groups]
    .sort(([aKey, a], [bKey, b]) => b.spend - a.spend || byName(aKey ?? "", bKey ?? ""))
    .map(([key, tally]) => ({ key, gone: tag === undefined ? !managed.has(key ?? "") : undefined, ...usageOf(tally) }));
}

function poolsOf({ tallies }: Findings): ReportPool[] {
  return [...tallies.pools]
    .sort(([aKey, a], [bKey, b]) => b.interruptions - a.interruptions || b.spend - a.spend || byName(aKey, bKey))
    .map(([key, tally]) => ({
      ...poolNamed(key),
      ...usageOf(tally),
      interruptions_per_1000_hours:
        hoursIn(tally) > 0 ? rounded((1000 * tally.interruptions) / hoursIn(tally), 1) : null,
    }));
}

function unpricedOf({ tallies, rates }: Findings): Report["unpriced"] {
  const gaps = [...tallies.pools].flatMap(([key, { unpricedHours, uncomparedHours }]) => {
    const pool = poolNamed(key);
    return [
      { pool, price: pool.lifecycle, hours: unpricedHours },
      { pool, price: "on-demand" as const, hours: uncomparedHours },
    ].filter(({ hours }) => hours > 0);
  });
  const zoneOf = ({ pool, price }: (typeof gaps)[number]): string | undefined =>
    price === "spot" ? pool.availability_zone : undefined;
  return [...groupBy(gaps, (gap) => [gap.pool.instance_type, gap.price, zoneOf(gap)].join()).values()]
    .flatMap(([first, ...others]) =>
      first
        ? {
            instance_type: first.pool.instance_type,
            availability_zone: zoneOf(first),
            price: first.price,
            instance_hours: rounded(first.hours + sum(others.map(({ hours }) => hours))),
            reason: whyUnpriced(rates, first.price, first.pool),
          }
        : [],
    )
    .sort((a, b) => b.instance_hours - a.instance_hours);
}

function notesOn(findings: Findings, { since, until }: Question): string[] {
  const { tallies, rates, unreadable, firstUsageAt, lastScanAt, lacksLatest } = findings;
  const isUnwatched = (lastScanAt ?? firstUsageAt ?? until) < until - HOUR_MS;
  return [
    ESTIMATE,
    rates.today.caveat,
    (firstUsageAt ?? since) > since && `No usage is on record in this period before ${iso(firstUsageAt ?? since)}.`,
    tallies.total.unpricedHours > 0 &&
      `The amounts leave out ${count(rounded(tallies.total.unpricedHours, 2), "instance-hour")} with no known price.`,
    tallies.total.uncomparedHours > 0 && "Savings are unknown wherever an On-Demand price is missing.",
    isUnwatched &&
      `No scan has finished ${lastScanAt ? `since ${iso(lastScanAt)}` : "yet"}, so changes and interruptions may be missing.`,
    lacksLatest && "EC2 could not be read now, so the interruptions since the last scan are missing.",
    unreadable.length > 0 &&
      `The latest usage of ${count(unreadable.length, "record")} that this release cannot read is missing: ${unreadable.slice(0, 10).join(", ")}.`,
  ].filter((note) => typeof note === "string");
}

function hoursIn({ spotHours, onDemandHours }: Tally): number {
  return spotHours + onDemandHours;
}

function byName(a: string, b: string): number {
  return Number(a > b) - Number(a < b);
}

function rounded(amount: number, digits: number = 6): number {
  return Number(amount.toFixed(digits));
}

function iso(time: number): string {
  return new Date(time).toISOString();
}
