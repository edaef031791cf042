import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { PassThrough } from "node:stream";
import { text } from "node:stream/consumers";
import { Command } from "commander";
import { expect, test } from "vitest";
import type { Plan } from "../../src/api/model.ts";
import { declareCommands } from "../../src/cli/program.ts";
import { Terminal } from "../../src/cli/terminal.ts";
import { mockServer, problem, resource } from "../client/mock-server.ts";
import { fleetYaml, workspace } from "../files/workspace.ts";
import { cli } from "./cli.ts";

const program = new Command();
declareCommands(program, async () => undefined);
const commands = program.commands.map((command) => command.name());

const plan = (rest: Partial<Plan> = {}): Plan => ({
  action: "none",
  changes: [],
  notes: [],
  cost: { from: { hourly_usd: 0.1 }, to: { hourly_usd: 0.1 } },
  etag: '"2"',
  ...rest,
});

test.each(commands)("%s has an example in its help, and it and its options are in the manual", async (name) => {
  const { code, stdout } = await cli([name, "--help"]);
  expect([code, stdout]).toEqual([0, expect.stringContaining(`Examples:\n  spotkeeper ${name}`)]);
  const manual = readFileSync(
    new URL(`../../docs/${name === "deploy" ? "deploy" : "cli"}.md`, import.meta.url),
    "utf8",
  );
  for (const word of [
    name === "deploy" ? "spotkeeper deploy" : `\`${name}`,
    ...(program.commands[commands.indexOf(name)]?.options.map(({ long }) => long) ?? []),
  ]) {
    expect(manual).toContain(word);
  }
});

test.each([
  [["--json"], "Name a command"],
  [["--json", "aply"], "Did you mean apply?"],
  [["plan", "--json"], "missing required argument"],
  [["rollback", "web", "--to", "two", "--json"], "whole number"],
  [["get", "instance/web", "--kind", "fleet", "--json"], "contradicts"],
  [["delete", "web.yaml", "--json"], "not a file"],
  [["list", "--endpoint", "", "--json"], "plain URL"],
  [["import", "web", "--json"], "a name and an id"],
  [["convert", "main.tf", "--var", "ami", "--json"], "NAME=VALUE"],
])("%j fails with one JSON value", async (argv, says) => {
  const { code, json } = await cli(argv);
  expect([code, json()]).toEqual([1, { error: expect.stringContaining(says), errors: [] }]);
});

test("one invalid file keeps every file from being sent", async () => {
  const { url, seen } = await mockServer(() => ({ body: plan() }));
  const directory = workspace({ "a.yaml": fleetYaml(), "b.yaml": fleetYaml({ name: "b", capacity: "many" }) });
  const { code, json } = await cli(["--endpoint", url, "apply", directory, "--json"]);
  expect([code, seen]).toEqual([1, []]);
  expect(json().errors).toMatchObject([{ file: join(directory, "b.yaml"), line: 4, path: "spec.target_capacity" }]);
});

test("a fault that only the API sees is placed in the file too", async () => {
  const { url } = await mockServer(() =>
    problem(422, [{ path: "launch_specification[0].instance_type", message: "no" }]),
  );
  const { stderr } = await cli(["plan", "-", "--endpoint", url], { stdin: fleetYaml() });
  expect(stderr).toContain("<stdin>:7: spec.launch_specification[0].instance_type: no");
});

test.each([
  { from: 0.1, to: 0.25, shown: "$0.1000/h -> $0.2500/h, +$0.1500/h" },
  { from: 0.25, to: 0, shown: "$0.2500/h -> $0.0000/h, -$0.2500/h" },
  { from: 0.1, to: null, shown: "$0.1000/h -> unknown" },
])("a plan shows its cost as $shown", async ({ from, to, shown }) => {
  const changes: Plan["changes"] = [
    { path: "spot_price", from: "1", to: "2", forces_replacement: true, class: "replace" },
  ];
  const cost = { from: { hourly_usd: from }, to: { hourly_usd: to } };
  const { url } = await mockServer(() => ({ body: plan({ action: "replace", changes, cost, notes: ["Mind this."] }) }));
  const { stdout } = await cli(["plan", "-", "--endpoint", url], { stdin: fleetYaml() });
  expect(stdout).toContain(
    `fleet/web: replace\n  ~ spot_price: "1" -> "2"  (forces replacement)\n  note: Mind this.\n  cost: ${shown}\n`,
  );
});

test("a taint goes ahead for a caller who may not plan", async () => {
  const { url, seen } = await mockServer(({ url }) => (url.includes("/plan") ? problem(403) : { body: resource() }));
  const { code, stdout } = await cli(["taint", "web", "--no-wait", "--endpoint", url]);
  expect([code, stdout, seen.at(-1)?.url]).toEqual([0, expect.stringContaining("Could not plan"), "/fleets/web/taint"]);
});

test.each([
  { etag: '"2"', header: { "if-match": '"2"' } },
  { etag: null, header: { "if-none-match": "*" } },
])("apply sends its PUT with $header even when the plan is empty", async ({ etag, header }) => {
  const { url, seen } = await mockServer(({ method }) => ({ body: method === "POST" ? plan({ etag }) : resource() }));
  const { stdout } = await cli(["apply", "-", "--no-wait", "--endpoint", url], { stdin: fleetYaml() });
  expect(seen.at(-1)).toMatchObject({ method: "PUT", headers: header });
  expect(stdout).toContain("nothing changed");
});

test.each([
  { outcome: "superseded", later: { body: resource({}, { generation: 3 }) } },
  { outcome: "deleted", later: problem(404) },
])("apply stops and exits 1 when its change is $outcome", async ({ outcome, later }) => {
  const { url } = await mockServer(({ method, url }) => {
    if (method === "GET") return url.includes("/events") ? problem(404) : later;
    return method === "POST" ? { body: plan() } : { status: 202, body: resource({ phase: "pending" }) };
  });
  const { code, json } = await cli(["apply", "-", "--json", "--endpoint", url], { stdin: fleetYaml() });
  expect([code, json()]).toMatchObject([1, [{ outcome, ok: false }]]);
});

test("control characters stay text, and colour needs a terminal without NO_COLOR", async () => {
  const message = "a\x1b[2J\r\nb\x9b\u202e";
  const body = resource({ conditions: [{ type: "Ready", status: "False", reason: "Error", message }] });
  const argv = ["get", "web", "--endpoint", (await mockServer(() => ({ body }))).url];
  const plain = await cli(argv);
  expect(plain.stdout).toContain(String.raw`a\u001b[2J\r\nb\u009b\u202e`);
  expect(plain.stdout).not.toContain("\x1b");
  expect((await cli(argv, { terminal: true })).stdout).toContain("\x1b[32mactive");
  expect((await cli(argv, { terminal: true, env: { NO_COLOR: "1" } })).stdout).toBe(plain.stdout);
  const json = await cli([...argv, "--json"]);
  expect([json.json(), json.stdout.includes("\x9b")]).toEqual([body, false]);
});

test("a refusal with one fault is said once", async () => {
  const { url } = await mockServer(() => problem(404, [{ path: "", message: "Refused with 404." }]));
  expect((await cli(["get", "web", "--endpoint", url])).stderr).toBe("error: Refused with 404.\n");
});

test("list warns of orphans on stderr", async () => {
  const orphans = [{ id: "sfr-9", name: "old", state: "active" }];
  const { url } = await mockServer(() => ({ body: { items: [], next: null, orphans } }));
  const { json, stderr } = await cli(["list", "--json"], { env: { SPOTKEEPER_ENDPOINT: url } });
  expect([json(), stderr]).toEqual([[], expect.stringContaining("sfr-9 (active) is an orphan")]);
});

test("a reader that leaves early causes no error", async () => {
  const child = spawn(process.execPath, ["--import", "tsx", "src/cli/main.ts", "validate", "examples/web.yaml"]);
  child.stdout.destroy();
  expect(await Promise.all([text(child.stderr), once(child, "exit")])).toEqual(["", [0, null]]);
});

const cliJson = (capacity: unknown) =>
  JSON.stringify({
    IamFleetRole: "arn:aws:iam::111122223333:role/fleet",
    TargetCapacity: capacity,
    LaunchSpecifications: [{ ImageId: "ami-000000000000000a1", InstanceType: "m5.large" }],
  });

test("what convert prints, as YAML or JSON, is valid input", async () => {
  const source = join(workspace({ "config.json": cliJson(2) }), "config.json");
  for (const format of [[], ["--json"]]) {
    const { stdout } = await cli(["convert", source, "--name", "web", ...format]);
    expect((await cli(["validate", "-", "--json"], { stdin: stdout })).json()).toMatchObject([
      { kind: "fleet", name: "web" },
    ]);
  }
});

test("convert writes nothing when there is a problem, and overwrites only when forced", async () => {
  const directory = workspace({ "good.json": cliJson(2), "bad.json": cliJson("many"), "out/web.yaml": "mine" });
  const convert = (file: string, name: string, ...more: string[]) =>
    cli(["convert", join(directory, file), "--name", name, "--out", join(directory, "out"), ...more]);
  const saved = () => readFileSync(join(directory, "out/web.yaml"), "utf8");

  expect([(await convert("bad.json", "bad")).code, existsSync(join(directory, "out/bad.yaml"))]).toEqual([1, false]);
  expect([(await convert("good.json", "web")).code, saved()]).toEqual([1, "mine"]);
  expect([(await convert("good.json", "web", "--force")).code, saved()]).toEqual([
    0,
    expect.stringContaining("target_capacity: 2"),
  ]);
});

test.each([0, 50, 51, 100])("a list of %i is the same JSON however many writes it takes", (length) => {
  const stdout = new PassThrough();
  const list = Array.from({ length }, (_, index) => ({ index, nested: [index] }));
  new Terminal({ stdin: stdout, stdout, stderr: stdout, env: {} }, true).result(list, []);
  expect(String(stdout.read())).toBe(`${JSON.stringify(list, null, 2)}\n`);
});
