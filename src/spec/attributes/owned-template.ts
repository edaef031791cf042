// A launch template that spotkeeper makes. Its fields are a launch specification's, as a template holds them.
import { block, blocks } from "../codecs/blocks.ts";
import { setOf, tags } from "../codecs/collections.ts";
import { boolean, idFormat, integer, oneOf, text } from "../codecs/scalars.ts";
import { tagSpecification } from "../ec2/lists.ts";
import { templateGroups } from "../ec2/network.ts";
import { type Attribute, type Attributes, type Canonical, table } from "../table.ts";
import { launchSpecification, subnetFormat } from "./launch.ts";
import { metadataOptions } from "./metadata.ts";

const inPlace = { class: "in-place" } as const;

function count(what: string, ec2: string): Attribute & { codec: ReturnType<typeof integer> } {
  return { ...inPlace, doc: `How many ${what} it gets.`, codec: integer(0), ec2, default: 0 };
}

const interfaceTable = table(
  "network_interfaces",
  {
    device_index: {
      ...inPlace,
      doc: "Its place on its network card. 0 on card 0 is the primary interface.",
      codec: integer(0),
      ec2: "DeviceIndex",
      default: 0,
      filled: true,
    },
    network_card_index: {
      ...inPlace,
      doc: "Its network card.",
      codec: integer(0),
      ec2: "NetworkCardIndex",
      default: 0,
    },
    interface_type: {
      ...inPlace,
      doc: "`efa` and `efa-only` are Elastic Fabric Adapters.",
      codec: oneOf("interface", "efa", "efa-only"),
      ec2: "InterfaceType",
      default: "interface",
    },
    description: { ...inPlace, doc: "Shown in EC2's console.", codec: text(), ec2: "Description" },
    subnet_id: {
      ...inPlace,
      doc: "Its subnet, which ties the fleet to one zone. Leave it out to use each pool's.",
      codec: text(subnetFormat),
      ec2: "SubnetId",
    },
    security_groups: {
      ...inPlace,
      doc: "Its security groups, in place of the template's `vpc_security_group_ids`.",
      codec: setOf(text(idFormat("sg", "a security group")), 100),
      ec2: "Groups",
    },
    associate_public_ip_address: {
      ...inPlace,
      doc: "False keeps a public address off, whatever the subnet does. True needs this to be the only interface.",
      codec: boolean,
      ec2: "AssociatePublicIpAddress",
    },
    delete_on_termination: {
      ...inPlace,
      doc: "Whether it is deleted with its instance.",
      codec: boolean,
      ec2: "DeleteOnTermination",
      default: true,
      sendDefault: true,
    },
    ipv4_address_count: count("secondary IPv4 addresses", "SecondaryPrivateIpAddressCount"),
    ipv4_prefix_count: count("IPv4 prefixes", "Ipv4PrefixCount"),
    ipv6_address_count: count("IPv6 addresses", "Ipv6AddressCount"),
    ipv6_prefix_count: count("IPv6 prefixes", "Ipv6PrefixCount"),
  },
  {
    refused: Object.fromEntries(
      ["network_interface_id", "private_ip_address", "ipv4_addresses", "ipv6_addresses"].map((name) => [
        name,
        "can belong to only one instance, so a fleet cannot launch with it; remove it",
      ]),
    ),
  },
);

/** An edit makes a new version, so nothing in a template replaces the fleet. */
function versioned<A extends Attributes>(attributes: A): A {
  const entries = Object.entries(attributes).map(([name, attribute]): [string, Attribute] => {
    const { shape } = attribute.codec;
    if (attribute.class === "in-place" || !("table" in shape)) return [name, { ...attribute, ...inPlace }];
    const nested = { ...shape.table, ...table(`template_${shape.table.name}`, versioned(shape.table.attributes)) };
    return [name, { ...attribute, ...inPlace, codec: { ...attribute.codec, shape: { ...shape, table: nested } } }];
  });
  return Object.fromEntries(entries) as A;
}

const {
  instance_type,
  subnet_id,
  availability_zone,
  weighted_capacity,
  spot_price,
  vpc_security_group_ids,
  ...machine
} = launchSpecification;
const { required: _, ...optionalType } = instance_type;

function ofPools<A extends Attribute>(attribute: A): A {
  return { ...attribute, doc: "Stands in each of the `overrides` that does not give its own.", ec2: null };
}

/** A template cannot hold lists, weights or a fleet's prices, so the canonical form has these in the overrides. */
export const poolDefaults = {
  instance_type: ofPools(optionalType),
  subnet_id: ofPools(subnet_id),
  availability_zone: ofPools(availability_zone),
  weighted_capacity: ofPools(weighted_capacity),
  spot_price: ofPools(spot_price),
} satisfies Attributes;

const templateData = {
  ...machine,
  associate_public_ip_address: {
    ...machine.associate_public_ip_address,
    doc: "True asks for a public address. False leaves the choice to the subnet. Not with `network_interfaces`.",
  },
  metadata_options: metadataOptions,
  network_interfaces: {
    ...inPlace,
    doc: "The instances' network interfaces, if the usual one will not do.",
    codec: blocks(interfaceTable, 64),
    ec2: "NetworkInterfaces",
  },
  tags: { ...machine.tags, doc: "Tags for the instances." },
  volume_tags: {
    ...inPlace,
    doc: "Tags for the instances' volumes. EC2 cannot tag a Spot instance's at launch, so spotkeeper does it shortly afterwards.",
    codec: tags(50),
    ec2: tagSpecification("volume"),
  },
  vpc_security_group_ids: { ...vpc_security_group_ids, ec2: templateGroups },
} satisfies Attributes;

export type OwnedTemplate = Canonical<typeof templateData>;

export const ownedTemplateTable = table("launch_template", versioned({ ...templateData, ...poolDefaults }), {
  refused: {
    image_id: "is called ami here",
    instance_requirements: "belongs in launch_template_config.overrides",
    block_device_mappings: "is written as root_block_device, ebs_block_device and ephemeral_block_device here",
    tag_specifications: "is written as tags and volume_tags here",
    name: "is chosen by spotkeeper; to use a template of your own, write launch_template_specification",
  },
});

export const ownedTemplate = {
  ...inPlace,
  doc: "A launch template for spotkeeper to make and own. An edit makes a version, and rolls the instances within the fleet.",
  codec: block<OwnedTemplate>(ownedTemplateTable),
  ec2: null,
} satisfies Attribute;
