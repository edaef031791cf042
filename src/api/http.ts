import type { APIGatewayProxyEventV2, APIGatewayProxyStructuredResultV2 } from "aws-lambda";
import { type Handler, type LoggedContext, lambda } from "../runtime/lambda.ts";
import type { LogFields } from "../runtime/log.ts";
import type { Ports } from "../workflow/ports.ts";
import { jsonBody } from "./middleware/json-body.ts";
import { problems } from "./middleware/problems.ts";
import type { Reply } from "./middleware/reply.ts";
import { type Operations, router } from "./middleware/router.ts";
import { safeHeaders } from "./middleware/safe-headers.ts";

export type { Answer, Operations } from "./middleware/router.ts";

export type ApiHandler = Handler<APIGatewayProxyEventV2, APIGatewayProxyStructuredResultV2>;

function aboutRequest({ routeKey, pathParameters }: APIGatewayProxyEventV2): LogFields {
  return { route: routeKey, name: pathParameters?.name };
}

/** A reply passes the middleware from last to first, so a problem too gets its body and headers. */
export function apiHandler<P extends Ports>(ports: P, operations: Operations<P>): ApiHandler {
  const handler = lambda<APIGatewayProxyEventV2, Reply>(ports.log, aboutRequest)
    .use(safeHeaders)
    .use(jsonBody)
    .use(problems)
    .handler(router(ports, operations));
  // Middy's type asks the caller for the log that `lambda` itself adds to the context.
  return (event, context) => handler(event, context as LoggedContext);
}
