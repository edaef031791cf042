// A rollout's peak against the account's Spot vCPU quota, and the limits under which it would fit.
import { quotaCodeOf, quotaFamilyOf } from "../../aws/quotas.ts";
import { forecast, type Machine, spotVcpusIn, type Takeover } from "../../core/rollout/forecast.ts";
import { groupBy, sum } from "../../lib/collections.ts";
import type { Reason } from "../../model/reason.ts";
import type { Amount } from "../../spec/index.ts";
import type { Facts } from "./facts.ts";

export interface QuotaUse {
  family: string;
  peak_vcpus: number;
  /** Null, like the limit, when it could not be read. */
  other_vcpus: number | null;
  limit_vcpus: number | null;
}

type Known = Pick<Facts, "quotas" | "spotUsage" | "types">;

const NONE: Amount = { units: 0 };

/** EC2 chooses the pools, so each family is judged as if all new instances were its most demanding kind. */
export function againstQuotas(
  takeover: Takeover,
  machines: readonly Machine[],
  facts: Known,
): { uses: QuotaUse[]; warnings: Reason[] } {
  const byFamily = groupBy(machines, ({ family = "" }) => family);
  const judged = [...byFamily].flatMap(([family, own]) => {
    const peaks = peaksOf(takeover, own);
    const peak = Math.max(...peaks);
    if (!family || peak === 0) return [];
    const limit = facts.quotas.get(family) ?? null;
    const others = usedElsewhere(family, takeover, facts);
    const use = { family, peak_vcpus: peak, other_vcpus: others, limit_vcpus: limit };
    const room = (limit ?? Number.POSITIVE_INFINITY) - (others ?? 0);
    if (peak <= room) return { use, warnings: [] };

    const needs = byFamily.size === 1 && Math.min(...peaks) > room ? "needs" : "may need";
    const beside = others ? `, of which ${others} are used elsewhere` : "";
    const fits = (other: Takeover): boolean => Math.max(...peaksOf(other, own)) <= room;
    const message = `It ${needs} ${peak} ${family} Spot vCPUs at its peak, and the quota (${quotaCodeOf(family)}) is ${limit}${beside}. ${remedy(takeover, fits)}`;
    return { use, warnings: [{ reason: "QuotaTooLow", message }] };
  });
  return { uses: judged.map(({ use }) => use), warnings: judged.flatMap(({ warnings }) => warnings) };
}

/** Among unlike weights, the last instance of a batch can be a heavy one where a light one would have filled it. */
function peaksOf(takeover: Takeover, machines: readonly Machine[]): number[] {
  const lightest = Math.min(...machines.map(({ units }) => units));
  const overshoot = Math.max(...machines.map(({ units, vcpus }) => Math.ceil((vcpus * (units - lightest)) / units)));
  return machines.map((machine) => forecast(takeover, machine).peakVcpus).map((peak) => peak && peak + overshoot);
}

function usedElsewhere(family: string, { old, current }: Takeover, { spotUsage, types }: Known): number | null {
  const counts = [...(spotUsage ?? [])].filter(([type]) => quotaFamilyOf(type) === family);
  if (!spotUsage || counts.some(([type]) => !types.has(type))) return null;
  const all = sum(counts.map(([type, count]) => count * (types.get(type)?.vcpus ?? 0)));
  return Math.max(0, all - spotVcpusIn([...old, ...current], family));
}

function remedy(takeover: Takeover, fits: (takeover: Takeover) => boolean): string {
  const { wanted, manner, old } = takeover;
  if (old.length === 0 || !fits({ ...takeover, old: [], oldTarget: 0 }))
    return `Raise the quota, or ask for less${old.length > 0 ? ": no rollout.max_surge makes it fit" : ""}.`;
  if (manner === "old-whole" || manner === "new-whole")
    return "Raise the quota: old and new must run side by side in full, so rollout.max_surge cannot help.";

  const percent = largest(100, (percent) => fits({ ...takeover, surge: { percent } }));
  if (percent > 0) return `Set rollout.max_surge to ${percent}% or less, or raise the quota.`;
  const units = largest(wanted.total, (units) => fits({ ...takeover, surge: { units } }));
  if (units > 0) return `Set rollout.max_surge to ${units}${units > 1 ? " or less" : ""}, or raise the quota.`;
  const tenth = Math.ceil(wanted.total / 10);
  const heaviest = Math.ceil(Math.max(...old.map(({ units }) => units)));
  const unavailable = [Math.max(tenth, heaviest), wanted.total].find((units) =>
    fits({ ...takeover, surge: NONE, unavailable: { units } }),
  );
  if (unavailable === undefined) return "Raise the quota: no rollout.max_surge makes it fit.";
  return `There is no room above the fleet. Set rollout.max_surge to 0 and max_unavailable to ${unavailable}, or raise the quota.`;
}

/** The largest whole number up to `most` that passes, or 0. */
function largest(most: number, passes: (value: number) => boolean): number {
  let [good, bad] = [0, most + 1];
  while (bad - good > 1) {
    const middle = Math.floor((good + bad) / 2);
    if (passes(middle)) good = middle;
    else bad = middle;
  }
  return good;
}
