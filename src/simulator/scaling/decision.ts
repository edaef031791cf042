// What capacity a target's policies ask for. Application Auto Scaling user guide, "How step scaling works" and
// "How target tracking works"; EC2 user guide, "Automatic scaling for Spot Fleet": both start from fulfilled capacity.
import type { StepAdjustment, StepScalingPolicyConfiguration } from "@aws-sdk/client-application-auto-scaling";
import { EPSILON } from "../lifecycle/capacity.ts";
import type { Signal } from "./alarms.ts";
import type { Direction, PolicyRow, ScalableTargetRow } from "./rows.ts";

export const DEFAULT_COOLDOWN_SECONDS = 300;

export interface Situation {
  target: Pick<ScalableTargetRow, "min" | "max" | "suspended">;
  /** The fleet's target capacity. */
  wanted: number;
  fulfilled: number;
  policies: readonly { policy: PolicyRow; signals: readonly Signal[]; cooling: boolean }[];
}

export interface Decision {
  policy: PolicyRow;
  alarmName: string;
  direction: Direction;
  from: number;
  capacity: number;
}

export function cooldownSecondsOf({ steps, tracking }: PolicyRow, direction: Direction): number {
  const own = direction === "out" ? tracking?.ScaleOutCooldown : tracking?.ScaleInCooldown;
  return own ?? steps?.Cooldown ?? DEFAULT_COOLDOWN_SECONDS;
}

export function intervalOf(step: StepAdjustment): [lower: number, upper: number] {
  return [step.MetricIntervalLowerBound ?? -Infinity, step.MetricIntervalUpperBound ?? Infinity];
}

function stepFor(steps: readonly StepAdjustment[], { value, threshold, side }: Signal): StepAdjustment | undefined {
  const above = side === "above";
  if (value === undefined) {
    // With no data to go by, the breach is the smallest that has a step.
    const ascending = [...steps].sort((a, b) => intervalOf(a)[1] - intervalOf(b)[1]);
    return above
      ? ascending.find((step) => intervalOf(step)[1] > 0)
      : ascending.findLast((step) => intervalOf(step)[0] < 0);
  }
  const breach = value - threshold;
  return steps.find((step) => {
    const [lower, upper] = intervalOf(step);
    return above ? lower <= breach && breach < upper : lower < breach && breach <= upper;
  });
}

function afterStep(config: StepScalingPolicyConfiguration, signal: Signal, from: number): number | undefined {
  const amount = stepFor(config.StepAdjustments ?? [], signal)?.ScalingAdjustment;
  if (amount === undefined || config.AdjustmentType === "ExactCapacity") return amount;
  if (config.AdjustmentType === "ChangeInCapacity") return from + amount;
  const size = Math.max(1, Math.floor(Math.abs(from * amount) / 100), config.MinAdjustmentMagnitude ?? 0);
  return from + Math.sign(amount) * size;
}

function afterTracking(targetValue: number, { value, side }: Signal, from: number): number {
  if (value === undefined) return from + (side === "above" ? 1 : -1);
  const inProportion = Math.ceil((Math.max(1, from) * value) / targetValue - EPSILON);
  return side === "above" ? Math.max(from, inProportion) : Math.min(from, inProportion);
}

function proposalsOf({ target, wanted, fulfilled }: Situation, entry: Situation["policies"][number]): Decision[] {
  const { policy, signals, cooling } = entry;
  const last = cooling ? policy.lastChange : undefined;
  const present = Math.ceil(fulfilled - EPSILON);
  const after = (signal: Signal, from: number): number | undefined =>
    policy.steps
      ? afterStep(policy.steps, signal, from)
      : afterTracking(policy.tracking?.TargetValue ?? 1, signal, from);
  return signals.flatMap((signal) => {
    const plain = after(signal, present);
    if (plain === undefined) return [];
    // An exact capacity has no sign of its own.
    const exact = policy.steps?.AdjustmentType === "ExactCapacity";
    const growth = policy.tracking ? (signal.side === "above" ? 1 : -1) : plain - (exact ? wanted : present);
    if (growth === 0) return [];
    const direction = growth > 0 ? "out" : "in";
    if (direction === "in" && last?.direction === "in") return [];
    // What a scale-out added counts towards the next one for as long as its cooldown lasts.
    const from = direction === "out" && last?.direction === "out" ? Math.min(present, last.from) : present;
    const capacity = Math.min(target.max, Math.max(target.min, after(signal, from) ?? plain));
    return [{ policy, alarmName: signal.alarmName, direction, from, capacity }];
  });
}

/** The largest capacity wins, and target tracking scales in only when all its policies would. */
export function decide(situation: Situation): Decision | undefined {
  const { target, wanted, policies } = situation;
  const proposals = policies.flatMap((entry) => proposalsOf(situation, entry));
  const trackingAgrees = policies
    .filter(({ policy }) => policy.tracking && !policy.tracking.DisableScaleIn)
    .every(({ policy }) => proposals.some((each) => each.policy === policy && each.direction === "in"));
  const [best] = proposals
    .filter(({ policy, direction }) => direction === "out" || !policy.tracking || trackingAgrees)
    .sort((a, b) => b.capacity - a.capacity);
  if (best?.direction === "out") return best.capacity > wanted && !target.suspended.scaleOut ? best : undefined;
  return best && best.capacity < wanted && !target.suspended.scaleIn ? best : undefined;
}
