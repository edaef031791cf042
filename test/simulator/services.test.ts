import { paginateListContainerInstances } from "@aws-sdk/client-ecs";
import { expect, test } from "vitest";
import type { SimulatorOptions } from "../../src/simulator/index.ts";
import { BALANCED, GROUP, HOUR, LAUNCH, START, start } from "./harness.ts";

async function serving(TargetCapacity = 1, options: SimulatorOptions = {}) {
  const account = await start({ timings: { targetDrainMs: 30_000 }, ...options });
  await account.launch({ ...BALANCED, TargetCapacity });
  account.pass(1000);
  const ids = account.simulator.instances().map(({ id }) => id);
  const [id = ""] = ids;
  const target = { TargetGroupArn: GROUP, Targets: [{ Id: id }] };
  const member = { LoadBalancerName: "web", Instances: [{ InstanceId: id }] };
  return {
    ...account,
    id,
    ids,
    target,
    member,
    truth: () => account.simulator.instance(id),
    health: async () =>
      (await account.elb.describeTargetHealth(target)).TargetHealthDescriptions?.[0]?.TargetHealth?.State,
    classicHealth: async () => (await account.classicElb.describeInstanceHealth(member)).InstanceStates?.[0],
  };
}

function refusal(call: Promise<unknown>) {
  return call.then(
    () => "accepted",
    (error: Error) => error.name,
  );
}

test("registering a draining target ends the drain and starts its health checks again", async () => {
  const { elb, target, health, truth, pass } = await serving();
  await elb.registerTargets(target);
  expect(await health()).toBe("healthy");
  await elb.deregisterTargets(target);
  expect([await health(), truth()?.ready]).toEqual(["draining", false]);
  await elb.registerTargets(target);
  expect([await health(), truth()?.ready]).toEqual(["initial", false]);
  pass(HOUR);
  expect([await health(), truth()?.readySince]).toEqual(["healthy", START + 3000]);
});

test("a pending instance cannot be registered, and deregistering it does not keep it out", async () => {
  const { elb, target, health, pass } = await serving(1, { timings: { pendingMs: 5000 } });
  expect(await refusal(elb.registerTargets(target))).toBe("InvalidTargetException");
  await elb.deregisterTargets(target);
  pass(HOUR);
  expect(await health()).toBe("healthy");
});

test.each([
  { afterMs: 29_999, endedWhileRegistered: true },
  { afterMs: 30_000, endedWhileRegistered: false },
])("ended $afterMs ms into a drain of 30 s, still registered is $endedWhileRegistered", async (row) => {
  const { ec2, elb, classicElb, id, target, member, truth, pass } = await serving();
  await elb.deregisterTargets(target);
  await classicElb.deregisterInstancesFromLoadBalancer(member);
  pass(row.afterMs);
  await ec2.terminateInstances({ InstanceIds: [id] });
  pass(5000);
  expect(truth()).toMatchObject({ endedBy: "terminate", endedWhileRegistered: row.endedWhileRegistered });
});

test.each([
  { fleetRegistersAgain: false, want: "unused" },
  { fleetRegistersAgain: true, want: "healthy" },
])(
  "a drained target ends up $want when fleetRegistersAgain is $fleetRegistersAgain",
  async ({ want, ...behaviour }) => {
    const { elb, target, health, pass } = await serving(1, { behaviour });
    await elb.deregisterTargets(target);
    pass(HOUR);
    expect(await health()).toBe(want);
  },
);

test("a draining instance still reads InService in a classic load balancer", async () => {
  const { classicElb, member, classicHealth, truth, pass } = await serving();
  expect((await classicElb.deregisterInstancesFromLoadBalancer(member)).Instances).toEqual([]);
  expect(await classicHealth()).toMatchObject({
    State: "InService",
    Description: "Instance deregistration currently in progress.",
  });
  expect(truth()).toMatchObject({ ready: false, targetGroupArns: [GROUP] });
  pass(30_000);
  expect(await classicHealth()).toMatchObject({ State: "OutOfService" });
  expect((await classicElb.describeInstanceHealth({ LoadBalancerName: "web" })).InstanceStates).toEqual([]);
  expect((await classicElb.registerInstancesWithLoadBalancer(member)).Instances).toEqual(member.Instances);
  pass(1000);
  expect([(await classicHealth())?.Description, truth()?.ready]).toEqual(["N/A", true]);
});

test("load balancers give their draining time, and refuse in the SDK's own names", async () => {
  const { elb, classicElb, member, control, classicHealth } = await serving();
  const draining = async () =>
    (await classicElb.describeLoadBalancerAttributes({ LoadBalancerName: "web" })).LoadBalancerAttributes
      ?.ConnectionDraining;
  expect((await elb.describeTargetGroupAttributes({ TargetGroupArn: GROUP })).Attributes).toContainEqual({
    Key: "deregistration_delay.timeout_seconds",
    Value: "30",
  });
  expect(await draining()).toEqual({ Enabled: true, Timeout: 30 });
  control.setBehaviour({ classicDraining: false, classicRefusesUnregistered: true });
  expect(await draining()).toMatchObject({ Enabled: false });
  await classicElb.deregisterInstancesFromLoadBalancer(member);
  expect(await refusal(classicHealth())).toBe("InvalidEndPointException");
  control.setMissing("load-balancer", "web");
  control.setMissing("target-group", GROUP);
  expect(await refusal(draining())).toBe("AccessPointNotFoundException");
  expect(await refusal(elb.describeTargetHealth({ TargetGroupArn: GROUP }))).toBe("TargetGroupNotFoundException");
});

test.each([0, 1])("draining moves service tasks and leaves %i standalone", async (standaloneTasks) => {
  const { ecs, id, control, pass, truth } = await serving(3);
  control.setContainerInstance({ standaloneTasks }, id);
  const listed = await ecs.listContainerInstances({ cluster: "jobs", filter: `ec2InstanceId in ['${id}', 'i-0a']` });
  const named = { cluster: "jobs", containerInstances: listed.containerInstanceArns };
  const look = async () => (await ecs.describeContainerInstances(named)).containerInstances;
  await ecs.updateContainerInstancesState({ ...named, status: "DRAINING" });
  pass(999);
  expect(await look()).toMatchObject([
    {
      ec2InstanceId: id,
      status: "DRAINING",
      runningTasksCount: 2 + standaloneTasks,
      registeredAt: new Date(START + 1000),
    },
  ]);
  pass(1);
  expect([(await look())?.[0]?.runningTasksCount, truth()?.tasks]).toEqual([standaloneTasks, standaloneTasks]);
  expect((await ecs.listContainerInstances({ status: "ACTIVE" })).containerInstanceArns).toHaveLength(2);
  await ecs.updateContainerInstancesState({ ...named, status: "ACTIVE" });
  expect(await look()).toMatchObject([{ status: "ACTIVE", runningTasksCount: 2 + standaloneTasks }]);
  control.setContainerInstance({ keptOut: true }, id);
  expect((await ecs.describeContainerInstances(named)).failures).toMatchObject([{ reason: "MISSING" }]);
});

test("ECS pages at 100, holds its limits, and knows a missing cluster", async () => {
  const { ecs, control } = await serving(101);
  const pages = [];
  for await (const page of paginateListContainerInstances({ client: ecs }, {}))
    pages.push(page.containerInstanceArns ?? []);
  expect(pages.map((page) => page.length)).toEqual([100, 1]);
  const drain = (count: number) =>
    ecs.updateContainerInstancesState({ containerInstances: pages.flat().slice(0, count), status: "DRAINING" });
  expect(await refusal(drain(10))).toBe("accepted");
  for (const call of [
    () => drain(11),
    () => ecs.describeContainerInstances({ containerInstances: pages.flat() }),
    () => ecs.listContainerInstances({ filter: "agentConnected == true" }),
  ]) {
    expect(await refusal(call())).toBe("InvalidParameterException");
  }
  control.setMissing("cluster", "jobs");
  expect(await refusal(ecs.listContainerInstances({ cluster: "jobs" }))).toBe("ClusterNotFoundException");
});

test("composite alarms are described only when asked for, and an unknown alarm is left out", async () => {
  const { cloudwatch, control } = await start();
  control.setAlarm("errors", "ALARM");
  control.setAlarm("site", "OK", "CompositeAlarm");
  control.setAlarm("site", "ALARM");
  control.setAlarm("typo", null);
  const AlarmNames = ["errors", "site", "typo", "unset"];
  expect(await cloudwatch.describeAlarms({ AlarmNames })).toMatchObject({
    MetricAlarms: [
      { AlarmName: "errors", StateValue: "ALARM", StateUpdatedTimestamp: new Date(START) },
      { AlarmName: "unset", StateValue: "OK" },
    ],
    CompositeAlarms: [],
  });
  expect(
    await cloudwatch.describeAlarms({ AlarmNames, AlarmTypes: ["MetricAlarm", "CompositeAlarm"], StateValue: "ALARM" }),
  ).toMatchObject({ MetricAlarms: [{ AlarmName: "errors" }], CompositeAlarms: [{ AlarmName: "site" }] });
});

test("Service Quotas gives the applied vCPU quota, or only a default", async () => {
  const { quotas, control } = await start({ quotas: { spotVcpus: { standard: 460 } } });
  const standard = { ServiceCode: "ec2", QuotaCode: "L-34B43A08" };
  expect((await quotas.getServiceQuota(standard)).Quota?.Value).toBe(460);
  expect((await quotas.getServiceQuota({ ...standard, QuotaCode: "L-3819A6DF" })).Quota?.Value).toBe(1_000_000);
  expect((await quotas.getAWSDefaultServiceQuota(standard)).Quota?.Value).toBe(5);
  control.setBehaviour({ quotasAreApplied: false });
  expect(await refusal(quotas.getServiceQuota(standard))).toBe("NoSuchResourceException");
  expect((await quotas.getAWSDefaultServiceQuota(standard)).Quota?.Value).toBe(460);
});

test("types, keys and security groups can be looked up, and a missing key stops launches", async () => {
  const { ec2, control, launch, history } = await start();
  const { InstanceTypes } = await ec2.describeInstanceTypes({ InstanceTypes: ["c5.4xlarge"] });
  expect(InstanceTypes).toMatchObject([{ VCpuInfo: { DefaultVCpus: 16 } }]);
  expect((await ec2.describeKeyPairs({ KeyNames: ["ops"] })).KeyPairs).toMatchObject([{ KeyName: "ops" }]);
  expect((await ec2.describeSecurityGroups({ GroupIds: ["sg-0a"] })).SecurityGroups).toHaveLength(1);
  control.setMissing("key-pair", "ops");
  control.setMissing("security-group", "sg-0a");
  expect(await refusal(ec2.describeKeyPairs({ KeyNames: ["ops"] }))).toBe("InvalidKeyPair.NotFound");
  expect((await ec2.describeKeyPairs({ Filters: [{ Name: "key-name", Values: ["ops"] }] })).KeyPairs).toEqual([]);
  expect(await refusal(ec2.describeSecurityGroups({ GroupIds: ["sg-0a"] }))).toBe("InvalidGroup.NotFound");
  const id = await launch({ LaunchSpecifications: [{ ...LAUNCH, KeyName: "ops" }] });
  expect((await history(id)).join()).toContain("The key pair 'ops' does not exist");
});

test.each([
  { target: "AmazonEC2ContainerServiceV20141113.RunTask", body: "{}", type: "UnknownOperationException" },
  { target: "ServiceQuotasV20190624.DescribeInstances", body: "{}", type: "UnknownOperationException" },
  { target: "GraniteServiceVersion20100801.DescribeAlarms", body: "{", type: "SerializationException" },
  { target: "GraniteServiceVersion20100801.DescribeAlarms", body: '{"AlarmNames":7}', type: "SerializationException" },
])("$target with $body is refused as $type", async ({ target, body, type }) => {
  const { url } = await start();
  const response = await fetch(url, { method: "POST", headers: { "x-amz-target": target }, body });
  expect([response.status, await response.json()]).toMatchObject([400, { __type: type }]);
});
