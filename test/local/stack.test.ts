import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DynamoDBClient, GetItemCommand, PutItemCommand } from "@aws-sdk/client-dynamodb";
import { DescribeSpotFleetRequestsCommand, EC2Client } from "@aws-sdk/client-ec2";
import { EventBridgeClient, PutEventsCommand } from "@aws-sdk/client-eventbridge";
import { ListExecutionsCommand, SFNClient, StartExecutionCommand } from "@aws-sdk/client-sfn";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { type LocalStackOptions, startLocalStack } from "../../src/local/index.ts";
import { readManifest } from "../../src/local/manifest.ts";
import type { Runtime } from "../../src/runtime/runtime.ts";
import { DAY, HOUR, MINUTE, startTestStack, type TestStackOptions } from "../support/stack.ts";

type Given = Record<string, (runtime: Runtime, event: never) => unknown>;

/** Stand-ins that say "Done" unless given, so that these tests are about the host alone. */
function handlers(given: Given = {}) {
  const entries = readManifest().functions.map(({ name }) => [
    name,
    (runtime: Runtime) => async (event: never) => given[name]?.(runtime, event) ?? { next: "Done" },
  ]);
  return Object.fromEntries(entries);
}

async function local(options: LocalStackOptions = {}) {
  const stack = await startLocalStack({ port: 0, ec2Port: 0, handlers: handlers(), ...options, aws: false });
  onTestFinished(stack.close);
  return stack;
}

async function virtual(given: Given, options: TestStackOptions = {}) {
  const stack = await startTestStack({ handlers: handlers(given), ...options });
  onTestFinished(stack.close);
  return stack;
}

async function directory() {
  const path = await mkdtemp(join(tmpdir(), "spotkeeper-"));
  onTestFinished(() => rm(path, { recursive: true }));
  return path;
}

const statusOf = (url: string, headers: Record<string, string>) =>
  new Promise((resolve, reject) => {
    request(url, { headers }, (response) => resolve(response.resume().statusCode))
      .on("error", reject)
      .end();
  });

const key = { pk: { S: "a" }, sk: { S: "b" } };
const tableClient = (runtime: Runtime) =>
  runtime.connect("table", (to) => new DynamoDBClient(to) as never) as DynamoDBClient;

describe("the local stack", () => {
  test("scans once at start-up", async () => {
    const scan = vi.fn();
    await local({ handlers: handlers({ scan }), scanIntervalSeconds: 0 });
    expect(scan).toHaveBeenCalledTimes(1);
  });

  test("refuses a foreign Host or Origin on the API's, the table's and EC2's port", async () => {
    const stack = await local();
    for (const url of [`${stack.url}/fleets`, stack.table.url, stack.ec2Url]) {
      expect(await statusOf(url, {})).not.toBe(403);
      expect(await statusOf(url, { host: "example.com" })).toBe(403);
      expect(await statusOf(url, { origin: "https://example.com" })).toBe(403);
    }
  });

  test.each([
    ["port", "--port"],
    ["ec2Port", "--ec2-port"],
  ])("names the flag when its %s is busy, and lets go of the data directory", async (option, flag) => {
    const port = Number(new URL((await local()).url).port);
    const dataDir = await directory();
    await expect(local({ dataDir, [option]: port })).rejects.toThrow(
      `Port ${port} is already in use. Choose another with ${flag}`,
    );
    await local({ dataDir });
  });

  test("keeps the table in its data directory, which one stack uses at a time", async () => {
    const dataDir = await directory();
    const first = await local({ dataDir });
    await first.table.client.send(new PutItemCommand({ TableName: "spotkeeper", Item: key }));
    await expect(local({ dataDir })).rejects.toThrow("is in use by another spotkeeper");
    await first.close();
    const { table } = await local({ dataDir });
    expect((await table.client.send(new GetItemCommand({ TableName: "spotkeeper", Key: key }))).Item).toEqual(key);
  });

  test("refuses a data directory of a newer format, and a file", async () => {
    const dataDir = await directory();
    const marker = join(dataDir, "spotkeeper-data.json");
    await writeFile(marker, '{"format": 3}');
    await expect(local({ dataDir })).rejects.toThrow("from a newer spotkeeper");
    await expect(local({ dataDir: marker })).rejects.toThrow("a file is where a folder should be");
  });

  test("serves the unmodified SDK, and counts each function's actions and table units", async () => {
    const stack = await virtual({
      scan: async (runtime) => {
        const { TABLE_NAME: TableName, STATE_MACHINE_ARN: stateMachineArn } = runtime.env;
        const sfn = runtime.connect("sfn", (to) => new SFNClient(to));
        const Entries = [{ Source: "spotkeeper", DetailType: "Ready", Detail: '{"name":"web"}' }];
        await tableClient(runtime).send(
          new PutItemCommand({ TableName, Item: { ...key, v: { S: "a".repeat(5000) } } }),
        );
        await tableClient(runtime).send(new GetItemCommand({ TableName, Key: key, ConsistentRead: true }));
        await runtime.connect("events", (to) => new EventBridgeClient(to)).send(new PutEventsCommand({ Entries }));
        await sfn.send(new StartExecutionCommand({ stateMachineArn, name: "one" }));
        return (await sfn.send(new ListExecutionsCommand({ stateMachineArn }))).executions;
      },
    });
    expect(await stack.scan()).toMatchObject([{ name: "one", startDate: "2030-01-01T00:00:00.000Z" }]);
    expect(stack.publishedEvents).toMatchObject([{ source: "spotkeeper", detail: { name: "web" } }]);
    expect(stack.usage).toMatchObject({ writeUnits: 5, readUnits: 2, executions: 1 });
    expect(Object.keys(stack.usage.functions.scan.actions)).toEqual([
      "dynamodb:PutItem",
      "dynamodb:GetItem",
      "events:PutEvents",
      "states:StartExecution",
      "states:ListExecutions",
    ]);
  });

  test("refuses an item over 400 KB", async () => {
    const stack = await virtual({});
    await expect(stack.table.put({ pk: "a", sk: "b", v: "a".repeat(410_000) })).rejects.toThrow("Item size");
  });

  test("deletes items whose time to live has passed", async () => {
    const stack = await virtual({}, { scanIntervalSeconds: 1800 });
    const now = Date.now() / 1000;
    await stack.table.put({ pk: "a", sk: "old", expires: now + 60 });
    await stack.table.put({ pk: "a", sk: "new", expires: now + 86_400 });
    await stack.advance(HOUR);
    expect((await stack.table.items()).map(({ sk }) => sk)).toEqual(["new"]);
  });
});

describe("the test stack's clock", () => {
  const describeFleets = (runtime: Runtime) =>
    runtime.connect("ec2", (to) => new EC2Client(to)).send(new DescribeSpotFleetRequestsCommand({}));

  test("stands still during real I/O, and moves exactly as far as asked", async () => {
    const scan = async (runtime: Runtime) => {
      for (let call = 0; call < 20; call++) await describeFleets(runtime);
    };
    const stack = await virtual({ scan }, { scanIntervalSeconds: 60 });
    const start = Date.now();
    await stack.advance(3 * MINUTE);
    const times = stack.simulator.calls.map(({ time }) => (time - start) / MINUTE);
    expect(times).toEqual([1, 2, 3].flatMap((minute) => Array(20).fill(minute)));
    expect(Date.now() - start).toBe(3 * MINUTE);
  });

  test("runs through the SDK's back-off, however far it has moved", async () => {
    const stack = await virtual({ scan: describeFleets });
    await stack.advance(400 * DAY);
    stack.simulator.control.addFault({ count: 1 });
    stack.simulator.control.addFault({ count: 1, lostReply: true });
    await stack.scan();
    expect(stack.simulator.counts.DescribeSpotFleetRequests).toBe(3);
  });

  test("gives up on what never comes true", async () => {
    const stack = await virtual({});
    await expect(stack.until(() => false, DAY)).rejects.toThrow("Still not true");
  });
});
