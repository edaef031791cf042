import { connectEc2 } from "../src/aws/ec2.ts";
import { connectElb } from "../src/aws/target-groups.ts";
import { connectReaders } from "../src/backends/index.ts";
import { onLambda } from "../src/runtime/lambda.ts";
import type { Runtime } from "../src/runtime/runtime.ts";
import { type StepHandler, stepHandler } from "../src/workflow/step.ts";
import { drain } from "../src/workflow/steps/drain.ts";
import { connectPorts } from "./wiring/ports.ts";

export function createHandler(runtime: Runtime): StepHandler {
  const ec2 = connectEc2(runtime, "patient");
  const ports = { ...connectPorts(runtime), readers: connectReaders(ec2), elb: connectElb(runtime) };
  return stepHandler("Drain", ports, drain);
}

export const handler: StepHandler = onLambda(createHandler);
