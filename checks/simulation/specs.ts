// The specs that users submit, made from a few choices that can be checked against EC2 without the product's own code.
import type { Dice } from "./dice.ts";

export const ROLE = "arn:aws:iam::111122223333:role/fleet-role";
export const TEMPLATE_NAME = "workers";
export const MISSING_IMAGE = "ami-0dddddddddddddddd";
export const INSTANCE_TYPES = ["m5.large", "c5.large"] as const;
export const STRATEGIES = ["lowestPrice", "diversified", "capacityOptimized"] as const;
export const TAG_KEYS = ["team", "stage"] as const;
export const SECRET = "hunter2-launch-secret";
const TARGET_GROUP = "arn:aws:elasticloadbalancing:us-east-1:111122223333:targetgroup/web/0123456789abcdef";

/** What stays the same for a name throughout a run. */
export interface Shape {
  /** As `fleet/web`. */
  resource: string;
  style: "specifications" | "template" | "instance";
  onDemand: number;
  fallback: boolean;
  drainSeconds: number;
  autoscaled: boolean;
  timeout: string;
}

export interface Wish {
  /** A change forces a replacement. */
  model: number;
  /** Changed in place: the template's version, or the volumes' tag. */
  version: number;
  capacity: number;
  tags: Record<string, string>;
  keepsExcess: boolean;
  policy: "heal" | "report";
  waits: boolean;
  /** Its image does not exist, so it can never be applied. */
  broken: boolean;
}

export function chooseShape(dice: Dice, name: string): Shape {
  const style = dice.weighted({ specifications: 4, template: 4, instance: 2 });
  const fallback = style === "template" && dice.chance(0.5);
  return {
    resource: `${style === "instance" ? "instance" : "fleet"}/${name}`,
    style,
    onDemand: style === "template" && dice.chance(0.3) ? 1 : 0,
    fallback,
    drainSeconds: style !== "instance" && dice.chance(0.25) ? dice.pick([5, 30]) : 0,
    autoscaled: style !== "instance" && !fallback && dice.chance(0.2),
    timeout: dice.pick(["45s", "3m", "10m"]),
  };
}

export function firstWish(dice: Dice, { style }: Shape): Wish {
  const capacity = dice.between(1, 3);
  return {
    model: 0,
    version: 1,
    capacity: style === "instance" ? 1 : capacity,
    tags: { team: "a" },
    keepsExcess: false,
    policy: dice.chance(0.15) ? "report" : "heal",
    waits: dice.chance(0.5),
    broken: false,
  };
}

export function imageOf({ model, broken }: Pick<Wish, "model" | "broken">): string {
  return broken ? MISSING_IMAGE : `ami-0aaaaaaaaaaaaaaa${model}`;
}

export function scriptOf({ model }: Pick<Wish, "model">): string {
  return `#!/bin/sh\nlogin --password ${SECRET} --model ${model}\n`;
}

export function specOf(shape: Shape, wish: Wish): object {
  const common = {
    tags: wish.tags,
    drift_policy: wish.policy,
    wait_for_fulfillment: wish.waits,
    timeouts: shape.style === "instance" ? { create: shape.timeout } : { create: shape.timeout, update: shape.timeout },
  };
  const launch = { ami: imageOf(wish), user_data: scriptOf(wish), volume_tags: { version: String(wish.version) } };
  if (shape.style === "instance") return { ...common, ...launch, instance_type: INSTANCE_TYPES[0] };

  const fleet = {
    ...common,
    iam_fleet_role: ROLE,
    target_capacity: wish.capacity,
    allocation_strategy: STRATEGIES[wish.model],
    excess_capacity_termination_policy: wish.keepsExcess ? "NoTermination" : "Default",
    ...(shape.autoscaled && { ignore_changes: ["target_capacity"] }),
    ...(shape.drainSeconds > 0 && { target_group_arns: [TARGET_GROUP], draining_timeout: `${shape.drainSeconds}s` }),
  };
  const pools = INSTANCE_TYPES.map((instance_type) => ({ instance_type }));
  if (shape.style === "specifications")
    return { ...fleet, launch_specification: pools.map((pool) => ({ ...pool, ...launch, tags: { role: "server" } })) };
  return {
    ...fleet,
    on_demand_target_capacity: shape.onDemand,
    launch_template_config: {
      launch_template_specification: { name: TEMPLATE_NAME, version: String(wish.version) },
      overrides: pools,
    },
    ...(shape.fallback && { on_demand_fallback: { after: "20s", max_capacity: 2 } }),
  };
}
