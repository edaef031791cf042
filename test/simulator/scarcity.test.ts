import { expect, test } from "vitest";
import type { SimulatorOptions } from "../../src/simulator/index.ts";
import { AMI, type Config, HOUR, LAUNCH, start, TEMPLATE } from "./harness.ts";

const TEMPLATES = { LaunchTemplateConfigs: [{ LaunchTemplateSpecification: TEMPLATE }] };

async function fleetOf(config: Config, options: SimulatorOptions = {}) {
  const account = await start(options);
  const id = await account.launch(config);
  const { ec2, pass, simulator } = account;
  return {
    ...account,
    id,
    async modify(change: Config) {
      await ec2.modifySpotFleetRequest({ SpotFleetRequestId: id, ...change });
      pass(1000);
    },
    terminateOne: async () => ec2.terminateInstances({ InstanceIds: (await account.runningIds(id)).slice(0, 1) }),
    endings: () => simulator.instances().flatMap(({ endedBy }) => endedBy ?? []),
  };
}

test("under noTermination an excess instance is kept and not replaced, while one below the target is", async () => {
  const { id, modify, terminateOne, pass, simulator, endings, running } = await fleetOf({ TargetCapacity: 4 });
  await modify({ TargetCapacity: 3, ExcessCapacityTerminationPolicy: "noTermination" });
  await modify({ TargetCapacity: 2 });
  expect(endings()).toEqual([]);
  for (const launched of [4, 4, 5]) {
    await terminateOne();
    pass(10_000);
    expect(simulator.instances()).toHaveLength(launched);
  }
  expect(await running(id)).toHaveLength(2);
});

test("scale-in takes some old and some new instances, some healthy and some not", async () => {
  const { modify, control, simulator } = await fleetOf({ TargetCapacity: 10 });
  control.registerImage(AMI, { fails: "status-checks" });
  await modify({ TargetCapacity: 20 });
  await modify({ TargetCapacity: 10 });
  const left = simulator.instances().filter(({ endedBy }) => endedBy !== "scale-in");
  expect(left).toHaveLength(10);
  expect(new Set(left.map(({ ready }) => ready))).toEqual(new Set([true, false]));
});

test.each([
  { AllocationStrategy: "lowestPrice", want: ["m5.large", "m5.large"] },
  { AllocationStrategy: "diversified", want: ["c5.large", "m5.large"] },
] as const)("a $AllocationStrategy fleet scales in to $want", async ({ AllocationStrategy, want }) => {
  const Placement = { AvailabilityZone: "us-east-1a" };
  const { id, modify, control, running } = await fleetOf({
    AllocationStrategy,
    InstancePoolsToUseCount: AllocationStrategy === "lowestPrice" ? 2 : undefined,
    TargetCapacity: 12,
    LaunchSpecifications: [
      { ...LAUNCH, Placement },
      { ...LAUNCH, Placement, InstanceType: "c5.large" },
    ],
  });
  control.setPrice("c5.large", 1);
  await modify({ TargetCapacity: 2 });
  expect((await running(id)).map(({ InstanceType }) => InstanceType).sort()).toEqual(want);
});

test.each([
  { scaleInOverlooksTerminations: "when-lowering", want: ["scale-in", "terminate"] },
  { scaleInOverlooksTerminations: "never", want: ["terminate"] },
] as const)("terminating and then lowering the target ends $want", async ({ want, ...behaviour }) => {
  const { modify, terminateOne, endings } = await fleetOf({ TargetCapacity: 4 }, { behaviour });
  await terminateOne();
  await modify({ TargetCapacity: 3 });
  expect(endings().sort()).toEqual(want);
});

test("an instance that scale-in picks may run out its notice, and is not picked twice", async () => {
  const options = { behaviour: { scaleInWaitsForNotice: true }, timings: { interruptionNoticeMs: 120_000 } };
  const { id, modify, endings, pass, describe } = await fleetOf({ TargetCapacity: 4 }, options);
  await modify({ TargetCapacity: 3 });
  await modify({ TargetCapacity: 2 });
  expect([endings(), (await describe(id)).activity]).toEqual([[], "pending_termination"]);
  pass(120_000);
  expect(endings()).toEqual(["scale-in", "scale-in"]);
});

test("a fleet may neither replace On-Demand instances nor scale them in", async () => {
  const behaviour = { replacesOnDemand: false, scaleInEndsOnDemand: false };
  const config = { ...TEMPLATES, TargetCapacity: 3, OnDemandTargetCapacity: 3 };
  const { id, modify, terminateOne, pass, running } = await fleetOf(config, { behaviour });
  await terminateOne();
  pass(HOUR);
  await modify({ TargetCapacity: 1, OnDemandTargetCapacity: 1 });
  expect(await running(id)).toHaveLength(2);
});

test("one bad id keeps TerminateInstances from ending any", async () => {
  const { id, ec2, runningIds, endings } = await fleetOf({});
  await expect(ec2.terminateInstances({ InstanceIds: [...(await runningIds(id)), "i-0a"] })).rejects.toThrow("i-0a");
  expect(endings()).toEqual([]);
});

test.each([false, true])("a terminating cancel warns: %s", async (warnsOfEveryTermination) => {
  const { id, cancel, events, endings } = await fleetOf({}, { behaviour: { warnsOfEveryTermination } });
  await cancel(id);
  expect(events.some(({ detail }) => detail["instance-action"])).toBe(warnsOfEveryTermination);
  expect(endings()).toEqual(["cancel", "cancel"]);
});

test("a fleet over the vCPU quota is in error, and goes on by itself once the quota is released", async () => {
  const options = { quotas: { spotVcpus: 12 }, timings: { quotaReleaseMs: 60_000 } };
  const { id, launch, describe, history, cancel, pass } = await fleetOf({ TargetCapacity: 4 }, options);
  const second = await launch({ TargetCapacity: 4 });
  expect(await describe(second)).toMatchObject({ activity: "error", FulfilledCapacity: 2 });
  expect(await history(second)).toContain("spotInstanceCountLimitExceeded Max spot instance count exceeded");
  await cancel(id);
  pass(60_999);
  expect(await describe(second)).toMatchObject({ activity: "error", FulfilledCapacity: 2 });
  pass(1);
  expect(await describe(second)).toMatchObject({ activity: "fulfilled", FulfilledCapacity: 4 });
});

test("each family has its own quota, and On-Demand instances use none", async () => {
  const { launch, describe } = await fleetOf({ TargetCapacity: 2 }, { quotas: { spotVcpus: 4 } });
  const gpus = await launch({ LaunchSpecifications: [{ ...LAUNCH, InstanceType: "g4dn.xlarge" }] });
  const onDemand = await launch({ ...TEMPLATES, OnDemandTargetCapacity: 2 });
  expect(await describe(gpus)).toMatchObject({ FulfilledCapacity: 1 });
  expect(await describe(onDemand)).toMatchObject({ activity: "fulfilled" });
});

test("open requests hold quota, whether a fleet's or single ones, until they are cancelled", async () => {
  const { ec2, control, launch, describe, cancel } = await start({ quotas: { spotVcpus: 8 } });
  const scarce = { ...LAUNCH, InstanceType: "c5.large" } as const;
  control.emptyPools({ instanceType: "c5.large" });
  const { SpotInstanceRequests } = await ec2.requestSpotInstances({ LaunchSpecification: scarce });
  const starved = await launch({ LaunchSpecifications: [scarce] });
  const id = await launch({ TargetCapacity: 4 });
  expect(await describe(id)).toMatchObject({ FulfilledCapacity: 1 });
  await expect(ec2.requestSpotInstances({ LaunchSpecification: LAUNCH })).rejects.toThrow("Max spot instance count");
  await cancel(starved);
  expect(await describe(id)).toMatchObject({ FulfilledCapacity: 3 });
  await ec2.cancelSpotInstanceRequests({
    SpotInstanceRequestIds: [SpotInstanceRequests?.[0]?.SpotInstanceRequestId ?? ""],
  });
  expect(await describe(id)).toMatchObject({ FulfilledCapacity: 4 });
});

test.each([
  { behaviour: {}, during: "error", after: "fulfilled" },
  { behaviour: { shortageShowsAs: "pending" }, during: "pending_fulfillment", after: "fulfilled" },
  { behaviour: { errorLingersMs: 30_000 }, during: "error", after: "error" },
] as const)("a shortage reads $during, and $after as the pools refill", async ({ behaviour, during, after }) => {
  const { control, launch, describe, history, pass } = await start({ behaviour });
  control.emptyPools();
  const id = await launch();
  expect(await describe(id)).toMatchObject({ activity: during, FulfilledCapacity: 0 });
  expect(/spotFleetRequestConfigurationInvalid .*no Spot capacity/.test((await history(id)).join())).toBe(
    during === "error",
  );
  control.refillPools();
  expect(await describe(id)).toMatchObject({ activity: after, FulfilledCapacity: 2 });
  pass(30_000);
  expect(await describe(id)).toMatchObject({ activity: "fulfilled" });
});

test("a price cap below the market may show as an error, which may hold On-Demand launches back", async () => {
  const behaviour = { lowPriceShowsAs: "error", launchesOnDemandInError: false } as const;
  const { id, modify, control, describe, terminateOne, pass } = await fleetOf(
    { ...TEMPLATES, SpotPrice: "0.5" },
    { behaviour },
  );
  control.setPrice("m5.large", 1);
  await terminateOne();
  pass(1000);
  expect(await describe(id)).toMatchObject({ activity: "error" });
  await modify({ TargetCapacity: 3, OnDemandTargetCapacity: 1 });
  expect(await describe(id)).toMatchObject({ activity: "error", OnDemandFulfilledCapacity: 0 });
});
