// The shapes of the HTTP API. Lambdas import only the types; the OpenAPI document is built from the schemas.
import { z } from "zod";
import { PHASES } from "../model/phase.ts";
import { STEPS } from "../model/step.ts";

const time = z.string().describe("An ISO 8601 time in UTC.");
const json = z.record(z.string(), z.unknown());
const tags = z.record(z.string(), z.string());

export const Omitted = z
  .array(z.object({ path: z.string(), count: z.number().describe("How many items or fields.") }))
  .describe("What was left out to keep the answer within its size limit. Absent if nothing was.");
export type Omitted = z.infer<typeof Omitted>;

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

export const Cost = z.object({
  hourly_usd: z.number().nullable().describe("Null when a price is unknown."),
  note: z.string().optional(),
});
export type Cost = z.infer<typeof Cost>;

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
    ready: z.number().nullable().describe("Null at rest, when the instances' health is not read."),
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

export const Resource = z.object({
  kind: z.enum(["fleet", "instance"]),
  name: z.string(),
  generation: z.number(),
  set: z.string().optional().describe("The set that it belongs to. Absent if there is none."),
  etag: z.string().optional().describe("Only in lists; elsewhere it is the `ETag` header."),
  spec: json.describe("Canonical, and valid as input. Lists show user data as `user_data_sha256`."),
  status: z.object({
    phase: Phase,
    observed_generation: z.number(),
    last_good_generation: z
      .number()
      .optional()
      .describe("Given after a failure. A rollback starts from it by default."),
    id: z.string().nullable().describe("The serving fleet's id."),
    conditions: z.array(Condition),
    observed: Observed.nullable(),
    paused: z.boolean().describe("By itself, or with the whole stack."),
    step: Step.nullable().describe("The workflow's current step; null at rest."),
    fleets: z.array(FleetCapacity).describe("Every fleet in play: two during a replacement."),
    capacity: Capacity.optional(),
    rollout: Rollout.nullish().describe("Null unless instances are being replaced or drained."),
    failure: z
      .object({ generation: z.number(), reason: z.string(), message: z.string(), retry_at: time.nullable() })
      .nullable(),
    terminates_instances_on_delete: z.boolean(),
    left_on_delete: z
      .object({ count: z.number(), fleet_ids: z.array(z.string()), instance_ids: z.array(z.string()) })
      .optional()
      .describe("The instances that a delete leaves running. Absent if there are none. Lists leave out their ids."),
    cost: Cost.optional().describe("Of the instances of every fleet in play, and kept ones. Only in answers to GET."),
  }),
  notes: z.array(z.string()).optional().describe("What an import could not read from EC2."),
  omitted: Omitted.optional(),
});
export type Resource = z.infer<typeof Resource>;

export const Change = z.object({
  path: z.string(),
  from: z.unknown(),
  to: z.unknown(),
  forces_replacement: z.boolean(),
  class: z.enum(["in-place", "replace", "local"]),
});
export type Change = z.infer<typeof Change>;

const PlannedRollout = z
  .object({
    batches: z.number().describe("How often new instances are launched and waited for."),
    old_instances: z.number().describe("The running instances that are replaced."),
    peak_instances: z.number().describe("Old and new together."),
    wanted: z.number().describe("In units of capacity."),
    least_ready: z.number().describe("In units, if the running instances are ready now and none is interrupted."),
  })
  .describe("If all goes well. Where EC2 chooses among pools, each figure is that of the worst one.");

const QuotaUse = z.object({
  family: z.string().describe("As AWS names the Spot quota, such as `Standard` or `G and VT`."),
  peak_vcpus: z.number().describe("Of this resource's Spot instances, old and new."),
  other_vcpus: z.number().nullable().describe("Of the region's other Spot instances. Null if they could not be read."),
  limit_vcpus: z.number().nullable().describe("Null if it could not be read."),
});

const LostVolume = z.object({
  kind: z.enum(["root", "ebs", "instance-store"]),
  device: z.string().nullable(),
  size_gib: z.number().nullable().describe("The largest, where instances differ."),
  id: z.string().nullable().describe("Only when a single instance goes."),
});

const CostAt = Cost.extend({ target_capacity: z.number() });

const Budget = z.object({
  market: z.enum(["spot", "on-demand"]),
  hourly_usd: z.number(),
  wanted: z.number().describe("The units that are wanted in this market."),
  buys: z.number().nullable().describe("In units, at today's prices. Null when a price is unknown."),
});

export const Place = z
  .object({
    account: z.string().nullable().describe("Null if a local stack could not find out."),
    region: z.string().nullable(),
    stack: z.string(),
  })
  .describe("Where the stack acts.");
export type Place = z.infer<typeof Place>;

export const Plan = z.object({
  action: z.enum(["none", "create", "update", "replace"]),
  changes: z.array(Change),
  notes: z.array(z.string()).describe("What else to know, such as what happens to running instances."),
  warnings: z
    .array(z.object({ reason: z.string(), message: z.string() }))
    .optional()
    .describe("What is likely to fail, or to destroy data. None blocks an apply. Each message is in `notes` too."),
  rollout: PlannedRollout.nullish().describe("Null unless a fleet is created or its instances are replaced."),
  quotas: z.array(QuotaUse).optional(),
  lost_volumes: z.array(LostVolume).optional().describe("Deleted with each instance that is terminated."),
  unchecked: z
    .array(z.object({ subject: z.string(), reason: z.string() }))
    .optional()
    .describe("What could not be looked up, with the name of the error."),
  capacity: Capacity.optional().describe("As `status.capacity` will be once the spec is applied."),
  target_capacity: z
    .object({ from: z.number(), to: z.number() })
    .optional()
    .describe("What EC2 is asked for now, and once it is applied. Drift counts, and On-Demand cover does not."),
  cost: z.object({
    from: Cost.describe("Of all that is billed now."),
    to: Cost.describe("Once it is applied, with any instances that are left running."),
    range: z
      .object({ min: CostAt, max: CostAt })
      .optional()
      .describe("At the least and the most that schedules or an autoscaler can ask for. Absent if nothing changes."),
    budgets: z.array(Budget).optional(),
  }),
  place: Place.optional(),
  set: z
    .object({ from: z.string().nullable(), to: z.string().nullable() })
    .optional()
    .describe("The set that it belongs to now, and once it is applied. A move alone leaves the action `none`."),
  images: z
    .array(z.object({ parameter: z.string(), ami: z.string() }))
    .optional()
    .describe("What each `resolve:ssm:` gave. Send them as `images` to submit these, whatever it gives by then."),
  etag: z.string().nullable().describe("Send as `If-Match` to apply exactly this plan. Null for a new name."),
  omitted: Omitted.optional(),
});
export type Plan = z.infer<typeof Plan>;

export const ResourceEvent = z.object({
  sequence: z.number(),
  at: time,
  generation: z.number(),
  level: z.enum(["info", "warning"]),
  reason: z.string().describe("Such as Submitted, Requested, Ready, Failed, Drifted, Healed or Capacity."),
  message: z.string(),
  step: Step.optional(),
  fleets: z.array(FleetCapacity).optional().describe("On Capacity events: every fleet in play at that time."),
});
export type ResourceEvent = z.infer<typeof ResourceEvent>;

export const Revision = z.object({
  generation: z.number(),
  submitted_at: time,
  submitted_by: z.string(),
  cause: z.enum(["submit", "rollback", "taint", "import"]),
  message: z.string().optional().describe("As it was given with the submission."),
  spec: json,
  changes: z.array(Change).describe("Against the revision before."),
  omitted: Omitted.optional(),
});
export type Revision = z.infer<typeof Revision>;

const named = z.object({ name: z.string(), definition: json.describe("In the shape of AWS's own API.") });

export const Export = z.object({
  kind: z.enum(["fleet", "instance"]),
  name: z.string(),
  id: z.string(),
  spec: json.describe("Canonical: the applied spec with the newest policy, and the capacity and tags that EC2 shows."),
  user_data: z.array(z.object({ sha256: z.string(), user_data_base64: z.string() })),
  root_devices: z.record(z.string(), z.string()).describe("By AMI, where the spec has a `root_block_device`."),
  templates: z
    .array(
      z.object({
        config: z.number().describe("Its index in `launch_template_config`."),
        id: z.string(),
        name: z.string(),
        version: z.number().describe("The one that the fleet launches."),
        latest_version: z.number(),
        description: z.string().optional(),
      }),
    )
    .describe("What EC2 has for each `launch_template` in the spec."),
  omits_prices: z
    .boolean()
    .describe("EC2 shows a launch specification with no `SpotPrice`, which Terraform's provider cannot read."),
  scaling: z
    .object({
      min: z.number(),
      max: z.number(),
      suspended: z.object({ scaleIn: z.boolean(), scaleOut: z.boolean(), scheduled: z.boolean() }),
      policies: z.array(named.extend({ alarms: z.array(named.partial({ name: true })) })),
      actions: z.array(named),
      tags: tags.optional(),
    })
    .nullable()
    .describe("What Application Auto Scaling has. A `FleetRequestId` of `self` is this fleet."),
  notes: z.array(z.string()).describe("How this differs from what is asked for, such as by a pending edit."),
});
export type Export = z.infer<typeof Export>;

export const Release = z.object({
  kind: z.enum(["fleet", "instance"]),
  name: z.string(),
  id: z.string().describe("The fleet or request that is left as it is."),
  released: z.boolean().describe("False for a dry run."),
  notes: z.array(z.string()).describe("What its next owner must know, such as what only spotkeeper was doing."),
});
export type Release = z.infer<typeof Release>;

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

export const Unmanaged = z.object({
  id: z.string(),
  state: z.string(),
  target_capacity: z.number(),
  fulfilled_capacity: z.number(),
  tags,
  suggested_name: z.string().describe("From the Name tag or the id; valid, unique in the list and not in use."),
});
export type Unmanaged = z.infer<typeof Unmanaged>;

export const StackPause = z.object({
  by: z.string(),
  at: time,
  reason: z.string().nullable(),
  restored: z.boolean().describe("The stack paused itself: its table is not the one its records were written in."),
});
export type StackPause = z.infer<typeof StackPause>;

export const PendingWork = z.object({
  kind: z.enum(["fleet", "instance"]),
  name: z.string(),
  action: z.enum(["create", "update", "replace", "delete", "none"]).describe("With `none`, the message says why not."),
  message: z.string(),
});
export type PendingWork = z.infer<typeof PendingWork>;

export const StackStatus = z.object({
  name: z.string().optional().describe("As a fleet's `spotkeeper:uid` tag gives it, after the @."),
  place: Place.optional(),
  paused: StackPause.nullish().describe("Null unless the whole stack is paused."),
  last_scan_at: time.nullable(),
  orphans: z
    .array(z.object({ id: z.string(), name: z.string(), state: z.string() }))
    .describe("Running with our ownership tags, but in no record."),
  omitted: Omitted.optional(),
});
export type StackStatus = z.infer<typeof StackStatus>;

export const Problem = z.object({
  type: z.string(),
  title: z.string(),
  status: z.number(),
  detail: z.string(),
  errors: z.array(z.object({ path: z.string(), message: z.string() })),
});
export type Problem = z.infer<typeof Problem>;

export interface List<T> {
  items: T[];
  next: string | null;
  /** In a list of resources: names whose stored items this release cannot read. */
  unreadable?: string[];
  omitted?: Omitted;
}
