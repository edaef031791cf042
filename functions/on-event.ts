import { connectEc2 } from "../src/aws/ec2.ts";
import { connectWorkflow } from "../src/aws/executions.ts";
import { type Handler, lambda, onLambda } from "../src/runtime/lambda.ts";
import type { Runtime } from "../src/runtime/runtime.ts";
import { onEvent } from "../src/watch/on-event.ts";
import type { BusEvent } from "../src/watch/signals.ts";
import { connectPorts } from "./wiring/ports.ts";

export function createHandler(runtime: Runtime): Handler<BusEvent, void> {
  const ports = { ...connectPorts(runtime), ec2: connectEc2(runtime, "patient"), workflow: connectWorkflow(runtime) };
  return lambda(
    ports.log,
    (event) => ({ event: String(event?.["detail-type"]) }),
    (event, log) => onEvent({ ...ports, log }, event),
  );
}

export const handler: Handler<BusEvent, void> = onLambda(createHandler);
