import { expect, onTestFinished, test, vi } from "vitest";
import { Spotkeeper } from "../../src/client/client.ts";
import { serve } from "../../src/local/http.ts";
import { startLocalStack } from "../../src/local/index.ts";
import { SIMULATOR_HEADER } from "../../src/local/simulator-header.ts";
import { BALANCED, fleetConfig } from "../simulator/harness.ts";
import { AMI, fleet } from "../support/fleets.ts";
import { cli } from "./cli.ts";

const AT_ONCE = { activationMs: 0, launchMs: 0, modifyMs: 0, pendingMs: 0, bootMs: 0, targetHealthyMs: 0 };

async function start() {
  const timings = { ...AT_ONCE, interruptionNoticeMs: 120_000 };
  const stack = await startLocalStack({ port: 0, ec2Port: 0, scanIntervalSeconds: 0, simulator: { timings } });
  onTestFinished(stack.close);
  const { simulator } = stack;
  return {
    simulator,
    url: stack.url,
    sim: (line: string) => cli(["sim", ...line.split(" ")], { env: { SPOTKEEPER_ENDPOINT: stack.url } }),
    /** Requests an unmanaged fleet of two, and gives the readiness of its instances. */
    launch(ImageId = AMI) {
      const config = fleetConfig({ ...BALANCED, LaunchSpecifications: [{ ImageId, InstanceType: "m5.large" }] });
      const id = simulator.call("RequestSpotFleet", { SpotFleetRequestConfig: config }).SpotFleetRequestId;
      return () => simulator.instances().flatMap(({ fleetId, ready }) => (fleetId === id ? [ready] : []));
    },
  };
}

test("many interrupted instances are counted, not named", async () => {
  const { sim, simulator } = await start();
  const config = fleetConfig({ TargetCapacity: 11 });
  simulator.call("RequestSpotFleet", { SpotFleetRequestConfig: config });
  const ids = simulator.instances().map(({ id }) => id);
  expect((await sim(`interrupt ${ids.join(" ")}`)).stdout).toContain("notice to 11 instances.");
});

test("instances are listed and interrupted by a resource's name, or by id", async () => {
  const { sim, url, simulator, launch } = await start();
  launch();
  const client = new Spotkeeper({ endpoint: url });
  const put = async (path: string, spec: object) => {
    const response = await fetch(url + path, {
      method: "PUT",
      body: JSON.stringify(spec),
      headers: { "content-type": "application/json" },
    });
    expect(response.ok).toBe(true);
  };
  await put("/fleets/web", fleet({ target_capacity: 4 }, { user_data: "secret" }));
  await put("/instances/builder", { ami: AMI, instance_type: "c5.large" });
  for (const [kind, name] of [
    ["fleet", "web"],
    ["instance", "builder"],
  ] as const) {
    await client.waitUntilSettled((await client.of(kind).get(name)).resource);
  }
  expect((await sim("instances")).stdout.match(/ running +yes /g)).toHaveLength(7);
  expect((await sim("instances instance/builder --json")).json()).toMatchObject([{ instanceType: "c5.large" }]);
  expect((await sim("instances web --json")).stdout).not.toContain("userData");

  const noticed = () => simulator.instances().flatMap(({ id, noticed }) => (noticed ? id : []));
  expect((await sim("interrupt web --count 2 --json")).json()).toMatchObject({ instance_ids: noticed() });
  expect(await sim("interrupt web --count 3")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("2 Spot instances left"),
  });
  const stranger = simulator.instances()[0]?.id;
  expect((await sim(`interrupt ${stranger} i-0123456789abcdef0`)).stderr).toContain("no instance i-0123456789abcdef0");
  expect(noticed()).toHaveLength(2);
  await sim("interrupt web --all");
  expect(noticed()).not.toContain(stranger);
  await sim(`interrupt ${stranger}`);
  expect(noticed()).toHaveLength(5);
});

test.each([
  { hurt: "empty-pools --type m5.large", during: [], undo: "refill-pools" },
  { hurt: "quota 2", during: [true], undo: "quota none" },
  { hurt: "health unhealthy", during: [false, false], undo: "health auto" },
  { hurt: "timings bootMs=600000 pendingMs=0", during: [false, false], undo: "reset" },
])("`$hurt` holds a fleet back until `$undo`", async ({ hurt, during, undo }) => {
  const { sim, launch } = await start();
  expect((await sim(hurt)).code).toBe(0);
  const readiness = launch();
  expect(readiness()).toEqual(during);
  await sim(undo);
  expect(readiness()).toEqual([true, true]);
});

test("one instance is made unhealthy, and `health auto` undoes that too", async () => {
  const { sim, launch, simulator } = await start();
  const readiness = launch();
  await sim(`health unhealthy ${simulator.instances()[1]?.id}`);
  expect(readiness()).toEqual([true, false]);
  await sim("health auto");
  expect(readiness()).toEqual([true, true]);
});

test("an image is spoilt and mended, and an alarm is set", async () => {
  const { sim, launch, simulator } = await start();
  expect((await sim(`spoil ${AMI}`)).stdout).toContain("will fail health checks");
  const bad = launch();
  await sim(`mend ${AMI}`);
  expect([bad(), launch()()]).toEqual([
    [false, false],
    [true, true],
  ]);
  await sim("spoil ami-0b --dies-after 0.2");
  launch("ami-0b");
  await expect.poll(() => simulator.instances().map(({ endedBy }) => endedBy), { timeout: 10_000 }).toContain("crash");
  await sim("alarm site ALARM --composite");
  expect(simulator.call("DescribeAlarms", { AlarmTypes: ["CompositeAlarm"] }).CompositeAlarms).toMatchObject([
    { AlarmName: "site", StateValue: "ALARM" },
  ]);
});

test.each([
  ["timings boot=5", "The names are activationMs"],
  ["spoil web", "expected an image id"],
  ["quota lots", "whole number"],
  ["alarm errors red", "Allowed choices"],
  ["interrupt nothing", "nothing"],
])("`sim %s` is refused with the reason", async (line, reason) => {
  const { sim } = await start();
  const { code, json } = await sim(`${line} --json`);
  expect([code, json().error]).toEqual([1, expect.stringContaining(reason)]);
});

test.each(["https://api.example.test", "http://127.0.0.1.example.test", "", "4590"])(
  'the endpoint "%s" is refused before anything is sent',
  async (endpoint) => {
    const fetched = vi.spyOn(globalThis, "fetch").mockRejectedValue(new Error("Nothing may be sent."));
    onTestFinished(() => fetched.mockRestore());
    expect((await cli(["sim", "reset", "--endpoint", endpoint])).stderr).toContain("only on a local stack");
    expect(fetched).not.toHaveBeenCalled();
  },
);

test("a simulator that is said to be elsewhere is not called", async () => {
  const answer = new Response(null, { headers: { [SIMULATOR_HEADER]: "http://simulator.example.test" } });
  const fetched = vi.spyOn(globalThis, "fetch").mockResolvedValue(answer);
  onTestFinished(() => fetched.mockRestore());
  expect((await cli(["sim", "reset"])).stderr).toContain("not a simulator of ours");
  expect(fetched.mock.calls.map(([url]) => String(url))).toEqual(["http://127.0.0.1:4590/"]);
});

test("a stack with no simulator, and one that has stopped, are told apart", async () => {
  const server = await serve(0, (_request, _body, response) => void response.end());
  const reset = () => cli(["sim", "reset", "--endpoint", server.url]);
  expect((await reset()).stderr).toContain("has no simulator");
  await server.close();
  expect((await reset()).stderr).toContain("Start a local stack");
});

test("a load and a metric reach the alarms that watch them", async () => {
  const { sim, simulator, launch } = await start();
  launch();
  const id = simulator.fleets()[0]?.id;
  for (const [Namespace, MetricName] of [
    ["AWS/EC2Spot", "CPUUtilization"],
    ["Jobs", "Depth"],
  ]) {
    simulator.call("PutMetricAlarm", {
      AlarmName: MetricName,
      Namespace,
      MetricName,
      Dimensions: [{ Name: "FleetRequestId", Value: id }],
      Statistic: "Average",
      Period: 60,
      EvaluationPeriods: 1,
      ComparisonOperator: "GreaterThanThreshold",
      Threshold: 1,
    });
  }
  const values = () => simulator.control.scaling().alarms.map(({ value }) => value);
  await sim(`load ${id} 1.5`);
  await sim("metric Jobs Depth 40");
  expect(values()).toEqual([75, 40]);
  await sim(`load ${id} none`);
  await sim("metric Jobs Depth none");
  expect(values()).toEqual([undefined, undefined]);
  expect(await sim("load wbe 3")).toMatchObject({ code: 1, stderr: expect.stringContaining("wbe") });
  expect((await sim(`load ${id} lots`)).stderr).toContain("must be a number");
});
