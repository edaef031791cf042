import type { APIGatewayProxyEventV2, APIGatewayProxyStructuredResultV2 } from "aws-lambda";
import { type Handler, lambda } from "../runtime/lambda.ts";
import type { LogFields } from "../runtime/log.ts";
import type { Ports } from "../store/ports.ts";
import { jsonBody } from "./middleware/json-body.ts";
import { problems } from "./middleware/problems.ts";
import { type Operations, router } from "./middleware/router.ts";
import { safeHeaders } from "./middleware/safe-headers.ts";

export type { Answer, Operations } from "./middleware/router.ts";

export type ApiHandler = Handler<APIGatewayProxyEventV2, APIGatewayProxyStructuredResultV2>;

function aboutRequest({ routeKey, pathParameters }: APIGatewayProxyEventV2): LogFields {
  return { route: routeKey, name: pathParameters?.name };
}

/** A reply passes the middleware from last to first, so a problem too gets its body and headers. */
export function apiHandler<P extends Ports>(ports: P, operations: Operations<P>): ApiHandler {
  return lambda(ports.log, aboutRequest, router(ports, operations), [safeHeaders, jsonBody, problems]);
}
