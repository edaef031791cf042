import { connectEc2 } from "../src/aws/ec2.ts";
import { connectWriters } from "../src/backends/index.ts";
import { onLambda } from "../src/runtime/lambda.ts";
import type { Runtime } from "../src/runtime/runtime.ts";
import { type StepHandler, stepHandler } from "../src/workflow/step.ts";
import { modify } from "../src/workflow/steps/modify.ts";
import { connectPorts } from "./wiring/ports.ts";

export function createHandler(runtime: Runtime): StepHandler {
  const ec2 = connectEc2(runtime, "once");
  const ports = { ...connectPorts(runtime), ec2, ec2Once: ec2, writers: connectWriters(ec2) };
  return stepHandler("Modify", ports, modify);
}

export const handler: StepHandler = onLambda(createHandler);
