import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pMap from "p-map";
import { mustRun, offlineEnvironment } from "../../checks/tools/process.ts";
import type { Resource } from "../../src/api/model.ts";
import { Spotkeeper } from "../../src/client/client.ts";
import { sum } from "../../src/lib/collections.ts";
import { packageRoot } from "../../src/lib/package-root.ts";
import { HANDLERS } from "../../src/local/handlers.ts";
import { type LocalStackOptions, type SimulatedStack, startLocalStack } from "../../src/local/index.ts";
import type { Handler, HandlerFactories } from "../../src/local/lambdas.ts";
import type { Simulator, SimulatorOptions } from "../../src/simulator/index.ts";
import { ensure } from "../section.ts";
import type { Fleet } from "./workload.ts";

/** The same for us and for the peer. */
export const SIMULATOR: SimulatorOptions = {
  seed: 1,
  callLogLimit: 1_000_000,
  quotas: { fleets: 20_000, scalableTargets: 20_000 },
};
export const AT_ONCE = { activationMs: 0, launchMs: 0 };

export interface Stack extends SimulatedStack {
  client: Spotkeeper;
  /** While true, no event reaches the bus. */
  losesEvents: boolean;
  /** Makes the functions that list and plan forget the prices and specs they have cached. */
  emptyCaches(): void;
  resetCounts(): void;
  /** Waits until no Lambda and no execution has run for a moment. */
  untilIdle(): Promise<void>;
}

type Settings = Pick<LocalStackOptions, "scanIntervalSeconds" | "aroundCall" | "onLog"> & {
  simulator?: SimulatorOptions;
};

/** Runs `work` on a new stack, which scans only when asked unless `settings` says otherwise. */
export async function withStack<T>(settings: Settings, work: (stack: Stack) => Promise<T>): Promise<T> {
  const warm = new Map<string, Handler>();
  const restartable = Object.entries(HANDLERS)
    .filter(([name]) => name === "api-read" || name === "api-plan")
    .map(([name, create]): [string, HandlerFactories[string]] => [
      name,
      (runtime) => (event, context) => {
        const handler = warm.get(name) ?? create(runtime);
        warm.set(name, handler);
        return handler(event, context);
      },
    ]);
  let [inFlight, activeAt] = [0, 0];
  const local = await startLocalStack({
    port: 0,
    ec2Port: 0,
    scanAtStart: false,
    scanIntervalSeconds: 0,
    ...settings,
    simulator: { ...SIMULATOR, ...settings.simulator },
    handlers: { ...HANDLERS, ...Object.fromEntries(restartable) },
    relayEvent: (event, deliver) => {
      if (!stack.losesEvents) deliver(event);
    },
    aroundInvocation: (_invocation, run) => {
      inFlight++;
      return run().finally(() => {
        inFlight--;
        activeAt = Date.now();
      });
    },
  });
  const isIdle = (): boolean =>
    inFlight === 0 &&
    local.cloud.queue.size === 0 &&
    local.cloud.workflows.running().length === 0 &&
    Date.now() > activeAt + 250;
  const stack: Stack = {
    ...local,
    client: new Spotkeeper({ endpoint: local.url }),
    losesEvents: false,
    emptyCaches: () => warm.clear(),
    resetCounts: () => {
      local.simulator.resetCalls();
      local.cloud.usage.reset();
    },
    untilIdle: async () => ensure(await waitFor(isIdle, 300_000), "The stack was still busy after five minutes."),
  };
  return work(stack).finally(local.close);
}

/** False if the time ran out. */
export async function waitFor(check: () => boolean | Promise<boolean>, limitMs: number): Promise<boolean> {
  for (const deadline = Date.now() + limitMs; Date.now() < deadline; await sleep(50)) if (await check()) return true;
  return false;
}

/** Runs the built CLI against the stack, and answers what it printed. */
export function cli({ url, ec2Url }: Stack, home: string, ...args: string[]): Promise<string> {
  const env = { ...offlineEnvironment(home, ec2Url), SPOTKEEPER_ENDPOINT: url };
  return mustRun(process.execPath, [join(packageRoot(), "dist", "cli.js"), ...args], { env });
}

export async function submit({ client }: Stack, all: readonly Fleet[]): Promise<void> {
  await pMap(all, ({ name, spec }) => client.fleets.put(name, spec), { concurrency: 50 });
}

export async function listFleets({ client }: Stack): Promise<Resource[]> {
  const all: Resource[] = [];
  for await (const resource of client.fleets.list()) all.push(resource);
  return all;
}

/** Creates the fleets and waits until nothing more happens. */
export async function settle(stack: Stack, all: readonly Fleet[]): Promise<void> {
  await submit(stack, all);
  await stack.untilIdle();
  ensureActive(stack.simulator, all.length);
}

export function ensureActive(simulator: Simulator, expected: number): void {
  const states = simulator.fleets().map(({ state }) => state);
  const active = states.filter((state) => state === "active").length;
  ensure(
    active === expected && states.length === expected,
    `EC2 should have ${expected} active fleets. It has ${states.length} fleets, ${active} of them active.`,
  );
}

export function callCount(simulator: Simulator): number {
  return sum(Object.values(simulator.counts));
}
