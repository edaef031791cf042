import { EC2Client } from "@aws-sdk/client-ec2";
import type { Plan, Resource } from "../../src/api/model.ts";
import { isSettled } from "../../src/api/settled.ts";
import type { BusEvent, EventContent } from "../../src/local/event-bus.ts";
import { type LocalStackOptions, startLocalStack } from "../../src/local/index.ts";
import type { InvocationHook } from "../../src/local/lambdas.ts";
import type { CallHook, ServiceCall } from "../../src/local/runtime.ts";
import type { Kind } from "../../src/spec/kind.ts";
import { rawTable } from "./raw-table.ts";
import { expectCallsAllowed } from "./roles.ts";
import { useVirtualTime } from "./virtual-time.ts";

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

type Target = { kind?: Kind };
// biome-ignore lint/suspicious/noExplicitAny: a test asserts on whatever came back
type Loose = any;

export interface TestStackOptions
  extends Pick<
    LocalStackOptions,
    | "simulator"
    | "hideUserData"
    | "dataDir"
    | "ec2Endpoint"
    | "scanIntervalSeconds"
    | "scanAtStart"
    | "handlers"
    | "keepExecutions"
  > {
  /** The kind that `put`, `get` and the rest address unless told otherwise. Default `fleet`. */
  kind?: Kind;
  /** Where the clock starts. Default 2030-01-01. */
  now?: number;
}

export type TestStack = Awaited<ReturnType<typeof startTestStack>>;

/**
 * The local stack on a fake clock. Work that needs no time to pass goes on by itself; time passes only inside
 * `settle`, `apply`, `advance`, `until` and `idle`, or while a request or scan waits on a timer. The schedule is off,
 * and a scan runs at start-up only with `dataDir`.
 */
export async function startTestStack(options: TestStackOptions = {}) {
  const time = useVirtualTime(options.now ?? Date.UTC(2030, 0, 1));
  const logs: Loose[] = [];
  const invocationHooks = hooks<InvocationHook>();
  const callHooks = hooks<CallHook>();
  const dropping = { simulator: false, executions: false };
  let activity = 0;

  const start = () =>
    startLocalStack({
      port: 0,
      ec2Port: 0,
      scanIntervalSeconds: 0,
      // The fake clock waits for requests, and would not see a call that made none.
      overHttp: true,
      scanAtStart: options.dataDir !== undefined,
      ...options,
      onLog: (line) => logs.push(JSON.parse(line)),
      aroundInvocation: invocationHooks.around,
      aroundCall: (call, run) => {
        if (isTableWrite(call)) activity += 1;
        return callHooks.around(call, run);
      },
      relayEvent: (event, deliver) => {
        if (!(event.source === "aws.states" ? dropping.executions : dropping.simulator)) deliver(event);
      },
    });
  const stack = await time.whileStarting(start).catch((error) => {
    time.release();
    throw error;
  });
  const { cloud, simulator } = stack;
  const credentials = { accessKeyId: "test", secretAccessKey: "test" };
  const ec2 = new EC2Client({ endpoint: stack.ec2Url, region: simulator.region, credentials, maxAttempts: 1 });
  let closing: Promise<void> | undefined;
  const resetUsage = cloud.usage.reset.bind(cloud.usage);
  cloud.usage.reset = () => {
    if (!options.handlers) expectCallsAllowed(cloud.usage);
    resetUsage();
  };

  const path = (name: string, { kind = options.kind ?? "fleet" }: Target = {}) =>
    `/${kind}s/${encodeURIComponent(name)}`;

  /** A string or Buffer is sent as it is, and anything else as JSON. */
  async function request(method: string, url: string, body?: unknown, headers: Record<string, string> = {}) {
    const raw = typeof body === "string" || Buffer.isBuffer(body) ? body : JSON.stringify(body);
    const all = { "content-type": "application/json", ...headers };
    const response = await cloud.gateway({ method, url, headers: all, body: raw });
    const text = response.body.toString();
    const parsed: Loose = text && response.headers["content-type"]?.includes("json") ? JSON.parse(text) : text;
    return { status: response.status, headers: response.headers, body: parsed };
  }

  const api = (...args: Parameters<typeof request>) => time.finish(request(...args));

  async function ok(...args: Parameters<typeof request>) {
    const { status, body } = await api(...args);
    if (status >= 300) throw new Error(`${args[0]} ${args[1]} answered ${status}: ${JSON.stringify(body)}`);
    return body;
  }

  async function until(done: () => unknown, maxVirtualMs = HOUR) {
    if (await time.until(done, maxVirtualMs)) return;
    throw new Error(`Still not true after ${maxVirtualMs} virtual ms: ${done}\n${recent()}`);
  }

  function recent() {
    const executions = cloud.workflows.all().slice(-3);
    const paths = executions.map(({ name, status, states }) => {
      const steps = states.slice(-12).map(({ name, errors }) => name + (errors.at(-1)?.cause ?? ""));
      return `${name} ${status}: ${steps.join(" > ")}`;
    });
    return [...paths, ...logs.slice(-5).map((line) => JSON.stringify(line))].join("\n");
  }

  /** Reads the resource after each write to the table, until the answer is the one wanted. */
  async function watch(url: string, wanted: (answer: Loose) => boolean, maxVirtualMs: number) {
    let answer: Loose;
    let seen = -1;
    const reached = await time.until(async () => {
      if (seen === activity) return false;
      seen = activity;
      answer = await api("GET", url);
      return wanted(answer);
    }, maxVirtualMs);
    if (reached) return answer.body;
    const last = JSON.stringify(answer.body.status ?? answer.body);
    throw new Error(`${url} is still ${last} after ${maxVirtualMs} virtual ms.\n${recent()}`);
  }

  const put = (name: string, spec: unknown, target?: Target): Promise<Resource> => ok("PUT", path(name, target), spec);

  function settle(name: string, target: Target & { maxVirtualMs?: number } = {}): Promise<Resource> {
    const wanted = ({ status, body }: Loose) => {
      if (status === 404) throw new Error(`${name} does not exist, so it cannot settle.`);
      return status === 200 && isSettled(body);
    };
    return watch(path(name, target), wanted, target.maxVirtualMs ?? HOUR);
  }

  return {
    url: stack.url,
    ec2Url: stack.ec2Url,
    simulator,
    /** A real SDK client on the simulator, which never retries. */
    ec2,
    cloud,
    usage: cloud.usage,
    /** Every log line, parsed. */
    logs,
    /** The lines that report an error, whether a handler or the local host wrote them. */
    errors: () => logs.filter(({ level }) => level === "ERROR"),
    publishedEvents: cloud.publishedEvents,
    deadLetters: cloud.queue.deadLetters,
    table: rawTable(stack),
    /** Oldest first. Each has `states`, `transitions`, `status` and `abort()`. */
    get executions() {
      return cloud.workflows.all();
    },

    api,
    /** These three throw unless the API answers 2xx. */
    put,
    get: (name: string, target?: Target): Promise<Resource> => ok("GET", path(name, target)),
    plan: (name: string, spec: unknown, target?: Target): Promise<Plan> =>
      ok("POST", `${path(name, target)}/plan`, spec),
    settle,
    async apply(name: string, spec: unknown, target?: Target) {
      await put(name, spec, target);
      return settle(name, target);
    },
    /** Deletes, and runs time until the resource is gone. */
    async remove(name: string, target?: Target) {
      await ok("DELETE", path(name, target));
      await watch(path(name, target), ({ status }) => status === 404, HOUR);
    },

    advance: (ms: number) => time.advance(ms),
    until,
    idle: (maxVirtualMs?: number) => until(() => cloud.workflows.running().length === 0, maxVirtualMs),
    /** Runs time for as long as the work needs it. */
    finish: time.finish,
    scan: () => time.finish(stack.scan()),
    /** Passes an event through the stack's patterns. Answers how many rules matched. */
    async deliver(event: EventContent & Partial<BusEvent>) {
      const rules = cloud.bus.deliver(cloud.bus.envelope(event));
      await time.finish(cloud.caughtUp());
      return rules;
    },

    dropEvents(drop = true) {
      dropping.simulator = drop;
    },
    dropExecutionEvents(drop = true) {
      dropping.executions = drop;
    },
    /** To run a Lambda twice, call `run` twice; to crash it, throw before or after. Returns the way to undo. */
    aroundInvocation: invocationHooks.add,
    /** Wraps each call a handler makes. One that never answers is a Lambda that died there. Returns the way to undo. */
    aroundCall: callHooks.add,
    /** Matching writes throw, before taking effect or (a lost reply) after. Returns the way to undo. */
    failTableWrites(
      rule: { matches?: (call: ServiceCall) => boolean; count?: number; when?: "before" | "after" } = {},
    ) {
      let left = rule.count ?? Number.POSITIVE_INFINITY;
      return callHooks.add(async (call, run) => {
        if (!isTableWrite(call) || rule.matches?.(call) === false || left-- <= 0) return run();
        if (rule.when === "after") await run();
        throw Object.assign(new Error("Internal server error"), { name: "InternalServerError", $fault: "server" });
      });
    },

    close() {
      closing ??= (async () => {
        cloud.close();
        await time.quiet();
        ec2.destroy();
        await stack.close().finally(time.release);
        if (!options.handlers) expectCallsAllowed(cloud.usage);
      })();
      return closing;
    },
  };
}

function isTableWrite({ service, action }: ServiceCall) {
  return service === "table" && ["put", "delete", "add"].includes(action);
}

function hooks<Hook extends (subject: never, run: () => Promise<unknown>) => Promise<unknown>>() {
  const active = new Set<Hook>();
  return {
    add(hook: Hook) {
      active.add(hook);
      return () => void active.delete(hook);
    },
    around: (subject: Parameters<Hook>[0], run: () => Promise<unknown>) =>
      [...active].reduce((inner, hook) => () => hook(subject, inner), run)(),
  };
}
