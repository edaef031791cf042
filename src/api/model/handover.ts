// What passes between spotkeeper and another owner.
import { z } from "zod";
import { json, tags } from "./fields.ts";

const named = z.object({ name: z.string(), definition: json.describe("In the shape of AWS's own API.") });

export const Script = z.object({ sha256: z.string(), user_data_base64: z.string() });
export type Script = z.infer<typeof Script>;

export const Export = z.object({
  kind: z.enum(["fleet", "instance"]),
  name: z.string(),
  id: z.string(),
  spec: json.describe("Canonical: the applied spec with the newest policy, and the capacity and tags that EC2 shows."),
  user_data: z.array(Script).describe("Empty if the stack hides user data."),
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

export const Unmanaged = z.object({
  id: z.string(),
  state: z.string(),
  target_capacity: z.number(),
  fulfilled_capacity: z.number(),
  tags,
  suggested_name: z.string().describe("From the Name tag or the id; valid, unique in the list and not in use."),
});
export type Unmanaged = z.infer<typeof Unmanaged>;
