import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import type { SimulatorOptions } from "../../src/simulator/index.ts";
import { AMI, BALANCED, type Config, GROUP, HOUR, LAUNCH, START, start, TEMPLATE } from "./harness.ts";

const SLOW = { pendingMs: 10_000, bootMs: 20_000, targetHealthyMs: 30_000 };

async function slowFleet(options: SimulatorOptions = {}) {
  const account = await start({ timings: SLOW, ...options });
  const { ec2, elb, classicElb, ecs, simulator } = account;
  /** What every service says of the newest instance. */
  async function look() {
    const { id = "", ready } = simulator.instances().at(-1) ?? {};
    const statuses = await ec2.describeInstanceStatus({ InstanceIds: [id], IncludeAllInstances: true });
    const targets = await elb.describeTargetHealth({ TargetGroupArn: GROUP });
    const classic = await classicElb.describeInstanceHealth({ LoadBalancerName: "web" });
    const { containerInstanceArns: arns = [] } = await ecs.listContainerInstances({});
    const joined = arns.length > 0 ? await ecs.describeContainerInstances({ containerInstances: arns }) : undefined;
    return [
      statuses.InstanceStatuses?.[0]?.InstanceState?.Name,
      statuses.InstanceStatuses?.[0]?.InstanceStatus?.Status,
      targets.TargetHealthDescriptions?.[0]?.TargetHealth?.State,
      classic.InstanceStates?.[0]?.State,
      joined?.containerInstances?.[0]?.status,
      ready,
    ];
  }
  const launch = (config?: Config) => account.launch({ ...BALANCED, TargetCapacity: 1, ...config });
  return { ...account, look, launch };
}

test("an instance is counted while pending, boots, passes status checks, and only then turns healthy", async () => {
  const { launch, look, pass, describe, simulator } = await slowFleet();
  const id = await launch();
  expect(await describe(id)).toMatchObject({ activity: "fulfilled", FulfilledCapacity: 1 });
  pass(9_999);
  expect(await look()).toEqual(["pending", "not-applicable", undefined, undefined, undefined, false]);
  pass(20_000);
  expect(await look()).toEqual(["running", "initializing", "initial", "OutOfService", undefined, false]);
  pass(30_000);
  expect(await look()).toEqual(["running", "ok", "initial", "OutOfService", "REGISTERING", false]);
  pass(HOUR);
  expect(await look()).toEqual(["running", "ok", "healthy", "InService", "ACTIVE", true]);
  expect(simulator.instances()).toMatchObject([
    { fleetId: id, units: 1, readySince: START + 61_000, registered: true, tasks: 2, endedBy: undefined },
  ]);
});

test("slower timings leave booted instances as they are, and a booting target may read as unhealthy", async () => {
  const { launch, look, pass, control } = await slowFleet({ behaviour: { bootingTargetState: "unhealthy" } });
  await launch();
  pass(10_000);
  expect(await look()).toContain("unhealthy");
  pass(50_000);
  control.setTimings({ pendingMs: HOUR, bootMs: HOUR, targetHealthyMs: HOUR });
  expect(await look()).toEqual(["running", "ok", "healthy", "InService", "ACTIVE", true]);
});

test.each([
  { fails: "status-checks", want: ["running", "impaired", "unhealthy", "OutOfService", undefined, false] },
  { fails: "health-checks", want: ["running", "ok", "unhealthy", "OutOfService", undefined, false] },
] as const)("an image that fails $fails never serves, and mending it cures no instance", async ({ fails, want }) => {
  const { launch, look, pass, control, describe } = await slowFleet();
  control.registerImage(AMI, { fails });
  const id = await launch();
  control.registerImage(AMI, {});
  pass(HOUR);
  expect(await look()).toEqual(want);
  expect(await describe(id)).toMatchObject({ activity: "fulfilled" });
});

test.each([
  { from: "a specification", config: {} },
  { from: "a template", config: { LaunchTemplateConfigs: [{ LaunchTemplateSpecification: TEMPLATE }] } },
])("launches from $from end while pending, again and again, until the image is mended", async ({ config }) => {
  const { launch, pass, control, simulator, events, ec2 } = await slowFleet();
  control.registerImage(AMI, { fails: "launch" });
  await launch(config);
  pass(35_000);
  expect(simulator.instances().map(({ endedBy }) => endedBy)).toEqual(["crash", "crash", "crash", undefined]);
  expect(events.map(({ detail }) => detail.state)).not.toContain("running");
  const { Reservations } = await ec2.describeInstances({ InstanceIds: [simulator.instances()[0]?.id ?? ""] });
  expect(Reservations?.[0]?.Instances?.[0]?.StateReason?.Code).toBe("Client.InternalError");
  control.registerImage(AMI, {});
  pass(120_000);
  expect(simulator.instances().at(-1)?.ready).toBe(true);
});

test("a single request's instance is ready, and then dies as its image says", async () => {
  const { ec2, pass, control, simulator } = await start();
  control.registerImage(AMI, { diesAfterMs: 15_000 });
  await ec2.requestSpotInstances({ LaunchSpecification: LAUNCH });
  pass(15_999);
  expect(simulator.instances()).toMatchObject([{ ready: true }]);
  pass(1);
  expect(simulator.instances()).toMatchObject([{ ready: false, readySince: undefined, endedBy: "crash" }]);
});

test.each([{ fails: "launch" }, { diesAfterMs: 0 }] as const)("%o lets time pass with timings of 0", async (image) => {
  const { launch, control, simulator } = await start({ timings: { launchMs: 0, activationMs: 0 } });
  control.registerImage(AMI, image);
  await launch({ TargetCapacity: 1 });
  expect(simulator.instances()).toHaveLength(11);
});

test("a fleet that replaces unhealthy instances ends an impaired one", async () => {
  const { launch, pass, control, simulator, ec2 } = await start();
  control.registerImage(AMI, { fails: "status-checks" });
  const id = await launch({ TargetCapacity: 1, ReplaceUnhealthyInstances: true });
  const { ActiveInstances } = await ec2.describeSpotFleetInstances({ SpotFleetRequestId: id });
  expect(ActiveInstances).toMatchObject([{ InstanceHealth: "unhealthy" }]);
  pass(2000);
  expect(simulator.instances().map(({ endedBy }) => endedBy)).toEqual(["crash", undefined]);
});

test("an interruption notice or a failed health check ends readiness, and recovery starts it anew", async () => {
  const { launch, pass, control, simulator, events } = await start();
  await launch({ ...BALANCED, TargetCapacity: 1 });
  pass(5000);
  const id = simulator.instances()[0]?.id ?? "";
  control.setTargetHealth("unhealthy");
  expect(simulator.instance(id)?.ready).toBe(false);
  control.setTargetHealth(null);
  expect(simulator.instance(id)?.readySince).toBe(START + 6000);
  control.interrupt(id);
  expect(simulator.instance(id)).toMatchObject({ state: "running", ready: false });
  expect(events.map(({ detail }) => detail)).toContainEqual({ "instance-id": id, "instance-action": "terminate" });
  pass(1000);
  expect(simulator.instance(id)).toMatchObject({ endedBy: "interruption", endedWhileRegistered: true });
});

test("DescribeInstanceStatus lists running instances, takes 100 ids, and fails on one that is unknown", async () => {
  const { launch, ec2, pass, simulator } = await slowFleet();
  await launch();
  const InstanceIds = simulator.instances().map(({ id }) => id);
  expect((await ec2.describeInstanceStatus({ InstanceIds })).InstanceStatuses).toEqual([]);
  pass(10_000);
  expect((await ec2.describeInstanceStatus({})).InstanceStatuses).toHaveLength(1);
  await expect(ec2.describeInstanceStatus({ InstanceIds: [...InstanceIds, "i-0a"] })).rejects.toMatchObject({
    name: "InvalidInstanceID.NotFound",
  });
  await expect(ec2.describeInstanceStatus({ InstanceIds: Array(101).fill(InstanceIds[0]) })).rejects.toThrow("100");
});

function temporaryDirectory() {
  const path = mkdtempSync(join(tmpdir(), "simulator-"));
  onTestFinished(() => rmSync(path, { recursive: true }));
  return path;
}

test("instances stored in format 1 count as long booted", async () => {
  const dataDir = temporaryDirectory();
  cpSync("test/store/fixtures/format-1/ec2", dataDir, { recursive: true });
  const { simulator } = await start({ dataDir, timings: { pendingMs: HOUR, bootMs: HOUR, targetHealthyMs: HOUR } });
  const running = simulator.instances().filter(({ state }) => state === "running");
  expect(running.length).toBeGreaterThan(0);
  for (const one of running) expect(one).toMatchObject({ ready: true, readySince: one.launchedAt, tasks: 2 });
});

test("a restart keeps an instance's boot going, and its image's fault", async () => {
  const dataDir = temporaryDirectory();
  const first = await slowFleet({ dataDir });
  first.control.registerImage(AMI, { fails: "health-checks" });
  await first.launch();
  first.pass(15_000);
  first.simulator.close();
  const { look, pass } = await slowFleet({ dataDir });
  expect(await look()).toContain("initializing");
  pass(HOUR);
  expect(await look()).toEqual(["running", "ok", "unhealthy", "OutOfService", undefined, false]);
});
