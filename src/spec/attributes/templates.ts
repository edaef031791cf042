import { block, blocks, rebuiltBlocks } from "../codecs/blocks.ts";
import { commaList, decimal, idFormat, price, readText, text } from "../codecs/scalars.ts";
import type { Origin, Reading } from "../reading.ts";
import { type Attributes, type Canonical, type Codec, type Fields, table } from "../table.ts";
import { MAX_POOLS } from "./common.ts";
import { instanceType, instanceTypes, subnetFormat, weight, zoneFormat } from "./launch.ts";
import { ownedTemplate, poolDefaults } from "./owned-template.ts";
import { requirementsTable } from "./requirements.ts";

const version: Codec<string> = {
  shape: { type: "string", pattern: "\\d+|\\$[A-Za-z]+" },
  parse(input, path, reading): string | undefined {
    const written = readText(input, path, reading);
    if (written === undefined) return undefined;
    const named = ["$Latest", "$Default"].find((name) => name.toLowerCase() === written.toLowerCase());
    const known = named ?? /^0*([1-9]\d{0,17})$/.exec(written)?.[1];
    if (known !== undefined || !reading.strict) return known ?? written;
    return reading.fault(path, "must be a version number from 1, $Latest or $Default");
  },
};

const specificationTable = table("launch_template_specification", {
  id: {
    doc: "The template's id. Give this or `name`.",
    class: "in-place",
    codec: text(idFormat("lt", "a launch template")),
    ec2: "LaunchTemplateId",
  },
  name: { doc: "The template's name.", class: "in-place", codec: text(), ec2: "LaunchTemplateName" },
  version: {
    doc: "A number, `$Latest` or `$Default`. Only a number lets a plan see that the template changed.",
    class: "in-place",
    codec: version,
    ec2: "Version",
    required: true,
  },
});

const override = {
  instance_type: {
    doc: "The instance type. Not with `instance_requirements`.",
    class: "in-place",
    codec: instanceType,
    ec2: "InstanceType",
    spellings: instanceTypes,
  },
  subnet_id: {
    doc: "The subnet. A comma list stands for one override per subnet.",
    class: "in-place",
    codec: commaList(subnetFormat),
    ec2: "SubnetId",
  },
  availability_zone: {
    doc: "The zone. A comma list stands for one override per zone.",
    class: "in-place",
    codec: commaList(zoneFormat),
    ec2: "AvailabilityZone",
  },
  weighted_capacity: {
    doc: "The units of capacity that one instance provides. May be a fraction.",
    class: "in-place",
    codec: weight,
    ec2: "WeightedCapacity",
    default: 1,
  },
  priority: {
    doc: "The order for the prioritized strategies: 0 comes first, and unset comes last.",
    class: "in-place",
    codec: decimal(0),
    ec2: "Priority",
  },
  spot_price: { doc: "The most to pay per unit-hour in this pool.", class: "in-place", codec: price, ec2: "SpotPrice" },
  instance_requirements: {
    doc: "Lets EC2 choose every instance type with these properties.",
    class: "in-place",
    codec: block(requirementsTable),
    ec2: "InstanceRequirements",
  },
} satisfies Attributes;

// Beside other overrides, an empty one is a pool of its own: the template unchanged.
const overrideTable = table("overrides", override, { mayBeEmpty: true });

const templateConfig = {
  launch_template_specification: {
    doc: "A launch template of your own. Give this or `launch_template`.",
    class: "in-place",
    codec: block(specificationTable),
    ec2: "LaunchTemplateSpecification",
  },
  launch_template: ownedTemplate,
  overrides: {
    doc: "The pools to launch in, each overriding the template.",
    class: "in-place",
    codec: blocks(overrideTable, MAX_POOLS),
    ec2: "Overrides",
  },
} satisfies Attributes;

export type TemplateReference = NonNullable<(typeof specificationTable)["canonical"]>;
export type Override = Canonical<typeof override>;
export type LaunchTemplateConfig = Canonical<typeof templateConfig>;

export const templateConfigTable = table("launch_template_config", templateConfig, { derive: movePoolDefaults });

/** Moves what an owned template says about pools into the overrides, so that both ways of writing it are one spec. */
function movePoolDefaults(config: Fields, reading: Reading): void {
  const template = config.launch_template as Fields | undefined;
  const given = Object.keys(poolDefaults).filter((name) => template?.[name] !== undefined);
  if (!template || given.length === 0) return;
  const overrides = (config.overrides ?? [undefined]) as (Fields | undefined)[];
  const pools = overrides.map((pool) => {
    const origin = reading.origins.get(pool ?? template);
    const says = (name: string): boolean => pool !== undefined && (pool[name] !== undefined || isWritten(origin, name));
    const inherited = given.filter((name) => !(RIVALS[name] ?? [name]).some(says));
    const merged = { ...pool, ...Object.fromEntries(inherited.map((name) => [name, template[name]])) };
    const spelt = new Map(origin?.spelt);
    if (inherited.includes("instance_type")) spelt.set("instance_type", reading.spellingOf(template, "instance_type"));
    return [merged, origin && { ...origin, spelt }] as const;
  });
  for (const name of given) delete template[name];
  config.overrides = rebuiltBlocks(overrideTable, pools, reading);
}

/** A weight of 1 is not in the canonical form, but it still overrides the template's. */
function isWritten(origin: Origin | undefined, name: string): boolean {
  return name === "weighted_capacity" && origin?.spelt.has(name) === true;
}

const PLACE = ["subnet_id", "availability_zone"];
/** An override that gives one of these does not inherit the field. */
const RIVALS: Record<string, string[]> = {
  instance_type: ["instance_type", "instance_requirements"],
  subnet_id: PLACE,
  availability_zone: PLACE,
};
