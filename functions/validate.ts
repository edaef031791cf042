import { type Handler, onLambda } from "../src/lambda.ts";
import { connectPorts } from "../src/ports.ts";
import { type StepState, stepHandler } from "../src/reconcile/step.ts";
import { validate } from "../src/reconcile/steps/validate.ts";
import type { Runtime } from "../src/runtime.ts";

export function createHandler(runtime: Runtime): Handler<StepState, StepState> {
  return stepHandler(connectPorts(runtime), validate);
}

export const handler: Handler<StepState, StepState> = onLambda(createHandler);
