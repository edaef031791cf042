import type { FleetSpec } from "./attributes/fleet.ts";
import { durationMs } from "./codecs/time.ts";
import type { Spec } from "./spec.ts";

/** How a resource is to be looked after: the fields of class `local`, which EC2 never sees. */
export interface Policy {
  heals: boolean;
  /** Fields that someone else owns. */
  ignored: readonly string[];
  waitsForFulfillment: boolean;
  timeoutsMs: Record<"create" | "update" | "delete", number>;
  terminatesInstances: boolean;
  drainMs?: number;
  fallback?: { afterMs: number; maxUnits: number };
}

type FleetOnly = Pick<FleetSpec, "terminate_instances_on_delete" | "draining_timeout" | "on_demand_fallback">;

export function policyOf(spec: Spec & Partial<FleetOnly>): Policy {
  const { timeouts, draining_timeout: draining, on_demand_fallback: fallback } = spec;
  return {
    heals: spec.drift_policy === "heal",
    ignored: spec.ignore_changes,
    waitsForFulfillment: spec.wait_for_fulfillment,
    timeoutsMs: {
      create: durationMs(timeouts.create),
      update: durationMs(timeouts.update),
      delete: durationMs(timeouts.delete),
    },
    terminatesInstances: spec.terminate_instances_on_delete ?? true,
    drainMs: draining === undefined ? undefined : durationMs(draining),
    fallback: fallback && { afterMs: durationMs(fallback.after), maxUnits: fallback.max_capacity },
  };
}
