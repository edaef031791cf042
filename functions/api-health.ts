import { type ApiHandler, apiHandler } from "../src/api/http.ts";
import { healthOperations } from "../src/api/operations/health.ts";
import { connectCloudWatch } from "../src/aws/alarms.ts";
import { connectClassicElb } from "../src/aws/classic-balancers.ts";
import { connectEc2 } from "../src/aws/ec2.ts";
import { connectEcs } from "../src/aws/ecs.ts";
import { connectElb } from "../src/aws/target-groups.ts";
import { connectReaders } from "../src/backends/index.ts";
import { onLambda } from "../src/runtime/lambda.ts";
import type { Runtime } from "../src/runtime/runtime.ts";
import { connectFreshPrices } from "../src/workflow/pricing.ts";
import { connectPorts } from "./wiring/ports.ts";

export function createHandler(runtime: Runtime): ApiHandler {
  const ec2 = connectEc2(runtime, "patient");
  const ports = connectPorts(runtime);
  const clients = {
    elb: connectElb(runtime),
    classicElb: connectClassicElb(runtime),
    ecs: connectEcs(runtime),
    cloudwatch: connectCloudWatch(runtime),
    prices: connectFreshPrices(runtime, ports, ec2),
  };
  return apiHandler({ ...ports, ...clients, ec2, readers: connectReaders(ec2) }, healthOperations);
}

export const handler: ApiHandler = onLambda(createHandler);
