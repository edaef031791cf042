import type { Context } from "aws-lambda";
import pLimit from "p-limit";
import type { Runtime } from "../runtime/runtime.ts";
import { asError, ServiceError } from "./errors.ts";
import { LIMITS } from "./limits.ts";
import type { FunctionManifest, Manifest } from "./manifest.ts";
import type { Usage } from "./usage.ts";

export type Handler = (event: never, context: Context) => unknown;
export type HandlerFactories = Readonly<Record<string, (runtime: Runtime) => Handler>>;

export interface Invocation {
  function: string;
  trigger: "http" | "task" | "queue" | "schedule";
  event: unknown;
  /** For a task. */
  state?: string;
  execution?: string;
}

/** Stands between a trigger and its Lambda. It may call `run` late, twice or never, and may throw. */
export type InvocationHook = (invocation: Invocation, run: () => Promise<unknown>) => Promise<unknown>;

export interface LambdaOptions {
  manifest: Manifest;
  handlers: HandlerFactories;
  runtimeFor(declared: FunctionManifest): Runtime;
  aroundInvocation?: InvocationHook;
  usage: Usage;
  newId(): string;
}

export interface Lambdas {
  invoke(invocation: Invocation): Promise<unknown>;
  /** Ends the invocations in flight and refuses new ones. */
  close(): void;
}

/**
 * Lambda gives each invocation its own processor and connections; here they share one. Past this many for a function
 * they wait their turn, off the clock, since a thousand at once would all slow down until they timed out.
 */
const CONCURRENCY = 16;

/** Runs the handlers as Lambda would: JSON in and out, within the time and payload limits. */
export function createLambdas(options: LambdaOptions): Lambdas {
  const { manifest, handlers, usage, aroundInvocation } = options;
  const warm = new Map<string, Handler>();
  const inFlight = new Set<(error: Error) => void>();
  const turns = new Map(manifest.functions.map(({ name }) => [name, pLimit(CONCURRENCY)]));
  let closed = false;

  function handlerOf(declared: FunctionManifest): Handler {
    const create = handlers[declared.name];
    if (!create) throw new ServiceError("Runtime.HandlerNotFound", `There is no handler for ${declared.name}.`);
    const handler = warm.get(declared.name) ?? create(options.runtimeFor(declared));
    warm.set(declared.name, handler);
    return handler;
  }

  async function run(invocation: Invocation): Promise<unknown> {
    const declared = manifest.functions.find(({ name }) => name === invocation.function);
    if (!declared) throw new ServiceError("Lambda.ResourceNotFoundException", `No function ${invocation.function}.`);
    if (closed) throw stopped();
    const synchronous = invocation.trigger !== "schedule";
    const limit = synchronous ? LIMITS.syncInvocationBytes : LIMITS.asyncInvocationBytes;
    const event = overTheWire(invocation.event, limit, "Lambda.RequestTooLargeException");
    const handler = handlerOf(declared);
    const context = lambdaContext(manifest, declared, options.newId());
    const startedAt = performance.now();
    try {
      const result = await withinTime(declared.timeoutSeconds, async () => handler(event as never, context));
      return overTheWire(result, LIMITS.syncInvocationBytes, "Function.ResponseSizeTooLarge");
    } finally {
      usage.countInvocation(declared.name, performance.now() - startedAt);
    }
  }

  function runInTurn(invocation: Invocation): Promise<unknown> {
    return turns.get(invocation.function)?.(run, invocation) ?? run(invocation);
  }

  function withinTime(seconds: number, work: () => Promise<unknown>): Promise<unknown> {
    return new Promise((resolve, reject) => {
      const timer = setTimeout(
        () => fail(new ServiceError("Sandbox.Timedout", `Task timed out after ${seconds.toFixed(2)} seconds`)),
        seconds * 1000,
      );
      function release(): void {
        clearTimeout(timer);
        inFlight.delete(fail);
      }
      function fail(thrown: unknown): void {
        release();
        reject(asError(thrown));
      }
      inFlight.add(fail);
      work().then((result) => {
        release();
        resolve(result);
      }, fail);
    });
  }

  return {
    invoke: async (invocation) =>
      aroundInvocation ? aroundInvocation(invocation, () => runInTurn(invocation)) : runInTurn(invocation),
    close: () => {
      closed = true;
      for (const fail of inFlight) fail(stopped());
    },
  };
}

function stopped(): Error {
  return new ServiceError("Lambda.ServiceException", "The local stack has stopped.");
}

function overTheWire(value: unknown, limitBytes: number, errorName: string): unknown {
  const text = JSON.stringify(value ?? null);
  if (Buffer.byteLength(text) > limitBytes)
    throw new ServiceError(errorName, `The payload is over ${limitBytes} bytes.`);
  return JSON.parse(text);
}

function lambdaContext(manifest: Manifest, declared: FunctionManifest, requestId: string): Context {
  const deadline = Date.now() + declared.timeoutSeconds * 1000;
  const context: Omit<Context, "done" | "fail" | "succeed"> = {
    awsRequestId: requestId,
    functionName: declared.name,
    functionVersion: "$LATEST",
    invokedFunctionArn: `arn:aws:lambda:${manifest.region}:${manifest.accountId}:function:${declared.name}`,
    memoryLimitInMB: String(declared.memoryMb),
    logGroupName: `/aws/lambda/${declared.name}`,
    logStreamName: "local",
    callbackWaitsForEmptyEventLoop: true,
    getRemainingTimeInMillis: () => Math.max(0, deadline - Date.now()),
  };
  // The Node 24 runtime has dropped the three callbacks that the type still lists.
  return context as Context;
}
