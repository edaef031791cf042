import { connectEventBus } from "../src/aws/event-bus.ts";
import { type Handler, onLambda } from "../src/lambda.ts";
import { connectPorts } from "../src/ports.ts";
import { type StepState, stepHandler } from "../src/reconcile/step.ts";
import { recordFailure } from "../src/reconcile/steps/record-failure.ts";
import type { Runtime } from "../src/runtime.ts";

export function createHandler(runtime: Runtime): Handler<StepState, StepState> {
  return stepHandler({ ...connectPorts(runtime), bus: connectEventBus(runtime) }, recordFailure);
}

export const handler: Handler<StepState, StepState> = onLambda(createHandler);
