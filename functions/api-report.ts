import { type ApiHandler, apiHandler } from "../src/api/http.ts";
import { onLambda } from "../src/runtime/lambda.ts";
import type { Runtime } from "../src/runtime/runtime.ts";
import { connectPorts } from "./wiring/ports.ts";

export function createHandler(runtime: Runtime): ApiHandler {
  return apiHandler(connectPorts(runtime), {});
}

export const handler: ApiHandler = onLambda(createHandler);
