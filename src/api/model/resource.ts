import { z } from "zod";
import { Cost, Omitted } from "./common.ts";
import { json, time } from "./fields.ts";
import {
  Capacity,
  Condition,
  Difference,
  FleetStatus,
  InstanceTotals,
  KeptFleet,
  Observed,
  Phase,
  Rollout,
  Step,
  Verdict,
  Waiting,
} from "./status.ts";

export const Resource = z.object({
  kind: z.enum(["fleet", "instance"]),
  name: z.string(),
  generation: z.number(),
  set: z.string().optional().describe("The set that it belongs to. Absent if there is none."),
  etag: z.string().optional().describe("Only in lists; elsewhere it is the `ETag` header."),
  spec: json.describe(
    "Canonical, and valid as input. Lists, and a stack that hides user data, give it as `user_data_sha256`.",
  ),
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
    verdict: Verdict.optional(),
    observed_at: time.nullish().describe("When EC2 was last read successfully for it. Null if it never was."),
    stale: z.boolean().optional().describe("A read of EC2 is overdue, so the figures may no longer hold."),
    waiting: Waiting.nullish().describe("Null unless the workflow is waiting for something."),
    differences: z.array(Difference).optional().describe("Between desired and observed. Left out of lists."),
    fleets: z.array(FleetStatus).describe("Every fleet in play: two during a replacement."),
    kept: z.array(KeptFleet).optional(),
    instances: InstanceTotals.optional(),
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
