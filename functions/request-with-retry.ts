import { connectEc2 } from "../src/aws/ec2.ts";
import { type StepState, stepHandler } from "../src/reconcile/step.ts";
import { requestWithRetry } from "../src/reconcile/steps/request-with-retry.ts";
import { type Handler, onLambda } from "../src/runtime/lambda.ts";
import type { Runtime } from "../src/runtime/runtime.ts";
import { connectPorts } from "../src/workflow/ports.ts";

export function createHandler(runtime: Runtime): Handler<StepState, StepState> {
  return stepHandler({ ...connectPorts(runtime), ec2: connectEc2(runtime, "once") }, requestWithRetry);
}

export const handler: Handler<StepState, StepState> = onLambda(createHandler);
