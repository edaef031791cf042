import { z } from "zod";
import { Change, Cost, Omitted, Place, Problem } from "./common.ts";
import { Capacity } from "./status.ts";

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
  supersedes: z
    .enum(["edit", "delete"])
    .nullish()
    .describe(
      "What is unfinished or has failed, and is given up. Then applying has an effect even if the action is `none`.",
    ),
  images: z
    .array(z.object({ parameter: z.string(), ami: z.string() }))
    .optional()
    .describe("What each `resolve:ssm:` gave. Send them as `images` to submit these, whatever it gives by then."),
  etag: z.string().nullable().describe("Send as `If-Match` to apply exactly this plan. Null for a new name."),
  omitted: Omitted.optional(),
});
export type Plan = z.infer<typeof Plan>;

export const Plans = z.object({
  items: z
    .array(z.object({ plan: Plan.optional(), problem: Problem.optional() }))
    .describe(
      "In the order asked, each with a plan or a problem. If time or room ran out there are fewer: send the rest again.",
    ),
});
export type Plans = z.infer<typeof Plans>;

const Fate = z.object({
  count: z.number(),
  stopped: z.number().describe("How many of them are stopped."),
  instance_ids: z.array(z.string()).describe("The first 2,000."),
  fleet_ids: z.array(z.string()).optional().describe("The fleets that they are of."),
});

export const DeletePlan = z
  .object({
    action: z.literal("delete"),
    summary: z.string().describe("What becomes of the instances, in a sentence or two."),
    fleet_ids: z.array(z.string()).describe("Those that are cancelled."),
    ends: Fate.describe("The instances that are terminated."),
    stays: Fate.describe("Those that are left, and that nothing will manage."),
    cost: z.object({ from: Cost, to: Cost.describe("Of the instances that stay.") }),
    notes: z.array(z.string()).describe("What else to know, such as that it is paused, or will not drain."),
    warnings: Plan.shape.warnings.describe(
      "`NotDrained`, whose message is in `notes` too, and `InstancesLeftRunning`.",
    ),
    refusal: z.string().nullable().describe("Why a delete would be refused."),
    etag: z.string().describe("Send as `If-Match`. The delete is then refused after an edit, a pause or a resume."),
  })
  .describe("From a fresh read of EC2.");
export type DeletePlan = z.infer<typeof DeletePlan>;
