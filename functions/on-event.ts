import type { SQSBatchResponse } from "aws-lambda";
import { connectEc2 } from "../src/aws/ec2.ts";
import { connectWorkflow } from "../src/aws/executions.ts";
import { connectQueue } from "../src/aws/queue.ts";
import { type Handler, lambda, onLambda } from "../src/runtime/lambda.ts";
import type { Runtime } from "../src/runtime/runtime.ts";
import { Inbox, type Trigger } from "../src/watch/inbox.ts";
import { connectPorts } from "./wiring/ports.ts";

export function createHandler(runtime: Runtime): Handler<Trigger, SQSBatchResponse> {
  const ports = {
    ...connectPorts(runtime),
    ec2: connectEc2(runtime, "patient", 5_000),
    workflow: connectWorkflow(runtime),
    queue: connectQueue(runtime),
  };
  const inbox = new Inbox();
  return lambda(
    ports.log,
    () => ({}),
    (trigger, log) => inbox.handle({ ...ports, log }, trigger),
  );
}

export const handler: Handler<Trigger, SQSBatchResponse> = onLambda(createHandler);
