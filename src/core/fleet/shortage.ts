// Why one fleet has less than its target.
import { type Finding, findingsIn } from "../../model/finding.ts";
import type { LiveFleet } from "../../model/fleet.ts";
import { isAlive } from "../../model/observation.ts";
import { budgetShortfall } from "../budget/allowance.ts";
import { lacksCapacity } from "./life.ts";

/** Empty if it has all of its target. */
export function shortageOf(fleet: LiveFleet): Finding[] {
  const budget: Finding[] = budgetShortfall(fleet) ? [{ reason: "BudgetReached", pools: [], says: [] }] : [];
  if (!lacksCapacity(fleet) || !fleet.observed) return budget;
  const { findings: all, error } = fleet.timeline;
  // What keeps every pool from launching is an error of the fleet's, so it is over when that is.
  const read =
    error || !isAlive(fleet.observed)
      ? all
      : all?.filter(({ reason, pools }) => reason !== "LaunchFailing" || pools.length > 0);
  const findings = read?.length || !error?.cause ? (read ?? []) : findingsIn([error.cause]);
  if (findings.length > 0 || !isAlive(fleet.observed)) return [...findings, ...budget];
  const buysNone = budget.length > 0 && fleet.observed.fulfilled === 0;
  return buysNone
    ? budget
    : [{ reason: isSilentlyEmpty(fleet) ? "NoSpotCapacity" : "Unknown", pools: [], says: [] }, ...budget];
}

/** EC2 names every other obstacle to a Spot launch in the fleet's history, so its silence leaves this one. */
function isSilentlyEmpty({ observed, timeline, applied }: LiveFleet): boolean {
  if (!observed || !timeline.findings || timeline.error || timeline.missingSince !== undefined) return false;
  const awaitsPrices = timeline.budget !== undefined && timeline.budget.buys === undefined;
  const lacksSpot = observed.fulfilled - observed.onDemandFulfilled < observed.target - observed.onDemandTarget;
  return !awaitsPrices && (lacksSpot || applied.cover > 0);
}
