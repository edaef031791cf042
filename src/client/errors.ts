import type { Problem } from "../api/model.ts";
import type { TransportResponse } from "./transport.ts";

/** The API answered with an error. */
export class ApiError extends Error {
  override readonly name = "ApiError";
  readonly status: number;
  readonly problem: Problem;

  constructor(problem: Problem) {
    super(problem.detail);
    this.status = problem.status;
    this.problem = problem;
  }
}

/** No answer came. Unless `sent` is false, the request may still have taken effect. */
export class ConnectionError extends Error {
  override readonly name = "ConnectionError";
  readonly sent: boolean;

  constructor(message: string, options: ErrorOptions & { sent: boolean }) {
    super(message, options);
    this.sent = options.sent;
  }
}

export type Missing = "endpoint" | "credentials" | "region" | "stack";

/** There is no API to talk to. The message says how to fix that. */
export class SetupError extends Error {
  override readonly name = "SetupError";
  readonly missing: Missing;

  constructor(missing: Missing, message: string, options?: ErrorOptions) {
    super(message, options);
    this.missing = missing;
  }
}

export function hasStatus(error: unknown, status: number): error is ApiError {
  return error instanceof ApiError && error.status === status;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Turns a 404 into null. */
export async function unlessMissing<T>(answer: Promise<T>): Promise<T | null> {
  try {
    return await answer;
  } catch (error) {
    if (hasStatus(error, 404)) return null;
    throw error;
  }
}

/** Undefined for a body that is not a JSON object, such as a proxy's error page. */
export function parseObject(body: string): Record<string, unknown> | undefined {
  try {
    const value = JSON.parse(body);
    return typeof value === "object" && value !== null ? value : undefined;
  } catch (error) {
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
}

/** API Gateway answers `{message}` by itself when it refuses a caller; that becomes a problem like our own. */
export function problemOf({ status, body }: TransportResponse): Problem {
  const { type, title, detail, errors, message } = parseObject(body) ?? {};
  if (typeof title === "string" && typeof detail === "string") {
    const kind = typeof type === "string" ? type : "about:blank";
    return { type: kind, title, status, detail, errors: Array.isArray(errors) ? errors : [] };
  }
  const said = typeof message === "string" ? ` (${message})` : "";
  const advice =
    status === 401 || status === 403
      ? " Check that your AWS credentials are current and allow execute-api:Invoke on this API."
      : status < 429
        ? " Check that the endpoint is a spotkeeper API."
        : "";
  return {
    type: "about:blank",
    title: `HTTP ${status}`,
    status,
    detail: `The endpoint answered HTTP ${status}${said}.${advice}`,
    errors: [],
  };
}
