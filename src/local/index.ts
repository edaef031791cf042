import { once } from "node:events";
import { setImmediate } from "node:timers/promises";
import type { Connection, Services } from "../runtime/runtime.ts";
import { createSimulator, type Simulator, type SimulatorOptions, serveSimulator } from "../simulator/index.ts";
import { type Cloud, createCloud } from "./cloud.ts";
import { accountConnection, internalConnection, signedConnection } from "./connection.ts";
import { type DataDirectory, openDataDirectory } from "./data-directory.ts";
import { asError, ServiceError } from "./errors.ts";
import { refusal } from "./gateway.ts";
import { onPort, send, serve } from "./http.ts";
import { LOCAL_PLACE, readManifest, withEnvironment } from "./manifest.ts";
import { checkOptions, type LocalStackOptions } from "./options.ts";
import { type CallHook, localRuntime } from "./runtime.ts";
import { startSchedule } from "./schedule.ts";
import { clientsOn, serveServices } from "./service-server.ts";
import { SIMULATOR_HEADER } from "./simulator-header.ts";
import { newStackName } from "./stack-name.ts";
import { isSystemError, storageError } from "./storage-error.ts";
import { serveTable, type TableServer } from "./table-server.ts";
import { Usage } from "./usage.ts";

export type { LocalStackOptions } from "./options.ts";

export interface LocalStack {
  /** Every function's `STACK_NAME`. It lasts as long as the data directory, or else for this run. */
  name: string;
  url: string;
  /** Where the simulator listens, which with `ec2Endpoint` is not where the handlers call. Both are absent with `aws`. */
  ec2Url: string | undefined;
  simulator: Simulator | undefined;
  /** The executions, the event bus and what has been used. */
  cloud: Cloud;
  table: Omit<TableServer, "close">;
  /** Runs one scan now. */
  scan(): Promise<unknown>;
  /** Resolves if the data directory fails. The stack has then stopped working, and `close` rejects with the reason. */
  failed: Promise<void>;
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
  const storage = new AbortController();
  // A turn later, so that the requests in flight are answered before anyone closes their connections.
  const failed = once(storage.signal, "abort").then(() => setImmediate());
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

  /** A failure of the data directory is the cause of whatever else went wrong, so it is the one to report. */
  function close(): Promise<void> {
    closing ??= unwind().finally(() => storage.signal.throwIfAborted());
    return closing;
  }

  try {
    const stack = await assemble(options, storage, (cleanup) => cleanups.push(cleanup));
    return { ...stack, failed, close };
  } catch (error) {
    await close();
    throw error;
  }
}

/** `storage` is aborted by the first failure of the data directory, and everything that could write stops at that. */
async function assemble(
  options: LocalStackOptions,
  storage: AbortController,
  defer: Defer,
): Promise<Omit<LocalStack, "failed" | "close">> {
  const { relayEvent = (event, deliver) => deliver(event), aroundCall = (_call, run) => run() } = options;
  const account = options.aws ? await accountConnection(options.ec2Endpoint, options) : undefined;
  const data = options.dataDir === undefined ? undefined : await openDataDirectory(options.dataDir, storage);
  if (data) defer(data.close);
  const { simulator, ec2Url } = options.aws ? {} : await startSimulator(options, data, defer);
  const usedEc2Url = options.ec2Endpoint ?? ec2Url;
  const name = data?.name ?? newStackName();
  const env = { STACK_NAME: name, ...(options.hideUserData && { USER_DATA: "hidden" }), ...account?.env };
  const manifest = withEnvironment(readManifest(simulator ?? LOCAL_PLACE), env);
  const usage = new Usage();
  const table = await serveTable(manifest, usage, data);
  defer(table.close);
  data?.renewSeal();
  let stopped = false;

  function connection(service: keyof Services, functionName: string): Connection {
    if (service === "table") return internalConnection(table.url, manifest.region, functionName);
    if (service === "sfn" || service === "events" || service === "sqs")
      return internalConnection(services.url, manifest.region, functionName);
    if (account) return account.connection;
    return signedConnection(usedEc2Url, manifest.region, functionName);
  }

  function write(line: string): void {
    if (!stopped) options.onLog?.(line);
  }

  const whileOpen: CallHook = (call, run) =>
    stopped ? Promise.reject(new ServiceError("AbortError", "The local stack has stopped.")) : aroundCall(call, run);

  const cloud: Cloud = createCloud({
    ...options,
    manifest,
    usage,
    write,
    handlers: options.handlers ?? (await import("./handlers.ts")).HANDLERS,
    runtimeFor: (declared) =>
      localRuntime(declared, {
        connection,
        standIns: options.overHttp ? {} : { table: table.tableFor(declared.name), ...clientsOn(cloud.calls) },
        usage,
        write,
        aroundCall: whileOpen,
      }),
  });
  const services = await serveServices(cloud.calls);
  defer(services.close);
  const api = await onPort(options.port ?? 4590, "--port", (port) =>
    serve(port, async ({ method = "GET", url = "/", headers }, body, response) => {
      if (usedEc2Url && !account) response.setHeader(SIMULATOR_HEADER, new URL(usedEc2Url).origin);
      const answer = await cloud.gateway({ method, url, headers, body });
      const { aborted, reason } = storage.signal;
      send(response, aborted && answer.status >= 500 ? refusal(503, asError(reason).message) : answer);
    }),
  );
  defer(api.close);

  function stop(): void {
    stopped = true;
    cloud.close();
  }
  defer(stop);
  storage.signal.throwIfAborted();
  storage.signal.addEventListener("abort", stop);

  if (simulator) defer(simulator.onEvent((event) => relayEvent(event, cloud.deliver)));

  const declaredSeconds = manifest.functions.find(({ scheduleSeconds }) => scheduleSeconds)?.scheduleSeconds ?? 0;
  const { scanIntervalSeconds: seconds = declaredSeconds, scanAtStart: atOnce = true } = options;
  defer(startSchedule(cloud, table, { seconds, atOnce, onTick: () => data?.renewSeal() }));
  return { name, url: api.url, ec2Url, simulator, cloud, table, scan: cloud.scan };
}

async function startSimulator(
  { simulator: given = {}, ec2Port = 4591, region }: LocalStackOptions,
  data: DataDirectory | undefined,
  defer: Defer,
): Promise<{ simulator?: Simulator; ec2Url?: string }> {
  const simulator = "call" in given ? given : ownSimulator({ region, ...given }, data);
  if (simulator !== given) defer(() => simulator.close());
  const server = await onPort(ec2Port, "--ec2-port", (port) => serveSimulator(simulator, { port }));
  defer(() => server.close());
  return { simulator, ec2Url: server.url };
}

function ownSimulator(options: SimulatorOptions, data: DataDirectory | undefined): Simulator {
  if (!data) return createSimulator(options);
  const { ec2: dataDir, storage } = data;
  try {
    const onWriteError = (error: unknown): void => storage.abort(storageError(dataDir, error));
    const simulator = createSimulator({ dataDir, onWriteError, ...options });
    storage.signal.addEventListener("abort", () => simulator.close());
    return simulator;
  } catch (error) {
    // The simulator words its own refusal of a damaged file.
    throw isSystemError(error) ? storageError(dataDir, error) : error;
  }
}
