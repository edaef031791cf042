import { meaningOf, wordsOf } from "../../aws/errors.ts";
import { Refusal, type RefusalKind } from "../../commands/refusal.ts";
import { describeError } from "../../runtime/log.ts";
import { NewerFormat } from "../../store/format.ts";
import { Contention } from "../../store/records.ts";
import { firstInBytes } from "../fit.ts";
import type { Problem } from "../model.ts";
import type { Middleware } from "./reply.ts";

const MAX_FAULT_BYTES = 1_000_000;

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

/** Answers whatever was thrown as an RFC 9457 problem, and logs those that are not the caller's fault. */
export const problems: Middleware = {
  onError: (request) => {
    const problem = problemOf(request.error);
    if (problem.status >= 500) request.context.log.error("Request failed", { error: describeError(request.error) });
    const headers = { "content-type": "application/problem+json" };
    request.response = { statusCode: problem.status, headers, data: problem };
  },
};

export function problemOf(error: unknown): Problem {
  const problem = (status: number, detail: string, errors: Problem["errors"] = []): Problem => ({
    type: "about:blank",
    title: TITLES[status] ?? "",
    status,
    detail,
    errors,
  });
  if (error instanceof Refusal) {
    const faults = firstInBytes(error.faults, MAX_FAULT_BYTES);
    const cut = faults.length < error.faults.length ? ` The first ${faults.length} are listed.` : "";
    const errors = faults.length > 0 ? faults : [{ path: "", message: error.message }];
    return problem(STATUSES[error.kind], error.message + cut, errors);
  }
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
