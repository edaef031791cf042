import { block, blocks } from "../codecs/blocks.ts";
import { setOf, tags } from "../codecs/collections.ts";
import { image } from "../codecs/image.ts";
import {
  arn,
  boolean,
  commaList,
  decimal,
  idFormat,
  integer,
  listOfOne,
  oneOf,
  price,
  text,
} from "../codecs/scalars.ts";
import { base64UserData, plainOrBase64UserData, userDataFile, userDataHash } from "../codecs/user-data.ts";
import { ebsDevices, ephemeralDevices, rootDevice } from "../ec2/devices.ts";
import { tagSpecification } from "../ec2/lists.ts";
import { publicAddress, securityGroups, subnet } from "../ec2/network.ts";
import { type Attributes, type Canonical, table } from "../table.ts";

const volume = {
  volume_size: { doc: "Size in GiB.", class: "replace", codec: integer(1, 65_536), ec2: "Ebs.VolumeSize" },
  volume_type: {
    doc: "The EBS volume type.",
    class: "replace",
    codec: oneOf("gp2", "gp3", "gp3a", "io1", "io2", "io2a", "sc1", "st1", "standard"),
    ec2: "Ebs.VolumeType",
  },
  iops: { doc: "Provisioned I/O operations a second.", class: "replace", codec: integer(1), ec2: "Ebs.Iops" },
  throughput: { doc: "Provisioned MiB a second.", class: "replace", codec: integer(1), ec2: "Ebs.Throughput" },
  encrypted: {
    doc: "Whether to encrypt the volume. False leaves that to the snapshot and the account's default.",
    class: "replace",
    codec: boolean,
    ec2: "Ebs.Encrypted",
    default: false,
  },
  kms_key_id: { doc: "The KMS key that encrypts the volume.", class: "replace", codec: text(), ec2: "Ebs.KmsKeyId" },
  delete_on_termination: {
    doc: "Whether the volume is deleted with its instance.",
    class: "replace",
    codec: boolean,
    ec2: "Ebs.DeleteOnTermination",
    default: true,
    sendDefault: true,
  },
} satisfies Attributes;

const device = {
  device_name: {
    doc: "The device, such as `/dev/sdf`. Each may be mapped once.",
    class: "replace",
    codec: text(),
    ec2: "DeviceName",
    required: true,
  },
} satisfies Attributes;

const rootTable = table("root_block_device", volume, {
  outputOnly: ["DeviceName"],
  neutral: { "Ebs.EbsCardIndex": 0 },
});

const ebsTable = table(
  "ebs_block_device",
  {
    ...device,
    snapshot_id: {
      doc: "The snapshot to make the volume from. Not with `encrypted`.",
      class: "replace",
      codec: text(idFormat("snap", "a snapshot")),
      ec2: "Ebs.SnapshotId",
    },
    ...volume,
  },
  { neutral: { "Ebs.EbsCardIndex": 0 } },
);

const ephemeralTable = table("ephemeral_block_device", {
  ...device,
  virtual_name: {
    doc: "The instance store volume: `ephemeral0`, `ephemeral1` and so on.",
    class: "replace",
    codec: text({ pattern: "ephemeral\\d+", expected: "ephemeral and a number, such as ephemeral0" }),
    ec2: "VirtualName",
    required: true,
  },
});

export const subnetFormat = idFormat("subnet", "a subnet");
export const zoneFormat = { pattern: "[\\w-]+", expected: "an Availability Zone, such as us-east-1a" };
const typeFormat = { pattern: "[\\w-]+\\.[\\w.-]+", expected: "an instance type, such as m5.large" };
export const instanceType = text(typeFormat);
/** The spellings of `instance_type` in a repeated block. */
export const instanceTypes = {
  instance_types: {
    doc: "Several types, in place of `instance_type`. It stands for one entry per type.",
    codec: commaList(typeFormat),
  },
};
export const weight = decimal(0.001);

/** What a fleet's launch specification and a single instance have in common. */
export const launchFields = {
  ami: {
    doc: "The image to launch: its id, or `resolve:ssm:/path` for the id that an SSM parameter holds when the spec is submitted.",
    class: "replace",
    codec: image,
    ec2: "ImageId",
    required: true,
  },
  instance_type: {
    doc: "Such as `m5.large`.",
    class: "replace",
    codec: instanceType,
    ec2: "InstanceType",
    required: true,
    spellings: {
      instance_types: {
        doc: "A list of one type, in place of `instance_type`.",
        codec: listOfOne(typeFormat, "several types need a fleet's launch_specification or overrides"),
      },
    },
  },
  subnet_id: {
    doc: "The subnet to launch in. A list stands for one entry per subnet. At most one subnet per zone.",
    class: "replace",
    codec: commaList(subnetFormat),
    ec2: subnet,
  },
  availability_zone: {
    doc: "The zone to launch in. A list stands for one entry per zone.",
    class: "replace",
    codec: commaList(zoneFormat),
    ec2: "Placement.AvailabilityZone",
  },
  vpc_security_group_ids: {
    doc: "The instances' security groups.",
    class: "replace",
    codec: setOf(text(idFormat("sg", "a security group")), 100),
    ec2: securityGroups("SecurityGroups"),
  },
  associate_public_ip_address: {
    doc: "True asks for a public address, and moves the subnet and groups into network interface 0. False leaves the choice to the subnet.",
    class: "replace",
    codec: boolean,
    ec2: publicAddress,
    default: false,
  },
  key_name: { doc: "The EC2 key pair for SSH.", class: "replace", codec: text(), ec2: "KeyName" },
  iam_instance_profile: {
    doc: "The name of the instance profile. Not with `iam_instance_profile_arn`.",
    class: "replace",
    codec: text({ pattern: "[\\w+=,.@/-]+", expected: "a profile's name; an ARN belongs in iam_instance_profile_arn" }),
    ec2: "IamInstanceProfile.Name",
  },
  iam_instance_profile_arn: {
    doc: "The ARN of the instance profile.",
    class: "replace",
    codec: arn("iam", "instance-profile", ":111122223333:instance-profile/web"),
    ec2: "IamInstanceProfile.Arn",
  },
  placement_group: {
    doc: "The name of a placement group.",
    class: "replace",
    codec: text(),
    ec2: "Placement.GroupName",
  },
  placement_tenancy: {
    doc: "Whether the hardware is shared. Spot has no `host` tenancy.",
    class: "replace",
    codec: oneOf("default", "dedicated"),
    ec2: "Placement.Tenancy",
    default: "default",
  },
  ebs_optimized: {
    doc: "Whether to ask for EBS optimization.",
    class: "replace",
    codec: boolean,
    ec2: "EbsOptimized",
    default: false,
  },
  monitoring: {
    doc: "Whether to turn on detailed monitoring.",
    class: "replace",
    codec: boolean,
    ec2: "Monitoring.Enabled",
    default: false,
  },
  root_block_device: {
    doc: "The root volume. Its device name comes from the AMI, which must be backed by EBS.",
    class: "replace",
    codec: block(rootTable),
    ec2: rootDevice,
  },
  ebs_block_device: { doc: "Further EBS volumes.", class: "replace", codec: blocks(ebsTable, 128), ec2: ebsDevices },
  ephemeral_block_device: {
    doc: "Instance store volumes.",
    class: "replace",
    codec: blocks(ephemeralTable, 32),
    ec2: ephemeralDevices,
  },
  user_data_sha256: {
    doc: "The hash of user data that spotkeeper already stores. This is how user data appears in a stored spec.",
    class: "replace",
    codec: userDataHash,
    ec2: "UserData",
    shown: { name: "user_data", prefix: "sha256:" },
    spellings: {
      user_data: {
        doc: "The launch script, plain or already base64; it is encoded exactly once. At most 16 KiB before encoding.",
        codec: plainOrBase64UserData,
      },
      user_data_base64: {
        doc: "User data that is always taken as base64, for bytes such as gzip.",
        codec: base64UserData,
      },
      user_data_file: { doc: "A file of user data, relative to the spec file. CLI only.", codec: userDataFile },
    },
  },
  volume_tags: {
    doc: "Tags that spotkeeper puts on the instances' volumes after launch, which EC2 cannot do for Spot requests.",
    class: "in-place",
    codec: tags(50),
    ec2: null,
  },
} satisfies Attributes;

export const launchSpecification = {
  ...launchFields,
  instance_type: { ...launchFields.instance_type, spellings: instanceTypes },
  tags: {
    doc: "Tags for the instances. EC2 fixes them when the fleet is made.",
    class: "replace",
    codec: tags(50),
    ec2: tagSpecification("instance"),
  },
  weighted_capacity: {
    doc: "The units of capacity that one instance provides. May be a fraction.",
    class: "replace",
    codec: weight,
    ec2: "WeightedCapacity",
    default: 1,
  },
  spot_price: {
    doc: "The most to pay per unit-hour for this entry, in place of the fleet's `spot_price`.",
    class: "replace",
    codec: price,
    ec2: "SpotPrice",
  },
} satisfies Attributes;

export type LaunchSpecification = Canonical<typeof launchSpecification>;

function needsTemplate(example: string): string {
  return `needs a launch template, which spotkeeper can make. In place of launch_specification, write launch_template_config: [{ launch_template: { ami: ..., instance_types: [...], ${example} } }]`;
}

export const launchTable = table("launch_specification", launchSpecification, {
  refused: {
    instance_requirements: "is available only in launch_template_config.overrides",
    metadata_options: needsTemplate("metadata_options: { http_tokens: required }"),
    network_interfaces: needsTemplate("network_interfaces: [{ device_index: 0 }]"),
  },
});
