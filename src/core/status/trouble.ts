// One thing that is wrong with a resource, with what to do about it.

import type { PoolName } from "../../model/finding.ts";
import type { Reason } from "../../model/reason.ts";
import type { Resource } from "../../model/resource.ts";
import { own } from "../../spec/index.ts";

export interface Trouble extends Reason {
  fix: string;
  pools?: PoolName[];
  /** EC2's own words. */
  says?: string[];
  /** A truer word for the resource than `active`. */
  label?: "short" | "interrupted" | "stopped" | "covered" | "unhealthy" | "drifted" | "paused" | "stale";
  /** It may well be over in a moment, so it needs nobody yet. */
  isTentative?: boolean;
  /** It raises an alarm. */
  alarms?: boolean;
}

const FIXES: Readonly<Record<string, string>> = {
  NoSpotCapacity:
    "Add instance types or zones, with `allocation_strategy: priceCapacityOptimized`. `on_demand_fallback` covers a fleet until Spot is back.",
  PriceTooLow: "Raise `spot_price`, or remove it to pay up to the On-Demand price.",
  BudgetReached: "Raise the budget, or lower `target_capacity` to what it buys.",
  QuotaReached:
    "Raise the quota in Service Quotas, or free some of it. A rollout needs less with a lower `rollout.max_surge`.",
  LaunchFailing: "Check the image, the user data, the roles and any KMS key's grants.",
  Unhealthy:
    "Check that the service starts and answers its health check, and that the security groups let the check in.",
  Interrupted:
    "A `maintain` fleet asks for others once they are gone. More instance types and zones make it rarer to lose many at once.",
  InstanceStopped: "Start it again in EC2, or taint it to get another.",
  AlarmFiring: "Find out why the alarm fires. Apply again once it is OK.",
  FleetInError: "Mend what EC2 names. Until then it may not be able to replace an instance.",
  Unknown: "Ask again in a minute. The request's history and status in EC2's console may say more.",
};

export function hasOwnFix(reason: string): boolean {
  return Object.hasOwn(FIXES, reason);
}

export function fixFor(reason: string, otherwise: string = ""): string {
  return own(FIXES, reason) ?? otherwise;
}

const FOR_ONE_INSTANCE: Readonly<Record<string, string>> = {
  NoSpotCapacity: "Wait, as the request stays open, or choose another instance type or zone.",
  QuotaReached: "Raise the quota in Service Quotas, or free some of it.",
  Interrupted: "A persistent request launches again when there is capacity.",
};
const CURED_BY_GOING_BACK = ["LaunchFailing", "Unhealthy", "AlarmFiring"];

/** Only advice that this resource can follow. */
export function fitted(trouble: Trouble, { kind, desired }: Resource): Trouble {
  const { reason, fix } = trouble;
  const alone = kind === "instance" && own(FOR_ONE_INSTANCE, reason);
  if (alone) return { ...trouble, fix: alone };
  return desired.generation > 1 && CURED_BY_GOING_BACK.includes(reason)
    ? { ...trouble, fix: `${fix} Or roll back.` }
    : trouble;
}

export function sentence(text: string): string {
  return text.trim().replace(/[^.!?]$/, "$&.");
}
