import { connectEc2 } from "../src/aws/ec2.ts";
import { onLambda } from "../src/runtime/lambda.ts";
import type { Runtime } from "../src/runtime/runtime.ts";
import { type StepHandler, stepHandler } from "../src/workflow/step.ts";
import { tidyTemplate } from "../src/workflow/steps/tidy-template.ts";
import { connectPorts } from "./wiring/ports.ts";

export function createHandler(runtime: Runtime): StepHandler {
  return stepHandler("TidyTemplate", { ...connectPorts(runtime), ec2: connectEc2(runtime, "patient") }, tidyTemplate);
}

export const handler: StepHandler = onLambda(createHandler);
