import { connectEc2 } from "../src/aws/ec2.ts";
import { connectReaders, connectWriters } from "../src/backends/index.ts";
import { onLambda } from "../src/runtime/lambda.ts";
import type { Runtime } from "../src/runtime/runtime.ts";
import { type StepHandler, stepHandler } from "../src/workflow/step.ts";
import { requestWithRetry } from "../src/workflow/steps/request-with-retry.ts";
import { connectPorts } from "./wiring/ports.ts";

export function createHandler(runtime: Runtime): StepHandler {
  const ec2 = connectEc2(runtime, "once");
  const ports = { ...connectPorts(runtime), readers: connectReaders(ec2), writers: connectWriters(ec2) };
  return stepHandler("RequestWithRetry", ports, requestWithRetry);
}

export const handler: StepHandler = onLambda(createHandler);
