import { z } from "zod";
import { Omitted, Place } from "./common.ts";
import { time } from "./fields.ts";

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
  hides_user_data: z.boolean().optional().describe("Scripts are given only by their own route."),
  last_scan_at: time.nullable(),
  orphans: z
    .array(z.object({ id: z.string(), name: z.string(), state: z.string() }))
    .describe("Running with our ownership tags, but in no record."),
  omitted: Omitted.optional(),
});
export type StackStatus = z.infer<typeof StackStatus>;
