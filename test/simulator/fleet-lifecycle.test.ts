import { expect, test } from "vitest";
import { AMI, HOUR, LAUNCH, START, SUBNET_A, SUBNET_B, start, TEMPLATE } from "./harness.ts";

const TEMPLATES = { LaunchTemplateConfigs: [{ LaunchTemplateSpecification: TEMPLATE }] };

test("a fleet is submitted, then active and fulfilled a second later", async () => {
  const { request, describe, pass, ec2, history } = await start();
  const id = await request();
  pass(999);
  expect(await describe(id)).toMatchObject({ state: "submitted", FulfilledCapacity: 0 });
  pass(1);
  expect(await describe(id)).toMatchObject({ state: "active", activity: "fulfilled", FulfilledCapacity: 2 });
  expect((await ec2.describeSpotFleetInstances({ SpotFleetRequestId: id })).ActiveInstances).toHaveLength(2);
  expect((await history(id)).map((line) => line.split(" ")[0])).toEqual([
    "submitted",
    "active",
    "launched",
    "launched",
    "progress",
  ]);
});

test("slow launches arrive one at a time, and a changed timing applies to a fleet that is waiting", async () => {
  const { launch, describe, pass, control } = await start({ timings: { launchMs: Number.POSITIVE_INFINITY } });
  const id = await launch({ TargetCapacity: 3 });
  expect(await describe(id)).toMatchObject({ state: "active", activity: "pending_fulfillment", FulfilledCapacity: 0 });
  control.setTimings({ launchMs: 2000, launchIntervalMs: 1000 });
  for (const FulfilledCapacity of [1, 2, 3, 3]) {
    pass(1000);
    expect(await describe(id)).toMatchObject({ FulfilledCapacity });
  }
});

test.each([
  { weight: 4, target: 10, instances: 3, fulfilled: 12 },
  { weight: 0.1, target: 1, instances: 10, fulfilled: 1 },
  { weight: 1, target: 0, instances: 0, fulfilled: 0 },
])(
  "a target of $target at weight $weight takes $instances instances",
  async ({ weight, target, instances, fulfilled }) => {
    const { launch, describe, running } = await start();
    const id = await launch({
      TargetCapacity: target,
      LaunchSpecifications: [{ ...LAUNCH, WeightedCapacity: weight }],
    });
    expect(await describe(id)).toMatchObject({ activity: "fulfilled", FulfilledCapacity: fulfilled });
    expect(await running(id)).toHaveLength(instances);
  },
);

test("a modifying fleet shows its old target and no activity, and refuses another modify", async () => {
  const { launch, describe, pass, ec2, control } = await start();
  const id = await launch();
  const release = control.hold("modifying", id);
  await ec2.modifySpotFleetRequest({ SpotFleetRequestId: id, TargetCapacity: 5 });
  pass(HOUR);
  expect(await describe(id)).toMatchObject({ state: "modifying", activity: undefined, TargetCapacity: 2 });
  await expect(ec2.modifySpotFleetRequest({ SpotFleetRequestId: id, TargetCapacity: 8 })).rejects.toMatchObject({
    name: "FleetNotInModifiableState",
  });
  release();
  expect(await describe(id)).toMatchObject({ state: "active", TargetCapacity: 5, FulfilledCapacity: 5 });
});

test.each([
  { policy: "default", omittedExcessPolicy: "fleet", left: 2 },
  { policy: "noTermination", omittedExcessPolicy: "fleet", left: 5 },
  { policy: "noTermination", omittedExcessPolicy: "default", left: 2 },
] as const)(
  "scaling a $policy fleet in by the $omittedExcessPolicy policy leaves $left",
  async ({ policy, omittedExcessPolicy, left }) => {
    const { launch, running, pass, ec2 } = await start({ behaviour: { omittedExcessPolicy } });
    const id = await launch({ TargetCapacity: 5, ExcessCapacityTerminationPolicy: policy });
    await ec2.modifySpotFleetRequest({ SpotFleetRequestId: id, TargetCapacity: 2 });
    pass(5000);
    expect(await running(id)).toHaveLength(left);
  },
);

test("an empty modify and a modify of a one-time fleet are refused in EC2's words", async () => {
  const { launch, ec2 } = await start();
  await expect(ec2.modifySpotFleetRequest({ SpotFleetRequestId: await launch() })).rejects.toThrow(
    "No attributes specified.",
  );
  const id = await launch({ Type: "request" });
  await expect(ec2.modifySpotFleetRequest({ SpotFleetRequestId: id, TargetCapacity: 3 })).rejects.toThrow(
    "is not a modifiable fleet request type",
  );
});

test("a terminating cancel ends when the instances are gone, and the fleet is purged 48 hours later", async () => {
  const { launch, describe, pass, cancel, control, simulator } = await start();
  const id = await launch();
  control.hold("cancelled_terminating");
  expect((await cancel(id)).SuccessfulFleetRequests).toEqual([
    {
      SpotFleetRequestId: id,
      PreviousSpotFleetRequestState: "active",
      CurrentSpotFleetRequestState: "cancelled_terminating",
    },
  ]);
  pass(HOUR);
  expect(simulator.instances().map(({ state }) => state)).toEqual(["shutting-down", "shutting-down"]);
  control.release();
  pass(48 * HOUR - 1);
  expect(await describe(id)).toMatchObject({ state: "cancelled", FulfilledCapacity: 0 });
  pass(1);
  await expect(describe(id)).rejects.toMatchObject({ name: "InvalidSpotFleetRequestId.NotFound" });
  expect(simulator.instances()).toEqual([]);
});

test("instances outlive a cancel that keeps them, until a second cancel terminates them", async () => {
  const { launch, describe, pass, cancel, running } = await start();
  const id = await launch();
  await cancel(id, false);
  pass(100 * HOUR);
  expect(await describe(id)).toMatchObject({ state: "cancelled_running" });
  expect(await running(id)).toHaveLength(2);
  await cancel(id, true);
  pass(1000);
  expect(await describe(id)).toMatchObject({ state: "cancelled" });
});

test("cancel failures arrive inside a successful reply", async () => {
  const { launch, ec2, cancel, control } = await start();
  const [ended, stuck] = [await launch(), await launch()];
  await cancel(ended);
  control.failCancels(stuck);
  const SpotFleetRequestIds = [ended, stuck, "sfr-00000000-0000-0000-0000-000000000000", "nonsense"];
  const answer = await ec2.cancelSpotFleetRequests({ SpotFleetRequestIds, TerminateInstances: true });
  expect(answer.UnsuccessfulFleetRequests?.map((item) => item.Error?.Code)).toEqual([
    "fleetRequestNotInCancellableState",
    "unexpectedError",
    "fleetRequestIdDoesNotExist",
    "fleetRequestIdMalformed",
  ]);
});

test.each([
  { terminate: true, state: "cancelled" },
  { terminate: false, state: "cancelled_running" },
])("a fleet starts at ValidFrom and is $state after ValidUntil", async ({ terminate, state }) => {
  const { launch, describe, pass, history } = await start();
  const id = await launch({
    ValidFrom: new Date(START + HOUR),
    ValidUntil: new Date(START + 3 * HOUR),
    TerminateInstancesWithExpiration: terminate,
  });
  expect(await describe(id)).toMatchObject({ state: "submitted" });
  pass(HOUR);
  expect(await describe(id)).toMatchObject({ state: "active", FulfilledCapacity: 2 });
  pass(2 * HOUR);
  expect(await describe(id)).toMatchObject({ state });
  expect(await history(id)).toContain("expired");
});

test("an interrupted instance is warned, terminated and succeeded by one with the same tags", async () => {
  const { launch, pass, control, running, runningIds, events } = await start();
  const Tags = [{ Key: "team", Value: "red" }];
  const id = await launch({
    TargetCapacity: 1,
    LaunchSpecifications: [{ ...LAUNCH, SubnetId: SUBNET_B, TagSpecifications: [{ ResourceType: "instance", Tags }] }],
  });
  const [first = ""] = await runningIds(id);
  control.interrupt(first);
  expect(events.at(-2)).toEqual({
    version: "0",
    id: expect.stringMatching(/^[0-9a-f-]{36}$/),
    source: "aws.ec2",
    "detail-type": "EC2 Spot Instance Interruption Warning",
    account: "111122223333",
    region: "us-east-1",
    time: "2030-01-01T00:00:01Z",
    resources: [`arn:aws:ec2:us-east-1b:instance/${first}`],
    detail: { "instance-id": first, "instance-action": "terminate" },
  });
  expect(events.at(-1)).toMatchObject({
    "detail-type": "EC2 Spot Fleet Instance Change",
    resources: [`arn:aws:ec2:us-east-1:111122223333:spot-fleet-request/${id}`],
    detail: { "instance-id": first, "sub-type": "termination_notified" },
  });
  pass(2000);
  const [successor] = await running(id);
  expect(successor?.InstanceId).not.toBe(first);
  expect(successor?.Tags).toEqual(expect.arrayContaining(Tags));
});

test("a fleet that stops its instances restarts the same one", async () => {
  const { launch, pass, control, runningIds, simulator } = await start();
  const id = await launch({ TargetCapacity: 1, InstanceInterruptionBehavior: "stop" });
  const [first = ""] = await runningIds(id);
  const refill = control.emptyPools();
  control.interrupt(first);
  pass(HOUR);
  expect(simulator.instance(first)?.state).toBe("stopped");
  refill();
  expect(await runningIds(id)).toEqual([first]);
});

test.each(["cancelled", "active"] as const)(
  "a one-time fleet replaces nothing and ends up %s",
  async (spentRequestFleet) => {
    const { launch, pass, ec2, runningIds, describe } = await start({ behaviour: { spentRequestFleet } });
    const id = await launch({ Type: "request" });
    await ec2.terminateInstances({ InstanceIds: await runningIds(id) });
    pass(HOUR);
    expect(await describe(id)).toMatchObject({ state: spentRequestFleet, FulfilledCapacity: 0 });
  },
);

test("rebalancing launches a replacement, and terminates the old instance after the delay", async () => {
  const { launch, pass, control, runningIds } = await start();
  const CapacityRebalance = { ReplacementStrategy: "launch-before-terminate", TerminationDelay: 120 } as const;
  const id = await launch({ SpotMaintenanceStrategies: { CapacityRebalance } });
  const [first = ""] = await runningIds(id);
  control.recommendRebalance(first);
  pass(120_999);
  expect(await runningIds(id)).toHaveLength(3);
  pass(1);
  expect(await runningIds(id)).toHaveLength(2);
  expect(await runningIds(id)).not.toContain(first);
});

test("On-Demand capacity launches from empty pools, counts as fulfilled, and goes when it is lowered", async () => {
  const { launch, pass, control, describe, ec2, running } = await start();
  control.emptyPools();
  const id = await launch({ ...TEMPLATES, TargetCapacity: 3, OnDemandTargetCapacity: 1 });
  expect(await describe(id)).toMatchObject({
    activity: "error",
    FulfilledCapacity: 1,
    OnDemandFulfilledCapacity: 1,
  });
  control.refillPools();
  await ec2.modifySpotFleetRequest({ SpotFleetRequestId: id, OnDemandTargetCapacity: 0 });
  pass(1000);
  expect((await running(id)).map((instance) => instance.InstanceLifecycle)).toEqual(["spot", "spot", "spot"]);
});

test("a diversified fleet spreads over the pools that have capacity", async () => {
  const { launch, control, running } = await start();
  control.emptyPools({ instanceType: "c5.large" });
  const SubnetId = `${SUBNET_A}, ${SUBNET_B}`;
  const id = await launch({
    AllocationStrategy: "diversified",
    LaunchSpecifications: [
      { ...LAUNCH, SubnetId },
      { ImageId: AMI, InstanceType: "c5.large", SubnetId },
    ],
  });
  const pools = (await running(id)).map(
    (instance) => `${instance.InstanceType} ${instance.Placement?.AvailabilityZone}`,
  );
  expect(pools.sort()).toEqual(["m5.large us-east-1a", "m5.large us-east-1b"]);
});

test("instance requirements pick a fitting type, and capacity can be counted in vCPUs", async () => {
  const { launch, running } = await start();
  const InstanceRequirements = {
    VCpuCount: { Min: 4, Max: 4 },
    MemoryMiB: { Min: 20_000, Max: 0 },
    ExcludedInstanceTypes: ["r5.*", "r6a.*", "r7*"],
  };
  const id = await launch({
    TargetCapacity: 8,
    TargetCapacityUnitType: "vcpu",
    LaunchTemplateConfigs: [{ LaunchTemplateSpecification: TEMPLATE, Overrides: [{ InstanceRequirements }] }],
  });
  expect((await running(id)).map((instance) => instance.InstanceType)).toEqual(["r6i.xlarge", "r6i.xlarge"]);
});

test("launching stops at the budget, and waits while the price is above the cap", async () => {
  const { launch, control, describe, history } = await start();
  control.setPrice("m5.large", 0.04);
  expect(await describe(await launch({ TargetCapacity: 5, SpotMaxTotalPrice: "0.12" }))).toMatchObject({
    FulfilledCapacity: 3,
  });
  const id = await launch({ SpotPrice: "0.03" });
  expect((await history(id)).at(-1)).toMatch(/^fleetProgressHalted/);
  control.setPrice("m5.large", 0.02);
  expect(await describe(id)).toMatchObject({ activity: "fulfilled" });
});

test("mixing the two network forms is accepted and fails at launch", async () => {
  const { launch, describe, history } = await start();
  const id = await launch({
    LaunchSpecifications: [{ ...LAUNCH, SubnetId: SUBNET_A, NetworkInterfaces: [{ DeviceIndex: 0 }] }],
  });
  expect(await describe(id)).toMatchObject({ state: "active", activity: "error", FulfilledCapacity: 0 });
  expect((await history(id)).join()).toContain("instance-level subnet ID");
});

test("a fleet in error names the cause once, then a generic message, and recovers when cleared", async () => {
  const { launch, describe, history, control } = await start();
  const clear = control.failFleets({ instanceProfile: "no-such-profile" });
  const id = await launch({ LaunchSpecifications: [{ ...LAUNCH, IamInstanceProfile: { Name: "no-such-profile" } }] });
  expect(await describe(await launch())).toMatchObject({ activity: "fulfilled" });
  control.refillPools();
  expect(await describe(id)).toMatchObject({ activity: "error", FulfilledCapacity: 0 });
  expect((await history(id)).slice(2)).toEqual([
    expect.stringContaining("no-such-profile"),
    expect.stringMatching(/^allLaunchSpecsTemporarilyBlacklisted/),
  ]);
  clear();
  expect(await describe(await launch())).toMatchObject({ activity: "fulfilled" });
  expect(await describe(id)).toMatchObject({ activity: "fulfilled" });
});

test("a vanished fleet takes its instances with it and sends no event", async () => {
  const { launch, describe, control, events, running } = await start();
  const id = await launch();
  events.length = 0;
  control.vanish(id);
  await expect(describe(id)).rejects.toMatchObject({ name: "InvalidSpotFleetRequestId.NotFound" });
  expect(await running(id)).toEqual([]);
  expect(events).toEqual([]);
});
