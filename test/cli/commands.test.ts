import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startLocalStack } from "../../src/local/index.ts";
import { fleetYaml, workspace } from "../files/workspace.ts";
import { type CliOptions, cli } from "./cli.ts";

const NEW_IMAGE = "ami-000000000000000a2";
const webFile = (options?: Parameters<typeof fleetYaml>[0]) =>
  join(workspace({ "web.yaml": fleetYaml(options) }), "web.yaml");

async function start() {
  const timings = { activationMs: 0, launchMs: 0, modifyMs: 0, terminateMs: 0 };
  const stack = await startLocalStack({ port: 0, ec2Port: 0, scanIntervalSeconds: 0, simulator: { timings } });
  onTestFinished(stack.close);
  const env = { SPOTKEEPER_ENDPOINT: stack.url };
  return {
    simulator: stack.simulator,
    live: () => stack.simulator.fleets().filter(({ state }) => state === "active"),
    spotkeeper: (argv: string[], options?: CliOptions) => cli(argv, { env, ...options }),
  };
}

test("a fleet is created, left alone, replaced, rolled back, tainted and deleted", async () => {
  const { spotkeeper, live } = await start();
  const file = webFile();
  expect((await spotkeeper(["plan", file, "--detailed-exitcode"])).code).toBe(2);

  const created = await spotkeeper(["apply", file]);
  expect([created.code, created.stdout]).toEqual([0, expect.stringContaining(`fleet/web: active (${live()[0]?.id}`)]);
  expect(created.stderr).toContain("Requested");
  expect((await spotkeeper(["plan", file, "--detailed-exitcode"])).code).toBe(0);
  const again = await spotkeeper(["apply", file, "--json"]);
  expect([again.json(), again.stderr]).toMatchObject([[{ action: "none", changed: false, outcome: "active" }], ""]);

  const image = () => live().map(({ config }) => config.LaunchSpecifications?.[0]?.ImageId);
  expect((await spotkeeper(["apply", webFile({ ami: NEW_IMAGE })])).stdout).toContain("forces replacement");
  expect(image()).toEqual([NEW_IMAGE]);
  await spotkeeper(["rollback", "web", "--to", "1"]);
  expect(image()).toEqual(["ami-000000000000000a1"]);
  const [before] = live();
  await spotkeeper(["taint", "web"]);
  expect(live().map(({ id }) => id === before?.id)).toEqual([false]);

  const { revisions, events } = (await spotkeeper(["history", "web", "--json"])).json();
  expect(revisions.map(({ cause }: { cause: string }) => cause)).toEqual(["submit", "submit", "rollback", "taint"]);
  expect(events[0].reason).toBe("Submitted");

  const deleted = await spotkeeper(["delete", "web"]);
  expect([deleted.code, deleted.stdout, live()]).toEqual([
    0,
    expect.stringMatching(/It terminates \d+ instances\./),
    [],
  ]);
  expect((await spotkeeper(["get", "web", "--json"])).json().status).toBe(404);
});

test("delete lists the instances that it leaves running, those of replaced fleets too", async () => {
  const { spotkeeper, simulator } = await start();
  const more = "  terminate_instances_on_delete: false";
  for (const file of [webFile({ more }), webFile({ ami: NEW_IMAGE, more })]) await spotkeeper(["apply", file]);
  const { code, stdout } = await spotkeeper(["delete", "web"]);
  const running = simulator.instances().filter(({ state }) => state === "running");
  const [, last = ""] = stdout.split("It left 4 instances running and billed");
  expect([code, last.match(/i-\w+/g)?.sort()]).toEqual([0, running.map(({ id }) => id).sort()]);
  expect(stdout).toContain("It leaves 4 instances");
});

test("plan and taint say what a replacement takes, and a warning changes no exit code", async () => {
  const { spotkeeper, simulator } = await start();
  const more = "      ebs_block_device: [{ device_name: /dev/sdf, volume_size: 100 }]";
  expect((await spotkeeper(["apply", webFile({ more })])).stdout).toContain("  launch: up to 2 instances\n");
  simulator.control.setQuotas({ spotVcpus: 6 });

  const { code, stdout } = await spotkeeper(["plan", webFile({ ami: NEW_IMAGE, more })]);
  expect([code, stdout.match(/max_surge to 50%/g)?.length]).toEqual([0, 1]);
  expect(stdout).toContain(
    "  rollout: 1 batch, up to 4 instances, at least 2 of 2 units ready\n  quota: 8 of 6 Standard Spot vCPUs\n  warning: It needs 8 ",
  );
  expect(stdout).toMatch(/See the 2 warnings above.\n$/);

  const declined = await spotkeeper(["taint", "web"], { terminal: true, stdin: "n\n" });
  expect(declined.stdout).toContain("EBS volume /dev/sdf (100 GiB)");
});

test("rollback shows its plan before it asks, and refuses a revision that does not exist", async () => {
  const { spotkeeper, live } = await start();
  await spotkeeper(["apply", webFile({ more: "      user_data: echo one" })]);
  expect((await spotkeeper(["rollback", "web"])).stderr).toContain("no earlier revision");
  await spotkeeper(["apply", webFile({ more: "      user_data: echo two" })]);
  await spotkeeper(["taint", "web"]);
  expect((await spotkeeper(["rollback", "web", "--to", "9"])).stderr).toContain("from 1 to 3");

  const script = () => atob(live()[0]?.config.LaunchSpecifications?.[0]?.UserData ?? "");
  const { code, stdout } = await spotkeeper(["rollback", "web"], { terminal: true, stdin: "n\n" });
  expect(stdout).toMatch(/generation 1\..*user_data.*forces replacement.*instances are terminated/s);
  expect([code, script()]).toEqual([1, "echo two"]);
  expect([(await spotkeeper(["rollback", "web", "--json"])).json().outcome, script()]).toEqual(["active", "echo one"]);
});

test("on a terminal only a yes goes ahead", async () => {
  const { spotkeeper, live } = await start();
  for (const stdin of ["", "\n", "no\n"])
    expect((await spotkeeper(["apply", webFile()], { terminal: true, stdin })).code).toBe(1);
  expect((await spotkeeper(["list", "--json"])).json()).toEqual([]);
  await spotkeeper(["apply", webFile()], { terminal: true, stdin: "y\n" });
  expect((await spotkeeper(["delete", "web"], { terminal: true, stdin: "n\n" })).code).toBe(1);
  expect(live()).toHaveLength(1);
});

test("a change made while apply waits for an answer is not overwritten", async () => {
  const { spotkeeper, live } = await start();
  for (const capacity of [3, 4]) {
    const beforeAnswer = () => spotkeeper(["apply", webFile({ capacity: `${capacity}` })]);
    const { code, stdout } = await spotkeeper(["apply", webFile()], { terminal: true, stdin: "y\n", beforeAnswer });
    expect([code, stdout, live()[0]?.targetCapacity]).toEqual([
      1,
      expect.stringContaining("changed after this plan"),
      capacity,
    ]);
  }
});

test("a failure exits 1 with its reason, and the other files are still applied", async () => {
  const { spotkeeper, simulator } = await start();
  simulator.control.registerImage(NEW_IMAGE, { missing: true });
  const broken = webFile({ name: "broken", ami: NEW_IMAGE, more: "      root_block_device: {volume_size: 9}" });
  const { code, json } = await spotkeeper(["apply", broken, webFile(), "--json"]);
  expect([code, json()]).toMatchObject([
    1,
    [{ outcome: "failed", message: expect.stringContaining(NEW_IMAGE) }, { outcome: "active" }],
  ]);
});

test("of several files, the last lines name those with a warning and those that failed", async () => {
  const { spotkeeper, simulator } = await start();
  simulator.control.registerImage(NEW_IMAGE, { missing: true });
  const broken = webFile({ name: "broken", ami: NEW_IMAGE, more: "      root_block_device: {volume_size: 9}" });
  const { stdout, stderr } = await spotkeeper(["apply", broken, webFile()]);
  expect(stdout).toContain("See the 1 warning above, for fleet/broken.");
  expect(stderr).toMatch(/1 of 2 did not succeed: fleet\/broken\.\n$/);
});

test("a file that takes an unfinished edit back is a change to plan for", async () => {
  const { spotkeeper, simulator } = await start();
  const file = webFile();
  await spotkeeper(["apply", file]);
  simulator.control.setTimings({ launchMs: 600_000 });
  await spotkeeper(["apply", webFile({ ami: NEW_IMAGE }), "--no-wait"]);
  const { code, stdout } = await spotkeeper(["plan", file, "--detailed-exitcode"]);
  expect([code, stdout]).toEqual([2, expect.stringMatching(/takes the last edit back.*1 to take back, 0 unchanged/s)]);
  await spotkeeper(["apply", file]);
  expect((await spotkeeper(["plan", file, "--detailed-exitcode"])).code).toBe(0);
});

test("apply returns on a paused fleet, and resume carries the change out", async () => {
  const { spotkeeper, live } = await start();
  await spotkeeper(["apply", webFile()]);
  await spotkeeper(["pause", "web"]);
  const { stdout } = await spotkeeper(["apply", webFile({ capacity: "5" })]);
  expect([stdout, live()[0]?.targetCapacity]).toEqual([expect.stringContaining("spotkeeper resume fleet/web"), 2]);
  expect([(await spotkeeper(["resume", "web"])).code, live()[0]?.targetCapacity]).toEqual([0, 5]);
  expect((await spotkeeper(["reconcile", "web"])).code).toBe(0);
});

test("a dozen fleets are applied at once", async () => {
  const { spotkeeper, live } = await start();
  const stdin = Array.from({ length: 12 }, (_, index) => fleetYaml({ name: `web-${index}` })).join("---\n");
  const { code, stderr } = await spotkeeper(["apply", "-"], { stdin });
  expect([code, live().length, stderr]).toEqual([0, 12, expect.stringContaining("12 of 12 done")]);
});

test("every example is applied, and then plans as none", async () => {
  const { spotkeeper } = await start();
  const applied = await spotkeeper(["apply", "examples", "--json"]);
  expect(applied.json()).toMatchObject(
    ["autoscaled", "builder", "api-dev", "frontend", "runners", "web", "workers"].map((name) => ({
      name,
      outcome: "active",
    })),
  );
  expect((await spotkeeper(["plan", "examples", "--detailed-exitcode"])).code).toBe(0);
  for (const selector of [["instance/builder"], ["builder", "--kind", "instance"]]) {
    expect((await spotkeeper(["get", ...selector])).stdout).toContain("instance/builder: active");
  }
});

test("import prints clean spec files that keep user data and plan as none", async () => {
  const { spotkeeper, simulator } = await start();
  const launch = { ImageId: NEW_IMAGE, InstanceType: "m5.large" as const, UserData: btoa("#!/bin/sh\necho hi\n") };
  const SpotFleetRequestConfig = {
    IamFleetRole: "arn:aws:iam::111122223333:role/fleet",
    TargetCapacity: 1,
    LaunchSpecifications: [launch],
  };
  const [first = ""] = [1, 2, 3].map(
    () => simulator.call("RequestSpotFleet", { SpotFleetRequestConfig }).SpotFleetRequestId,
  );

  const one = await spotkeeper(["import", "web", first]);
  expect(one.stdout).toContain("echo hi");
  expect(one.stdout).not.toContain("allocation_strategy");
  expect(one.stderr).toMatch(/Deleting or replacing it (terminates|leaves) its instances/);
  expect((await spotkeeper(["get", "web", "--spec"])).stdout).toBe(one.stdout);

  expect((await spotkeeper(["import", "--all"], { terminal: true, stdin: "n\n" })).code).toBe(1);
  const rest = await spotkeeper(["import", "--all"]);
  const applied = await spotkeeper(["apply", "-", "--json"], { stdin: `${one.stdout}---\n${rest.stdout}` });
  expect(applied.json()).toMatchObject(Array(3).fill({ action: "none", changed: false, outcome: "active" }));
});
