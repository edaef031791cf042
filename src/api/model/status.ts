import { z } from "zod";
import { PHASES } from "../../model/phase.ts";
import { STEPS } from "../../model/step.ts";
import { tags, time } from "./fields.ts";

export const Phase = z.enum(PHASES);
export type Phase = z.infer<typeof Phase>;

export const Condition = z.object({
  type: z.enum([
    "Ready",
    "Fulfilled",
    "Drifted",
    "Contested",
    "Autoscaling",
    "Paused",
    "OnDemandFallback",
    "TemplateCurrent",
    "CleanedUp",
  ]),
  status: z.enum(["True", "False", "Unknown"]),
  reason: z.string(),
  message: z.string(),
});
export type Condition = z.infer<typeof Condition>;

export const Instance = z.object({
  id: z.string(),
  instance_type: z.string(),
  state: z.string(),
  lifecycle: z.enum(["spot", "on-demand"]),
  availability_zone: z.string().optional(),
  subnet_id: z.string().optional(),
  private_ip: z.string().optional(),
  public_ip: z.string().optional(),
  launched_at: time.optional(),
  launch_template_version: z.string().optional(),
});
export type Instance = z.infer<typeof Instance>;

export const Pool = z.object({
  instance_type: z.string(),
  availability_zone: z.string(),
  lifecycle: z.enum(["spot", "on-demand"]),
  count: z.number(),
});
export type Pool = z.infer<typeof Pool>;

export const Observed = z
  .looseObject({
    spot_request_state: z.string(),
    client_token: z.string().optional(),
    activity_status: z.string().optional(),
    target_capacity: z.number(),
    fulfilled_capacity: z.number(),
    on_demand_fulfilled_capacity: z.number(),
    surplus_capacity: z.number(),
    pools: z.array(Pool),
    tags_all: tags.optional(),
    instance_id: z.string().optional().describe("For `kind: instance`."),
    instances: z.array(Instance).optional().describe("The first 2,000. Left out of lists."),
    kept_instances: z.array(Instance).optional().describe("Left running by fleets that were replaced."),
  })
  .describe("What EC2 reports. Outside lists it also holds every spec field that EC2 reads back.");
export type Observed = z.infer<typeof Observed>;

export const Step = z.enum(STEPS);
export type Step = z.infer<typeof Step>;

export const FleetCapacity = z.object({
  id: z.string(),
  role: z.enum(["serving", "candidate", "retiring"]),
  state: z.string(),
  target: z.number(),
  fulfilled: z.number(),
});
export type FleetCapacity = z.infer<typeof FleetCapacity>;

export const Rollout = z
  .object({
    wanted: z.number(),
    floor: z.number().describe("The least that must stay ready."),
    old: z.number().describe("In service, with the settings that are on their way out."),
    new: z.number().describe("Launched with the settings that are wanted, ready or not."),
    ready: z.number().describe("Old and new together."),
    draining: z.number(),
    purpose: z.enum(["replace", "scale-in", "delete"]).optional(),
    going_back: z.boolean().describe("The edit has failed, so the earlier settings count as new."),
    waiting_for: z.string().nullable().describe("Why the new instances are not all ready."),
  })
  .describe("In units of capacity, as of the last look at the instances' health.");
export type Rollout = z.infer<typeof Rollout>;

const Bounds = z.object({ min_capacity: z.number(), max_capacity: z.number() });

export const Capacity = z
  .object({
    wanted: z.number().describe("Without the On-Demand fallback's cover."),
    source: z
      .enum(["override", "autoscaler", "external", "schedule", "spec"])
      .describe("Who sets `wanted`. `external` is whoever owns an ignored `target_capacity`."),
    running: z.number().describe("As EC2 counts it, in every fleet in play."),
    ready: z
      .number()
      .nullable()
      .describe(
        "Null at rest, when the instances' health is not read. If interruption notices leave it short, what they leave.",
      ),
    changes_at: time.nullable().describe("When an override expires, or a schedule next changes something."),
    next: z
      .object({ source: z.string(), target_capacity: z.number().optional(), ...Bounds.partial().shape })
      .nullable()
      .describe("What is in force from `changes_at`."),
    bounds: Bounds.nullable().describe("The autoscaler's, with the schedule in force. Null without `autoscaling`."),
    override: z.object({ target_capacity: z.number(), by: z.string(), at: time, until: time.nullable() }).nullable(),
  })
  .describe("In units of capacity.");
export type Capacity = z.infer<typeof Capacity>;

export const Health = z
  .object({
    generation: z.number(),
    obstacle: z
      .object({ message: z.string(), lasting: z.boolean().describe("Waiting is not expected to help.") })
      .nullable()
      .describe("Why it is not ready whatever its instances say: it has not settled, has failed, or an alarm fires."),
    floor: z.number().describe("The units that must be ready."),
    healthy: z.array(z.object({ id: z.string(), units: z.number() })).describe("Ready, but for the warm-up."),
    problems: z.array(z.string()).describe("What is wrong with the other instances."),
    warmup_seconds: z.number().describe("An instance is ready once it has stayed in `healthy` for this long."),
    ready_timeout_seconds: z.number(),
  })
  .describe("From a fresh read. The instances are read only once the resource has settled as `active`.");
export type Health = z.infer<typeof Health>;

export const Cause = z.object({
  reason: z
    .string()
    .describe("Such as NoSpotCapacity, PriceTooLow, BudgetReached, QuotaReached, LaunchFailing, Unhealthy or Unknown."),
  message: z.string(),
  fix: z.string().describe("What to do."),
  pools: z
    .array(
      z.object({
        instance_type: z.string(),
        availability_zone: z.string().optional(),
        subnet_id: z.string().optional(),
      }),
    )
    .optional()
    .describe("Those that it concerns: the ones that EC2 names, or else the spec's. At most 20."),
  ec2_says: z.array(z.string()).optional().describe("EC2's own words."),
});
export type Cause = z.infer<typeof Cause>;

export const Verdict = z
  .object({
    level: z.enum(["ok", "busy", "attention"]).describe("`busy` is work under way that needs nobody."),
    label: z
      .string()
      .describe(
        "The phase, or a truer word: short, interrupted, stopped, covered, unhealthy, drifted, paused or stale.",
      ),
    cause: Cause.nullable().describe("The first that `explain` gives. Null unless the level is `attention`."),
  })
  .describe("What to show first.");
export type Verdict = z.infer<typeof Verdict>;

export const Waiting = z.object({
  for: z.enum(["capacity", "change", "health", "drain", "cancel", "retry", "resume", "start"]),
  message: z.string(),
  until: time.nullable().describe("When it tries again, begins or gives up, if that is known."),
});
export type Waiting = z.infer<typeof Waiting>;

export const Difference = z.object({
  path: z.string().describe("A spec field, or `fleet`, `instance tags` and the like."),
  desired: z.unknown().describe("Null if it should be unset."),
  observed: z.unknown().describe("Null if it is unset."),
  kind: z
    .enum(["edit", "drift", "ignored", "temporary"])
    .describe("Not yet applied; changed outside; someone else's to set; or ours, as for an override or cover."),
  remark: z.string(),
});
export type Difference = z.infer<typeof Difference>;

export const InstanceTotals = z
  .object({
    billed: z.number().describe("Pending or running."),
    stopped: z.number().describe("Stopping, stopped or hibernated. Only their volumes are billed."),
    kept: z.number().describe("Of the billed ones, those that earlier fleets left running."),
    pools: z.array(Pool).describe("Of the billed ones."),
  })
  .describe("The instances of every fleet in play, and the kept ones.");
export type InstanceTotals = z.infer<typeof InstanceTotals>;

export const FleetStatus = FleetCapacity.extend({
  generation: z.number().optional().describe("The one that it was made for."),
  instances: z.array(Instance).optional().describe("Left out of lists."),
});
export type FleetStatus = z.infer<typeof FleetStatus>;

export const KeptFleet = z
  .object({ id: z.string(), instances: z.array(Instance).optional().describe("Left out of lists.") })
  .describe("A cancelled fleet whose instances were left running.");
export type KeptFleet = z.infer<typeof KeptFleet>;

export const Explanation = z.object({
  kind: z.enum(["fleet", "instance"]),
  name: z.string(),
  verdict: Verdict.optional().describe("As in the status, but from this read, which has the instances' health too."),
  summary: z.string().describe("One sentence, which is all there is to say if there is no cause."),
  causes: z.array(Cause).describe("The weightiest first. The reason is `Unknown` where it cannot tell."),
  unchecked: z.array(z.object({ subject: z.string(), reason: z.string() })).describe("What could not be read now."),
});
export type Explanation = z.infer<typeof Explanation>;
