import { type ApiHandler, apiHandler } from "../src/api/http.ts";
import { readOperations } from "../src/api/operations/read.ts";
import { connectScaling } from "../src/aws/autoscaling.ts";
import { connectEc2 } from "../src/aws/ec2.ts";
import { connectQuotas } from "../src/aws/quotas.ts";
import { PriceBook } from "../src/commands/cost/price-book.ts";
import { accountOn } from "../src/commands/impact/account.ts";
import { LOOKUP_TIMEOUT_MS } from "../src/commands/impact/lookup.ts";
import { onLambda } from "../src/runtime/lambda.ts";
import type { Runtime } from "../src/runtime/runtime.ts";
import { connectPorts } from "./wiring/ports.ts";

export function createHandler(runtime: Runtime): ApiHandler {
  const ports = connectPorts(runtime);
  const ec2 = connectEc2(runtime, "once", LOOKUP_TIMEOUT_MS);
  const quotas = connectQuotas(runtime, LOOKUP_TIMEOUT_MS);
  const scaling = connectScaling(runtime, LOOKUP_TIMEOUT_MS);
  const account = accountOn(ports, ec2, quotas, scaling.cloudwatch);
  return apiHandler({ ...ports, ...scaling, account, prices: new PriceBook(ports, ec2) }, readOperations);
}

export const handler: ApiHandler = onLambda(createHandler);
