import { EC2Client, RequestSpotFleetCommand, RequestSpotInstancesCommand } from "@aws-sdk/client-ec2";
import { expect, test } from "vitest";
import {
  amisNeedingRootDevice,
  fromFleetConfig,
  launchesOf,
  toFleetConfig,
  toFleetModification,
} from "../../src/spec/index.ts";
import { edits, fleet, type Input, launch, templateFleet, withValue } from "./samples.ts";
import { canonical, launching, parsed, readBack, sent } from "./support.ts";

const described = { ImageId: launch.ami, InstanceType: launch.instance_type };
const answer = (launchFields: Input = {}, fleetFields: Input = {}): Input => ({
  IamFleetRole: fleet.iam_fleet_role,
  TargetCapacity: 2,
  LaunchSpecifications: [{ ...described, ...launchFields }],
  ...fleetFields,
});
const network = { subnet_id: "subnet-a", vpc_security_group_ids: ["sg-1"] };

/** The form the SDK would put on the wire. It silently drops any key it does not know. */
async function onTheWire(kind: string, request: Input): Promise<URLSearchParams> {
  let body = "";
  const handle = async (http: { body: string }) => {
    body = http.body;
    return { response: { statusCode: 200, headers: {}, body: new Uint8Array() } };
  };
  const client = new EC2Client({ requestHandler: { handle } });
  if (kind === "instance") await client.send(new RequestSpotInstancesCommand(request));
  else await client.send(new RequestSpotFleetCommand({ SpotFleetRequestConfig: request as never }));
  return new URLSearchParams(body);
}

function leafCount(value: unknown): number {
  if (typeof value !== "object" || value instanceof Date) return 1;
  return Object.values(value ?? {}).reduce<number>((sum, inner) => sum + leafCount(inner), 0);
}

test("the SDK knows every key of every request", async () => {
  for (const { kind, after, name } of edits) {
    const request = sent(kind, after);
    const actionAndVersion = 2;
    expect([...(await onTheWire(kind, request))].length - actionAndVersion, name).toBe(leafCount(request));
  }
});

test("a plain fleet sends capacity 0, its weight as given, and no expiry, tags or pool count", () => {
  expect(
    sent("fleet", {
      ...launching({ weighted_capacity: "0.5", key_name: "", volume_tags: { a: "b" } }),
      target_capacity: 0,
    }),
  ).toStrictEqual({
    ...answer({ WeightedCapacity: 0.5 }, { TargetCapacity: 0 }),
    Type: "maintain",
    AllocationStrategy: "lowestPrice",
    ExcessCapacityTerminationPolicy: "default",
    InstanceInterruptionBehavior: "terminate",
  });
  expect(sent("fleet", { ...fleet, fleet_type: "request" })).not.toHaveProperty("ExcessCapacityTerminationPolicy");
});

test("a public address moves the subnet and groups into interface 0, and leaves none beside it", () => {
  const NetworkInterfaces = [
    {
      DeviceIndex: 0,
      DeleteOnTermination: true,
      AssociatePublicIpAddress: true,
      SubnetId: "subnet-a",
      Groups: ["sg-1"],
    },
  ];
  const fields = { ...network, associate_public_ip_address: true };
  expect(sent("fleet", launching(fields)).LaunchSpecifications).toStrictEqual([{ ...described, NetworkInterfaces }]);
  expect(sent("instance", { ...launch, ...fields }).LaunchSpecification).toStrictEqual({
    ...described,
    NetworkInterfaces,
  });
  expect(sent("fleet", launching(network)).LaunchSpecifications).toStrictEqual([
    { ...described, SubnetId: "subnet-a", SecurityGroups: [{ GroupId: "sg-1" }] },
  ]);
  expect(sent("instance", { ...launch, ...network }).LaunchSpecification).toStrictEqual({
    ...described,
    SubnetId: "subnet-a",
    SecurityGroupIds: ["sg-1"],
  });
});

test("the root device's name comes from the AMI, which is named once", () => {
  const root = { root_block_device: { volume_size: 20 } };
  const spec = canonical(launching(root, { ...root, instance_type: "c5.large" }, { ami: "ami-other" }));
  expect(amisNeedingRootDevice(spec)).toEqual([launch.ami]);
  const config = toFleetConfig(spec, { rootDevices: { [launch.ami]: "/dev/sda1" }, userData: String });
  expect(config.LaunchSpecifications?.[0]?.BlockDeviceMappings).toEqual([
    { DeviceName: "/dev/sda1", Ebs: { VolumeSize: 20, DeleteOnTermination: true } },
  ]);
  expect(() => toFleetConfig(spec, { rootDevices: {}, userData: String })).toThrow(launch.ami);
});

test("templates are sent whole, with priority 0 kept", () => {
  const spec = canonical(withValue(templateFleet, "launch_template_config[].overrides[].priority", 0));
  expect(launchesOf(spec)).toEqual([]);
  expect(toFleetModification({ launch_template_config: spec.launch_template_config }).LaunchTemplateConfigs).toEqual([
    {
      LaunchTemplateSpecification: { LaunchTemplateId: "lt-00000000000000001", Version: "1" },
      Overrides: [{ InstanceType: "m5.large", Priority: 0 }],
    },
  ]);
});

test("an instance is one launch, tags included", () => {
  const fields = { ...launch, tags: { a: "b" }, volume_tags: { c: "d" } };
  expect(launchesOf(parsed("instance", { ...fields, drift_policy: "report" }).spec)).toEqual([fields]);
});

test("EC2's filled-in defaults, empty strings and output are no change and nothing unsupported", () => {
  const config = answer(
    {
      EbsOptimized: "false",
      Monitoring: { Enabled: false },
      Placement: { AvailabilityZone: "", Tenancy: "default" },
      IamInstanceProfile: { Name: "" },
      KernelId: "",
      UserData: "",
      WeightedCapacity: "1.0",
      BlockDeviceMappings: [{ DeviceName: "/dev/xvda", Ebs: { Iops: 0, SnapshotId: "" } }],
      NetworkInterfaces: [
        { DeviceIndex: "0", SubnetId: "subnet-a", DeleteOnTermination: false, SecondaryPrivateIpAddressCount: 0 },
      ],
    },
    {
      ClientToken: "t",
      FulfilledCapacity: 2,
      ExcessCapacityTerminationPolicy: "Default",
      OnDemandAllocationStrategy: "lowestPrice",
      InstancePoolsToUseCount: 0,
      SpotPrice: "0.050000",
      ValidUntil: "2040-01-01T10:00:00.000Z",
      LaunchTemplateConfigs: [],
    },
  );
  const spec = canonical({
    ...launching({ subnet_id: "subnet-a" }),
    spot_price: 0.05,
    valid_until: "2040-01-01T10:00:00Z",
  });
  expect(readBack("fleet", config)).toEqual({ spec, userData: {}, unsupported: [], notes: [] });
});

test.each<[string, Input]>([
  ["KernelId", { KernelId: "aki-1" }],
  ["EbsOptimised", { EbsOptimised: false }],
  ["Placement.AvailabilityZoneId", { Placement: { AvailabilityZoneId: "use1-az1" } }],
  ["Placement.Tenancy", { Placement: { Tenancy: "host" } }],
  ["Monitoring", { Monitoring: true }],
  ["UserData", { UserData: "#!/bin/sh" }],
  ["SecurityGroups[0]", { SecurityGroups: [{ GroupName: "web" }] }],
  ["NetworkInterfaces[0]", { NetworkInterfaces: [{ DeviceIndex: 1 }, { DeviceIndex: 0 }] }],
  ["NetworkInterfaces[0].Ipv6AddressCount", { NetworkInterfaces: [{ DeviceIndex: 0, Ipv6AddressCount: 1 }] }],
  ["BlockDeviceMappings[0].NoDevice", { BlockDeviceMappings: [{ DeviceName: "/dev/sdb", NoDevice: "" }] }],
  [
    "BlockDeviceMappings[1].Ebs.OutpostArn",
    {
      BlockDeviceMappings: [
        { DeviceName: "/dev/xvda", Ebs: {} },
        { DeviceName: "/dev/sdf", Ebs: { OutpostArn: "arn" } },
      ],
    },
  ],
  ["TagSpecifications[0]", { TagSpecifications: [{ ResourceType: "volume", Tags: [{ Key: "a", Value: "b" }] }] }],
])("%s is listed as unsupported", (path, fields) => {
  expect(readBack("fleet", answer(fields)).unsupported.map((fault) => fault.path)).toEqual([
    `LaunchSpecifications[0].${path}`,
  ]);
});

test("an interface that declines a public address gets a note", () => {
  const { notes, unsupported } = readBack(
    "fleet",
    answer({ NetworkInterfaces: [{ AssociatePublicIpAddress: false }] }),
  );
  expect([unsupported, notes.map(({ path }) => path)]).toEqual([
    [],
    ["LaunchSpecifications[0].NetworkInterfaces[0].AssociatePublicIpAddress"],
  ]);
});

test("a root volume from a snapshot keeps its snapshot", () => {
  const { spec } = readBack(
    "fleet",
    answer({ BlockDeviceMappings: [{ DeviceName: "/dev/xvda", Ebs: { SnapshotId: "snap-1" } }] }),
  );
  expect(launchesOf(spec)).toEqual([
    { ...launch, ebs_block_device: [{ device_name: "/dev/xvda", snapshot_id: "snap-1" }] },
  ]);
});

test("a fleet's current tags win over those it was made with, and reserved ones are dropped", () => {
  const config = sent("fleet", { ...fleet, tags: { old: "1" } });
  const tags = [{ Key: "aws:x", Value: "1" }, { Key: "spotkeeper:name", Value: "1" }, { Key: "env" }];
  expect(fromFleetConfig(config, { tags }).spec.tags).toEqual({ env: "" });
  expect(fromFleetConfig(config, { tags: [] }).spec.tags).toEqual({});
});

test("an explicit TerminateInstancesWithExpiration false keeps the instances on delete", () => {
  expect(
    fromFleetConfig(answer({}, { TerminateInstancesWithExpiration: false })).spec.terminate_instances_on_delete,
  ).toBe(false);
  expect(fromFleetConfig(answer()).spec.terminate_instances_on_delete).toBe(true);
});

test("a described one-time request loses the expiry EC2 gave it, but not one that was asked for", () => {
  const request = {
    State: "active",
    Status: { Code: "fulfilled" },
    CreateTime: new Date("2040-01-01T10:00:00.400Z"),
    LaunchSpecification: described,
  };
  const spec = parsed("instance", { ...launch, spot_type: "one-time" }).spec;
  expect(readBack("instance", { ...request, ValidUntil: new Date("2040-01-08T10:00:00Z") })).toEqual({
    spec,
    userData: {},
    unsupported: [],
    notes: [],
  });
  expect(readBack("instance", { ...request, ValidUntil: new Date("2040-01-09T10:00:00Z") }).spec.valid_until).toBe(
    "2040-01-09T10:00:00Z",
  );
});

test("a root volume that only asks to be deleted with its instance is sent, since the AMI may say otherwise", () => {
  const rootDevices = { [launch.ami]: "/dev/sda1" };
  const launch_specification = { ...launch, root_block_device: { delete_on_termination: true } };
  const { spec } = parsed("fleet", { ...fleet, launch_specification });
  const config = toFleetConfig(spec, { rootDevices, userData: String });
  expect(config.LaunchSpecifications[0].BlockDeviceMappings).toEqual([
    { DeviceName: "/dev/sda1", Ebs: { DeleteOnTermination: true } },
  ]);
  expect(fromFleetConfig(config, { rootDevices }).spec).toEqual(spec);
});
