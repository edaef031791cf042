import {
  DescribeInstancesCommand,
  DescribeLaunchTemplatesCommand,
  DescribeVolumesCommand,
  type Instance as Ec2Instance,
  type Filter,
  TerminateInstancesCommand,
} from "@aws-sdk/client-ec2";
import { chunks } from "../lib/collections.ts";
import type { Crash, Instance, TemplateVersions } from "../model/observation.ts";
import type { Tags } from "../model/tags.ts";
import { endingOf } from "./causes.ts";
import { readInChunks } from "./chunks.ts";
import { type Ec2, FILTER_VALUES, readPages, tagMap } from "./ec2.ts";
import { safeText } from "./errors.ts";

export const NOT_TERMINATED: Filter = {
  Name: "instance-state-name",
  Values: ["pending", "running", "stopping", "stopped", "shutting-down"],
};

export function describeInstances(
  ec2: Ec2,
  filters: Filter[],
  settingsOf?: (described: Ec2Instance) => Instance["settings"],
): Promise<Instance[]> {
  return readInstances(ec2, filters, (instance) => [{ ...instanceOf(instance), settings: settingsOf?.(instance) }]);
}

function readInstances<T>(ec2: Ec2, Filters: Filter[], convert: (instance: Ec2Instance) => T[]): Promise<T[]> {
  return readPages(
    (NextToken) => ec2.send(new DescribeInstancesCommand({ Filters, MaxResults: 1000, NextToken })),
    (answer) => (answer.Reservations ?? []).flatMap((reservation) => reservation.Instances ?? []).flatMap(convert),
  );
}

/** The instances that match any of `values`, however many those are, and all the `others`. */
export function instancesWhere(
  ec2: Ec2,
  Name: string,
  values: readonly string[],
  ...others: Filter[]
): Promise<Instance[]> {
  return readInChunks(values, FILTER_VALUES, (Values) => describeInstances(ec2, [{ Name, Values }, ...others]));
}

export function describeCrashes(ec2: Ec2, launcher: Filter): Promise<Crash[]> {
  const ended = { Name: "instance-state-name", Values: ["shutting-down", "terminated"] };
  return readInstances(ec2, [launcher, ended], ({ LaunchTime, StateReason: { Code = "", Message = "" } = {} }) => {
    const ending = endingOf(Code);
    const why = safeText(Message || Code);
    return ending ? [{ launchedAt: Number(LaunchTime ?? 0), why, atLaunch: ending === "failed-to-launch" }] : [];
  });
}

export async function terminateInstances(ec2: Ec2, ids: readonly string[]): Promise<void> {
  for (const InstanceIds of chunks(ids, 1_000)) await ec2.send(new TerminateInstancesCommand({ InstanceIds }));
}

function instanceOf(instance: Ec2Instance): Instance {
  const tags = tagMap(instance.Tags);
  const groups = instance.SecurityGroups ?? [];
  return {
    ami: instance.ImageId,
    spotRequestId: instance.SpotInstanceRequestId,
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
  const tags = await readInChunks(instanceIds, FILTER_VALUES, (Values) => {
    const Filters = [{ Name: "attachment.instance-id", Values }];
    return readPages(
      (NextToken) => ec2.send(new DescribeVolumesCommand({ Filters, MaxResults: 500, NextToken })),
      ({ Volumes = [] }) => Volumes.map(({ VolumeId = "", Tags }) => [VolumeId, tagMap(Tags)] as const),
    );
  });
  return new Map(tags);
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
