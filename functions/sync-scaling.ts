import { connectScaling } from "../src/aws/autoscaling.ts";
import { onLambda } from "../src/runtime/lambda.ts";
import type { Runtime } from "../src/runtime/runtime.ts";
import { type StepHandler, stepHandler } from "../src/workflow/step.ts";
import { syncScaling } from "../src/workflow/steps/sync-scaling.ts";
import { connectPorts } from "./wiring/ports.ts";

export function createHandler(runtime: Runtime): StepHandler {
  return stepHandler("SyncScaling", { ...connectPorts(runtime), ...connectScaling(runtime) }, syncScaling);
}

export const handler: StepHandler = onLambda(createHandler);
