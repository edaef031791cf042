import { expect, onTestFinished, test } from "vitest";
import type { Health } from "../../src/api/model.ts";
import { judgeHealth } from "../../src/cli/sets/readiness.ts";
import { startLocalStack } from "../../src/local/index.ts";
import { mockServer } from "../client/mock-server.ts";
import { fleetYaml, workspace } from "../files/workspace.ts";
import { AMI, fleet, OTHER_AMI } from "../support/fleets.ts";
import { BALANCED } from "../support/rollouts.ts";
import { type CliOptions, cli } from "./cli.ts";

async function start() {
  const timings = { activationMs: 0, launchMs: 0, modifyMs: 0, terminateMs: 0, pendingMs: 0, bootMs: 0 };
  const stack = await startLocalStack({ port: 0, ec2Port: 0, scanIntervalSeconds: 0, simulator: { timings } });
  onTestFinished(stack.close);
  const spotkeeper = (line: string, options?: CliOptions) =>
    cli(line.split(" "), { env: { SPOTKEEPER_ENDPOINT: stack.url, NO_COLOR: "1" }, ...options });
  const withFiles = (command: string, specs: Record<string, object>, options?: CliOptions) => {
    const files = Object.entries(specs).map(([name, spec]) => [`${name}.json`, JSON.stringify({ name, spec })]);
    return spotkeeper(`${command} ${workspace(Object.fromEntries(files))}`, options);
  };
  const phases = async () =>
    Object.fromEntries((await spotkeeper("list --json")).json().map(({ name, status }) => [name, status.phase]));
  return { simulator: stack.simulator, spotkeeper, withFiles, phases };
}

test("a member with no file is reported, and only --prune of its own set deletes it", async () => {
  const { spotkeeper, withFiles, phases } = await start();
  const web = fleet();
  await withFiles("apply", { web, loose: fleet() });
  await withFiles("apply --set theirs", { other: fleet() });
  const joining = await withFiles("plan --set ours --detailed-exitcode", { web });
  expect([joining.code, joining.stdout]).toEqual([2, expect.stringContaining("set: joins ours")]);
  await withFiles("apply --set ours --message First", { web, jobs: fleet() });
  expect((await spotkeeper("list")).stdout).toMatch(
    /loose +fleet +- +active.*\nother +fleet +theirs.*\nweb +fleet +ours/,
  );
  expect((await spotkeeper("get web")).stdout).toMatch(/set +ours\n +generation +1\n/);
  expect((await spotkeeper("history jobs")).stdout).toContain("    > First\n");
  expect((await withFiles("plan --set ours --detailed-exitcode", { web, jobs: fleet() })).code).toBe(0);

  const reported = await withFiles("plan --set ours --detailed-exitcode --json", { web });
  expect([reported.code, reported.json()]).toMatchObject([
    2,
    [{ name: "web" }, { name: "jobs", file: null, action: "none" }],
  ]);
  const kept = await withFiles("apply --set ours", { web });
  expect([kept.code, kept.stdout]).toEqual([0, expect.stringContaining("1 unchanged, 1 with no file")]);

  const stolen = await withFiles("apply --set ours --prune", { web, other: fleet({ target_capacity: 1 }) });
  expect([stolen.code, stolen.stderr]).toEqual([1, expect.stringContaining("--from-set theirs")]);
  for (const files of [{}, { "web.yaml": "" }, { "web.yaml": fleetYaml(), "jobs.yaml": "name: [" }])
    expect((await spotkeeper(`apply --set ours --prune ${workspace(files)}`)).code).toBe(1);
  expect(await phases()).toMatchObject({ jobs: "active" });

  const pruned = await withFiles("apply --set ours --prune --json", { web });
  expect([pruned.code, pruned.json()]).toMatchObject([
    0,
    [{ changed: false }, { name: "jobs", action: "delete", outcome: "deleted", changed: true, ok: true }],
  ]);
  expect(await phases()).toEqual({ loose: "active", other: "active", web: "active" });
});

test("in a rename the old fleet stays until the new one is healthy, however many runs that takes", async () => {
  const { simulator, withFiles, phases } = await start();
  await withFiles("apply --set ours", { old: fleet(BALANCED) });
  const renamed = { new: fleet(BALANCED, { ami: OTHER_AMI }) };
  const refill = simulator.control.emptyPools({ imageId: OTHER_AMI });
  const isHeld = async (options: string, specs: Record<string, object>, why: string) => {
    const { code, json } = await withFiles(`apply --set ours --prune --json ${options}`, specs);
    expect([code, json().at(-1)]).toMatchObject([
      1,
      { name: "old", outcome: "skipped", ok: false, message: expect.stringContaining(why) },
    ]);
  };

  await isHeld("--no-wait", renamed, "fleet/new is not ready");
  await expect.poll(phases, { timeout: 30_000 }).toMatchObject({ new: "active" });
  await isHeld("--timeout 1", renamed, "0 of the 2 units");
  await isHeld("--yes", { ...renamed, bad: fleet({}, { instance_type: "m5.enormous" }) }, "apply of fleet/bad");

  simulator.control.setTimings({ bootMs: 2500 });
  const ready = () => simulator.instances().filter((one) => one.ready).length;
  await expect.poll(ready, { timeout: 30_000 }).toBe(2);
  let least = 2;
  simulator.onChange(() => {
    least = Math.min(least, ready());
  });
  refill();
  const { code, stdout, stderr } = await withFiles("apply --set ours --prune", renamed);
  expect([code, least, await phases()]).toEqual([0, 2, { new: "active" }]);
  expect(stderr).toContain("The prune waits");
  expect(stdout).toContain("warning: Its instances are ended without being drained.");
});

test("a member that is moved, edited or paused after the plan is not pruned", async () => {
  const { spotkeeper, withFiles, phases } = await start();
  const empty = fleet({ target_capacity: 0 });
  await withFiles("apply --set ours", { web: empty, moved: empty, edited: empty, paused: empty });
  const beforeAnswer = async () => {
    await withFiles("apply --set theirs --from-set ours", { moved: empty });
    await withFiles("apply", { edited: { ...empty, tags: { still: "needed" } } });
    await spotkeeper("pause paused");
  };
  const asked = { terminal: true, stdin: "y\n", beforeAnswer };
  const { code, stdout } = await withFiles("apply --set ours --prune", { web: empty }, asked);
  expect([code, stdout.match(/not pruned: .*/g)]).toEqual([
    1,
    ["changed after this plan", "not in the set ours", "is paused"].map((why) => expect.stringContaining(why)),
  ]);
  expect(Object.values(await phases())).toEqual(Array(4).fill("active"));
});

test("prevent_destroy stops a delete, a prune and an instance's replacement before anything is sent", async () => {
  const { spotkeeper, withFiles, phases } = await start();
  const box = (ami: string) => ({
    stdin: `kind: instance\nname: db\nspec:\n  ami: ${ami}\n  instance_type: m5.large\n  prevent_destroy: true\n`,
  });
  await spotkeeper("apply - --set ours", box(AMI));
  const refusals = [
    await spotkeeper("delete instance/db"),
    await withFiles("apply --set ours --prune", { web: fleet() }),
    await spotkeeper("plan -", box(OTHER_AMI)),
  ];
  expect(refusals).toMatchObject(Array(3).fill({ code: 1, stderr: expect.stringContaining("prevent_destroy") }));
  expect(refusals[2]?.stderr).toMatch(/<stdin>:6.*changing ami would replace it/);
  expect(await phases()).toEqual({ db: "active" });
});

test.each([
  [["apply", "--prune"], "--prune needs --set"],
  [["apply", "--prune", "--set", ""], "not a set's name"],
  [["plan", "--from-set", "a b"], "not a set's name"],
  [["apply", "--message", "x".repeat(501)], "at most 500"],
  [["plan", "--format", "markdown", "--json"], "Choose one"],
  [["apply", "--set", "ours"], "too old"],
  [["apply", "--message", "Why"], "too old"],
])("%j is refused, and writes nothing", async (argv, why) => {
  const { url, seen } = await mockServer(() => ({ body: { action: "create", changes: [], notes: [] } }));
  const { code, stderr } = await cli([...argv, "-", "--endpoint", url], { stdin: fleetYaml() });
  expect([code, stderr]).toEqual([1, expect.stringContaining(why)]);
  expect(seen.filter((request) => !request.url.includes("/plan"))).toEqual([]);
});

const HEALTH: Health = {
  generation: 1,
  obstacle: null,
  floor: 2,
  healthy: ["i-1", "i-2"].map((id) => ({ id, units: 1 })),
  problems: [],
  warmup_seconds: 0,
  ready_timeout_seconds: 600,
};
const only = (...ids: string[]) => ({ healthy: ids.map((id) => ({ id, units: 1 })) });
const WARM = { warmup_seconds: 60 };

test.each<{ when: string; reads: [seconds: number, Partial<Health>][]; want: string }>([
  { when: "the floor is healthy", reads: [[0, {}]], want: "ready" },
  { when: "it is short", reads: [[0, only("i-1")]], want: "waits" },
  { when: "it is still short at ready_timeout", reads: [[600, only("i-1")]], want: "gives up" },
  { when: "it has another generation", reads: [[0, { generation: 2 }]], want: "gives up" },
  { when: "it is still at work", reads: [[0, { obstacle: { message: "", lasting: false } }]], want: "waits" },
  { when: "an alarm fires", reads: [[0, { obstacle: { message: "", lasting: true } }]], want: "gives up" },
  {
    when: "it is warming up",
    reads: [
      [0, WARM],
      [59, WARM],
    ],
    want: "waits",
  },
  {
    when: "it has warmed up",
    reads: [
      [0, WARM],
      [60, WARM],
    ],
    want: "ready",
  },
  {
    when: "one relapsed",
    reads: [
      [0, WARM],
      [30, { ...WARM, ...only("i-1") }],
      [60, WARM],
    ],
    want: "waits",
  },
  {
    when: "one was replaced",
    reads: [
      [0, WARM],
      [60, { ...WARM, ...only("i-1", "i-3") }],
    ],
    want: "waits",
  },
])("the prune's verdict is '$want' when $when", ({ reads, want }) => {
  const { unready } = reads.reduce<ReturnType<typeof judgeHealth>>(
    (last, [seconds, read]) => judgeHealth({ ...HEALTH, ...read }, 1, last.healthySince, seconds * 1000),
    { healthySince: new Map() },
  );
  expect(unready ? (unready.isFinal ? "gives up" : "waits") : "ready").toBe(want);
});
