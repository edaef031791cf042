// What EC2 would refuse, or would accept and then fail to launch, as far as the lookups show.
import { distinct, groupBy } from "../../lib/collections.ts";
import type { Reason } from "../../model/reason.ts";
import { type LaunchSpecification, own, type Spec, templateReferencesOf } from "../../spec/index.ts";
import { imageFault, zoneFault } from "../../workflow/launch-faults.ts";
import { templateKey } from "./account.ts";
import type { Facts } from "./facts.ts";
import type { Launch } from "./launches.ts";

type Finding = Reason | false | null | undefined;
type Disk = NonNullable<LaunchSpecification["root_block_device"]>;

const MAX_OF_A_KIND = 5;

export function obstaclesTo(spec: Spec, facts: Facts): Reason[] {
  const findings = [
    ...inTemplates(spec, facts),
    ...facts.launches.flatMap((launch) => [...inImage(launch, facts), ...inNames(launch, facts), ...inDisks(launch)]),
    ...sharedZones(facts),
  ];
  const reasons = new Map(findings.flatMap((found) => (found ? [[found.message, found] as const] : [])));
  return [...groupBy(reasons.values(), ({ reason }) => reason).values()].flatMap((all) => all.slice(0, MAX_OF_A_KIND));
}

function missing(reason: string, what: string): Reason {
  return { reason, message: `${what} does not exist in this region.` };
}

function inTemplates(spec: Spec, { templates }: Facts): Finding[] {
  return templateReferencesOf(spec).map((reference) => {
    const what = `Version ${reference.version} of the launch template ${reference.id ?? reference.name}`;
    return templates.get(templateKey(reference)) === null && missing("TemplateNotFound", what);
  });
}

function inImage(launch: Launch, { images, types }: Facts): Finding[] {
  const { ami, template, instance_type: type = "", root_block_device: root, ebs_block_device: disks = [] } = launch;
  const image = images.get(ami ?? "");
  if (!ami || image === undefined) return [];
  if (!image && template) return [missing("ImageNotFound", `The AMI ${ami} of the launch template ${template.id}`)];
  if (!image) return [imageFault({ ...launch, ami }, undefined)];

  const { state = "available", architecture, rootDevice = "", snapshotSizes = {} } = image;
  const runs = types.get(type)?.architectures;
  const mapped = [{ ...root, device_name: rootDevice, snapshot_id: undefined }, ...disks];
  return [
    imageFault({ ...launch, ami }, image),
    state !== "available" && { reason: "ImageNotAvailable", message: `The AMI ${ami} is ${state}, not available.` },
    architecture !== undefined &&
      runs?.includes(architecture) === false && {
        reason: "ArchitectureMismatch",
        message: `The AMI ${ami} is for ${architecture}, and ${type} runs ${runs.join(" or ")}.`,
      },
    ...mapped.map(({ device_name: device, volume_size: size = Number.POSITIVE_INFINITY, snapshot_id: snapshot }) => {
      const least = snapshot ? 0 : (own(snapshotSizes, device) ?? 0);
      const message = `${device} is given ${size} GiB, but its snapshot in ${ami} has ${least}. Raise volume_size.`;
      return size < least && { reason: "VolumeTooSmall", message };
    }),
  ];
}

function inNames(launch: Launch, { subnets, groups, keyPairs, types }: Facts): Finding[] {
  const { subnet_id: subnetId = "", key_name: key = "", instance_type: type = "" } = launch;
  const subnet = subnets.get(subnetId);
  const inGroup = (id: string): Finding => {
    const group = groups.get(id);
    if (group === null) return missing("SecurityGroupNotFound", `The security group ${id}`);
    if (!group?.vpc || !subnet?.vpc || group.vpc === subnet.vpc) return undefined;
    const message = `The security group ${id} is in ${group.vpc}, and the subnet ${subnetId} in ${subnet.vpc}. EC2 launches nothing there, unless the group is associated with both.`;
    return { reason: "VpcMismatch", message };
  };
  return [
    types.get(type) === null && missing("InstanceTypeNotFound", `The instance type ${type}`),
    subnet === null && missing("SubnetNotFound", `The subnet ${subnetId}`),
    zoneFault(launch, subnet?.zone),
    keyPairs.get(key) === null && missing("KeyPairNotFound", `The key pair ${key}`),
    ...(launch.vpc_security_group_ids ?? []).map(inGroup),
  ];
}

/** EC2 API reference, `EbsBlockDevice`. A volume with no type has its snapshot's, and is not judged. */
function inDisks({ root_block_device: root, ebs_block_device: disks = [] }: Launch): Finding[] {
  const inDisk = (name: string, { volume_type: type, iops, throughput }: Disk): Finding[] => {
    const fault = (what: string): Reason => ({
      reason: "InvalidVolume",
      message: `${name} is ${type}, which ${what}.`,
    });
    if (!type) return [];
    return [
      iops !== undefined && !/^(gp3|io)/.test(type) && fault("takes no iops"),
      iops === undefined && type.startsWith("io") && fault("needs iops"),
      throughput !== undefined && !type.startsWith("gp3") && fault("takes no throughput"),
      name === "root_block_device" && (type === "st1" || type === "sc1") && fault("cannot be booted from"),
    ];
  };
  return [...inDisk("root_block_device", root ?? {}), ...disks.flatMap((disk) => inDisk(disk.device_name, disk))];
}

function sharedZones({ launches, subnets }: Facts): Finding[] {
  const known = distinct(launches.map((launch) => launch.subnet_id)).filter((id) => subnets.get(id));
  return [...groupBy(known, (id) => subnets.get(id)?.zone ?? "")].map(
    ([zone, ids]) =>
      ids.length > 1 && {
        reason: "SubnetsShareZone",
        message: `${ids.slice(0, MAX_OF_A_KIND).join(" and ")} are in ${zone}, and a fleet takes one subnet per zone.`,
      },
  );
}

/** Alarms judge a rollout. A first fleet has none yet, but a name that is wrong would fail the next. */
export function alarmObstacles({ alarms }: Pick<Facts, "alarms">, isRollout: boolean): Reason[] {
  return [...alarms].flatMap(([name, state]) => {
    if (state === null) {
      const message = `The alarm ${name} does not exist, which fails ${isRollout ? "this" : "any later"} rollout. Correct rollout.alarms.`;
      return { reason: "AlarmNotFound", message };
    }
    const message = `The alarm ${name} is in ALARM now, which fails this rollout.`;
    return state === "ALARM" && isRollout ? { reason: "AlarmFiring", message } : [];
  });
}
