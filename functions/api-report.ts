import { type ApiHandler, apiHandler } from "../src/api/http.ts";
import { reportOperations } from "../src/api/operations/report.ts";
import { connectEc2 } from "../src/aws/ec2.ts";
import { PriceBook } from "../src/aws/price-book.ts";
import { connectPriceList } from "../src/aws/prices.ts";
import { onLambda } from "../src/runtime/lambda.ts";
import type { Runtime } from "../src/runtime/runtime.ts";
import { connectPorts } from "./wiring/ports.ts";

// All the tries of a call that hangs must fit in the request: a report with a price missing is better than none.
const CALL_TIMEOUT_MS = 3_500;

export function createHandler(runtime: Runtime): ApiHandler {
  const ports = connectPorts(runtime);
  const ec2 = connectEc2(runtime, "patient", CALL_TIMEOUT_MS);
  const prices = new PriceBook(ports, ec2, connectPriceList(runtime, CALL_TIMEOUT_MS));
  return apiHandler({ ...ports, ec2, prices }, reportOperations);
}

export const handler: ApiHandler = onLambda(createHandler);
