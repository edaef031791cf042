import { expect, onTestFinished, test } from "vitest";
import { startLocalStack } from "../../src/local/index.ts";
import { fleet, OTHER_AMI } from "../support/fleets.ts";
import { BALANCED } from "../support/rollouts.ts";
import { cli } from "./cli.ts";

async function start() {
  const timings = {
    activationMs: 0,
    launchMs: 0,
    modifyMs: 0,
    terminateMs: 0,
    pendingMs: 0,
    bootMs: 0,
    targetHealthyMs: 0,
  };
  const stack = await startLocalStack({ port: 0, ec2Port: 0, scanIntervalSeconds: 0, simulator: { timings } });
  onTestFinished(stack.close);
  const spotkeeper = (line: string, stdin?: string) =>
    cli(line.split(" "), { env: { SPOTKEEPER_ENDPOINT: stack.url, NO_COLOR: "1" }, stdin });
  const apply = (spec: object) => spotkeeper("apply - --yes", JSON.stringify({ kind: "fleet", name: "web", spec }));
  return { ...stack, spotkeeper, apply };
}

test("explain, get and list lead with the same cause", async () => {
  const { spotkeeper, apply, simulator, scan } = await start();
  simulator.control.setQuotas({ spotVcpus: 2 });
  await apply(fleet());
  const cause = "QuotaReached: It has 1 of 2 units.";
  await expect
    .poll(async () => [await scan(), await spotkeeper("list")][1]?.stderr, { timeout: 60_000 })
    .toContain(`fleet/web  ${cause}`);
  expect((await spotkeeper("list")).stdout).toMatch(/web +fleet +short +1\/2 .*QuotaReached/);
  expect((await spotkeeper("get web")).stdout).toContain(`fleet/web: active, short\n  ${cause}`);
  const { stdout, code } = await spotkeeper("explain web");
  expect([code, stdout]).toEqual([
    0,
    expect.stringMatching(/QuotaReached.*\n +pools +m5.large\n +EC2 says +Max spot.*\n +to do +Raise the quota/),
  ]);
  expect((await spotkeeper("explain web --json")).json().causes).toMatchObject([{ reason: "QuotaReached" }]);
});

test("get finds an instance that has fallen ill", async () => {
  const { spotkeeper, apply, simulator } = await start();
  await apply(fleet(BALANCED));
  simulator.control.setTargetHealth("unhealthy");
  expect((await spotkeeper("get web")).stdout).toContain("fleet/web: active, unhealthy\n  Unhealthy: 2 of 2 instances");
});

test("a delete says what ends and what stays, and a dry run does no more", async () => {
  const { spotkeeper, apply, simulator } = await start();
  await apply(fleet({ terminate_instances_on_delete: false }));
  const kept = simulator
    .instances()
    .map(({ id }) => id)
    .sort();
  await apply(fleet({ terminate_instances_on_delete: false, target_capacity: 3 }, { ami: OTHER_AMI }));
  await apply(fleet({ target_capacity: 3 }, { ami: OTHER_AMI }));
  const running = () =>
    simulator
      .instances()
      .flatMap(({ id, state }) => (state === "running" ? id : []))
      .sort();

  expect((await spotkeeper("get web")).stdout).toContain("5 billed (2 of them left running by replaced fleets)");
  expect((await spotkeeper("delete web --dry-run")).stdout).toContain(
    "It terminates 3 instances, and leaves 2 instances running and billed.",
  );
  expect(running()).toHaveLength(5);
  const { left_running } = (await spotkeeper("delete web --yes --json")).json();
  expect([left_running.count, left_running.instance_ids.sort(), running()]).toEqual([2, kept, kept]);
});
