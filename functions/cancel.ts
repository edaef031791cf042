import { connectEc2 } from "../src/aws/ec2.ts";
import { type Handler, onLambda } from "../src/lambda.ts";
import { connectPorts } from "../src/ports.ts";
import { type StepState, stepHandler } from "../src/reconcile/step.ts";
import { cancel } from "../src/reconcile/steps/cancel.ts";
import type { Runtime } from "../src/runtime.ts";

export function createHandler(runtime: Runtime): Handler<StepState, StepState> {
  return stepHandler({ ...connectPorts(runtime), ec2: connectEc2(runtime, "once") }, cancel);
}

export const handler: Handler<StepState, StepState> = onLambda(createHandler);
