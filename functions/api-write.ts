import { type ApiHandler, apiHandler } from "../src/api/http.ts";
import { writeOperations } from "../src/api/operations/write.ts";
import { connectWorkflow } from "../src/aws/executions.ts";
import { connectSsm } from "../src/aws/parameters.ts";
import { onLambda } from "../src/runtime/lambda.ts";
import type { Runtime } from "../src/runtime/runtime.ts";
import { connectPorts } from "./wiring/ports.ts";

export function createHandler(runtime: Runtime): ApiHandler {
  const ports = { ...connectPorts(runtime), workflow: connectWorkflow(runtime), ssm: connectSsm(runtime) };
  return apiHandler(ports, writeOperations);
}

export const handler: ApiHandler = onLambda(createHandler);
