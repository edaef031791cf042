import { randomBytes } from "node:crypto";
import middy, { type MiddyfiedHandler } from "@middy/core";
import type { Context } from "aws-lambda";
import type { Log, LogFields } from "./log.ts";
import type { Runtime } from "./runtime.ts";

export type Handler<Event, Result> = (event: Event, context: Context) => Promise<Result>;

export function middyHandler<Event, Result>(work: (event: Event) => Promise<Result>): Handler<Event, Result> {
  // Every AWS call has its own timeout. An early return would leave a write running in a frozen sandbox.
  return middy<Event, Result>({ timeoutEarlyInMillis: 0 }).handler((event) => work(event));
}

export type LoggedContext = Context & { log: Log };

/** The start of every handler. Its context gets a log that names the request and what `about` takes from the event. */
export function lambda<Event, Result>(
  log: Log,
  about: (event: Event) => LogFields,
): MiddyfiedHandler<Event, Result, Error, LoggedContext> {
  // Every AWS call has its own timeout. An early return would leave a write running in a frozen sandbox.
  return middy<Event, Result, Error, LoggedContext>({ timeoutEarlyInMillis: 0 }).before(({ event, context }) => {
    context.log = log.about({ requestId: context.awsRequestId, ...about(event) });
  });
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
