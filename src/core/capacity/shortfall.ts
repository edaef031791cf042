// How much Spot capacity one fleet lacks, and so its part of the On-Demand cover.
import { SLACK } from "../../model/capacity.ts";
import type { LiveFleet } from "../../model/fleet.ts";
import { hasStarted } from "../fleet/life.ts";
import type { WantedCapacity } from "./wanted.ts";

/** A fleet gets no cover for another's shortfall, and keeps what it has until the resource's cover falls. */
export function coverFor(fleet: LiveFleet | undefined, wanted: WantedCapacity): number {
  if (!fleet) return wanted.cover;
  const needed = hasStarted(fleet) ? spotShortfall(fleet, wanted) : 0;
  return Math.min(wanted.cover, Math.max(fleet.applied.cover, needed));
}

export function spotShortfall({ observed }: LiveFleet, { total, onDemand, maxCover }: WantedCapacity): number {
  if (!observed) return 0;
  // EC2 is not short of capacity that nobody is asking it for, as after a scale-down behind our back.
  const asked = Math.min(total - onDemand, observed.target - observed.onDemandTarget);
  const missing = asked - (observed.fulfilled - observed.onDemandFulfilled);
  return Math.min(maxCover, Math.max(0, Math.ceil(missing - SLACK)));
}
