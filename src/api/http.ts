// Routes an API Gateway event to its operation, and turns the result or the error into an answer.
import type { APIGatewayProxyEventV2, APIGatewayProxyStructuredResultV2 } from "aws-lambda";
import { meaningOf, wordsOf } from "../aws/errors.ts";
import { Refusal, type RefusalKind } from "../commands/refusal.ts";
import { type Handler, middyHandler } from "../runtime/lambda.ts";
import { describeError } from "../runtime/log.ts";
import { NewerFormat } from "../store/format.ts";
import { Contention } from "../store/records.ts";
import type { Ports } from "../workflow/ports.ts";
import type { Problem } from "./model.ts";
import { type ApiRequest, requestOf } from "./request.ts";
import { allRoutes, type Operation } from "./routes.ts";

export type ApiHandler = Handler<APIGatewayProxyEventV2, APIGatewayProxyStructuredResultV2>;

export interface Answer {
  status: number;
  body: unknown;
  etag?: string;
}

export type Operations<P> = Partial<Record<Operation, (ports: P, request: ApiRequest) => Promise<Answer>>>;

const STATUSES: Readonly<Record<RefusalKind, number>> = {
  malformed: 400,
  "not-found": 404,
  conflict: 409,
  stale: 412,
  "too-large": 413,
  invalid: 422,
};
const TITLES: Readonly<Record<number, string>> = {
  400: "Bad Request",
  404: "Not Found",
  409: "Conflict",
  412: "Precondition Failed",
  413: "Content Too Large",
  422: "Unprocessable Content",
  500: "Internal Server Error",
  502: "Bad Gateway",
  503: "Service Unavailable",
};
const HEADERS = { "cache-control": "no-store", "x-content-type-options": "nosniff" };

export function apiHandler<P extends Ports>(ports: P, operations: Operations<P>): ApiHandler {
  const routes = new Map(allRoutes().map((route) => [route.routeKey, route]));
  return middyHandler(async (event) => {
    try {
      const route = routes.get(event.routeKey);
      const operation = route && operations[route.operation];
      if (!route || !operation) throw new Refusal("not-found", "There is no such route.");
      const { status, body, etag } = await operation(ports, requestOf(event, route.kind));
      const headers = { ...HEADERS, "content-type": "application/json", ...(etag ? { etag } : {}) };
      return { statusCode: status, headers, body: JSON.stringify(body) };
    } catch (error) {
      const problem = problemOf(error);
      if (problem.status >= 500)
        ports.log.error("Request failed", {
          route: event.routeKey,
          name: event.pathParameters?.name,
          error: describeError(error),
        });
      const headers = { ...HEADERS, "content-type": "application/problem+json" };
      return { statusCode: problem.status, headers, body: JSON.stringify(problem) };
    }
  });
}

function problemOf(error: unknown): Problem {
  const problem = (status: number, detail: string, errors: Problem["errors"] = []): Problem => ({
    type: "about:blank",
    title: TITLES[status] ?? "",
    status,
    detail,
    errors,
  });
  if (error instanceof Refusal)
    return problem(
      STATUSES[error.kind],
      error.message,
      error.faults.length > 0 ? [...error.faults] : [{ path: "", message: error.message }],
    );
  if (error instanceof NewerFormat) return problem(409, error.message);
  if (error instanceof Contention || meaningOf(error) === "throttled")
    return problem(503, "AWS or this resource is busy. Try again.");
  const { reason, message } = wordsOf(error);
  if (meaningOf(error) === "refused") return problem(502, `AWS refused a call: ${reason}: ${message}`);
  return problem(
    500,
    `The request failed (${reason}) and may not have been stored. It is safe to send again. The API's log has the cause.`,
  );
}
