import type { APIGatewayProxyEventV2 } from "aws-lambda";
import { Refusal } from "../../commands/refusal.ts";
import type { StackState } from "../../model/stack.ts";
import type { Log } from "../../runtime/log.ts";
import type { Ports } from "../../store/ports.ts";
import { type ApiRequest, requestOf } from "../request.ts";
import { allRoutes, type Operation } from "../routes.ts";
import type { ApiContext, Reply } from "./reply.ts";

export interface Answer {
  status: number;
  body: unknown;
  etag?: string;
}

/** What an operation gets on top of its handler's ports. */
export interface RequestPorts {
  stack: StackState;
}

export type Operations<P> = Partial<
  Record<Operation, (ports: P & RequestPorts, request: ApiRequest) => Promise<Answer>>
>;

/** Runs the operation of the route that API Gateway has already matched. */
export function router<P extends Ports>(
  ports: P,
  operations: Operations<P>,
): (event: APIGatewayProxyEventV2, log: Log, context: ApiContext) => Promise<Reply> {
  const routes = new Map(allRoutes().map((route) => [route.routeKey, route]));
  // Every answer is made behind this line, so a route cannot show a script by forgetting to hide it: it has none.
  const guarded = ports.hidesUserData ? { ...ports, documents: ports.documents.withScriptsHidden() } : ports;
  return async (event, log, { stack = {} }) => {
    const route = routes.get(event.routeKey);
    const operation = route && operations[route.operation];
    if (!route || !operation) throw new Refusal("not-found", "There is no such route.");
    const allowed = route.operation === "userData" ? ports : guarded;
    const { status, body, etag } = await operation({ ...allowed, log, stack }, requestOf(event, route.kind));
    return { statusCode: status, headers: etag ? { etag } : undefined, data: body };
  };
}
