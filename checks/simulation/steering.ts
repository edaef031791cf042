// Who else sets a fleet's capacity in a run: schedules, an autoscaler, and people with overrides.
import { MINUTE, START } from "./clock.ts";
import type { Dice } from "./dice.ts";
import type { Shape } from "./specs.ts";

export interface Bounds {
  min: number;
  max: number;
}

/** Daily. Without an autoscaler, `min` is the capacity. */
interface Entry extends Bounds {
  at: number;
}

export interface Steering {
  /** `theirs` is attached by someone else, and the spec leaves the capacity to it. */
  scaler?: "declared" | "theirs";
  /** In the order in which they fire. */
  entries: Entry[];
  overrides: boolean;
}

export const BOUNDS: Bounds = { min: 1, max: 6 };
export const POLICIES = ["cpu", "down", "up"] as const;

export function steered(dice: Dice, shape: Shape): Shape {
  const isPlain = shape.style !== "instance" && !shape.jobMs && !shape.expiresAt && !shape.keepsInstances;
  if (!isPlain || !dice.chance(0.45)) return shape;
  if (shape.autoscaled) return { ...shape, steering: { scaler: "theirs", entries: [], overrides: dice.chance(0.5) } };
  const scaler = dice.chance(0.6) ? "declared" : undefined;
  const first = dice.between(5, 8);
  const entries = (dice.chance(0.4) ? [first, first + dice.between(1, 3)] : []).map((minute) => {
    const min = dice.between(shape.onDemand, 4);
    return { at: START + minute * MINUTE, min, max: scaler ? dice.between(min, BOUNDS.max) : min };
  });
  return { ...shape, steering: { scaler, entries, overrides: dice.chance(0.5) || (!scaler && entries.length === 0) } };
}

/** What holds once every entry has fired, and also before the first, from the day before. */
export function lastBounds({ scaler, entries }: Steering): Bounds | undefined {
  return entries.at(-1) ?? (scaler && BOUNDS);
}

/** Every capacity that a schedule or a bound can impose. */
export function imposable({ scaler, entries }: Steering): number[] {
  return (entries.length > 0 ? entries : scaler ? [BOUNDS] : []).flatMap(({ min, max }) => [min, max]);
}

export function steeringFields({ scaler, entries }: Steering): object {
  const schedules = entries.map(({ at, min, max }) => ({
    cron: `${new Date(at).getUTCMinutes()} 0 * * *`,
    ...(scaler ? { min_capacity: min, max_capacity: max } : { target_capacity: min }),
  }));
  const autoscaling = {
    min_capacity: BOUNDS.min,
    max_capacity: BOUNDS.max,
    target_tracking: [
      { name: "cpu", predefined_metric_type: "EC2SpotFleetRequestAverageCPUUtilization", target_value: 50 },
    ],
    step_scaling: [stepPolicy("up", 2), stepPolicy("down", -1)],
  };
  return { ...(schedules.length > 0 && { schedules }), ...(scaler === "declared" && { autoscaling }) };
}

/** Its alarm watches a metric of the policy's own name. */
function stepPolicy(name: string, scaling_adjustment: number): object {
  return {
    name,
    adjustment_type: "ChangeInCapacity",
    cooldown: 30,
    step_adjustment: [{ metric_interval_lower_bound: 0, scaling_adjustment }],
    alarm: {
      namespace: "App",
      metric_name: name,
      statistic: "Average",
      period: 60,
      evaluation_periods: 1,
      threshold: 1,
      comparison_operator: "GreaterThanThreshold",
    },
  };
}
