import {
  DescribeInstancesCommand,
  DescribeLaunchTemplatesCommand,
  DescribeVolumesCommand,
  type Filter,
  type Instance,
} from "@aws-sdk/client-ec2";
import { chunks } from "../lib/collections.ts";
import type { LiveInstance, Tags, TemplateVersions } from "../reconcile/world.ts";
import type { Kind } from "../spec/index.ts";
import { type Ec2, FILTER_VALUES, readPages, tagMap } from "./ec2.ts";

export const FLEET_TAG = "aws:ec2spot:fleet-request-id";
const NOT_TERMINATED: Filter = {
  Name: "instance-state-name",
  Values: ["pending", "running", "stopping", "stopped", "shutting-down"],
};

function readInstances<T>(ec2: Ec2, Filters: Filter[], convert: (instance: Instance) => T): Promise<T[]> {
  return readPages(
    (NextToken) => ec2.send(new DescribeInstancesCommand({ Filters, MaxResults: 1000, NextToken })),
    (answer) => (answer.Reservations ?? []).flatMap((reservation) => reservation.Instances ?? []).map(convert),
  );
}

/** The instances, short of terminated, of these fleets or single requests. */
export async function describeInstances(ec2: Ec2, kind: Kind, ids: readonly string[] | "all"): Promise<LiveInstance[]> {
  if (ids === "all") {
    const every =
      kind === "fleet" ? { Name: "tag-key", Values: [FLEET_TAG] } : { Name: "instance-lifecycle", Values: ["spot"] };
    return readInstances(ec2, [every, NOT_TERMINATED], liveInstanceOf);
  }
  const Name = kind === "fleet" ? `tag:${FLEET_TAG}` : "spot-instance-request-id";
  const found: LiveInstance[][] = [];
  for (const Values of chunks(ids, FILTER_VALUES)) {
    found.push(await readInstances(ec2, [{ Name, Values }, NOT_TERMINATED], liveInstanceOf));
  }
  return found.flat();
}

/** By instance id, terminated ones included. */
export async function describeInstanceStates(ec2: Ec2, instanceIds: readonly string[]): Promise<Map<string, string>> {
  const states = new Map<string, string>();
  for (const Values of chunks(instanceIds, FILTER_VALUES)) {
    const instances = await readInstances(ec2, [{ Name: "instance-id", Values }], liveInstanceOf);
    for (const { facts } of instances) states.set(facts.id, facts.state);
  }
  return states;
}

/** The fleet, or else the single Spot request, that launched an instance. */
export async function launcherOf(ec2: Ec2, instanceId: string): Promise<string | undefined> {
  const [instance] = await readInstances(ec2, [{ Name: "instance-id", Values: [instanceId] }], liveInstanceOf);
  return instance?.requestId || undefined;
}

function liveInstanceOf(instance: Instance): LiveInstance {
  const tags = tagMap(instance.Tags);
  const groups = instance.SecurityGroups ?? [];
  return {
    requestId: tags[FLEET_TAG] ?? instance.SpotInstanceRequestId ?? "",
    ami: instance.ImageId,
    securityGroups: groups.flatMap((group) => group.GroupId ?? []),
    hasDefaultGroup: groups.length === 1 && groups[0]?.GroupName === "default",
    templateId: tags["aws:ec2launchtemplate:id"],
    tags,
    volumeIds: (instance.BlockDeviceMappings ?? []).flatMap((device) => device.Ebs?.VolumeId ?? []),
    facts: {
      id: instance.InstanceId ?? "",
      instance_type: instance.InstanceType ?? "",
      state: instance.State?.Name ?? "pending",
      lifecycle: instance.InstanceLifecycle === "spot" || instance.SpotInstanceRequestId ? "spot" : "on-demand",
      availability_zone: instance.Placement?.AvailabilityZone || undefined,
      subnet_id: instance.SubnetId || undefined,
      private_ip: instance.PrivateIpAddress || undefined,
      public_ip: instance.PublicIpAddress || undefined,
      launched_at: instance.LaunchTime?.toISOString(),
      launch_template_version: tags["aws:ec2launchtemplate:version"],
    },
  };
}

/** The tags of the instances' volumes, by volume id. One call covers 200 instances, whichever fleets they are in. */
export async function describeVolumeTags(ec2: Ec2, instanceIds: readonly string[]): Promise<Map<string, Tags>> {
  const tags = new Map<string, Tags>();
  for (const Values of chunks(instanceIds, FILTER_VALUES)) {
    const Filters = [{ Name: "attachment.instance-id", Values }];
    const volumes = await readPages(
      (NextToken) => ec2.send(new DescribeVolumesCommand({ Filters, MaxResults: 500, NextToken })),
      (answer) => answer.Volumes ?? [],
    );
    for (const volume of volumes) tags.set(volume.VolumeId ?? "", tagMap(volume.Tags));
  }
  return tags;
}

export function describeTemplateVersions(ec2: Ec2): Promise<TemplateVersions[]> {
  return readPages(
    (NextToken) => ec2.send(new DescribeLaunchTemplatesCommand({ MaxResults: 200, NextToken })),
    (answer) =>
      (answer.LaunchTemplates ?? []).map((template) => ({
        id: template.LaunchTemplateId ?? "",
        name: template.LaunchTemplateName,
        $Latest: String(template.LatestVersionNumber),
        $Default: String(template.DefaultVersionNumber),
      })),
  );
}
