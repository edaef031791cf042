import { connectEc2 } from "../src/aws/ec2.ts";
import { connectCancellers } from "../src/backends/index.ts";
import { onLambda } from "../src/runtime/lambda.ts";
import type { Runtime } from "../src/runtime/runtime.ts";
import { type StepHandler, stepHandler } from "../src/workflow/step.ts";
import { cancel } from "../src/workflow/steps/cancel.ts";
import { connectPorts } from "./wiring/ports.ts";

export function createHandler(runtime: Runtime): StepHandler {
  const ec2 = connectEc2(runtime, "once");
  const ports = { ...connectPorts(runtime), cancellers: connectCancellers(ec2) };
  return stepHandler("Cancel", ports, cancel);
}

export const handler: StepHandler = onLambda(createHandler);
