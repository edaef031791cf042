import { randomBytes } from "node:crypto";
import middy, { type MiddlewareObj } from "@middy/core";
import type { Context } from "aws-lambda";
import type { Log, LogFields } from "./log.ts";
import type { Runtime } from "./runtime.ts";

export type Handler<Event, Result> = (event: Event, context: Context) => Promise<Result>;

export type LoggedContext = Context & { log: Log };

/** Every handler. `run` gets a log that names the request, and what `about` takes from the event. */
export function lambda<Event, Result>(
  log: Log,
  about: (event: Event) => LogFields,
  run: (event: Event, log: Log, context: LoggedContext) => Promise<Result>,
  middleware: MiddlewareObj<Event, Result, Error, LoggedContext>[] = [],
): Handler<Event, Result> {
  // Every AWS call has its own timeout. An early return would leave a write running in a frozen sandbox.
  const handler = middy<Event, Result, Error, LoggedContext>({ timeoutEarlyInMillis: 0 })
    .before(({ event, context }) => {
      context.log = log.about({ requestId: context.awsRequestId, ...about(event) });
    })
    .use(middleware)
    .handler((event, context) => run(event, context.log, context));
  // Middy's type asks the caller for the log that the first middleware adds.
  return (event, context) => handler(event, context as LoggedContext);
}

/** Binds a handler to AWS on its first call, so that importing its module has no effect. */
export function onLambda<Event, Result>(create: (runtime: Runtime) => Handler<Event, Result>): Handler<Event, Result> {
  let handler: Handler<Event, Result> | undefined;
  return (event, context) => {
    handler ??= create({
      env: process.env,
      now: () => Date.now(),
      randomId: () => randomBytes(16).toString("hex"),
      write: (line) => process.stdout.write(`${line}\n`),
      connect: (_service, createClient) => createClient({}),
    });
    return handler(event, context);
  };
}
