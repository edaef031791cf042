// EC2 developer guide, "Request throttling for the Amazon EC2 API": one token bucket for each action.
import type { Action } from "./api.ts";
import { Ec2Error } from "./errors.ts";
import { THROTTLED } from "./faults.ts";

type Limit = readonly [burst: number, perSecond: number];

const MUTATING: Limit = [50, 5];
const DESCRIBE: Limit = [100, 20];
const UNFILTERED_DESCRIBE: Limit = [50, 10];
const TERMINATED_INSTANCES: Limit = [1000, 20];
const LIMITS: Partial<Record<Action, Limit>> = {
  DescribeSpotFleetRequests: [50, 3],
  DescribeSpotFleetInstances: [100, 5],
  DescribeSpotFleetRequestHistory: [100, 5],
  CreateTags: [100, 10],
  DeleteTags: [100, 10],
  TerminateInstances: [100, 5],
  CreateLaunchTemplateVersion: [100, 5],
  ModifyLaunchTemplate: [100, 5],
  DescribeAlarms: [9, 9],
  PutMetricAlarm: [3, 3],
  DeleteAlarms: [3, 3],
};
// Elastic Load Balancing user guide, "Request throttling for the ELB API": each version of the API has one bucket for all.
const BALANCER: Limit = [40, 10];
const BALANCER_THROTTLED = { code: "Throttling", message: "Rate exceeded" };
const BALANCER_APIS: Readonly<Record<string, readonly Action[]>> = {
  elbv2: ["DescribeTargetHealth", "RegisterTargets", "DeregisterTargets"],
  elb: ["DescribeInstanceHealth", "RegisterInstancesWithLoadBalancer", "DeregisterInstancesFromLoadBalancer"],
};
const DEARER_UNFILTERED: readonly Action[] = ["DescribeInstances", "DescribeSpotInstanceRequests", "DescribeVolumes"];

export class RateLimits {
  enabled: boolean;
  private readonly buckets = new Map<string, { tokens: number; at: number }>();

  constructor(enabled: boolean) {
    this.enabled = enabled;
  }

  /** Takes the call's tokens, or refuses it. */
  admit(action: Action, input: object, time: number): void {
    if (!this.enabled) return;
    const api = Object.keys(BALANCER_APIS).find((name) => BALANCER_APIS[name]?.includes(action));
    if (api) {
      this.take(api, BALANCER, 1, time, BALANCER_THROTTLED);
    } else if (DEARER_UNFILTERED.includes(action) && Object.keys(input).length === 0) {
      this.take(`${action} unfiltered`, UNFILTERED_DESCRIBE, 1, time);
    } else {
      this.take(action, LIMITS[action] ?? (/^(Describe|List|Get)/.test(action) ? DESCRIBE : MUTATING), 1, time);
    }
    if (action === "TerminateInstances" && "InstanceIds" in input && Array.isArray(input.InstanceIds)) {
      this.take("terminated instances", TERMINATED_INSTANCES, input.InstanceIds.length, time);
    }
  }

  private take(
    name: string,
    [burst, perSecond]: Limit,
    cost: number,
    time: number,
    refusal: typeof THROTTLED = THROTTLED,
  ): void {
    const last = this.buckets.get(name) ?? { tokens: burst, at: time };
    const tokens = Math.min(burst, last.tokens + (Math.max(0, time - last.at) * perSecond) / 1000);
    if (tokens < cost) throw new Ec2Error(refusal.code, refusal.message);
    this.buckets.set(name, { tokens: tokens - cost, at: time });
  }
}
