import { connectScaling } from "../src/aws/autoscaling.ts";
import { connectEc2 } from "../src/aws/ec2.ts";
import { connectWriters } from "../src/backends/index.ts";
import { onLambda } from "../src/runtime/lambda.ts";
import type { Runtime } from "../src/runtime/runtime.ts";
import { type StepHandler, stepHandler } from "../src/workflow/step.ts";
import { buildLaunchSpecs } from "../src/workflow/steps/build-launch-specs.ts";
import { connectPorts } from "./wiring/ports.ts";

export function createHandler(runtime: Runtime): StepHandler {
  const ec2 = connectEc2(runtime, "patient");
  const ports = {
    ...connectPorts(runtime),
    ...connectScaling(runtime),
    ec2,
    ec2Once: connectEc2(runtime, "once"),
    writers: connectWriters(ec2),
  };
  return stepHandler("BuildLaunchSpecs", ports, buildLaunchSpecs);
}

export const handler: StepHandler = onLambda(createHandler);
