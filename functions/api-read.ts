import { type ApiHandler, apiHandler } from "../src/api/http.ts";
import { readOperations } from "../src/api/operations/read.ts";
import { connectEc2 } from "../src/aws/ec2.ts";
import { PriceBook } from "../src/commands/cost/price-book.ts";
import { onLambda } from "../src/runtime/lambda.ts";
import type { Runtime } from "../src/runtime/runtime.ts";
import { connectPorts } from "./wiring/ports.ts";

export function createHandler(runtime: Runtime): ApiHandler {
  const ports = connectPorts(runtime);
  const prices = new PriceBook(ports, connectEc2(runtime, "once", 2_000));
  return apiHandler({ ...ports, prices }, readOperations);
}

export const handler: ApiHandler = onLambda(createHandler);
