// What the judge of `export` runs: every Terraform configuration, and what only a spec can say.
import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import pMap from "p-map";
import { convertFiles } from "../../src/convert/index.ts";
import type { Kind } from "../../src/spec/index.ts";
import { eventually, PATIENCE_MS, ROLE, type Session } from "./stack.ts";

interface Sample {
  kind: Kind;
  name: string;
  spec: object;
}

// biome-ignore lint/suspicious/noTemplateCurlyInString: these must stay text in HCL
const HOSTILE = '${file("x")} %{ if true } $${a} %%{b} "q" \\ héllo';
export const HOSTILE_TAGS = { [HOSTILE]: `${HOSTILE}\nsecond line`, for: "null", null: "true" };
export const SCRIPTS = {
  // biome-ignore lint/suspicious/noTemplateCurlyInString: as above
  lines: Buffer.from('#!/bin/sh\n\techo "${HOME} %{x} \\n" $$ \n\n'),
  quoted: Buffer.from(`#!/bin/sh\r\n${HOSTILE}\nEOT\n`),
  decomposed: Buffer.from("#!/bin/sh\necho e\u0301\n"),
  likeBase64: Buffer.from("test"),
  binary: gzipSync("#!/bin/sh\n"),
};

const launch = { ami: "ami-0123456789abcdef0", instance_type: "m5.large" };

function fleet(name: string, fields: object): Sample {
  const spec = { iam_fleet_role: ROLE, target_capacity: 2, launch_specification: [launch], ...fields };
  return { kind: "fleet", name, spec };
}

const OURS: Sample[] = [
  ...Object.entries(SCRIPTS).map(([name, bytes]) =>
    fleet(`script-${name}`, { launch_specification: [{ ...launch, user_data_base64: bytes.toString("base64") }] }),
  ),
  fleet("0-text", { tags: HOSTILE_TAGS, launch_specification: [{ ...launch, tags: HOSTILE_TAGS }] }),
  fleet("office-hours", {
    schedules: [
      { cron: "0 8 * * 1-5", timezone: "Europe/Berlin", target_capacity: 3 },
      { cron: "0 20 1 * SUN", target_capacity: 1 },
    ],
  }),
  fleet("guarded", {
    prevent_destroy: true,
    spot_max_total_price: "5",
    spot_maintenance_strategies: {
      capacity_rebalance: { replacement_strategy: "launch-before-terminate", termination_delay: 300 },
    },
    rollout: { max_surge: 1, max_unavailable: "10%", warmup: "30s" },
    launch_specification: [
      { ...launch, volume_tags: { backup: "daily" } },
      { ...launch, instance_type: "c5.large", key_name: "other" },
    ],
  }),
  fleet("owned", {
    launch_specification: undefined,
    launch_template_config: [
      {
        launch_template: {
          ...launch,
          subnet_id: "subnet-0000000000000000a",
          vpc_security_group_ids: ["sg-00000000000000001"],
          iam_instance_profile: "worker",
          key_name: "deploy",
          monitoring: true,
          ebs_optimized: true,
          user_data_base64: SCRIPTS.lines.toString("base64"),
          metadata_options: { http_tokens: "required", http_put_response_hop_limit: 2 },
          root_block_device: { volume_size: 30, volume_type: "gp3", encrypted: true },
          ebs_block_device: [{ device_name: "/dev/sdf", volume_size: 50, delete_on_termination: false }],
          ephemeral_block_device: [{ device_name: "/dev/sdb", virtual_name: "ephemeral0" }],
          tags: { Name: "owned" },
          volume_tags: { backup: "daily" },
        },
      },
      {
        launch_template: {
          ...launch,
          instance_type: "c5.large",
          vpc_security_group_ids: ["sg-00000000000000001"],
          network_interfaces: [
            { subnet_id: "subnet-0000000000000000a", associate_public_ip_address: false, ipv4_address_count: 2 },
            { device_index: 1, description: HOSTILE, security_groups: ["sg-00000000000000002"], ipv6_address_count: 1 },
          ],
        },
      },
    ],
  }),
  fleet("found-scaling", { ignore_changes: ["target_capacity"] }),
  {
    kind: "instance",
    name: "router",
    spec: {
      ...launch,
      user_data_base64: SCRIPTS.lines.toString("base64"),
      metadata_options: { http_tokens: "required" },
      source_dest_check: false,
    },
  },
];

/** A tagged target and a scheduled action that no spec declares. */
function scaleOutside({ simulator }: Session["stack"], id: string): void {
  const target = {
    ServiceNamespace: "ec2",
    ScalableDimension: "ec2:spot-fleet-request:TargetCapacity",
    ResourceId: `spot-fleet-request/${id}`,
  } as const;
  simulator.call("RegisterScalableTarget", { ...target, MinCapacity: 1, MaxCapacity: 4, Tags: { team: "web" } });
  const action = { Schedule: "cron(0 8 1 1 ? *)", ScalableTargetAction: { MinCapacity: 2, MaxCapacity: 4 } };
  simulator.call("PutScheduledAction", { ...target, ScheduledActionName: "new-year", ...action });
}

/** Has spotkeeper run them all. */
export async function runSamples({ stack, client }: Session): Promise<Sample[]> {
  const LaunchTemplateData = { ImageId: launch.ami, InstanceType: "m5.large" } as const;
  stack.simulator.call("CreateLaunchTemplate", { LaunchTemplateName: "workers", LaunchTemplateData });
  const { resources, problems } = await convertFiles([fileURLToPath(new URL("configurations", import.meta.url))], {
    vars: {},
  });
  assert.deepEqual(problems, []);
  const samples = [...resources, ...OURS];
  const submitted = await pMap(
    samples,
    async ({ kind, name, spec }) => (await client.of(kind).put(name, spec)).resource,
    {
      concurrency: 4,
    },
  );
  const settlements = await client.waitUntilAllSettled(submitted, { timeoutMs: PATIENCE_MS });
  assert.deepEqual(
    settlements.filter(({ outcome }) => outcome !== "active").map(({ resource }) => resource?.name),
    [],
  );
  await eventually("all is at rest", () => stack.cloud.workflows.running().length === 0);
  scaleOutside(stack, (await client.fleets.get("found-scaling")).resource.status.id ?? "");
  return samples;
}
