import { z } from "zod";
import { Change, Omitted } from "./common.ts";
import { json, time } from "./fields.ts";
import { FleetCapacity, Step } from "./status.ts";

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

export const StackEvent = ResourceEvent.extend({ kind: z.enum(["fleet", "instance"]), name: z.string() });
export type StackEvent = z.infer<typeof StackEvent>;

export const Revision = z.object({
  generation: z.number(),
  submitted_at: time,
  submitted_by: z.string(),
  cause: z.enum(["submit", "rollback", "taint", "import"]),
  message: z.string().optional().describe("As it was given with the submission."),
  outcome: z
    .enum(["pending", "applied", "failed", "superseded"])
    .optional()
    .describe("`superseded` if a newer one came before it settled. Absent if an older release replaced it."),
  failure: z.object({ reason: z.string(), message: z.string() }).optional().describe("Why it failed."),
  serving: z.boolean().optional().describe("The serving fleet runs this one. True of one revision at most."),
  spec: json,
  changes: z.array(Change).describe("Against the revision before."),
  omitted: Omitted.optional(),
});
export type Revision = z.infer<typeof Revision>;
