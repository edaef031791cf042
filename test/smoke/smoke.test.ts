import { spawn } from "node:child_process";
import { once } from "node:events";
import { EC2Client } from "@aws-sdk/client-ec2";
import { ElasticLoadBalancingV2Client } from "@aws-sdk/client-elastic-load-balancing-v2";
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { ConnectionError, collect, connect, Spotkeeper, type Transport } from "../../src/client/index.ts";
import { type SimulatedStack, startLocalStack } from "../../src/local/index.ts";
import { exitCodeOf, type Limits, smoke } from "../../src/smoke/smoke.ts";
import { AMI, fleet, OTHER_AMI, ROLE } from "../support/fleets.ts";

let stack: SimulatedStack;
let api: Transport;
let client: Spotkeeper;
let runs = 0;

beforeAll(async () => {
  const timings = { activationMs: 0, launchMs: 0, modifyMs: 0, terminateMs: 0 };
  stack = await startLocalStack({ port: 0, ec2Port: 0, simulator: { timings } });
  api = await connect({ endpoint: stack.url });
  client = new Spotkeeper({ transport: api });
  await client.waitUntilSettled((await client.fleets.put("bystander", fleet({ target_capacity: 0 }))).resource);
});
afterEach(() => {
  expect(fleetsNamed("bystander")).toMatchObject([{ state: "active" }]);
  expect(stack.simulator.instances()).toEqual([]);
});
afterAll(() => stack.close());

const fleetsNamed = (name: string) => stack.simulator.fleets().filter((one) => one.tags["spotkeeper:name"] === name);
const statesOf = (name: string) => fleetsNamed(name).map((one) => one.state);
const storedNames = async () => (await collect(client.fleets.list())).map((one) => one.name);

interface Arrangement extends Partial<Limits> {
  ami?: string;
  transport?: Transport;
  afterCreate?(): void;
  onEc2Call?(): void;
}

async function run(options: Arrangement = {}) {
  const never = new AbortController().signal;
  const name = `smoke-${runs++}`;
  const lines: string[] = [];
  const credentials = { accessKeyId: "test", secretAccessKey: "test" };
  const ec2 = new EC2Client({ endpoint: stack.ec2Url, region: "us-east-1", credentials, maxAttempts: 1 });
  ec2.middlewareStack.add((next) => (args) => {
    options.onEc2Call?.();
    return next(args);
  });
  const say = (line: string) => {
    lines.push(line);
    if (line.startsWith("ok  create")) options.afterCreate?.();
  };
  const elb = new ElasticLoadBalancingV2Client({ endpoint: stack.ec2Url, region: "us-east-1", credentials });
  const report = await smoke(
    { name, ec2, elb, say, client: new Spotkeeper({ transport: options.transport ?? api, retry: { attempts: 1 } }) },
    { role: ROLE, ami: options.ami ?? AMI, instanceType: "m5.large" },
    { deadline: never, interrupted: never, cleanUpTimeoutMs: 60_000, ...options },
  );
  ec2.destroy();
  return { name, code: exitCodeOf(report), output: lines.join("\n") };
}

const lost = () => Promise.reject(new ConnectionError("No answer.", { sent: true }));

describe("the command", () => {
  function start(...more: string[]) {
    const argv = ["src/cli/main.ts", "smoke", "--role", ROLE, "--ami", AMI, "--endpoint", stack.url, ...more];
    const child = spawn(process.execPath, ["--import", "tsx", ...argv], {
      env: { ...process.env, AWS_ENDPOINT_URL: stack.ec2Url },
    });
    onTestFinished(() => void child.kill("SIGKILL"));
    const seen = { output: "" };
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (seen.output += chunk));
    const done = once(child, "close").then(([code]) => ({
      code,
      output: seen.output,
      name: /smoke-[\w-]+/.exec(seen.output)?.[0] ?? "",
    }));
    return { child, seen, done };
  }

  test("creates, resizes, replaces and deletes a fleet that launches nothing", async () => {
    stack.simulator.resetCalls();
    const { code, output, name } = await start("--ec2-endpoint", stack.ec2Url).done;
    expect(output).toMatch(/ok {2}create.*ok {2}resize to 1.*ok {2}resize to 0.*ok {2}replace.*ok {2}delete.*Passed/s);
    expect(code).toBe(0);
    // A scale-in right after a raise keeps its excess at first, which takes a third call that names no capacity.
    const modifies = stack.simulator.calls.filter(({ action }) => action === "ModifySpotFleetRequest");
    const targets = modifies.flatMap(({ input }) => (input as { TargetCapacity?: number }).TargetCapacity ?? []);
    expect([stack.simulator.counts.RequestSpotFleet, targets]).toEqual([2, [1, 0]]);
    expect(statesOf(name)).toEqual(["cancelled", "cancelled"]);
    expect(await storedNames()).not.toContain(name);
  });

  test("cleans up after Ctrl-C, even if it is pressed again", async () => {
    const { child, seen, done } = start("--ec2-endpoint", stack.ec2Url);
    const release = stack.simulator.control.failCancels();
    onTestFinished(release);
    await vi.waitFor(() => expect(seen.output).toContain("ok  create"), 60_000);
    child.kill("SIGINT");
    await vi.waitFor(() => expect(seen.output).toContain("Interrupted"), 60_000);
    child.kill("SIGINT");
    release();
    const { code, output, name } = await done;
    expect([code, output]).toEqual([130, expect.stringContaining("Nothing is left")]);
    expect(new Set(statesOf(name))).toEqual(new Set(["cancelled"]));
    expect(await storedNames()).not.toContain(name);
  });

  test("will not check a local stack against another EC2", async () => {
    stack.simulator.resetCalls();
    const { code, output } = await start().done;
    expect([code, output]).toEqual([1, expect.stringContaining("needs --ec2-endpoint")]);
    expect(stack.simulator.counts.RequestSpotFleet).toBeUndefined();
  });
});

describe("a failed check", () => {
  test("gives the stack's reason, and removes the record", async () => {
    stack.simulator.control.registerImage(OTHER_AMI, { missing: true });
    const { code, output, name } = await run({ ami: OTHER_AMI });
    expect([code, output]).toEqual([1, expect.stringMatching(/FAILED {2}create.*ImageNotFound.*Nothing is left/s)]);
    expect(await storedNames()).not.toContain(name);
  });

  test("cancels a fleet that did not start in time", async () => {
    onTestFinished(stack.simulator.control.hold("submitted"));
    const deadline = new AbortController();
    onTestFinished(stack.simulator.onChange(({ cause }) => cause === "RequestSpotFleet" && deadline.abort()));
    const { code, output, name } = await run({ deadline: deadline.signal });
    expect([code, output]).toEqual([1, expect.stringMatching(/within --timeout.*Nothing is left/s)]);
    expect(statesOf(name)).toEqual(["cancelled"]);
    expect(await storedNames()).not.toContain(name);
  });

  test("removes a fleet whose submission got no answer", async () => {
    const transport: Transport = (request) => (request.method === "PUT" ? api(request).then(lost) : api(request));
    const { code, output, name } = await run({ transport });
    expect([code, output]).toEqual([1, expect.stringMatching(/No answer.*Nothing is left/s)]);
    expect(statesOf(name).filter((state) => state !== "cancelled")).toEqual([]);
    expect(await storedNames()).not.toContain(name);
  });

  test("does not believe a stack that reports a resize which EC2 never got", async () => {
    const deadline = new AbortController();
    let submissions = 0;
    const transport: Transport = (request) => {
      if (request.method !== "PUT") return api(request);
      submissions += 1;
      return api({ ...request, body: request.body?.replace('"target_capacity":1', '"target_capacity":0') });
    };
    const { code, output } = await run({
      transport,
      deadline: deadline.signal,
      onEc2Call: () => submissions === 2 && deadline.abort(),
    });
    expect(code).toBe(1);
    expect(output).toMatch(/resize to 1: the stack reports success, but .* are active, 0, .*Nothing is left/s);
  });

  test("cancels at EC2 itself when the API goes away, and names the record that is left", async () => {
    let down = false;
    const { code, output, name } = await run({
      transport: (request) => (down ? lost() : api(request)),
      afterCreate: () => (down = true),
      cleanUpTimeoutMs: 1000,
    });
    expect([code, output]).toEqual([2, expect.stringContaining(`Run: spotkeeper delete ${name}`)]);
    await stack.scan();
    await vi.waitFor(() => expect(stack.cloud.workflows.running()).toEqual([]), 60_000);
    expect(statesOf(name)).toEqual(["cancelled"]);
  });

  test("names the fleet and the command when EC2 will not cancel it", async () => {
    onTestFinished(stack.simulator.control.failCancels());
    const interrupt = new AbortController();
    const { code, output, name } = await run({
      interrupted: interrupt.signal,
      afterCreate: () => interrupt.abort(),
      cleanUpTimeoutMs: 300,
    });
    expect(code).toBe(2);
    expect(output).toContain(`--terminate-instances --spot-fleet-request-ids ${fleetsNamed(name)[0]?.id}`);
    expect(output).not.toContain("Nothing is left");
  });

  test("creates nothing if it could not look at EC2 afterwards", async () => {
    const refusal = { action: "DescribeSpotFleetRequests", code: "UnauthorizedOperation" } as const;
    onTestFinished(stack.simulator.control.addFault(refusal));
    const { code, output, name } = await run();
    expect([code, output]).toEqual([1, expect.stringMatching(/UnauthorizedOperation.*Nothing was created/)]);
    expect(await storedNames()).not.toContain(name);
  });
});
