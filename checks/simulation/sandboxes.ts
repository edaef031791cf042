// Lambda's sandboxes: each runs one invocation at a time and stays warm, unless it crashes or times out.
import { ServiceError } from "../../src/local/errors.ts";
import { HANDLERS } from "../../src/local/handlers.ts";
import type { Handler, HandlerFactories } from "../../src/local/lambdas.ts";
import type { Runtime, Services } from "../../src/runtime/runtime.ts";
import type { Call, Run } from "./call.ts";

export const REQUEST_HEADER = "x-request-number";
const TABLE_METHODS = ["describe", "get", "getMany", "query", "put", "delete", "add"] as const;

type Send = (call: Call) => Promise<unknown>;
type Command = { schema: [kind: number, namespace: string, action: string]; input: unknown };
type Trigger = { kind?: string; name?: string; execution?: string; headers?: Record<string, string> };

class Sandbox {
  readonly handler: Handler;
  run: Run | undefined;

  constructor(create: HandlerFactories[string], runtime: Runtime, send: Send) {
    const call = (service: keyof Services, action: string, args: unknown[]): Promise<unknown> => {
      if (!this.run) throw new Error(`${action} was called before any invocation.`);
      return send({ run: this.run, service, action, args });
    };
    const client = (service: keyof Services): object =>
      service === "table"
        ? Object.fromEntries(TABLE_METHODS.map((name) => [name, (...args: unknown[]) => call(service, name, args)]))
        : { send: ({ schema, input }: Command) => call(service, schema[2], [input]) };
    this.handler = create({ ...runtime, connect: (service) => client(service) as Services[typeof service] });
  }
}

function pool(name: string, open: () => Sandbox): Handler {
  const warm: Sandbox[] = [];
  return (event, context) =>
    new Promise((resolve, reject) => {
      const sandbox = warm.pop() ?? open();
      const { kind, name: resource, execution, headers } = event as Trigger;
      const run: Run = {
        function: name,
        startedAt: Date.now(),
        deadline: Date.now() + context.getRemainingTimeInMillis(),
        execution,
        resource: execution && `${kind}/${resource}`,
        request: headers?.[REQUEST_HEADER],
        get over(): boolean {
          return ended || Date.now() >= this.deadline;
        },
        crash(): void {
          ended = true;
          reject(new ServiceError("Runtime.ExitError", "Runtime exited with error: signal: killed"));
        },
      };
      let ended = false;
      sandbox.run = run;
      Promise.resolve(sandbox.handler(event, context))
        .then(resolve, reject)
        .finally(() => {
          if (!run.over) warm.push(sandbox);
          ended = true;
        });
    });
}

/** The real handlers, with every call that they make going to `send`. */
export function sandboxedHandlers(send: Send): HandlerFactories {
  return Object.fromEntries(
    Object.entries(HANDLERS).map(([name, create]) => [
      name,
      (runtime: Runtime) => pool(name, () => new Sandbox(create, runtime, send)),
    ]),
  );
}
