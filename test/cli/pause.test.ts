import { cpSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startLocalStack } from "../../src/local/index.ts";
import { workspace } from "../files/workspace.ts";
import { fleet, OTHER_AMI } from "../support/fleets.ts";
import { type CliOptions, cli } from "./cli.ts";

async function start(dataDir?: string) {
  const timings = { activationMs: 0, launchMs: 0, modifyMs: 0, terminateMs: 0, pendingMs: 0, bootMs: 0 };
  const stack = await startLocalStack({ port: 0, ec2Port: 0, scanIntervalSeconds: 0, dataDir, simulator: { timings } });
  onTestFinished(stack.close);
  const spotkeeper = (argv: string[], options?: CliOptions) =>
    cli(argv, { env: { SPOTKEEPER_ENDPOINT: stack.url }, ...options });
  const apply = (specs: Record<string, object>) => spotkeeper(["apply", "-"], { stdin: fileOf(specs) });
  const idle = () => expect.poll(() => stack.cloud.workflows.running().length, { timeout: 120_000 }).toBe(0);
  const live = () => stack.simulator.fleets().filter(({ state }) => state === "active");
  return { stack, spotkeeper, apply, idle, live };
}

const fileOf = (specs: Record<string, object>) =>
  JSON.stringify(Object.entries(specs).map(([name, spec]) => ({ name, spec })));

test("a resource's pause says why, until it is resumed", async () => {
  const { spotkeeper, apply } = await start();
  await apply({ web: fleet() });
  const shown = async () => (await spotkeeper(["get", "web"])).stdout;
  await spotkeeper(["pause", "web", "--reason", "Debugging the kernel"]);
  await spotkeeper(["pause", "web"]);
  expect(await shown()).toContain("user/local paused it: Debugging the kernel");
  await spotkeeper(["pause", "web", "--reason", "Waiting for AWS"]);
  expect(await shown()).toContain("paused it: Waiting for AWS");
  expect((await spotkeeper(["history", "web"])).stdout).toMatch(/EC2: Debugging the kernel\n.*EC2: Waiting for AWS\n/s);
  expect((await spotkeeper(["pause", "web", "--reason", "x".repeat(501)])).stderr).toContain("at most 500");

  for (const command of ["resume", "pause"]) await spotkeeper([command, "web"]);
  expect(await shown()).not.toContain("Waiting for AWS");
});

test("several names are paused and resumed, and one that is unknown holds up no other", async () => {
  const { spotkeeper, apply } = await start();
  await apply({ web: fleet(), jobs: fleet() });
  const paused = await spotkeeper(["pause", "web", "typo", "jobs", "--json"]);
  expect([paused.code, paused.json()]).toMatchObject([
    1,
    [{ outcome: "paused" }, { name: "typo", outcome: "error" }, { outcome: "paused" }],
  ]);
  expect((await spotkeeper(["pause", "web", "--json"])).json()).toMatchObject({ name: "web", ok: true });
  const resumed = await spotkeeper(["resume", "web", "jobs", "--json"]);
  expect([resumed.code, resumed.json()]).toMatchObject([0, [{ outcome: "active" }, { outcome: "active" }]]);
});

test("every command tells of the stack's pause once, and resuming shows what it will do before it asks", async () => {
  const { spotkeeper, apply, idle, live } = await start();
  await apply({ web: fleet() });
  expect((await spotkeeper(["pause", "--all", "--reason", "outage\x1b[2J"])).code).toBe(0);
  const applied = await apply({ web: fleet({ target_capacity: 3 }) });
  expect([applied.code, applied.stdout]).toEqual([0, expect.stringContaining("after `spotkeeper resume --all`")]);
  for (const argv of [["list"], ["get", "web", "--json"], ["history", "web"], ["get", "typo"]]) {
    const { stderr } = await spotkeeper(argv);
    expect(stderr.match(/whole stack is paused, by arn:\S+ since \d{4}-\S+ Reason: outage\\/g)).toHaveLength(1);
  }

  expect((await spotkeeper(["pause", "web"])).stdout).toContain("resume fleet/web` and `spotkeeper resume --all");
  await spotkeeper(["resume", "web"]);
  const declined = await spotkeeper(["resume", "--all"], { terminal: true, stdin: "n\n" });
  expect([declined.code, declined.stdout]).toEqual([1, expect.stringContaining("target_capacity from 2 to 3")]);
  expect(live()).toMatchObject([{ targetCapacity: 2 }]);
  expect((await spotkeeper(["resume", "--all", "--json"])).json()).toMatchObject({
    paused: null,
    pending: [{ name: "web" }],
  });
  await idle();
  expect([live(), (await spotkeeper(["list"])).stderr]).toMatchObject([[{ targetCapacity: 3 }], ""]);
});

test.each([
  { argv: ["pause"], says: "one or more names" },
  { argv: ["pause", "web", "--all"], says: "takes no name" },
  { argv: ["resume", "web", "--dry-run"], says: "goes with --all" },
])("$argv is refused before any request", async ({ argv, says }) => {
  const { code, stderr } = await cli([...argv, "--endpoint", "http://127.0.0.1:9"]);
  expect([code, stderr]).toEqual([1, expect.stringContaining(says)]);
});

test("the runbook's restore keeps every fleet that runs, and brings none back", async () => {
  const today = { web: fleet({}, { ami: OTHER_AMI }), jobs: fleet({ target_capacity: 5 }) };
  const root = workspace({ "fleets/all.json": fileOf(today) });
  const [data, backup] = [join(root, "data"), join(root, "backup")];
  const before = await start(data);
  await before.apply({ web: fleet(), jobs: fleet(), "old-batch": fleet() });
  await before.idle();
  await before.stack.close();
  cpSync(join(data, "table"), backup, { recursive: true });

  const since = await start(data);
  const [{ resource }] = (await since.spotkeeper(["apply", "-", "--json"], { stdin: fileOf(today) })).json();
  await since.spotkeeper(["delete", "old-batch"]);
  await since.idle();
  const serving = since.live().map(({ id, targetCapacity }) => ({ id, targetCapacity }));
  await since.stack.close();
  rmSync(join(data, "table"), { recursive: true });
  cpSync(backup, join(data, "table"), { recursive: true });

  const { stack, spotkeeper, idle, live } = await start(data);
  await stack.scan();
  const [, script = ""] =
    /## Restoring the table.*?```sh\n(.*?)\n```/s.exec(readFileSync("docs/runbook.md", "utf8")) ?? [];
  const values: Record<string, string> = { '"$RUNNING_ID"': resource.status.id, "fleets/": join(root, "fleets") };
  const outputs = [];
  for (const line of script.split("\n"))
    outputs.push(
      await spotkeeper(
        line
          .split(" ")
          .slice(1)
          .map((word) => values[word] ?? word),
      ),
    );
  await idle();

  expect(outputs.map(({ code }) => code)).toEqual([0, 0, 0, 0, 0]);
  expect(outputs[0]?.stdout).toMatch(
    /jobs .*from 5 to 2.*old-batch .*Requests a new fleet.*web .*is running with the ownership tags/s,
  );
  expect(live()).toMatchObject(serving);
  expect(stack.simulator.calls.filter(({ action }) => /^(Request|Terminate)/.test(action))).toEqual([]);
  expect((await spotkeeper(["list", "--json"])).json()).toMatchObject([
    { name: "jobs", status: { phase: "active" } },
    { name: "web", status: { phase: "active", id: resource.status.id } },
  ]);
});
