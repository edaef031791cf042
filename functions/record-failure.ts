import { connectEventBus } from "../src/aws/event-bus.ts";
import { type StepState, stepHandler } from "../src/reconcile/step.ts";
import { recordFailure } from "../src/reconcile/steps/record-failure.ts";
import { type Handler, onLambda } from "../src/runtime/lambda.ts";
import type { Runtime } from "../src/runtime/runtime.ts";
import { connectPorts } from "../src/workflow/ports.ts";

export function createHandler(runtime: Runtime): Handler<StepState, StepState> {
  return stepHandler({ ...connectPorts(runtime), bus: connectEventBus(runtime) }, recordFailure);
}

export const handler: Handler<StepState, StepState> = onLambda(createHandler);
