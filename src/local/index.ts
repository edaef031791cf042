import type { Connection, Services } from "../runtime/runtime.ts";
import { createSimulator, type Simulator, serveSimulator } from "../simulator/index.ts";
import { type Cloud, createCloud } from "./cloud.ts";
import { internalConnection, signedConnection } from "./connection.ts";
import { openDataDirectory } from "./data-directory.ts";
import { ServiceError } from "./errors.ts";
import type { BusEvent } from "./event-bus.ts";
import { onPort, send, serve } from "./http.ts";
import { LOCAL_PLACE, readManifest } from "./manifest.ts";
import { checkOptions, type LocalStackOptions } from "./options.ts";
import { type CallHook, localRuntime } from "./runtime.ts";
import { startSchedule } from "./schedule.ts";
import { serveServices } from "./service-server.ts";
import { SIMULATOR_HEADER } from "./simulator-header.ts";
import { serveTable, type TableServer } from "./table-server.ts";
import { Usage } from "./usage.ts";

export type { LocalStackOptions } from "./options.ts";

export interface LocalStack {
  url: string;
  /** Absent with `aws`, as is the simulator. */
  ec2Url: string | undefined;
  simulator: Simulator | undefined;
  /** The executions, the event bus and what has been used. */
  cloud: Cloud;
  table: Omit<TableServer, "close">;
  /** Runs one scan now. */
  scan(): Promise<unknown>;
  close(): Promise<void>;
}

export interface SimulatedStack extends LocalStack {
  ec2Url: string;
  simulator: Simulator;
}

type Defer = (cleanup: () => unknown) => void;

/** Hosts the real handlers and state machine on loopback. */
export function startLocalStack(options?: LocalStackOptions & { aws?: false }): Promise<SimulatedStack>;
export function startLocalStack(options: LocalStackOptions): Promise<LocalStack>;
export async function startLocalStack(options: LocalStackOptions = {}): Promise<LocalStack> {
  checkOptions(options);
  const cleanups: (() => unknown)[] = [];
  let closing: Promise<void> | undefined;

  async function unwind(): Promise<void> {
    const cleanup = cleanups.pop();
    if (!cleanup) return;
    try {
      await cleanup();
    } finally {
      await unwind();
    }
  }

  try {
    const stack = await assemble(options, (cleanup) => cleanups.push(cleanup));
    return { ...stack, close: () => (closing ??= unwind()) };
  } catch (error) {
    await unwind();
    throw error;
  }
}

async function assemble(options: LocalStackOptions, defer: Defer): Promise<Omit<LocalStack, "close">> {
  const { relayEvent = (event, deliver) => deliver(event), aroundCall = (_call, run) => run() } = options;
  const data = options.dataDir === undefined ? undefined : await openDataDirectory(options.dataDir);
  if (data) defer(data.close);
  const { simulator, ec2Url } = options.aws ? {} : await startSimulator(options, data?.ec2, defer);
  const manifest = readManifest(simulator ?? LOCAL_PLACE);
  const usage = new Usage();
  const table = await serveTable(manifest, usage, data?.table);
  defer(table.close);
  let stopped = false;

  function connection(service: keyof Services, functionName: string): Connection {
    if (service === "table") return internalConnection(table.url, manifest.region, functionName);
    if (service === "sfn" || service === "events")
      return internalConnection(services.url, manifest.region, functionName);
    if (options.aws) return { endpoint: options.ec2Endpoint };
    return signedConnection(options.ec2Endpoint ?? ec2Url, manifest.region, functionName);
  }

  function write(line: string): void {
    if (!stopped) options.onLog?.(line);
  }

  const whileOpen: CallHook = (call, run) =>
    stopped ? Promise.reject(new ServiceError("AbortError", "The local stack has stopped.")) : aroundCall(call, run);

  const cloud = createCloud({
    ...options,
    manifest,
    usage,
    write,
    handlers: options.handlers ?? (await import("./handlers.ts")).HANDLERS,
    runtimeFor: (declared) => localRuntime(declared, { connection, usage, write, aroundCall: whileOpen }),
  });
  const services = await serveServices(cloud.calls);
  defer(services.close);
  const api = await onPort(options.port ?? 4590, "--port", (port) =>
    serve(port, async ({ method = "GET", url = "/", headers }, body, response) => {
      if (ec2Url) response.setHeader(SIMULATOR_HEADER, ec2Url);
      send(response, await cloud.gateway({ method, url, headers, body }));
    }),
  );
  defer(api.close);
  defer(() => {
    stopped = true;
    cloud.close();
  });

  function deliver(event: BusEvent): void {
    cloud.bus.deliver(event).catch((thrown) => cloud.report("An event could not be matched", thrown));
  }
  if (simulator) defer(simulator.onEvent((event) => relayEvent(event, deliver)));

  const declaredSeconds = manifest.functions.find(({ scheduleSeconds }) => scheduleSeconds)?.scheduleSeconds ?? 0;
  defer(startSchedule(cloud, table, options.scanIntervalSeconds ?? declaredSeconds, options.scanAtStart ?? true));
  return { url: api.url, ec2Url, simulator, cloud, table, scan: cloud.scan };
}

async function startSimulator(
  { simulator: given = {}, ec2Port = 4591 }: LocalStackOptions,
  dataDir: string | undefined,
  defer: Defer,
): Promise<{ simulator?: Simulator; ec2Url?: string }> {
  const simulator = "call" in given ? given : createSimulator({ dataDir, ...given });
  if (simulator !== given) defer(() => simulator.close());
  const server = await onPort(ec2Port, "--ec2-port", (port) => serveSimulator(simulator, { port }));
  defer(() => server.close());
  return { simulator, ec2Url: server.url };
}
