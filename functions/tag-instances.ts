import { connectEc2 } from "../src/aws/ec2.ts";
import { connectReaders, connectWriters } from "../src/backends/index.ts";
import { onLambda } from "../src/runtime/lambda.ts";
import type { Runtime } from "../src/runtime/runtime.ts";
import { type StepHandler, stepHandler } from "../src/workflow/step.ts";
import { tagInstances } from "../src/workflow/steps/tag-instances.ts";
import { connectPorts } from "./wiring/ports.ts";

export function createHandler(runtime: Runtime): StepHandler {
  const ec2 = connectEc2(runtime, "patient");
  const ports = { ...connectPorts(runtime), ec2, readers: connectReaders(ec2), writers: connectWriters(ec2) };
  return stepHandler("TagInstances", ports, tagInstances);
}

export const handler: StepHandler = onLambda(createHandler);
