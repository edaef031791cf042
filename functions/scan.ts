import { connectEc2 } from "../src/aws/ec2.ts";
import { connectEventBus } from "../src/aws/event-bus.ts";
import { connectWorkflow } from "../src/aws/executions.ts";
import { type Handler, middyHandler, onLambda } from "../src/runtime/lambda.ts";
import type { Runtime } from "../src/runtime/runtime.ts";
import { scan } from "../src/watch/scan.ts";
import { connectPorts } from "../src/workflow/ports.ts";

export function createHandler(runtime: Runtime): Handler<unknown, void> {
  const ports = {
    ...connectPorts(runtime),
    ec2: connectEc2(runtime, "patient"),
    bus: connectEventBus(runtime),
    workflow: connectWorkflow(runtime),
  };
  return middyHandler(() => scan(ports));
}

export const handler: Handler<unknown, void> = onLambda(createHandler);
