// The two kinds of spec, and questions about a canonical one.
import { type FleetSpec, fleetTable } from "./attributes/fleet.ts";
import { type InstanceSpec, instanceTable } from "./attributes/instance.ts";
import { type LaunchSpecification, launchTable } from "./attributes/launch.ts";
import type { OwnedTemplate } from "./attributes/owned-template.ts";
import type { LaunchTemplateConfig, TemplateReference } from "./attributes/templates.ts";
import type { Kind, Table } from "./table.ts";
import { isBlank } from "./values.ts";

export type Spec = FleetSpec | InstanceSpec;
export type SpecOf<K extends Kind> = { fleet: FleetSpec; instance: InstanceSpec }[K];

export const NAME_PATTERN = /^[A-Za-z0-9][A-Za-z0-9_-]{0,62}$/;

export const TABLES: Record<Kind, Table> = { fleet: fleetTable, instance: instanceTable };

export function isFleetSpec(spec: Spec): spec is FleetSpec {
  return "fleet_type" in spec;
}

/** Also takes a compact spec, which may lack `fleet_type`. */
export function tableOf(spec: object): Table {
  return "fleet_type" in spec || "iam_fleet_role" in spec ? fleetTable : instanceTable;
}

/** An instance's launch fields (with its tags and price) count as one; a fleet of templates has none. */
export function launchesOf(spec: Spec): LaunchSpecification[] {
  if (isFleetSpec(spec)) return spec.launch_specification ?? [];
  const fields = Object.entries(spec).filter(([name, value]) => name in launchTable.attributes && !isBlank(value));
  return [Object.fromEntries(fields) as LaunchSpecification];
}

export function templateConfigsOf(spec: Spec): LaunchTemplateConfig[] {
  return isFleetSpec(spec) ? (spec.launch_template_config ?? []) : [];
}

/** The templates that someone else owns. */
export function templateReferencesOf(spec: Spec): TemplateReference[] {
  return templateConfigsOf(spec).flatMap((config) => config.launch_template_specification ?? []);
}

export function ownedTemplatesOf(spec: Spec): OwnedTemplate[] {
  return templateConfigsOf(spec).flatMap((config) => config.launch_template ?? []);
}

/** Every block that says what an instance is made from: its image, disks and user data. */
export function blueprintsOf(spec: Spec): (LaunchSpecification | OwnedTemplate)[] {
  return [...launchesOf(spec), ...ownedTemplatesOf(spec)];
}

export function targetGroupsOf(spec: Spec): string[] {
  return isFleetSpec(spec) ? (spec.target_group_arns ?? []) : [];
}

export function classicBalancersOf(spec: Spec): string[] {
  return isFleetSpec(spec) ? (spec.load_balancers ?? []) : [];
}

/** What a launch specification and a template's override have in common. */
export type PoolSettings = Partial<
  Pick<LaunchSpecification, "instance_type" | "subnet_id" | "availability_zone" | "weighted_capacity" | "spot_price">
>;

/** A template with no overrides is one pool, of which the spec says nothing. */
export function poolsOf(spec: Spec): PoolSettings[] {
  return [
    ...launchesOf(spec),
    ...templateConfigsOf(spec).flatMap((config): PoolSettings[] => config.overrides ?? [{}]),
  ];
}

/** Undefined where the capacity counts weights. */
export function unitTypeOf(spec: Spec): "vcpu" | "memory-mib" | undefined {
  const type = isFleetSpec(spec) ? spec.target_capacity_unit_type : undefined;
  return type === "units" ? undefined : type;
}

export function endsExcess(spec: Spec): boolean {
  return isFleetSpec(spec) && spec.excess_capacity_termination_policy === "Default";
}

/** `spec` with each of its launches rewritten. An instance is its own launch. */
export function mapLaunches(spec: Spec, rewrite: <T extends LaunchSpecification>(launch: T) => T): Spec {
  return isFleetSpec(spec) ? { ...spec, launch_specification: spec.launch_specification?.map(rewrite) } : rewrite(spec);
}

export function startsAt(spec: Spec): number {
  return spec.valid_from === undefined ? 0 : Date.parse(spec.valid_from);
}

export function hasExpired(spec: Spec, now: number): boolean {
  return spec.valid_until !== undefined && Date.parse(spec.valid_until) <= now;
}

export function amisNeedingRootDevice(spec: Spec): string[] {
  return [...new Set(launchesOf(spec).flatMap((launch) => (launch.root_block_device ? launch.ami : [])))];
}

export function userDataHashes(spec: Spec): string[] {
  return [...new Set(blueprintsOf(spec).flatMap((launch) => launch.user_data_sha256 ?? []))];
}
