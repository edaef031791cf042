import { paginateDescribeSpotFleetRequests } from "@aws-sdk/client-ec2";
import { expect, test } from "vitest";
import { AMI, type Config, HOUR, LAUNCH, ROLE, START, SUBNET_A, SUBNET_B, start, TEMPLATE } from "./harness.ts";

const UNKNOWN = "sfr-00000000-0000-0000-0000-000000000000";
const TAGS = [
  { Key: "a", Value: "1" },
  { Key: "b", Value: "2" },
];

function withLaunch(fields: object): Config {
  return { LaunchSpecifications: [{ ...LAUNCH, ...fields }] };
}

test("the smallest request reads back with EC2's defaults filled in", async () => {
  const { launch, describe } = await start();
  expect(await describe(await launch())).toEqual({
    state: "active",
    activity: "fulfilled",
    IamFleetRole: ROLE,
    TargetCapacity: 2,
    FulfilledCapacity: 2,
    OnDemandTargetCapacity: 0,
    OnDemandFulfilledCapacity: 0,
    AllocationStrategy: "lowestPrice",
    OnDemandAllocationStrategy: "lowestPrice",
    ExcessCapacityTerminationPolicy: "Default",
    InstanceInterruptionBehavior: "terminate",
    ReplaceUnhealthyInstances: false,
    Type: "maintain",
    LaunchSpecifications: [{ ...LAUNCH, EbsOptimized: false, Monitoring: { Enabled: false } }],
  });
});

test("fleet tags read back beside the configuration and never reach instances", async () => {
  const { launch, describe, running } = await start();
  const id = await launch({ TagSpecifications: [{ ResourceType: "spot-fleet-request", Tags: TAGS }] });
  const fleet = await describe(id);
  expect([fleet.Tags, fleet.TagSpecifications]).toEqual([TAGS, undefined]);
  expect((await running(id))[0]?.Tags).toEqual([{ Key: "aws:ec2spot:fleet-request-id", Value: id }]);
});

test("an interface's groups reach the instance but do not read back", async () => {
  const { launch, describe, running } = await start();
  const NetworkInterfaces = [{ DeviceIndex: 0, SubnetId: SUBNET_A, Groups: ["sg-1"], AssociatePublicIpAddress: true }];
  const id = await launch(withLaunch({ NetworkInterfaces }));
  expect((await describe(id)).LaunchSpecifications?.[0]?.NetworkInterfaces).toEqual([
    {
      DeviceIndex: 0,
      SubnetId: SUBNET_A,
      AssociatePublicIpAddress: true,
      DeleteOnTermination: false,
      SecondaryPrivateIpAddressCount: 0,
    },
  ]);
  expect((await running(id))[0]).toMatchObject({
    SubnetId: SUBNET_A,
    SecurityGroups: [{ GroupId: "sg-1" }],
    PublicIpAddress: expect.any(String),
  });
});

const BOTH_SUBNETS = withLaunch({ SubnetId: `${SUBNET_A}, ${SUBNET_B}` });
const LATER = START + HOUR;

test.each([
  [{}, BOTH_SUBNETS, { LaunchSpecifications: [{ SubnetId: SUBNET_A }, { SubnetId: SUBNET_B }] }],
  [{ splitCommaLists: false }, BOTH_SUBNETS, BOTH_SUBNETS],
  [{ reorderLists: true }, BOTH_SUBNETS, { LaunchSpecifications: [{ SubnetId: SUBNET_B }, { SubnetId: SUBNET_A }] }],
  [{}, { SpotPrice: "0.050" }, { SpotPrice: "0.050" }],
  [{ priceFormat: "trimmed" }, { SpotPrice: "0.050" }, { SpotPrice: "0.05" }],
  [{ priceFormat: "six-decimals" }, { SpotPrice: "0.050" }, { SpotPrice: "0.050000" }],
  [{}, { ValidUntil: new Date(LATER + 5) }, { ValidUntil: new Date(LATER) }],
  [{ truncateValidity: false }, { ValidUntil: new Date(LATER + 5) }, { ValidUntil: new Date(LATER + 5) }],
  [{}, { ExcessCapacityTerminationPolicy: "noTermination" }, { ExcessCapacityTerminationPolicy: "NoTermination" }],
  [{}, withLaunch({ KeyName: "" }), withLaunch({ KeyName: "" })],
  [
    { keepEmptyStrings: false },
    withLaunch({ KeyName: "" }),
    { LaunchSpecifications: [expect.not.objectContaining({ KeyName: "" })] },
  ],
  [
    { resolveProfileNames: true },
    withLaunch({ IamInstanceProfile: { Name: "web" } }),
    withLaunch({ IamInstanceProfile: { Arn: "arn:aws:iam::111122223333:instance-profile/web" } }),
  ],
] as const)("with %j, %j reads back as %j", async (behaviour, sent, described) => {
  const { launch, describe, control } = await start();
  const id = await launch(sent);
  await describe(id);
  control.setBehaviour(behaviour);
  expect(await describe(id)).toMatchObject(described);
});

test.each<[string, Config]>([
  ["IamFleetRole is invalid", { IamFleetRole: "arm:aws:iam::111122223333:role/x" }],
  ["m5.enormous", withLaunch({ InstanceType: "m5.enormous" })],
  ["One of the provided subnets was not valid.", withLaunch({ SubnetId: "nonsense" })],
  [
    `Subnet: ${SUBNET_A} cannot be used with the specified Availability Zone: us-east-1b.`,
    withLaunch({ SubnetId: SUBNET_A, Placement: { AvailabilityZone: "us-east-1b" } }),
  ],
  ["Duplicate: Parameter combination", { LaunchSpecifications: [LAUNCH, LAUNCH] }],
  ["BASE64", withLaunch({ UserData: "#!/bin/sh" })],
  ["16384 bytes", withLaunch({ UserData: Buffer.alloc(16_385).toString("base64") })],
  ["requires LaunchTemplateConfigs", { OnDemandTargetCapacity: 1 }],
  ["either LaunchSpecifications or", { LaunchSpecifications: [] }],
  ["either InstanceType or", withLaunch({ InstanceRequirements: { VCpuCount: { Min: 1 }, MemoryMiB: { Min: 1 } } })],
  ["only with InstanceRequirements", { TargetCapacityUnitType: "vcpu" }],
  ["cannot exceed 10000", { TargetCapacity: 10_001 }],
  ["in the past", { ValidUntil: new Date(START) }],
  [
    "between 120 and 7200",
    {
      SpotMaintenanceStrategies: {
        CapacityRebalance: { ReplacementStrategy: "launch-before-terminate", TerminationDelay: 30 },
      },
    },
  ],
])("a request is refused with %j and leaves nothing behind", async (words, config) => {
  const { request, simulator } = await start();
  await expect(request(config)).rejects.toMatchObject({
    name: "InvalidSpotFleetRequestConfig",
    message: expect.stringContaining(words),
    $metadata: { httpStatusCode: 400 },
  });
  expect(simulator.fleets()).toEqual([]);
});

test("a client token gives the same fleet, even a cancelled one, and refuses other parameters", async () => {
  const { request, cancel, control } = await start();
  const id = await request({ ClientToken: "t" });
  await cancel(id);
  expect(await request({ ClientToken: "t" })).toBe(id);
  await expect(request({ ClientToken: "t", TargetCapacity: 3 })).rejects.toMatchObject({
    name: "IdempotentParameterMismatch",
  });
  control.setBehaviour({ tokenOutlivesCancel: false });
  expect(await request({ ClientToken: "t" })).not.toBe(id);
});

test("a token can expire, be used up by a refusal, and ignore list order", async () => {
  const { request, pass } = await start({
    behaviour: { tokenLifetimeMs: HOUR, refusalUsesToken: true, tokenMindsListOrder: false },
  });
  await expect(request({ ClientToken: "refused", TargetCapacity: -1 })).rejects.toThrow("TargetCapacity");
  await expect(request({ ClientToken: "refused" })).rejects.toMatchObject({ name: "IdempotentParameterMismatch" });
  const other = { ImageId: AMI, InstanceType: "c5.large" } as const;
  const id = await request({ ClientToken: "t", LaunchSpecifications: [LAUNCH, other] });
  expect(await request({ ClientToken: "t", LaunchSpecifications: [other, LAUNCH] })).toBe(id);
  pass(HOUR);
  expect(await request({ ClientToken: "t", LaunchSpecifications: [LAUNCH, other] })).not.toBe(id);
});

test("a fleet over quota is refused or cancelled at once, and a cancel frees its place", async () => {
  const { request, describe, cancel, control } = await start({ quotas: { fleets: 1 } });
  const first = await request();
  await expect(request()).rejects.toMatchObject({ name: "MaxSpotFleetRequestCountExceeded" });
  control.setBehaviour({ overQuota: "cancel" });
  expect(await describe(await request())).toMatchObject({ state: "cancelled" });
  await cancel(first);
  expect(await describe(await request())).toMatchObject({ state: "submitted" });
});

test("paging lists each fleet once, through an empty page and while fleets vanish", async () => {
  const { request, ec2, control } = await start({ behaviour: { emptyFirstPage: true } });
  control.setMaxPageSize(2);
  const ids = await Promise.all([1, 2, 3, 4, 5].map(() => request()));
  const pages: string[][] = [];
  for await (const page of paginateDescribeSpotFleetRequests({ client: ec2 }, {})) {
    pages.push(page.SpotFleetRequestConfigs?.map((fleet) => fleet.SpotFleetRequestId as string) ?? []);
    for (const id of pages.at(-1) ?? []) control.vanish(id);
  }
  expect(pages.map((page) => page.length)).toEqual([0, 2, 2, 1]);
  expect(pages.flat().sort()).toEqual(ids.sort());
});

test("one unknown id fails a batch, unless that is switched off", async () => {
  const { request, ec2, control } = await start();
  const SpotFleetRequestIds = [await request(), UNKNOWN];
  await expect(ec2.describeSpotFleetRequests({ SpotFleetRequestIds })).rejects.toMatchObject({
    name: "InvalidSpotFleetRequestId.NotFound",
  });
  control.setBehaviour({ unknownIdFailsBatch: false });
  expect((await ec2.describeSpotFleetRequests({ SpotFleetRequestIds })).SpotFleetRequestConfigs).toHaveLength(1);
  await expect(ec2.describeSpotFleetRequests({ SpotFleetRequestIds, MaxResults: 5 })).rejects.toMatchObject({
    name: "InvalidParameterCombination",
  });
  await expect(ec2.describeSpotFleetRequests({ SpotFleetRequestIds: ["sfr-1"] })).rejects.toMatchObject({
    name: "InvalidSpotFleetRequestId.Malformed",
  });
});

test("history lags, pages, filters by type, and is kept for 48 hours", async () => {
  const { launch, ec2, pass, history } = await start({ timings: { historyLagMs: 30_000 } });
  const id = await launch();
  expect(await history(id)).toEqual([]);
  pass(30_000);
  const query = { SpotFleetRequestId: id, StartTime: new Date(0), EventType: "instanceChange", MaxResults: 1 } as const;
  const first = await ec2.describeSpotFleetRequestHistory(query);
  const last = await ec2.describeSpotFleetRequestHistory({ ...query, NextToken: first.NextToken });
  expect([first.LastEvaluatedTime, last.LastEvaluatedTime, last.NextToken]).toEqual([
    undefined,
    new Date(START + 1000),
    undefined,
  ]);
  expect(new Set([first, last].map((page) => page.HistoryRecords?.[0]?.EventInformation?.InstanceId)).size).toBe(2);
  pass(48 * HOUR);
  expect(await history(id)).toEqual([]);
});

test("$Latest reads back unresolved, and only later instances get the new version", async () => {
  const { launch, describe, ec2, pass, simulator } = await start();
  const LaunchTemplateConfigs = [{ LaunchTemplateSpecification: { ...TEMPLATE, Version: "$Latest" } }];
  const id = await launch({ TargetCapacity: 1, LaunchTemplateConfigs });
  await ec2.createLaunchTemplateVersion({
    LaunchTemplateId: TEMPLATE.LaunchTemplateId,
    LaunchTemplateData: { InstanceType: "c5.large" },
  });
  await ec2.modifySpotFleetRequest({ SpotFleetRequestId: id, TargetCapacity: 2 });
  pass(1000);
  expect(await describe(id)).toMatchObject({ LaunchTemplateConfigs });
  expect(simulator.instances().map((it) => [it.instanceType, it.tags["aws:ec2launchtemplate:version"]])).toEqual([
    ["m5.large", "1"],
    ["c5.large", "2"],
  ]);
});

test("template configurations change in place, but not on a fleet that began without them", async () => {
  const { launch, describe, ec2, pass, runningIds } = await start();
  const id = await launch({ LaunchTemplateConfigs: [{ LaunchTemplateSpecification: TEMPLATE }] });
  const before = await runningIds(id);
  const LaunchTemplateConfigs = [
    {
      LaunchTemplateSpecification: TEMPLATE,
      Overrides: [{ InstanceType: "m6i.xlarge" as const, WeightedCapacity: 2 }],
    },
  ];
  await ec2.modifySpotFleetRequest({ SpotFleetRequestId: id, LaunchTemplateConfigs });
  pass(1000);
  expect(await describe(id)).toMatchObject({ LaunchTemplateConfigs });
  expect(await runningIds(id)).toEqual(before);
  await expect(
    ec2.modifySpotFleetRequest({ SpotFleetRequestId: await launch(), LaunchTemplateConfigs }),
  ).rejects.toMatchObject({ name: "InvalidSpotFleetRequestConfig" });
});
