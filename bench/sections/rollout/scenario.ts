// The image change that both tools are given, and how long the simulated AWS takes over it.
import type { Simulator, Timings } from "../../../src/simulator/index.ts";
import type { Fleet } from "../../support/workload.ts";

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;

export const OLD_IMAGE = "ami-000000000000000a1";
export const NEW_IMAGE = "ami-000000000000000a2";
export const SURGE_PERCENT = 10;
export const WARMUP_MS = 60 * SECOND;
const VCPUS_EACH = 2;

/** The drain, the history's lag and the notice are AWS's documented figures. The rest are assumed. */
export const AWS_LIKE = {
  activationMs: 5 * SECOND,
  modifyMs: 5 * SECOND,
  launchMs: 10 * SECOND,
  pendingMs: 20 * SECOND,
  bootMs: 2 * MINUTE,
  targetHealthyMs: 30 * SECOND,
  targetDrainMs: 5 * MINUTE,
  terminateMs: MINUTE,
  quotaReleaseMs: MINUTE,
  staleReadMs: 2 * SECOND,
  historyLagMs: 30 * SECOND,
  interruptionNoticeMs: 2 * MINUTE,
} satisfies Partial<Timings>;

export type Delays = typeof AWS_LIKE;

export interface Scenario {
  size: number;
  /** In instances. */
  quota?: number;
  isImageBad?: boolean;
}

export interface Trio<T> {
  good: T;
  underQuota: T;
  badImage: T;
}

export function scenariosFor(size: number): Trio<Scenario> {
  return {
    good: { size },
    underQuota: { size, quota: Math.round(1.15 * size) },
    badImage: { size, isImageBad: true },
  };
}

/** From an instance's launch until its load balancer sends it traffic. */
export function bootMs({ pendingMs, bootMs, targetHealthyMs }: Delays): number {
  return pendingMs + bootMs + targetHealthyMs;
}

export function tier({ size }: Scenario, ami: string, fields: Fleet["spec"]): Fleet {
  const spec = {
    iam_fleet_role: "arn:aws:iam::111122223333:role/fleet-role",
    target_capacity: size,
    target_group_arns: ["arn:aws:elasticloadbalancing:us-east-1:111122223333:targetgroup/web/0123456789abcdef"],
    terminate_instances_on_delete: true,
    launch_specification: [{ ami, instance_type: "m5.large", subnet_id: "subnet-0000000000000000a" }],
  };
  return { name: "web", spec: { ...spec, ...fields } };
}

/** Called once the old fleet serves, so that making it costs no time. */
export function stage({ control }: Simulator, { quota, isImageBad }: Scenario, delays: Delays): void {
  control.setTimings(delays);
  control.setRateLimits(true);
  if (quota !== undefined) control.setQuotas({ spotVcpus: quota * VCPUS_EACH });
  if (isImageBad) control.registerImage(NEW_IMAGE, { fails: "health-checks" });
}
