import { type ApiHandler, apiHandler } from "../src/api/http.ts";
import { planOperations } from "../src/api/operations/plan.ts";
import { connectScaling } from "../src/aws/autoscaling.ts";
import { connectEc2 } from "../src/aws/ec2.ts";
import { connectSsm } from "../src/aws/parameters.ts";
import { PriceBook } from "../src/aws/price-book.ts";
import { connectPriceList } from "../src/aws/prices.ts";
import { connectQuotas } from "../src/aws/quotas.ts";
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
  const prices = new PriceBook(ports, ec2, connectPriceList(runtime, LOOKUP_TIMEOUT_MS));
  return apiHandler({ ...ports, ...scaling, ec2, account, prices, ssm: connectSsm(runtime) }, planOperations);
}

export const handler: ApiHandler = onLambda(createHandler);
