import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { type Cloud, createCloud } from "../../src/local/cloud.ts";
import { matchesPattern } from "../../src/local/event-pattern.ts";
import { readManifest } from "../../src/local/manifest.ts";
import type { Runtime } from "../../src/runtime/runtime.ts";

const manifest = readManifest();
const stateMachineArn = manifest.stateMachine.arn;
const never = () => new Promise(() => undefined);
const failure = (name: string) => Object.assign(new Error("It broke."), { name });
const eventsIn = ({ Records }) => Records.map(({ body }) => JSON.parse(body));
let cloud: Cloud;

/** The real state machine and wiring, around handlers that say "Done" unless given. */
function start(given: Record<string, (event: never) => unknown> = {}, keepExecutions?: number) {
  const spies = Object.fromEntries(
    manifest.functions.map(({ name }) => [name, vi.fn(given[name] ?? (() => ({ next: "Done" })))]),
  );
  const handlers = Object.fromEntries(Object.entries(spies).map(([name, spy]) => [name, () => spy]));
  cloud = createCloud({ manifest, handlers, keepExecutions, runtimeFor: () => ({}) as Runtime });
  return spies;
}

async function run(ms = 0) {
  const execution = cloud.workflows.start("one", '{"name":"web"}');
  await vi.advanceTimersByTimeAsync(ms);
  return execution;
}

beforeEach(() => void vi.useFakeTimers());
afterEach(() => {
  cloud?.close();
  vi.useRealTimers();
});

describe("Step Functions", () => {
  test("an execution records its states, payloads and transitions, and its success needs no answer", async () => {
    const spies = start({ validate: (input: object) => ({ ...input, next: "Continue" }) });
    const execution = await run();
    expect(execution.states.map(({ name }) => name)).toEqual(["Validate", "AfterValidate", "Decide", "Route", "Done"]);
    expect(execution.states[2]).toMatchObject({ input: { name: "web" }, output: { next: "Done" } });
    expect(execution).toMatchObject({ status: "SUCCEEDED", transitions: 7 });
    expect(spies["on-event"]).not.toHaveBeenCalled();
  });

  test("the end of one that leaves its work unfinished is announced", async () => {
    const spies = start({ decide: (input: object) => ({ ...input, next: "Done", unfinished: true }) });
    await run();
    expect(spies["on-event"].mock.calls.flatMap(([batch]) => eventsIn(batch))).toMatchObject([
      { detail: { status: "SUCCEEDED" } },
    ]);
  });

  test("a catcher gets the error's name, and a cause shaped as Lambda's", async () => {
    const spies = start({ validate: () => Promise.reject(failure("StepFailed")) });
    await run();
    const error = spies["record-failure"].mock.calls[0][0].failed.Validate;
    expect(spies.validate).toHaveBeenCalledTimes(1);
    expect(error.Error).toBe("StepFailed");
    expect(JSON.parse(error.Cause)).toMatchObject({ errorType: "StepFailed", errorMessage: "It broke." });
  });

  test("a Lambda that hangs is timed out and retried until its attempts are spent", async () => {
    const spies = start({ validate: never });
    await run(3_600_000);
    expect(spies.validate).toHaveBeenCalledTimes(11);
    expect(spies["record-failure"].mock.calls[0][0].failed.Validate.Error).toBe("Sandbox.Timedout");
  });

  test("nothing runs after an abort, even during a retry's back-off", async () => {
    const spies = start({ decide: () => Promise.reject(failure("Throttled")) });
    const execution = await run();
    const before = spies.decide.mock.calls.length;
    execution.abort();
    await vi.advanceTimersByTimeAsync(3_600_000);
    expect(execution.status).toBe("ABORTED");
    expect(spies.decide).toHaveBeenCalledTimes(before);
    expect(spies["record-failure"]).not.toHaveBeenCalled();
    expect(vi.getTimerCount()).toBe(0);
  });

  test("too large a result fails the execution past every catcher", async () => {
    const spies = start({ decide: () => ({ next: "Done", padding: "é".repeat(140_000) }) });
    expect(await run()).toMatchObject({ status: "FAILED", error: "States.DataLimitExceeded" });
    expect(spies["record-failure"]).not.toHaveBeenCalled();
  });

  test("a loop without end stops at the history limit", async () => {
    start({ decide: () => ({ next: "Validate" }) });
    const execution = await run();
    expect(execution).toMatchObject({ status: "FAILED", cause: expect.stringContaining("history events") });
  });

  test("an execution times out after a day", async () => {
    start({ decide: () => ({ next: "Wait", seconds: 7000, afterWait: {} }) });
    expect((await run(86_400_000)).status).toBe("TIMED_OUT");
  });

  test("a name may be repeated only with the same input, while it runs", async () => {
    start({}, 0);
    const begin = (input: string) => cloud.calls.StartExecution({ stateMachineArn, name: "one", input });
    const exists = expect.objectContaining({ name: "ExecutionAlreadyExists" });
    expect(begin("{}")).toEqual(begin("{}"));
    expect(() => begin("[]")).toThrow(exists);
    await vi.advanceTimersByTimeAsync(0);
    expect(cloud.workflows.all()).toEqual([]);
    expect(() => begin("{}")).toThrow(exists);
    expect(() => cloud.workflows.start("a/b", "{}")).toThrow(expect.objectContaining({ name: "InvalidName" }));
  });

  test("a listing skips no running execution when others end between its pages", () => {
    start({ validate: never });
    const started = ["a", "b", "c", "d"].map((name) => cloud.workflows.start(name, "{}"));
    const page = (nextToken?: string) =>
      cloud.calls.ListExecutions({ stateMachineArn, statusFilter: "RUNNING", maxResults: 2, nextToken });
    const first = page();
    started[3].abort();
    const second = page(first.nextToken);
    expect([first, second].flatMap((one) => one.executions?.map(({ name }) => name))).toEqual(["d", "c", "b", "a"]);
    expect(second.nextToken).toBeUndefined();
  });
});

describe("EventBridge and its queue", () => {
  const stateChange = (subType: string) =>
    cloud.bus.envelope({
      source: "aws.ec2spotfleet",
      "detail-type": "EC2 Spot Fleet State Change",
      resources: [],
      detail: { "sub-type": subType },
    });

  test("only events that match a declared pattern are delivered", async () => {
    const spies = start();
    expect(cloud.bus.deliver(stateChange("progress"))).toBe(0);
    expect(cloud.bus.deliver(stateChange("cancelled"))).toBe(1);
    await cloud.caughtUp();
    expect(spies["on-event"]).toHaveBeenCalledTimes(1);
  });

  function send(count: number) {
    const events = Array.from({ length: count }, () => stateChange("cancelled"));
    for (const event of events) cloud.bus.deliver(event);
    return events.map(({ id }) => id);
  }
  const idsSeenBy = (spy) => spy.mock.calls.flatMap(([batch]) => eventsIn(batch)).map(({ id }) => id);

  test("a backlog comes in two batches of ten at a time, out of order, and some of it twice", async () => {
    const spies = start({ "on-event": () => new Promise((resolve) => setTimeout(resolve, 1000)) });
    const sent = send(50);
    await vi.advanceTimersByTimeAsync(0);
    expect(spies["on-event"].mock.calls.map(([{ Records }]) => Records.length)).toEqual([10, 10]);
    await vi.advanceTimersByTimeAsync(5000);
    const seen = idsSeenBy(spies["on-event"]);
    expect([seen.length, new Set(seen), cloud.queue.size]).toEqual([52, new Set(sent), 0]);
    expect([...new Set(seen)]).not.toEqual(sent);
  });

  test("only what the handler reports as failed comes back, after the visibility timeout, until it is a dead letter", async () => {
    const fails = ({ body }) => JSON.parse(body).id === bad;
    const spies = start({
      "on-event": ({ Records }) => ({
        batchItemFailures: Records.filter(fails).map(({ messageId }) => ({ itemIdentifier: messageId })),
      }),
    });
    const [bad] = send(3);
    await vi.advanceTimersByTimeAsync(29_999);
    expect(idsSeenBy(spies["on-event"])).toHaveLength(3);
    await vi.advanceTimersByTimeAsync(600_000);
    expect(idsSeenBy(spies["on-event"]).slice(3)).toEqual(Array(9).fill(bad));
    expect(eventsIn({ Records: cloud.queue.deadLetters })).toMatchObject([{ id: bad }]);
  });

  test.each([
    { when: "throws", handler: () => Promise.reject(failure("Oops")) },
    { when: "hangs", handler: never },
    { when: "names a message that it was not given", handler: () => ({ batchItemFailures: [{ itemIdentifier: "" }] }) },
  ])("the whole batch comes back if the handler $when", async ({ handler }) => {
    const spies = start({ "on-event": handler });
    send(2);
    await vi.advanceTimersByTimeAsync(30_000);
    expect(idsSeenBy(spies["on-event"])).toHaveLength(4);
  });

  test("a pattern with an operator is refused rather than misread", () => {
    expect(() => matchesPattern({ source: [{ prefix: "aws." }] }, { source: "aws.ec2" })).toThrow("exact values");
  });
});

describe("API Gateway", () => {
  test("a request becomes a payload 2.0 event for the function that declares its route", async () => {
    const spies = start({ "api-write": () => ({ statusCode: 202, headers: { ETag: '"1"' }, body: "ok" }) });
    const headers = { "Content-Type": "application/json", "If-Match": ["a", "b"] };
    const response = await cloud.gateway({ method: "PUT", url: "/fleets/a%20b?x=1&x=2", headers, body: "{}" });
    expect(response).toEqual({ status: 202, headers: { etag: '"1"' }, body: "ok" });
    expect(spies["api-write"].mock.calls[0][0]).toMatchObject({
      routeKey: "PUT /fleets/{name}",
      pathParameters: { name: "a b" },
      queryStringParameters: { x: "1,2" },
      headers: { "if-match": "a,b" },
      body: "{}",
      isBase64Encoded: false,
      requestContext: { authorizer: { iam: { userArn: "arn:aws:iam::111122223333:user/local" } } },
    });
  });

  test("a burst waits its turn without using up its time limit", async () => {
    const slow = () => new Promise((resolve) => setTimeout(resolve, 20_000, { statusCode: 200 }));
    const spies = start({ "api-read": slow });
    const answers = Promise.all(Array.from({ length: 100 }, () => cloud.gateway({ method: "GET", url: "/fleets" })));
    await vi.advanceTimersByTimeAsync(0);
    expect(spies["api-read"]).toHaveBeenCalledTimes(16);
    await vi.advanceTimersByTimeAsync(200_000);
    expect(new Set((await answers).map(({ status }) => status))).toEqual(new Set([200]));
  });

  test("a body that is not declared as text arrives in base64", async () => {
    const spies = start();
    await cloud.gateway({ method: "PUT", url: "/fleets/web", body: "{}" });
    expect(spies["api-write"].mock.calls[0][0]).toMatchObject({ body: "e30=", isBase64Encoded: true });
  });

  test.each([
    { when: "the route is unknown", request: { method: "PATCH", url: "/fleets/web" }, status: 404 },
    { when: "the name is empty", request: { method: "PUT", url: "/fleets/" }, status: 404 },
    { when: "an escape is broken", request: { method: "GET", url: "/fleets/%E0%A4" }, status: 400 },
    { when: "the head is too long", request: { method: "GET", url: `/fleets/${"a".repeat(11_000)}` }, status: 431 },
    {
      when: "Lambda cannot take the body",
      request: { method: "PUT", url: "/fleets/a", body: "a".repeat(7e6) },
      status: 413,
    },
    { when: "the answer is too large", request: { method: "GET", url: "/fleets" }, status: 500 },
  ])("answers $status when $when", async ({ request, status }) => {
    start({ "api-read": () => ({ statusCode: 200, body: "a".repeat(7e6) }) });
    expect((await cloud.gateway(request)).status).toBe(status);
  });
});
