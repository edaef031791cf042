import { connectClassicElb } from "../src/aws/classic-balancers.ts";
import { connectEcs } from "../src/aws/ecs.ts";
import { connectElb } from "../src/aws/target-groups.ts";
import { onLambda } from "../src/runtime/lambda.ts";
import type { Runtime } from "../src/runtime/runtime.ts";
import { type StepHandler, stepHandler } from "../src/workflow/step.ts";
import { drain } from "../src/workflow/steps/drain.ts";
import { connectPorts } from "./wiring/ports.ts";

export function createHandler(runtime: Runtime): StepHandler {
  const ports = {
    ...connectPorts(runtime),
    classicElb: connectClassicElb(runtime),
    ecs: connectEcs(runtime),
    elb: connectElb(runtime),
  };
  return stepHandler("Drain", ports, drain);
}

export const handler: StepHandler = onLambda(createHandler);
