// Rules about launch specifications, templates and the pools they make.
import { MAX_POOLS } from "../attributes/common.ts";
import type { FleetSpec } from "../attributes/fleet.ts";
import type { InstanceSpec } from "../attributes/instance.ts";
import type { LaunchSpecification } from "../attributes/launch.ts";
import type { OwnedTemplate } from "../attributes/owned-template.ts";
import type { InstanceRequirements } from "../attributes/requirements.ts";
import type { LaunchTemplateConfig, Override } from "../attributes/templates.ts";
import { isFields } from "../values.ts";
import type { Checker } from "./checker.ts";
import { checkOwnedTemplate } from "./owned-template.ts";

export function checkLaunch(launch: LaunchSpecification | InstanceSpec | OwnedTemplate, check: Checker): void {
  check.notBoth(launch, "iam_instance_profile", "iam_instance_profile_arn");
  for (const volume of launch.ebs_block_device ?? []) {
    if (volume.snapshot_id && volume.encrypted) {
      check.fault(volume, "encrypted", "cannot be used with snapshot_id: the volume is encrypted if its snapshot is");
    }
  }
  const mapped = new Map<string, object>();
  for (const device of [...(launch.ebs_block_device ?? []), ...(launch.ephemeral_block_device ?? [])]) {
    const other = mapped.get(device.device_name);
    if (other) check.fault(device, "device_name", `is also mapped by ${check.pathOf(other)}; map each device once`);
    else if (device.device_name) mapped.set(device.device_name, device);
  }
}

function checkRequirements(requirements: InstanceRequirements, check: Checker): void {
  check.notBoth(requirements, "allowed_instance_types", "excluded_instance_types");
  for (const range of Object.values<unknown>(requirements).filter(isFields)) {
    if (Number(range.min) > Number(range.max)) check.fault(range, "max", `must be at least min (${range.min})`);
  }
}

function checkTemplate(config: LaunchTemplateConfig, check: Checker): void {
  const { launch_template_specification: template, launch_template: owned, overrides } = config;
  check.exactlyOne(config, "launch_template_specification", "launch_template");
  if (template) check.exactlyOne(template, "id", "name");
  if (owned) {
    checkLaunch(owned, check);
    checkOwnedTemplate(owned, overrides ?? [], check);
    const pools: Override[] = overrides ?? [{}];
    const untyped = pools.find(
      (pool) => check.absent(pool, "instance_type") && check.absent(pool, "instance_requirements"),
    );
    if (untyped && check.sound(config, "launch_template", "overrides"))
      check.fault(
        overrides ? untyped : owned,
        undefined,
        "needs instance_type or instance_types, here or in launch_template",
      );
  }
  for (const override of overrides ?? []) {
    check.notBoth(override, "instance_type", "instance_requirements");
    if (override.instance_requirements) checkRequirements(override.instance_requirements, check);
  }
}

interface Pool {
  /** The AMI or the template; undefined if that has a fault of its own. */
  source: string | undefined;
  entry: Override;
  /** The block to blame: a template without overrides is a pool too. */
  block: object;
}

function poolsOf(spec: FleetSpec, check: Checker): Pool[] {
  const launches = (spec.launch_specification ?? []).map((entry) => ({ source: entry.ami, entry, block: entry }));
  const templates = (spec.launch_template_config ?? []).flatMap((config): Pool[] => {
    const isSound = check.sound(config, "launch_template_specification", "launch_template", "overrides");
    const source = isSound ? JSON.stringify(config.launch_template_specification ?? config.launch_template) : undefined;
    return (
      config.overrides?.map((entry) => ({ source, entry, block: entry })) ?? [{ source, entry: {}, block: config }]
    );
  });
  return [...launches, ...templates];
}

function rangesMeet(left: InstanceRequirements | undefined, right: InstanceRequirements | undefined): boolean {
  if (!left || !right) return true;
  return (["vcpu_count", "memory_mib"] as const).every(
    (name) => left[name].min <= (right[name].max ?? Infinity) && right[name].min <= (left[name].max ?? Infinity),
  );
}

/** Requirements that differ in more than vCPUs and memory may or may not overlap; only EC2 can tell. */
function checkDuplicates(pools: Pool[], check: Checker): void {
  const seen = new Map<string, Pool[]>();
  for (const pool of pools) {
    const { source, entry } = pool;
    if (!source || !check.sound(entry, "instance_type", "subnet_id", "availability_zone", "instance_requirements"))
      continue;
    const requirements = entry.instance_requirements && {
      ...entry.instance_requirements,
      vcpu_count: 0,
      memory_mib: 0,
    };
    const key = JSON.stringify([source, entry.instance_type, entry.subnet_id ?? entry.availability_zone, requirements]);
    const alike = seen.get(key) ?? [];
    // Entries expanded from one comma list share a path; checkZones speaks about those.
    const other = alike.find(
      (each) =>
        check.pathOf(each.block) !== check.pathOf(pool.block) &&
        rangesMeet(each.entry.instance_requirements, entry.instance_requirements),
    );
    if (other) {
      const what = requirements ? "overlapping instance_requirements" : (entry.instance_type ?? "the same type");
      check.fault(
        pool.block,
        undefined,
        `repeats the pool of ${check.pathOf(other.block)} (${what} in the same subnet or zone), which EC2 refuses`,
      );
    }
    seen.set(key, [...alike, pool]);
  }
}

function checkZones(pools: Pool[], check: Checker): void {
  const zoneOfSubnet = new Map<string, string>();
  const subnetOfZone = new Map<string, string>();
  const blamed = new Set<string>();
  for (const { entry } of pools) {
    const { subnet_id: subnet, availability_zone: zone } = entry;
    if (!subnet || !zone || blamed.has(check.pathOf(entry))) continue;
    const knownZone = zoneOfSubnet.get(subnet) ?? zone;
    const knownSubnet = subnetOfZone.get(zone) ?? subnet;
    if (knownZone !== zone) {
      check.fault(
        entry,
        "availability_zone",
        `puts ${subnet} in both ${knownZone} and ${zone}; a subnet has one zone, so leave the zone out`,
      );
    } else if (knownSubnet !== subnet) {
      check.fault(
        entry,
        "subnet_id",
        `puts both ${knownSubnet} and ${subnet} in ${zone}; a fleet takes one subnet per zone`,
      );
    } else {
      zoneOfSubnet.set(subnet, zone);
      subnetOfZone.set(zone, subnet);
      continue;
    }
    blamed.add(check.pathOf(entry));
  }
}

export function checkPools(spec: FleetSpec, check: Checker): void {
  check.exactlyOne(spec, "launch_specification", "launch_template_config");
  for (const launch of spec.launch_specification ?? []) checkLaunch(launch, check);
  for (const config of spec.launch_template_config ?? []) checkTemplate(config, check);
  if (
    spec.ignore_changes.includes("launch_template_config") &&
    spec.launch_template_config?.some((one) => one.launch_template)
  )
    check.fault(
      spec,
      "ignore_changes",
      "cannot name launch_template_config while spotkeeper owns a launch_template; remove one",
    );
  const pools = poolsOf(spec, check);
  if (pools.length > MAX_POOLS) {
    const name = spec.launch_specification ? "launch_specification" : "launch_template_config";
    check.fault(spec, name, `makes ${pools.length} pools (instance types times subnets); EC2 allows ${MAX_POOLS}`);
    return;
  }
  checkDuplicates(pools, check);
  checkZones(pools, check);
}
