import { connectScaling } from "../src/aws/autoscaling.ts";
import { connectEc2 } from "../src/aws/ec2.ts";
import { connectEventBus } from "../src/aws/event-bus.ts";
import { connectWorkflow } from "../src/aws/executions.ts";
import { connectCancellers, connectReaders } from "../src/backends/index.ts";
import { type Handler, lambda, onLambda } from "../src/runtime/lambda.ts";
import type { Runtime } from "../src/runtime/runtime.ts";
import { scan } from "../src/watch/scan.ts";
import { connectFreshPrices } from "../src/workflow/pricing.ts";
import { connectPorts } from "./wiring/ports.ts";

export function createHandler(runtime: Runtime): Handler<unknown, void> {
  const ec2 = connectEc2(runtime, "patient");
  const core = connectPorts(runtime);
  const ports = {
    ...core,
    ...connectScaling(runtime),
    prices: connectFreshPrices(runtime, core, ec2),
    ec2,
    readers: connectReaders(ec2),
    cancellers: connectCancellers(ec2),
    bus: connectEventBus(runtime),
    workflow: connectWorkflow(runtime),
  };
  return lambda(
    ports.log,
    () => ({}),
    (_, log) => scan({ ...ports, log }),
  );
}

export const handler: Handler<unknown, void> = onLambda(createHandler);
