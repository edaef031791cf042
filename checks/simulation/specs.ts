// The specs that users submit, made from a few choices that can be checked against EC2 without the product's own code.
import { MINUTE, SECOND, START } from "./clock.ts";
import type { Dice } from "./dice.ts";
import { type Steering, steeringFields } from "./steering.ts";

export const ROLE = "arn:aws:iam::111122223333:role/fleet-role";
export const TEMPLATE_NAME = "workers";
export const MISSING_IMAGE = "ami-0dddddddddddddddd";
/** Its instances launch, and never pass their status checks. */
export const SICK_IMAGE = "ami-0eeeeeeeeeeeeeeee";
export const ALARM = "errors";
export const INSTANCE_TYPES = ["m5.large", "c5.large"] as const;
export const STRATEGIES = ["lowestPrice", "diversified", "capacityOptimized"] as const;
export const TAG_KEYS = ["team", "stage"] as const;
export const SECRET = "hunter2-launch-secret";
export const TARGET_GROUP = "arn:aws:elasticloadbalancing:us-east-1:111122223333:targetgroup/web/0123456789abcdef";

const ATTACHMENTS = {
  none: {},
  "target group": { target_group_arns: [TARGET_GROUP] },
  classic: { load_balancers: ["classic"] },
  cluster: { ecs_cluster: "jobs" },
} as const;

/** In units, and absent for the defaults. */
interface Batches {
  surge: number;
  unavailable: number;
}

/** What stays the same for a name throughout a run. */
export interface Shape {
  /** As `fleet/web`. */
  resource: string;
  style: "specifications" | "template" | "instance";
  onDemand: number;
  fallback: boolean;
  attachment: keyof typeof ATTACHMENTS;
  drainSeconds: number;
  batches?: Batches;
  warms: boolean;
  alarmed: boolean;
  refreshes: boolean;
  autoscaled: boolean;
  timeout: string;
  /** Makes it one-time: each instance is a job that ends by itself, at most this long after its launch. */
  jobMs?: number;
  expiresAt?: number;
  keepsInstances: boolean;
  /** Its first fleet is someone else's, and is imported. */
  isImported: boolean;
  steering?: Steering;
  /** Its spec holds a `launch_template`, in the place of a reference to someone else's. */
  ownsTemplate?: boolean;
}

export interface Wish {
  /** A change forces a replacement. */
  model: number;
  /** Changed in place: the template's version or image, or the volumes' tag. */
  version: number;
  capacity: number;
  tags: Record<string, string>;
  keepsExcess: boolean;
  policy: "heal" | "report";
  waits: boolean;
  /** Its image does not exist, so it can never be applied. */
  broken: boolean;
  sick: boolean;
  /** It stands for the spec that an import read, which no user wrote. */
  imported?: true;
}

export function chooseShape(dice: Dice, name: string): Shape {
  const shape = chooseService(dice, name);
  const plain = {
    ...shape,
    attachment: "none",
    drainSeconds: 0,
    batches: undefined,
    fallback: false,
    refreshes: false,
  } as const;
  switch (dice.weighted({ service: 13, "one-time": 3, expiring: 1, keeping: 1, imported: 2 })) {
    case "one-time":
      return { ...plain, autoscaled: false, jobMs: dice.span(5 * SECOND, 3 * MINUTE) };
    case "expiring":
      return { ...shape, expiresAt: START + 5 * MINUTE + dice.between(10, 300) * SECOND };
    case "keeping":
      return { ...plain, keepsInstances: shape.style !== "instance" };
    case "imported":
      return { ...shape, isImported: true };
    default:
      return shape;
  }
}

function chooseService(dice: Dice, name: string): Shape {
  const style = dice.weighted({ specifications: 4, template: 4, instance: 2 });
  const fallback = style === "template" && dice.chance(0.5);
  const attachment =
    style === "instance" ? "none" : dice.weighted({ none: 5, "target group": 4, classic: 1, cluster: 1 });
  const surge = dice.between(0, 2);
  const batches = { surge, unavailable: dice.pick(surge === 0 ? [1, 2] : [0, 0, 1]) };
  return {
    resource: `${style === "instance" ? "instance" : "fleet"}/${name}`,
    style,
    onDemand: style === "template" && dice.chance(0.3) ? 1 : 0,
    fallback,
    attachment,
    drainSeconds: attachment === "target group" && dice.chance(0.5) ? dice.pick([5, 30]) : 0,
    batches: style !== "instance" && dice.chance(0.4) ? batches : undefined,
    warms: dice.chance(0.15),
    alarmed: dice.chance(0.15),
    refreshes: style === "template" && dice.chance(0.4),
    autoscaled: style !== "instance" && !fallback && dice.chance(0.2),
    timeout: dice.pick(["45s", "3m", "10m"]),
    keepsInstances: false,
    isImported: false,
  };
}

export function owning(dice: Dice, shape: Shape): Shape {
  if (shape.style !== "template" || !dice.chance(0.6)) return shape;
  return { ...shape, ownsTemplate: true, refreshes: !shape.jobMs && !shape.keepsInstances && dice.chance(0.8) };
}

export function firstWish(dice: Dice, { style, batches }: Shape): Wish {
  const capacity = dice.between(1, batches ? 6 : 3);
  return {
    model: 0,
    version: 1,
    capacity: style === "instance" ? 1 : capacity,
    tags: { team: "a" },
    keepsExcess: false,
    policy: dice.chance(0.15) ? "report" : "heal",
    waits: dice.chance(0.5),
    broken: false,
    sick: false,
  };
}

export function imageOf({ model, broken, sick }: Pick<Wish, "model"> & Partial<Wish>): string {
  return broken ? MISSING_IMAGE : sick ? SICK_IMAGE : `ami-0aaaaaaaaaaaaaaa${model}`;
}

export function scriptOf({ model }: Pick<Wish, "model">): string {
  return `#!/bin/sh\nlogin --password ${SECRET} --model ${model}\n`;
}

export interface Launch {
  ami: string;
  user_data: string;
}

/** Some replacements change the template too, and some share its version with the fleet that they replace. */
export function ownedLaunchOf(wish: Wish): Launch {
  const script = scriptOf({ model: Math.min(wish.model, 1) });
  return { ami: imageOf({ ...wish, model: wish.version }), user_data: `${script}echo ${wish.version}\n` };
}

export function specOf(shape: Shape, wish: Wish): object {
  const common = {
    tags: wish.tags,
    drift_policy: wish.policy,
    wait_for_fulfillment: wish.waits,
    ...(shape.expiresAt && { valid_until: new Date(shape.expiresAt).toISOString() }),
    ...(shape.keepsInstances && { terminate_instances_on_delete: false }),
    rollout: {
      ...(shape.batches && { max_surge: shape.batches.surge, max_unavailable: shape.batches.unavailable }),
      ...(shape.warms && { warmup: "5s" }),
      ...(shape.alarmed && { alarms: [ALARM] }),
      // Only where it is not the default, which is on for a template of our own.
      ...(shape.refreshes !== Boolean(shape.ownsTemplate) && { refresh_instances: shape.refreshes }),
    },
    timeouts: shape.style === "instance" ? { create: shape.timeout } : { create: shape.timeout, update: shape.timeout },
  };
  const launch = { ami: imageOf(wish), user_data: scriptOf(wish), volume_tags: { version: String(wish.version) } };
  if (shape.style === "instance")
    return { ...common, ...launch, instance_type: INSTANCE_TYPES[0], ...(shape.jobMs && { spot_type: "one-time" }) };

  const fleet = {
    ...common,
    iam_fleet_role: ROLE,
    target_capacity: wish.capacity,
    allocation_strategy: STRATEGIES[wish.model],
    excess_capacity_termination_policy: wish.keepsExcess ? "NoTermination" : "Default",
    ...(shape.autoscaled && { ignore_changes: ["target_capacity"] }),
    ...(shape.steering && steeringFields(shape.steering)),
    ...(shape.jobMs && { fleet_type: "request" }),
    ...(shape.expiresAt && { terminate_instances_with_expiration: true }),
    ...ATTACHMENTS[shape.attachment],
    ...(shape.drainSeconds > 0 && { draining_timeout: `${shape.drainSeconds}s` }),
  };
  const pools = INSTANCE_TYPES.map((instance_type) => ({ instance_type }));
  if (shape.style === "specifications")
    return { ...fleet, launch_specification: pools.map((pool) => ({ ...pool, ...launch, tags: { role: "server" } })) };
  return {
    ...fleet,
    on_demand_target_capacity: shape.onDemand,
    launch_template_config: {
      ...(shape.ownsTemplate
        ? { launch_template: ownedLaunchOf(wish) }
        : { launch_template_specification: { name: TEMPLATE_NAME, version: String(wish.version) } }),
      overrides: pools,
    },
    ...(shape.fallback && { on_demand_fallback: { after: "20s", max_capacity: 2 } }),
  };
}
