import { connectCloudWatch } from "../src/aws/alarms.ts";
import { connectClassicElb } from "../src/aws/classic-balancers.ts";
import { connectEc2 } from "../src/aws/ec2.ts";
import { connectEcs } from "../src/aws/ecs.ts";
import { connectEventBus } from "../src/aws/event-bus.ts";
import { connectElb } from "../src/aws/target-groups.ts";
import { connectReaders } from "../src/backends/index.ts";
import { onLambda } from "../src/runtime/lambda.ts";
import type { Runtime } from "../src/runtime/runtime.ts";
import { type StepHandler, stepHandler } from "../src/workflow/step.ts";
import { checkHealth } from "../src/workflow/steps/check-health.ts";
import { connectPorts } from "./wiring/ports.ts";

export function createHandler(runtime: Runtime): StepHandler {
  const ec2 = connectEc2(runtime, "patient");
  const ports = {
    ...connectPorts(runtime),
    ec2,
    readers: connectReaders(ec2),
    bus: connectEventBus(runtime),
    cloudwatch: connectCloudWatch(runtime),
    classicElb: connectClassicElb(runtime),
    ecs: connectEcs(runtime),
    elb: connectElb(runtime),
  };
  return stepHandler("CheckHealth", ports, checkHealth);
}

export const handler: StepHandler = onLambda(createHandler);
