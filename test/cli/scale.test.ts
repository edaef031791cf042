import { expect, onTestFinished, test } from "vitest";
import type { Capacity } from "../../src/api/model.ts";
import { startLocalStack } from "../../src/local/index.ts";
import { mockServer, problem, resource } from "../client/mock-server.ts";
import { AMI, fleet, OTHER_AMI } from "../support/fleets.ts";
import { type CliOptions, cli } from "./cli.ts";

async function start() {
  const timings = { activationMs: 0, launchMs: 0, modifyMs: 0, terminateMs: 0, pendingMs: 0, bootMs: 0 };
  const stack = await startLocalStack({ port: 0, ec2Port: 0, scanIntervalSeconds: 0, simulator: { timings } });
  onTestFinished(stack.close);
  const spotkeeper = (line: string, options?: CliOptions) =>
    cli(line.split(" "), { env: { SPOTKEEPER_ENDPOINT: stack.url, NO_COLOR: "1" }, ...options });
  const withFile = (command: string, specs: Record<string, object>, kind = "fleet") =>
    spotkeeper(`${command} -`, {
      stdin: JSON.stringify(Object.entries(specs).map(([name, spec]) => ({ kind, name, spec }))),
    });
  const running = () => stack.simulator.instances().filter(({ state }) => state === "running").length;
  return { spotkeeper, withFile, running };
}

test("an override reaches EC2, shows wherever the fleet does, and is cleared", async () => {
  const { spotkeeper, withFile, running } = await start();
  await withFile("apply", { web: fleet() });
  const scaled = await spotkeeper("scale web 5 --for 2h --json");
  expect([scaled.code, running()]).toEqual([0, 5]);
  expect(scaled.json()).toMatchObject({ name: "web", outcome: "active", ok: true, resource: { generation: 1 } });
  const { by, at, until: exactly } = scaled.json().resource.status.capacity.override;
  expect(Date.parse(exactly) - Date.parse(at)).toBe(7_200_000);
  const until = `${exactly.slice(0, 19)}Z`;

  const plan = await withFile("plan", { web: fleet() });
  expect(plan.stdout).toMatch(/no changes\n {2}capacity: 5, set by an override/);
  for (const { stdout } of [plan, await spotkeeper("list"), await spotkeeper("get web")])
    expect(stdout).toContain(`5, set by ${by}, until ${until}`);
  expect((await spotkeeper("get web")).stdout).toContain(`2, set by the spec, from ${until}`);

  const cleared = await spotkeeper("scale web --clear");
  expect([cleared.code, cleared.stdout]).toEqual([0, expect.stringContaining("no override: 2, set by the spec")]);
  await expect.poll(running).toBe(2);
  expect((await spotkeeper("list")).stdout).not.toMatch(/override/i);
});

test("under NoTermination it says that instances stay, and 0 ends them", async () => {
  const { spotkeeper, withFile, running } = await start();
  await withFile("apply", { web: fleet({ target_capacity: 3, excess_capacity_termination_policy: "NoTermination" }) });
  expect((await spotkeeper("scale web 1")).stdout).toMatch(/billing:\n {2}fleet\/web {2}3 units for a target of 1/);
  expect(running()).toBe(3);
  const stopped = await spotkeeper("scale web 0");
  expect([stopped.code, stopped.stdout.includes("billing")]).toEqual([0, false]);
  await expect.poll(running).toBe(0);
});

test("--all 0 stops every fleet that it can, without asking, and names all that goes on billing", async () => {
  const { spotkeeper, withFile, running } = await start();
  const keeps = { terminate_instances_on_delete: false };
  await withFile("apply", { batch: fleet({ fleet_type: "request" }), held: fleet(), kept: fleet(keeps), web: fleet() });
  await withFile("apply", { kept: fleet(keeps, { ami: OTHER_AMI }) });
  await withFile("apply", { builder: { ami: AMI, instance_type: "m5.large" } }, "instance");
  await spotkeeper("pause held");

  const { code, stdout } = await spotkeeper("scale --all 0", { terminal: true });
  expect(code).toBe(1);
  expect(stdout.split("Still running and billing:\n")[1]?.trimEnd().split("\n")).toEqual([
    expect.stringMatching(/fleet\/batch +2 instances: it has not been scaled/),
    expect.stringMatching(/fleet\/held +2 instances: it is paused, until `spotkeeper resume fleet\/held`/),
    expect.stringMatching(/fleet\/kept +2 instances that replaced fleets left running/),
    expect.stringMatching(/instance\/builder +A single instance/),
  ]);
  await expect.poll(running).toBe(7);

  await spotkeeper("delete batch");
  expect((await spotkeeper("scale --all 0")).code).toBe(1);
  await spotkeeper("resume held");
  expect((await spotkeeper("scale --all 0")).code).toBe(0);
  const cleared = await spotkeeper("scale --all --clear --json");
  expect(cleared.json()).toMatchObject(["held", "kept", "web"].map((name) => ({ name, outcome: "active", ok: true })));
  expect((await spotkeeper("scale --all --clear")).stdout).toBe("No fleet has an override.\n");
});

test("--all with any other capacity asks first", async () => {
  const { spotkeeper, withFile, running } = await start();
  await withFile("apply", { web: fleet() });
  const declined = await spotkeeper("scale --all 9", { terminal: true, stdin: "n\n" });
  expect([declined.code, running()]).toEqual([1, 2]);
  expect((await spotkeeper("scale --all 3 --yes --json", { terminal: true })).json()).toMatchObject([{ ok: true }]);
});

const capacity = (fields: Partial<Capacity> = {}): Capacity => ({
  ...{ wanted: 2, source: "spec", running: 2, ready: null, changes_at: null, next: null, bounds: null, override: null },
  ...fields,
});
const override = { target_capacity: 0, by: "ann", at: "2030-01-01T00:00:00.000Z", until: null };
const stopped = capacity({ wanted: 0, running: 0, source: "override", override });
const serving = (target: number) => [{ id: "sfr-1", role: "serving" as const, state: "active", target, fulfilled: 0 }];
const failure = { generation: 2, reason: "InvalidAMIID.NotFound", message: "No such image.", retry_at: null };

test.each([
  ["a failed edit does not fail the scale", { phase: "failed", failure, fleets: serving(0) }, 0, "still failed"],
  ["a target that EC2 never took does", { phase: "failed", failure, fleets: serving(2) }, 1, "failed: Invalid"],
  ["so does one of an active fleet", { fleets: serving(2) }, 1, "EC2 has not taken it"],
  [
    "and so does someone else's override",
    { fleets: serving(0), capacity: { ...stopped, override: { ...override, by: "bob", at: "later" } } },
    1,
    "scaled again meanwhile; override 0, set by bob",
  ],
] as const)("%s", async (_, status, code, said) => {
  const { url } = await mockServer(({ method, url }) => {
    if (url.includes("/events")) return { body: { items: [], next: null } };
    return { body: resource({ capacity: stopped, ...(method === "POST" ? { phase: "updating" } : status) } as never) };
  });
  const result = await cli(["scale", "web", "0", "--endpoint", url]);
  expect([result.code, result.stdout]).toEqual([code, expect.stringContaining(said)]);
});

test("--all 0 passes over no fleet in silence: not an unreadable one, nor one of a stack without the route", async () => {
  const [old, gone, web] = ["old", "gone", "web"].map((name) => resource({}, { name }));
  const { url } = await mockServer(({ url }) => {
    if (url.startsWith("/fleets?")) return { body: { items: [gone, old, web], next: null, unreadable: ["newer"] } };
    if (url === "/fleets/web/scale") return { status: 202, body: web };
    return url === "/fleets/old" ? { body: old } : problem(url.startsWith("/fleets") ? 404 : 403);
  });
  const result = await cli(["scale", "--all", "0", "--no-wait", "--json", "--endpoint", url]);
  expect([result.code, result.json()]).toMatchObject([
    1,
    [
      { name: "old", outcome: "error", message: expect.stringContaining("upgrade the stack") },
      { name: "web", outcome: "submitted", ok: true },
      { name: "newer", outcome: "error", still_billing: [expect.any(String)] },
    ],
  ]);
  expect(result.stderr).toContain("Could not list the single instances");
});

test("get and list show an autoscaler's bounds, its next change, and running against wanted", async () => {
  const next = { source: "autoscaler", min_capacity: 0, max_capacity: 1 };
  const bounds = { min_capacity: 2, max_capacity: 9 };
  const shown = resource({
    capacity: capacity({ wanted: 6, running: 4, source: "autoscaler", bounds, next, changes_at: override.at }),
    conditions: [{ type: "Autoscaling", status: "False", reason: "AccessDenied", message: "Not allowed." }],
  });
  const { url } = await mockServer(({ url }) => ({
    body: url === "/fleets/web" ? shown : { items: [shown], next: null, orphans: [] },
  }));
  const flat = async (...argv: string[]) => (await cli([...argv, "--endpoint", url])).stdout.replace(/\s+/g, " ");
  expect(await flat("get", "web")).toContain(
    `capacity 4/6, set by the autoscaler bounds 2 to 9 next 0 to 1, set by the autoscaler, from ${override.at.slice(0, 19)}Z`,
  );
  expect(await flat("list", "--kind", "fleet")).toContain("web fleet active 4/6 2 sfr-1 NotAutoscaling");
});

test.each([
  ["", "Name a fleet"],
  ["web", "Give a fleet and a capacity"],
  ["0", "Give a fleet and a capacity"],
  ["--all", "Give a capacity"],
  ["--all web 0", "--all takes no name"],
  ["--all web --clear", "--all takes no name"],
  ["web jobs 0", "one fleet and one capacity"],
  ["web 2 --clear", "--clear takes no capacity"],
  ["web --clear --for 2h", "--for does not go with --clear"],
  ["web -1", '"-1" is not a capacity'],
  ["web 1.5", '"1.5" is not a capacity'],
  ["web 99999999999", "is not a capacity"],
  ["--all 0 --for 2", "such as 90m, 2h or 3d"],
  ["instance/builder 0", "delete instance/builder"],
  ["web.yaml 2", "not a file"],
])("`scale %s` is refused before any request", async (line, said) => {
  const { url, seen } = await mockServer(() => problem(500));
  const result = await cli(["scale", ...line.split(" ").filter(Boolean), "--json", "--endpoint", url]);
  expect([result.code, result.json().error, seen]).toEqual([1, expect.stringContaining(said), []]);
});
