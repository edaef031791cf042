import { connectScaling } from "../src/aws/autoscaling.ts";
import { connectEc2 } from "../src/aws/ec2.ts";
import { connectEventBus } from "../src/aws/event-bus.ts";
import { connectReaders } from "../src/backends/index.ts";
import { onLambda } from "../src/runtime/lambda.ts";
import type { Runtime } from "../src/runtime/runtime.ts";
import { connectFreshPrices } from "../src/workflow/pricing.ts";
import { type StepHandler, stepHandler } from "../src/workflow/step.ts";
import { readBack } from "../src/workflow/steps/read-back.ts";
import { connectPorts } from "./wiring/ports.ts";

export function createHandler(runtime: Runtime): StepHandler {
  const ec2 = connectEc2(runtime, "patient");
  const core = connectPorts(runtime);
  const ports = {
    ...core,
    ...connectScaling(runtime),
    prices: connectFreshPrices(runtime, core, ec2),
    ec2,
    readers: connectReaders(ec2),
    bus: connectEventBus(runtime),
  };
  return stepHandler("ReadBack", ports, readBack);
}

export const handler: StepHandler = onLambda(createHandler);
