import { connectEc2 } from "../src/aws/ec2.ts";
import { onLambda } from "../src/runtime/lambda.ts";
import type { Runtime } from "../src/runtime/runtime.ts";
import { type StepHandler, stepHandler } from "../src/workflow/step.ts";
import { terminate } from "../src/workflow/steps/terminate.ts";
import { connectPorts } from "./wiring/ports.ts";

export function createHandler(runtime: Runtime): StepHandler {
  const ports = { ...connectPorts(runtime), ec2: connectEc2(runtime, "once") };
  return stepHandler("Terminate", ports, terminate);
}

export const handler: StepHandler = onLambda(createHandler);
