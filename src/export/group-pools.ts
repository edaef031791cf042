// A fleet lists its pools. A group has one list of instance types and one of places, and launches any in any.
import { distinct, groupBy } from "../lib/collections.ts";
import type { Override } from "../spec/attributes/templates.ts";
import {
  isFleetSpec,
  launchesOf,
  type OwnedTemplate,
  ownedTemplatesOf,
  type Spec,
  same,
  templateConfigsOf,
} from "../spec/index.ts";
import { blocksOf } from "./fields.ts";
import { groupRequirements, requirementLosses } from "./group-requirements.ts";
import { attributeOf, Block, type Body, type Declaration, labeller } from "./hcl.ts";
import { templateBody } from "./launch-template.ts";
import type { Loss, Source } from "./source.ts";

const MAX_TYPES = 40;
const MAX_WEIGHT = 999;

interface Pool extends Override {
  /** The arguments that name its launch template. */
  template: Body;
}

export interface Pools {
  declarations: Declaration[];
  /** The group's `mixed_instances_policy.launch_template`. */
  launchTemplate: Block;
  places: Body;
  maxPrice: string | undefined;
  /** A group's weights are whole, so each of the fleet's units is this many of the group's. */
  factor: number;
  losses: Loss[];
  notes: string[];
}

export function poolsFor(source: Source, label: string): Pools {
  const { spec } = source;
  const { declarations, pools } = withTemplates(source, label);
  const byType = [...groupBy(inOrder(pools), typeOf).values()];
  const kept = byType.slice(0, MAX_TYPES).flatMap((all) => all.slice(0, 1));
  const factor = factorFor(kept.map(weightOf));
  const [main = {}] = kept.map(({ template }) => template);
  const isWeighted = kept.some((pool) => weightOf(pool) !== 1);
  const overrides = kept
    .filter((pool) => pool.instance_type ?? pool.instance_requirements)
    .map(
      (pool) =>
        new Block({
          instance_type: pool.instance_type,
          weighted_capacity: isWeighted && pool.instance_type ? String(wholeWeight(pool, factor)) : undefined,
          instance_requirements: blocksOf(pool.instance_requirements && groupRequirements(pool.instance_requirements)),
          launch_template_specification: pool.template === main ? undefined : new Block(pool.template),
        }),
    );

  const [subnets, zones] = [
    distinct(pools.map((one) => one.subnet_id)),
    distinct(pools.map((one) => one.availability_zone)),
  ];
  const everywhere = { type: "aws_availability_zones", label, isData: true, body: { state: "available" } } as const;
  const isAnywhere = subnets.length + zones.length === 0;
  const prices = pools.map(({ spot_price = spec.spot_price }) => spot_price);
  const price = prices.includes(undefined) ? undefined : Math.max(...prices.map(Number)) / factor;
  return {
    declarations: [...declarations, ...(isAnywhere ? [everywhere] : [])],
    launchTemplate: new Block({ launch_template_specification: new Block(main), override: overrides }),
    places:
      subnets.length > 0
        ? { vpc_zone_identifier: subnets }
        : { availability_zones: isAnywhere ? attributeOf(everywhere, "names") : zones },
    maxPrice: price === undefined ? undefined : String(Number(price.toFixed(6))),
    factor,
    losses: [
      ...lossesOf(spec, byType, factor, new Set(prices).size > 1),
      ...interfaceLosses(spec),
      ...kept.flatMap(({ instance_requirements: needs }) => (needs ? requirementLosses(needs) : [])),
    ],
    notes: [
      isAnywhere &&
        "No pool names a subnet or a zone, so the group uses every zone's default subnet. For another VPC, set vpc_zone_identifier.",
      factor > 1 && `A group's weights are whole numbers, so weights and capacities are ${factor} times the fleet's.`,
    ].filter((note) => typeof note === "string"),
  };
}

/** Launch specifications that differ only in their pools share a template. */
function withTemplates(source: Source, label: string): { declarations: Declaration[]; pools: Pool[] } {
  const unique = labeller();
  const made = new Map<string, { declaration: Declaration; template: Body }>();
  const templateFor = (machine: OwnedTemplate): Body => {
    const key = JSON.stringify(machine);
    const known = made.get(key);
    if (known) return known.template;
    const name = unique(label);
    const body = { name_prefix: `${name}-`, ...templateBody(source, machine) };
    const declaration = { type: "aws_launch_template", label: name, body };
    const template = {
      launch_template_id: attributeOf(declaration, "id"),
      version: attributeOf(declaration, "latest_version"),
    };
    made.set(key, { declaration, template });
    return template;
  };
  const metadata_options = isFleetSpec(source.spec) ? undefined : source.spec.metadata_options;
  const ofLaunches = launchesOf(source.spec).map((launch): Pool => {
    const { instance_type, subnet_id, availability_zone, weighted_capacity, spot_price, ...machine } = launch;
    const template = templateFor({ ...machine, metadata_options });
    return { instance_type, subnet_id, availability_zone, weighted_capacity, spot_price, template };
  });
  const ofConfigs = templateConfigsOf(source.spec).flatMap((config): Pool[] => {
    const { launch_template: owned, launch_template_specification: named, overrides = [{}] } = config;
    if (!owned) {
      const template = { launch_template_id: named?.id, launch_template_name: named?.name, version: named?.version };
      return overrides.map((override) => ({ ...override, template }));
    }
    // Ours goes with the fleet, so the group gets a copy. A group, and not an interface, says which subnet.
    const network_interfaces = owned.network_interfaces?.map(({ subnet_id, ...rest }) => rest);
    const template = templateFor({ ...owned, network_interfaces });
    return overrides.map((override) => ({ subnet_id: primarySubnetOf(owned), ...override, template }));
  });
  return { declarations: [...made.values()].map((one) => one.declaration), pools: [...ofLaunches, ...ofConfigs] };
}

function primarySubnetOf({ network_interfaces }: OwnedTemplate): string | undefined {
  return network_interfaces?.find(({ device_index, network_card_index }) => !device_index && !network_card_index)
    ?.subnet_id;
}

function interfaceLosses(spec: Spec): Loss[] {
  const spansSubnets = (template: OwnedTemplate): boolean =>
    (template.network_interfaces ?? []).some(({ subnet_id }) => subnet_id && subnet_id !== primarySubnetOf(template));
  const path = "launch_template_config[].launch_template.network_interfaces[].subnet_id";
  const reason = "A group puts all of an instance's interfaces in the instance's own subnet.";
  return ownedTemplatesOf(spec).some(spansSubnets) ? [{ path, reason }] : [];
}

/** A group's priorities are the order of its overrides. */
function inOrder(pools: readonly Pool[]): Pool[] {
  const rank = ({ priority = Number.MAX_VALUE }: Pool): number => priority;
  return pools.toSorted((left, right) => rank(left) - rank(right));
}

function typeOf({ instance_type, instance_requirements }: Pool): string {
  return instance_type ?? JSON.stringify(instance_requirements ?? null);
}

function weightOf({ weighted_capacity = 1 }: Pool): number {
  return weighted_capacity;
}

/** The least that makes every weight whole, or 1 if none does within a group's limit. */
function factorFor(weights: readonly number[]): number {
  const isWhole = (value: number): boolean => Math.abs(value - Math.round(value)) < 1e-9 && value <= MAX_WEIGHT;
  const factors = Array.from({ length: MAX_WEIGHT }, (_, index) => index + 1);
  return factors.find((factor) => weights.every((weight) => isWhole(weight * factor))) ?? 1;
}

function wholeWeight(pool: Pool, factor: number): number {
  return Math.min(MAX_WEIGHT, Math.max(1, Math.floor(weightOf(pool) * factor + 1e-9)));
}

function lossesOf(spec: Spec, byType: readonly Pool[][], factor: number, havePrices: boolean): Loss[] {
  const pools = byType.flat();
  const placeOf = (pool: Pool): string | undefined => pool.subnet_id ?? pool.availability_zone;
  const places = new Set(pools.map(placeOf));
  const varies = (by: (pool: Pool) => unknown): boolean =>
    byType.some((all) => all.some((pool) => !same(by(pool), by(all[0] ?? pool))));
  const has = (field: keyof Override): boolean => pools.some((pool) => pool[field] !== undefined);
  const isUntyped = (pool: Pool): boolean => !pool.instance_type && !pool.instance_requirements;
  const isInexact = (pool: Pool): boolean =>
    Math.abs((pool.instance_type ? wholeWeight(pool, factor) : factor) - weightOf(pool) * factor) > 1e-6;
  const found: [field: string, holds: boolean, reason: string][] = [
    [
      "instance_type",
      byType.length > MAX_TYPES,
      `A group takes ${MAX_TYPES} types, so ${byType.length - MAX_TYPES} are left out.`,
    ],
    [
      "instance_type",
      varies(({ template }) => template),
      "A group has one template for each type. Where a type had several, the first is used.",
    ],
    [
      "instance_type",
      pools.length > 1 && pools.some(isUntyped),
      "A pool that takes its type from its template is left out. Add an override for that type.",
    ],
    [
      "instance_requirements",
      has("instance_requirements") && has("instance_type"),
      "A group takes types or requirements, not both. Remove one kind of override.",
    ],
    [
      "subnet_id",
      byType.some((all) => new Set(all.map(placeOf)).size < places.size),
      "A group launches every type in every subnet or zone that it has.",
    ],
    [
      "availability_zone",
      has("subnet_id") && pools.some((pool) => !pool.subnet_id && pool.availability_zone),
      "A group takes subnets or zones, not both. Add a subnet in each zone.",
    ],
    [
      "weighted_capacity",
      varies(weightOf) || pools.some(isInexact),
      `A group has one whole weight, up to ${MAX_WEIGHT}, for each type that it names.`,
    ],
    ["spot_price", havePrices, "A group has one price cap. It is the highest, or none if any pool had none."],
    [
      "priority",
      has("priority"),
      "It becomes the order of the types. A group has no ties, and no priority for a subnet.",
    ],
  ];
  const holder = launchesOf(spec).length > 0 ? "launch_specification[]." : "launch_template_config[].overrides[].";
  const prefix = isFleetSpec(spec) ? holder : "";
  return found.filter(([, holds]) => holds).map(([field, , reason]) => ({ path: prefix + field, reason }));
}
