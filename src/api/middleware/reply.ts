import type { MiddlewareObj } from "@middy/core";
import type { APIGatewayProxyEventV2, APIGatewayProxyStructuredResultV2 } from "aws-lambda";
import type { StackState } from "../../model/stack.ts";
import type { LoggedContext } from "../../runtime/lambda.ts";

/** An answer on its way out. `jsonBody` turns its `data` into the `body`. */
export type Reply = APIGatewayProxyStructuredResultV2 & { data?: unknown };

export type ApiContext = LoggedContext & { stack?: StackState };

export type Middleware = MiddlewareObj<APIGatewayProxyEventV2, Reply, Error, ApiContext>;

/** Edits every reply. Middy skips `after` once something has thrown, even if a reply has been made of the error. */
export function onEveryReply(edit: (reply: Reply, context: ApiContext) => Reply): Middleware {
  function apply(request: { response: Reply | null; context: ApiContext }): void {
    if (request.response) request.response = edit(request.response, request.context);
  }
  return { after: apply, onError: apply };
}
