import { connectEventBus } from "../src/aws/event-bus.ts";
import { onLambda } from "../src/runtime/lambda.ts";
import type { Runtime } from "../src/runtime/runtime.ts";
import { type StepHandler, stepHandler } from "../src/workflow/step.ts";
import { recordFailure } from "../src/workflow/steps/record-failure.ts";
import { connectPorts } from "./wiring/ports.ts";

export function createHandler(runtime: Runtime): StepHandler {
  const ports = { ...connectPorts(runtime), bus: connectEventBus(runtime) };
  return stepHandler("RecordFailure", ports, recordFailure);
}

export const handler: StepHandler = onLambda(createHandler);
