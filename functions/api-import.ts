import { type ApiHandler, apiHandler } from "../src/api/http.ts";
import { importOperations } from "../src/api/operations/import.ts";
import { connectScaling } from "../src/aws/autoscaling.ts";
import { connectEc2 } from "../src/aws/ec2.ts";
import { connectWorkflow } from "../src/aws/executions.ts";
import { connectReaders } from "../src/backends/index.ts";
import { onLambda } from "../src/runtime/lambda.ts";
import type { Runtime } from "../src/runtime/runtime.ts";
import { connectPorts } from "./wiring/ports.ts";

export function createHandler(runtime: Runtime): ApiHandler {
  const ec2 = connectEc2(runtime, "patient");
  const ports = {
    ...connectPorts(runtime),
    ...connectScaling(runtime),
    ec2,
    readers: connectReaders(ec2),
    workflow: connectWorkflow(runtime),
  };
  return apiHandler(ports, importOperations);
}

export const handler: ApiHandler = onLambda(createHandler);
