import type { RequestSpotInstancesRequest } from "@aws-sdk/client-ec2";
import { expect, test } from "vitest";
import { AMI, HOUR, LAUNCH, START, SUBNET_B, start } from "./harness.ts";

async function startWithSpotRequest(input: RequestSpotInstancesRequest = {}) {
  const world = await start();
  const request = { ClientToken: "t", LaunchSpecification: LAUNCH, ...input };
  const ask = async () => (await world.ec2.requestSpotInstances(request)).SpotInstanceRequests?.[0];
  const SpotInstanceRequestIds = [(await ask())?.SpotInstanceRequestId as string];
  const read = async () =>
    (await world.ec2.describeSpotInstanceRequests({ SpotInstanceRequestIds })).SpotInstanceRequests?.[0];
  const instanceId = async () => (await read())?.InstanceId as string;
  return { ...world, ask, read, instanceId, SpotInstanceRequestIds };
}

test("a Spot request gets its instance later, keeps its tags to itself, and honours its token", async () => {
  const Tags = [{ Key: "a", Value: "1" }];
  const { ask, read, pass, simulator } = await startWithSpotRequest({
    SpotPrice: "0.5",
    TagSpecifications: [{ ResourceType: "spot-instances-request", Tags }],
  });
  expect(await read()).toMatchObject({ State: "open", Type: "one-time", SpotPrice: "0.500000", Tags });
  pass(1000);
  expect(await ask()).toMatchObject({ State: "active", Status: { Code: "fulfilled" } });
  expect(simulator.instances().map(({ tags }) => tags)).toEqual([{}]);
  expect(simulator.spotRequests()).toHaveLength(1);
});

test("an interrupted one-time request closes, and is purged four hours after its instance", async () => {
  const { read, pass, control, instanceId } = await startWithSpotRequest();
  pass(1000);
  control.interrupt(await instanceId());
  expect(await read()).toMatchObject({ Status: { Code: "marked-for-termination" } });
  pass(2000);
  expect(await read()).toMatchObject({ State: "closed", Status: { Code: "instance-terminated-no-capacity" } });
  pass(4 * HOUR);
  await expect(read()).rejects.toMatchObject({ name: "InvalidSpotInstanceRequestID.NotFound" });
});

test("a persistent request replaces a terminated instance unless it was cancelled first", async () => {
  const { read, pass, ec2, instanceId, simulator, SpotInstanceRequestIds } = await startWithSpotRequest({
    Type: "persistent",
  });
  pass(1000);
  await ec2.terminateInstances({ InstanceIds: [await instanceId()] });
  pass(1000);
  await ec2.cancelSpotInstanceRequests({ SpotInstanceRequestIds });
  expect(await read()).toMatchObject({ State: "cancelled", Status: { Code: "request-canceled-and-instance-running" } });
  await ec2.terminateInstances({ InstanceIds: [await instanceId()] });
  pass(10_000);
  expect(simulator.instances().map(({ state }) => state)).toEqual(["terminated", "terminated"]);
});

test.each(["stop", "hibernate"] as const)("an instance set to %s comes back when its pool does", async (behaviour) => {
  const { read, pass, control, instanceId } = await startWithSpotRequest({
    Type: "persistent",
    InstanceInterruptionBehavior: behaviour,
  });
  pass(1000);
  const InstanceId = await instanceId();
  control.emptyPools({ imageId: AMI });
  control.interrupt(InstanceId);
  pass(HOUR);
  expect(await read()).toMatchObject({ State: "disabled" });
  control.refillPools();
  expect(await read()).toMatchObject({ State: "active", InstanceId });
});

test("a one-time request waits for capacity for seven days", async () => {
  const { read, pass, control } = await startWithSpotRequest();
  control.emptyPools();
  pass(7 * 24 * HOUR - 1);
  expect(await read()).toMatchObject({ State: "open", Status: { Code: "capacity-not-available" } });
  pass(1);
  expect(await read()).toMatchObject({ State: "cancelled", Status: { Code: "schedule-expired" } });
});

test("an instance has its user data, the image's root volume and the volumes it was given", async () => {
  const { launch, ec2, control, runningIds, pass, cancel } = await start();
  control.registerImage(AMI, { rootDeviceName: "/dev/sda1" });
  const UserData = Buffer.from("#!/bin/sh\necho é\n").toString("base64");
  const BlockDeviceMappings = [{ DeviceName: "/dev/sdf", Ebs: { VolumeSize: 30, DeleteOnTermination: false } }];
  const id = await launch({ TargetCapacity: 1, LaunchSpecifications: [{ ...LAUNCH, UserData, BlockDeviceMappings }] });
  const [InstanceId = ""] = await runningIds(id);
  expect((await ec2.describeInstanceAttribute({ InstanceId, Attribute: "userData" })).UserData?.Value).toBe(UserData);
  const { Volumes = [] } = await ec2.describeVolumes({
    Filters: [{ Name: "attachment.instance-id", Values: [InstanceId] }],
  });
  expect(Volumes.map((volume) => `${volume.Attachments?.[0]?.Device} ${volume.Size}`).sort()).toEqual([
    "/dev/sda1 8",
    "/dev/sdf 30",
  ]);
  await cancel(id);
  pass(1000);
  expect((await ec2.describeVolumes()).Volumes).toMatchObject([{ Size: 30, State: "available" }]);
});

test("tags are added, matched by wildcard, and deleted only when a given value agrees", async () => {
  const { launch, ec2, runningIds, simulator } = await start();
  const id = await launch();
  const [first = "", second = ""] = await runningIds(id);
  const found = async (value: string) =>
    (await ec2.describeInstances({ Filters: [{ Name: "tag:team", Values: [value] }] })).Reservations?.length;
  await ec2.createTags({ Resources: [id, first, second], Tags: [{ Key: "team", Value: "red" }] });
  await ec2.createTags({ Resources: [second], Tags: [{ Key: "team", Value: "rust" }] });
  expect([await found("red"), await found("r*"), await found("r??"), await found("r\\*")]).toEqual([1, 2, 1, 0]);
  await ec2.deleteTags({ Resources: [first, second], Tags: [{ Key: "team", Value: "red" }] });
  const { Tags = [] } = await ec2.describeTags({ Filters: [{ Name: "key", Values: ["team"] }] });
  expect(Tags.map((tag) => tag.ResourceId)).toEqual([second, id]);
  await ec2.deleteTags({ Resources: [second] });
  expect(simulator.instance(second)?.tags).toEqual({ "aws:ec2spot:fleet-request-id": id });
});

test.each([
  { name: "InvalidInstanceID.NotFound", more: ["i-00000000000000001"], keys: ["a"] },
  { name: "InvalidParameterValue", more: [], keys: ["a", "aws:mine"] },
  { name: "TagLimitExceeded", more: [], keys: Array.from({ length: 51 }, (_, n) => `key${n}`) },
])("tagging refused with $name changes nothing", async ({ name, more, keys }) => {
  const { launch, ec2, simulator } = await start();
  const id = await launch();
  await expect(ec2.createTags({ Resources: [id, ...more], Tags: keys.map((Key) => ({ Key })) })).rejects.toMatchObject({
    name,
  });
  expect(simulator.fleet(id)?.tags).toEqual({});
});

test("an unknown filter is refused rather than ignored", async () => {
  const { ec2 } = await start();
  await expect(ec2.describeInstances({ Filters: [{ Name: "constructor", Values: ["x"] }] })).rejects.toThrow(
    "is invalid",
  );
});

test("images and subnets exist as soon as they are named, unless a test says otherwise", async () => {
  const { ec2, control } = await start();
  const image = async () => (await ec2.describeImages({ ImageIds: [AMI] })).Images?.[0];
  const subnet = async () => (await ec2.describeSubnets({ SubnetIds: [SUBNET_B] })).Subnets?.[0];
  expect(await image()).toMatchObject({ RootDeviceType: "ebs", RootDeviceName: "/dev/xvda" });
  expect(await subnet()).toMatchObject({ AvailabilityZone: "us-east-1b", AvailabilityZoneId: "use1-az2" });
  control.registerImage(AMI, { instanceStore: true });
  control.setSubnetZone(SUBNET_B, "us-east-1f");
  expect([(await image())?.RootDeviceType, (await subnet())?.AvailabilityZone]).toEqual([
    "instance-store",
    "us-east-1f",
  ]);
  control.registerImage(AMI, { missing: true });
  control.setSubnetZone(SUBNET_B, null);
  await expect(image()).rejects.toMatchObject({ name: "InvalidAMIID.NotFound" });
  await expect(subnet()).rejects.toMatchObject({ name: "InvalidSubnetID.NotFound" });
});

test("Spot prices are a fraction of On-Demand, differ by zone, and can be set or withheld", async () => {
  const { ec2, control } = await start();
  const prices = async () =>
    (
      await ec2.describeSpotPriceHistory({ InstanceTypes: ["m5.large"], StartTime: new Date(2100, 0) })
    ).SpotPriceHistory?.map((it) => Number(it.SpotPrice)) ?? [];
  expect(new Set(await prices()).size).toBeGreaterThan(3);
  expect((await prices()).filter((price) => price < 0.028 || price > 0.044)).toEqual([]);
  control.setPrice("m5.large", null);
  control.setPrice("m5.large", 0.07, "us-east-1c");
  expect(await prices()).toEqual([0.07]);
});

test("a created template has only the versions that were published", async () => {
  const { ec2, request } = await start();
  const LaunchTemplateName = "web";
  await ec2.createLaunchTemplate({ LaunchTemplateName, LaunchTemplateData: LAUNCH });
  await ec2.createLaunchTemplateVersion({
    LaunchTemplateName,
    SourceVersion: "1",
    LaunchTemplateData: { KeyName: "k" },
  });
  expect((await ec2.describeLaunchTemplates({ LaunchTemplateNames: ["web"] })).LaunchTemplates).toMatchObject([
    { LatestVersionNumber: 2, DefaultVersionNumber: 1 },
  ]);
  const { LaunchTemplateVersions } = await ec2.describeLaunchTemplateVersions({
    LaunchTemplateName,
    Versions: ["$Latest"],
  });
  expect(LaunchTemplateVersions).toMatchObject([{ VersionNumber: 2, LaunchTemplateData: { ...LAUNCH, KeyName: "k" } }]);
  await expect(
    request({ LaunchTemplateConfigs: [{ LaunchTemplateSpecification: { LaunchTemplateName, Version: "3" } }] }),
  ).rejects.toThrow("version 3");
});

test("a fleet's instance joins its target group, turns healthy, and drains when deregistered", async () => {
  const { launch, elb, pass, control, runningIds } = await start();
  const TargetGroupArn = "arn:aws:elasticloadbalancing:us-east-1:111122223333:targetgroup/web/0000000000000001";
  const id = await launch({
    TargetCapacity: 1,
    LoadBalancersConfig: { TargetGroupsConfig: { TargetGroups: [{ Arn: TargetGroupArn }] } },
  });
  const [Id = ""] = await runningIds(id);
  const states = async () =>
    (await elb.describeTargetHealth({ TargetGroupArn })).TargetHealthDescriptions?.map((it) => it.TargetHealth?.State);
  expect(await states()).toEqual(["initial"]);
  pass(1000);
  expect(await states()).toEqual(["healthy"]);
  control.setTargetHealth("unhealthy", Id);
  expect(await states()).toEqual(["unhealthy"]);
  await elb.deregisterTargets({ TargetGroupArn, Targets: [{ Id }] });
  expect(await states()).toEqual(["draining"]);
  pass(1000);
  expect(await states()).toEqual([]);
  await expect(elb.describeTargetHealth({ TargetGroupArn: "web" })).rejects.toMatchObject({ name: "ValidationError" });
});

test("the price history has a period's changes and the one before, newest first", async () => {
  const { ec2, control, pass } = await start();
  for (const [price, zone] of [[0.01], [0.02, "us-east-1a"], [0.09, "us-east-1b"], [0.03], [0.04]] as const) {
    control.setPrice("m5.large", price, zone);
    pass(HOUR);
  }
  const { SpotPriceHistory = [] } = await ec2.describeSpotPriceHistory({
    InstanceTypes: ["m5.large"],
    AvailabilityZone: "us-east-1a",
    StartTime: new Date(START + 2.5 * HOUR),
    EndTime: new Date(START + 3.5 * HOUR),
  });
  expect(SpotPriceHistory.map((one) => [(Number(one.Timestamp) - START) / HOUR, one.SpotPrice])).toEqual([
    [3, "0.030000"],
    [1, "0.020000"],
  ]);
});
