import type { APIGatewayProxyEventV2, APIGatewayProxyStructuredResultV2 } from "aws-lambda";
import { type Handler, lambda } from "../runtime/lambda.ts";
import type { LogFields } from "../runtime/log.ts";
import type { Ports } from "../store/ports.ts";
import { jsonBody } from "./middleware/json-body.ts";
import { problems } from "./middleware/problems.ts";
import { type Operations, router } from "./middleware/router.ts";
import { safeHeaders } from "./middleware/safe-headers.ts";
import { stackPause } from "./middleware/stack-pause.ts";

export type { Answer, Operations, RequestPorts } from "./middleware/router.ts";

export type ApiHandler = Handler<APIGatewayProxyEventV2, APIGatewayProxyStructuredResultV2>;

function aboutRequest({ routeKey, pathParameters }: APIGatewayProxyEventV2): LogFields {
  return { route: routeKey, name: pathParameters?.name };
}

/** A reply passes the middleware from last to first, so a problem too gets its body and headers. */
export function apiHandler<P extends Ports>(ports: P, operations: Operations<NoInfer<P>>): ApiHandler {
  return lambda(ports.log, aboutRequest, router(ports, operations), [
    safeHeaders,
    stackPause(ports.table),
    jsonBody,
    problems,
  ]);
}
