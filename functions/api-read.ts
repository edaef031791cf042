import { type ApiHandler, apiHandler } from "../src/api/http.ts";
import { readOperations } from "../src/api/operations/read.ts";
import { connectEc2 } from "../src/aws/ec2.ts";
import { PriceBook } from "../src/aws/price-book.ts";
import { connectPriceList } from "../src/aws/prices.ts";
import { LOOKUP_TIMEOUT_MS } from "../src/commands/impact/lookup.ts";
import { onLambda } from "../src/runtime/lambda.ts";
import type { Runtime } from "../src/runtime/runtime.ts";
import { connectPorts } from "./wiring/ports.ts";

export function createHandler(runtime: Runtime): ApiHandler {
  const ports = connectPorts(runtime);
  const ec2 = connectEc2(runtime, "once", LOOKUP_TIMEOUT_MS);
  const prices = new PriceBook(ports, ec2, connectPriceList(runtime, LOOKUP_TIMEOUT_MS));
  return apiHandler({ ...ports, ec2, prices }, readOperations);
}

export const handler: ApiHandler = onLambda(createHandler);
