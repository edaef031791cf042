import { readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { type LocalStackOptions, startLocalStack } from "../../src/local/index.ts";
import { fleetYaml, workspace } from "../files/workspace.ts";
import { type CliOptions, cli } from "./cli.ts";

const [FIRST, SECOND] = ["ami-000000000000000a1", "ami-000000000000000a2"];
const golden = (name: string) => fleetYaml({ name, capacity: "0", ami: "resolve:ssm:/golden" });

async function start(options: LocalStackOptions = {}) {
  const simulator = { timings: { activationMs: 0, launchMs: 0, modifyMs: 0, terminateMs: 0 } };
  const stack = await startLocalStack({ port: 0, ec2Port: 0, scanIntervalSeconds: 0, simulator, ...options });
  onTestFinished(stack.close);
  const env = { SPOTKEEPER_ENDPOINT: stack.url };
  const pools = () =>
    stack.simulator
      .fleets()
      .flatMap(({ state, config }) => (state === "active" ? [config.LaunchSpecifications ?? []] : []));
  return {
    simulator: stack.simulator,
    pools,
    images: () => pools().map(([pool]) => pool?.ImageId),
    spotkeeper: (argv: string[], more?: CliOptions) => cli(argv, { env, ...more }),
  };
}

test("apply submits the image that it showed, though the parameter moves while it asks", async () => {
  const { spotkeeper, images } = await start();
  const point = (ami: string) => spotkeeper(["sim", "parameter", "/golden", ami]);
  const directory = workspace({ "web.yaml": golden("web") });
  await point(FIRST);
  const asked = { terminal: true, stdin: "yes\n", beforeAnswer: () => point(SECOND) };
  const applied = await spotkeeper(["apply", directory], asked);
  expect([applied.code, applied.stdout]).toEqual([0, expect.stringContaining(`/golden gives ${FIRST}`)]);
  expect(images()).toEqual([FIRST]);
  expect((await spotkeeper(["get", "web", "--spec"])).stdout).toContain(`ami: ${FIRST}`);

  const later = await spotkeeper(["plan", directory, "--detailed-exitcode"]);
  expect([later.code, later.stdout]).toEqual([2, expect.stringContaining(`/golden now gives ${SECOND}`)]);
  const again = await spotkeeper(["apply", directory], { ...asked, beforeAnswer: () => point("none") });
  expect([again.code, images()]).toEqual([0, [SECOND]]);
});

test("files that share a parameter get one image, though it moves after every read", async () => {
  const { spotkeeper, simulator, images } = await start({
    aroundCall: (call, run) =>
      run().finally(() => call.service === "ssm" && simulator.control.setParameter("/golden", SECOND)),
  });
  const names = ["a", "b", "c", "d"];
  const directory = workspace(Object.fromEntries(names.map((name) => [`${name}.yaml`, golden(name)])));
  simulator.control.setParameter("/golden", FIRST);
  expect((await spotkeeper(["apply", directory, "--set", "all"])).code).toBe(0);
  expect(images()).toEqual(names.map(() => FIRST));
  expect(simulator.calls.filter(({ action }) => action === "GetParameter")).toHaveLength(1);
});

test("a missing parameter is reported at its line in each file, and nothing is applied", async () => {
  const { spotkeeper } = await start();
  const directory = workspace({ "a.yaml": golden("a"), "b.yaml": golden("b"), "c.yaml": fleetYaml() });
  expect((await spotkeeper(["validate", directory])).code).toBe(0);
  const refused = await spotkeeper(["apply", directory, "--json"]);
  const fault = { line: 6, message: expect.stringContaining("/golden does not exist") };
  expect([refused.code, refused.json().errors]).toMatchObject([1, [fault, fault]]);
  expect((await spotkeeper(["list", "--json"])).json()).toEqual([]);
});

test("one example of under 40 lines runs 8 types in 3 zones for 3 environments", async () => {
  const { spotkeeper, pools } = await start();
  const file = "examples/environments.yaml";
  expect(readFileSync(file, "utf8").split("\n").length).toBeLessThan(40);
  for (const env of ["dev", "staging", "prod"]) {
    const values = env === "dev" ? [] : ["--var-file", `examples/environments/${env}.vars.yaml`];
    expect((await spotkeeper(["apply", file, ...values, "--json"])).json()).toMatchObject([
      { name: `api-${env}`, action: "create", warnings: [], outcome: "active" },
    ]);
    expect((await spotkeeper(["plan", file, ...values, "--detailed-exitcode"])).code).toBe(0);
  }
  const kinds = (values: unknown[]) => new Set(values).size;
  // The simulator's subnets are in the zone of their last letter.
  const shapes = pools().map((all) => [
    all.length,
    kinds(all.map(({ InstanceType }) => InstanceType)),
    kinds(all.map(({ SubnetId }) => SubnetId?.at(-1))),
  ]);
  expect(shapes).toEqual(Array(3).fill([24, 8, 3]));
  expect(kinds(pools().flatMap((all) => all.map(({ SubnetId }) => SubnetId)))).toBe(9);
});
