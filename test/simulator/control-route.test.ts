import { request } from "node:http";
import { text } from "node:stream/consumers";
import fc from "fast-check";
import { expect, test } from "vitest";
import { DEFAULT_BEHAVIOUR } from "../../src/simulator/settings.ts";
import { AMI, BALANCED, start } from "./harness.ts";

function send(url: string, body = "", headers: Record<string, string> = {}, method = "POST") {
  return new Promise<{ status?: number; body: unknown }>((resolve, reject) => {
    request(url, { method, headers }, (response) =>
      text(response).then((answer) => resolve({ status: response.statusCode, body: JSON.parse(answer) }), reject),
    )
      .on("error", reject)
      .end(body);
  });
}

async function remote(options?: Parameters<typeof start>[0]) {
  const account = await start(options);
  const turn = (dial: string, ...args: unknown[]) => send(`${account.url}/control/${dial}`, JSON.stringify(args));
  return { ...account, turn };
}

test("dials are turned with a list of arguments, and the views give the truth", async () => {
  const { turn, url, launch, simulator } = await remote();
  expect(await turn("registerImage", AMI, { fails: "status-checks" })).toEqual({ status: 200, body: { ok: true } });
  const id = await launch();
  expect((await turn("instances")).body).toMatchObject([{ fleetId: id, state: "running", ready: false }, {}]);
  expect((await send(`${url}/control/fleets`, "", {}, "GET")).body).toMatchObject([
    { id, config: { TargetCapacity: 2 } },
  ]);
  await turn("interrupt", simulator.instances()[0]?.id);
  expect(simulator.instances().map(({ noticed }) => noticed)).toEqual([true, false]);
});

test("null leaves an argument out, and lifts a limit", async () => {
  const { turn, launch, describe } = await remote({ quotas: { spotVcpus: 2 } });
  expect((await turn("release", null)).status).toBe(200);
  expect((await turn("setBehaviour", DEFAULT_BEHAVIOUR)).status).toBe(200);
  const id = await launch();
  await turn("setQuotas", { spotVcpus: { g: null } });
  expect(await describe(id)).toMatchObject({ FulfilledCapacity: 1 });
  await turn("setQuotas", { spotVcpus: { standard: null } });
  expect(await describe(id)).toMatchObject({ FulfilledCapacity: 2 });
});

test.each([
  ["explode", "[]", 'no dial "explode". These exist: setTimings'],
  ["constructor", "[]", "no dial"],
  ["", "", "no dial"],
  ["setTimings", "{", "JSON list"],
  ["setTimings", '{"bootMs":1}', "JSON list"],
  ["setTimings", "[]", "setTimings: "],
  ["setTimings", '[{"bootMS":1}]', 'argument 1: Unrecognized key: "bootMS"'],
  ["setTimings", '[{"bootMs":-1}]', "argument 1, bootMs"],
  ["setBehaviour", '[{"overQuota":true}]', "overQuota"],
  ["setQuotas", '[{"spotVcpus":{"m":4}}]', "spotVcpus"],
  ["registerImage", `["${AMI}",{"fails":"boot"}]`, "argument 2, fails"],
  ["addFault", '[{"action":"RunInstances"}]', "simulated action"],
  ["addFault", '[{"status":7}]', "status"],
  ["refillPools", "[1]", "the list of arguments"],
  ["instances", "[1]", "no arguments"],
  ["interrupt", '["i-0a"]', "i-0a is not a running Spot instance"],
  ["vanish", '["sfr-1"]', "no fleet sfr-1"],
])("/control/%s with %s is a 400 that says why", async (dial, body, why) => {
  const { url } = await start();
  expect(await send(`${url}/control/${dial}`, body)).toEqual({
    status: 400,
    body: { error: expect.stringContaining(why) },
  });
});

test("no arguments make any dial fail with more than a 400", async () => {
  const { turn, launch, control, pass } = await remote();
  await launch();
  const call = fc.tuple(
    fc.constantFrom(...Object.keys(control)),
    fc.array(fc.jsonValue({ maxDepth: 2 }), { maxLength: 3 }),
  );
  for (const [dial, args] of fc.sample(call, { seed: 1, numRuns: 500 })) {
    expect([200, 400], `${dial} ${JSON.stringify(args)}`).toContain((await turn(dial, ...args)).status);
    pass(100);
  }
});

test.each<{ from: string; headers: Record<string, string>; method?: string; status: number }>([
  { from: "a foreign Host", headers: { host: "example.test" }, status: 403 },
  { from: "a foreign Origin", headers: { origin: "https://example.test" }, status: 403 },
  { from: "a GET", headers: {}, method: "GET", status: 405 },
])("$from turns no dial", async ({ headers, method, status }) => {
  const { url, launch, describe } = await start();
  expect((await send(`${url}/control/emptyPools`, "", headers, method)).status).toBe(status);
  expect(await describe(await launch())).toMatchObject({ activity: "fulfilled" });
});

test("a foreign Host reads no view", async () => {
  const { url } = await start();
  expect((await send(`${url}/control/instances`, "", { host: "example.test" }, "GET")).status).toBe(403);
});

test("reset puts every dial back to where it started, and a held fleet goes on", async () => {
  const { turn, control, launch, pass, simulator, cloudwatch } = await remote({ timings: { bootMs: 5000 } });
  control.setTimings({ bootMs: 0 });
  control.setQuotas({ spotVcpus: 0 });
  control.setBehaviour({ emptyFirstPage: true });
  control.registerImage(AMI, { fails: "launch" });
  control.setTargetHealth("unhealthy");
  control.setAlarm("errors", "ALARM");
  control.emptyPools();
  control.hold("submitted");
  await launch(BALANCED);
  control.addFault({});
  await turn("reset");
  pass(5999);
  expect(simulator.instances().map(({ ready }) => ready)).toEqual([false, false]);
  pass(1);
  expect(simulator.instances().map(({ ready }) => ready)).toEqual([true, true]);
  expect((await cloudwatch.describeAlarms({ AlarmNames: ["errors"] })).MetricAlarms).toMatchObject([
    { StateValue: "OK" },
  ]);
});
