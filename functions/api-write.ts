import { type ApiHandler, apiHandler } from "../src/api/http.ts";
import { writeOperations } from "../src/api/operations/write.ts";
import { connectWorkflow } from "../src/aws/executions.ts";
import { onLambda } from "../src/runtime/lambda.ts";
import type { Runtime } from "../src/runtime/runtime.ts";
import { connectPorts } from "./wiring/ports.ts";

export function createHandler(runtime: Runtime): ApiHandler {
  return apiHandler({ ...connectPorts(runtime), workflow: connectWorkflow(runtime) }, writeOperations);
}

export const handler: ApiHandler = onLambda(createHandler);
