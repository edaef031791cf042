import type { Services } from "../runtime/runtime.ts";
import { ServiceError } from "./errors.ts";
import { type Listening, send, serve } from "./http.ts";
import type { ServiceCalls } from "./service-calls.ts";

/** Step Functions, EventBridge and SQS over AWS's JSON protocol, on one port. */
export function serveServices(calls: ServiceCalls): Promise<Listening> {
  function answer(target: string, body: Buffer): { status: number; output: unknown } {
    const action = target.split(".")[1] ?? "";
    try {
      if (!Object.hasOwn(calls, action)) throw new ServiceError("UnknownOperationException", `No action ${target}.`);
      return { status: 200, output: calls[action as keyof ServiceCalls](JSON.parse(body.toString())) };
    } catch (error) {
      if (!(error instanceof ServiceError)) throw error;
      return { status: 400, output: { __type: error.name, message: error.message } };
    }
  }

  return serve(0, (request, body, response) => {
    const { status, output } = answer(String(request.headers["x-amz-target"]), body);
    const headers = { "content-type": request.headers["content-type"] ?? "application/x-amz-json-1.0" };
    send(response, { status, headers, body: JSON.stringify(output, datesAsSeconds) });
  });
}

/** The same calls without a socket, in place of the SDK's clients. */
export function clientsOn(calls: ServiceCalls): Pick<Services, "sfn" | "events" | "sqs"> {
  type Command = { schema: [kind: number, namespace: string, action: keyof ServiceCalls]; input: object };
  const send = async ({ schema: [, , action], input }: Command): Promise<unknown> => calls[action](input as never);
  return { sfn: { send }, events: { send }, sqs: { send } } as Pick<Services, "sfn" | "events" | "sqs">;
}

function datesAsSeconds(this: Record<string, unknown>, key: string, value: unknown): unknown {
  const original = this[key];
  return original instanceof Date ? original.getTime() / 1000 : value;
}
