import { onLambda } from "../src/runtime/lambda.ts";
import type { Runtime } from "../src/runtime/runtime.ts";
import { type StepHandler, stepHandler } from "../src/workflow/step.ts";
import { validate } from "../src/workflow/steps/validate.ts";
import { connectPorts } from "./wiring/ports.ts";

export function createHandler(runtime: Runtime): StepHandler {
  const ports = connectPorts(runtime);
  return stepHandler("Validate", ports, validate);
}

export const handler: StepHandler = onLambda(createHandler);
