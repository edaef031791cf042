import { connectEc2 } from "../src/aws/ec2.ts";
import { connectEventBus } from "../src/aws/event-bus.ts";
import { type StepState, stepHandler } from "../src/reconcile/step.ts";
import { decideNext } from "../src/reconcile/steps/decide.ts";
import { type Handler, onLambda } from "../src/runtime/lambda.ts";
import type { Runtime } from "../src/runtime/runtime.ts";
import { connectPorts } from "../src/workflow/ports.ts";

export function createHandler(runtime: Runtime): Handler<StepState, StepState> {
  return stepHandler(
    { ...connectPorts(runtime), ec2: connectEc2(runtime, "patient"), bus: connectEventBus(runtime) },
    decideNext,
  );
}

export const handler: Handler<StepState, StepState> = onLambda(createHandler);
