import { z } from "zod";
import { Omitted } from "./common.ts";
import { time } from "./fields.ts";

export const Usage = z.object({
  instance_hours: z.number(),
  spot_hours: z.number(),
  on_demand_hours: z.number(),
  spend_usd: z.number().nullable().describe("Without `unpriced_hours`. Null if no hour has a price."),
  on_demand_usd: z.number().nullable().describe("What the same hours cost On-Demand. Null if one has no such price."),
  savings_usd: z.number().nullable().describe("`on_demand_usd` less `spend_usd`."),
  savings_percent: z.number().nullable().describe("Of `on_demand_usd`. Null without any."),
  unpriced_hours: z.number().describe("Instance-hours that are in no amount, for want of a price."),
  interruptions: z.number().describe("Spot instances that EC2 terminated, stopped or hibernated to take them back."),
});
export type Usage = z.infer<typeof Usage>;

export const ReportGroup = Usage.extend({
  key: z.string().nullable().describe("`KIND/NAME`, or the tag's value. Null for whatever lacks the tag."),
  gone: z.boolean().optional().describe("By fleet: true if it has been deleted or released."),
});
export type ReportGroup = z.infer<typeof ReportGroup>;

export const ReportDay = Usage.extend({ day: z.string().describe("As YYYY-MM-DD, in UTC.") });
export type ReportDay = z.infer<typeof ReportDay>;

export const ReportPool = Usage.extend({
  instance_type: z.string(),
  availability_zone: z.string(),
  lifecycle: z.enum(["spot", "on-demand"]),
  interruptions_per_1000_hours: z.number().nullable().describe("Null without any hours."),
});
export type ReportPool = z.infer<typeof ReportPool>;

export const Report = z.object({
  since: time,
  until: time,
  by: z.string().describe("`fleet`, or `tag:KEY`."),
  estimate: z.literal(true).describe("It is made from list prices and our own reads, and is not the bill."),
  total: Usage,
  groups: z.array(ReportGroup).describe("The dearest first."),
  days: z.array(ReportDay).describe("Every day, oldest first. The first and the last may be partial."),
  pools: z.array(ReportPool).describe("The most interrupted first."),
  unpriced: z
    .array(
      z.object({
        instance_type: z.string(),
        availability_zone: z.string().optional().describe("Only Spot prices differ by zone."),
        price: z.enum(["spot", "on-demand"]).describe("The one that is missing."),
        instance_hours: z.number(),
        reason: z.string(),
      }),
    )
    .describe("What it could not price."),
  notes: z.array(z.string()).describe("To be shown with the figures. The first says that they are an estimate."),
  omitted: Omitted.optional(),
});
export type Report = z.infer<typeof Report>;
