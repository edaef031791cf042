// What a plan says when it takes away On-Demand cover that is still needed.
import { needsNewFleet } from "../core/decide.ts";
import { count } from "../lib/words.ts";
import { SLACK } from "../model/capacity.ts";
import type { Reason } from "../model/reason.ts";
import { servingOf } from "../model/resource.ts";
import type { Preview } from "./preview.ts";

export function coverWarnings({ resource, desired, decision }: Preview): Reason[] {
  const { applied, observed } = servingOf(resource) ?? {};
  if (!applied || !observed || decision.action === "none" || needsNewFleet(decision)) return [];
  const { total, onDemand } = desired.capacity;
  const left = observed.fulfilled - observed.onDemandFulfilled + onDemand + desired.cover;
  if (desired.cover >= applied.cover || left + SLACK >= total) return [];
  const lost = count(applied.cover - desired.cover, "On-Demand unit");
  const message = `Spot capacity is still missing. Without ${lost} of cover, ${left} of ${total} units run until it is back, and the cost counts only those.`;
  return [{ reason: "CoverRemoved", message }];
}
