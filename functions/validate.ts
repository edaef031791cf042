import { type StepState, stepHandler } from "../src/reconcile/step.ts";
import { validate } from "../src/reconcile/steps/validate.ts";
import { type Handler, onLambda } from "../src/runtime/lambda.ts";
import type { Runtime } from "../src/runtime/runtime.ts";
import { connectPorts } from "../src/workflow/ports.ts";

export function createHandler(runtime: Runtime): Handler<StepState, StepState> {
  return stepHandler(connectPorts(runtime), validate);
}

export const handler: Handler<StepState, StepState> = onLambda(createHandler);
