import { z } from "zod";

export const Omitted = z
  .array(z.object({ path: z.string(), count: z.number().describe("How many items or fields.") }))
  .describe("What was left out to keep the answer within its size limit. Absent if nothing was.");
export type Omitted = z.infer<typeof Omitted>;

export const Cost = z.object({
  hourly_usd: z.number().nullable().describe("Null when a price is unknown."),
  note: z.string().optional(),
});
export type Cost = z.infer<typeof Cost>;

export const Place = z
  .object({
    account: z.string().nullable().describe("Null if a local stack could not find out."),
    region: z.string().nullable(),
    stack: z.string(),
  })
  .describe("Where the stack acts.");
export type Place = z.infer<typeof Place>;

export const Change = z.object({
  path: z.string(),
  from: z.unknown(),
  to: z.unknown(),
  forces_replacement: z.boolean(),
  class: z.enum(["in-place", "replace", "local"]),
});
export type Change = z.infer<typeof Change>;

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
