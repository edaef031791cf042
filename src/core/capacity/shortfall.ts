// How much Spot capacity one fleet lacks, and so its part of the On-Demand cover.
import { SLACK } from "../../model/capacity.ts";
import type { LiveFleet } from "../../model/fleet.ts";
import { allowanceOf } from "../budget/allowance.ts";
import { hasStarted } from "../fleet/life.ts";
import type { WantedCapacity } from "./wanted.ts";

/** A fleet gets no cover for another's shortfall, and keeps what it has until the resource's cover falls. */
export function coverFor(fleet: LiveFleet | undefined, wanted: WantedCapacity): number {
  if (!fleet) return wanted.cover;
  const needed = hasStarted(fleet) ? spotShortfall(fleet, wanted) : 0;
  return Math.min(wanted.cover, Math.max(fleet.applied.cover, needed));
}

/** Only what the Spot budget would have bought is missing, and only what the On-Demand budget buys can cover it. */
export function spotShortfall(fleet: LiveFleet, { total, onDemand, maxCover, isLull }: WantedCapacity): number {
  const { observed, timeline, applied } = fleet;
  if (!observed) return 0;
  const { spot = total, "on-demand": onDemandBought = Number.POSITIVE_INFINITY } = allowanceOf(fleet);
  const awaitsPrices = timeline.budget !== undefined && timeline.budget.buys === undefined;
  const affordable = awaitsPrices ? applied.cover : Math.floor(onDemandBought - onDemand + SLACK);
  const unasked = isLull ? applied.cover : (applied.capacity?.unasked ?? 0);
  // EC2 is not short of capacity that nobody is asking it for, as after a scale-down behind our back.
  const asked = Math.min(total - onDemand, observed.target - observed.onDemandTarget + unasked, spot);
  const missing = asked - (observed.fulfilled - observed.onDemandFulfilled);
  return Math.max(0, Math.min(maxCover, affordable, Math.ceil(missing - SLACK)));
}
