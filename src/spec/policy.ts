import { memoize } from "../lib/memoize.ts";
import { type FleetSpec, refreshesByDefault } from "./attributes/fleet.ts";
import { durationMs } from "./codecs/time.ts";
import { scalingPoliciesOf } from "./scaling/policies.ts";
import { type Schedule, schedulesOf } from "./scaling/schedule.ts";
import type { Bounds, ScalingPolicy } from "./scaling/setup.ts";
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
  autoscaling?: Bounds & { policies: ScalingPolicy[] };
  schedules: readonly Schedule[];
  cluster?: string;
  rollout: {
    surge: Amount;
    unavailable: Amount;
    warmupMs: number;
    readyTimeoutMs: number;
    alarms: readonly string[];
    refreshes: boolean;
  };
}

export type Amount = { units: number } | { percent: number };

type FleetOnly = Pick<
  FleetSpec,
  "terminate_instances_on_delete" | "draining_timeout" | "on_demand_fallback" | "autoscaling" | "schedules"
>;

// One pass of the core asks for a policy dozens of times.
export const policyOf: (spec: Spec) => Policy = memoize(readPolicy);

function readPolicy(spec: Spec & Partial<FleetOnly>): Policy {
  const { timeouts, draining_timeout: draining, on_demand_fallback: fallback, rollout, autoscaling } = spec;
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
    autoscaling: autoscaling && {
      min: autoscaling.min_capacity,
      max: autoscaling.max_capacity,
      policies: scalingPoliciesOf(autoscaling),
    },
    schedules: schedulesOf(spec),
    cluster: spec.ecs_cluster,
    rollout: {
      surge: amountOf(rollout?.max_surge ?? "100%"),
      unavailable: amountOf(rollout?.max_unavailable ?? "0"),
      warmupMs: durationMs(rollout?.warmup ?? "0s"),
      readyTimeoutMs: durationMs(rollout?.ready_timeout ?? timeouts.create),
      alarms: rollout?.alarms ?? [],
      refreshes: rollout?.refresh_instances ?? refreshesByDefault(spec),
    },
  };
}

function amountOf(written: string): Amount {
  return written.endsWith("%") ? { percent: Number(written.slice(0, -1)) } : { units: Number(written) };
}
