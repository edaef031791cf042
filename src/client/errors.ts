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

function adviceOn(status: number): string {
  if (status === 401 || status === 403) {
    return " Check that your AWS credentials are current and allow execute-api:Invoke on this API.";
  }
  if (status === 407) return " The proxy wants a login: put the user and password in HTTPS_PROXY.";
  if (status < 429) return " Check that the endpoint is a spotkeeper API.";
  const busy = " The account may be running all the Lambdas it can; `spotkeeper doctor` shows its limit.";
  if (status === 429) return busy;
  return status === 500 || status === 503 ? `${busy} Before repeating a change, check whether it took effect.` : "";
}

/** API Gateway answers `{message}` by itself when it refuses a caller; that becomes a problem like our own. */
export function problemOf({ status, body }: TransportResponse): Problem {
  const { type, title, detail, errors, message } = parseObject(body) ?? {};
  if (typeof title === "string" && typeof detail === "string") {
    const kind = typeof type === "string" ? type : "about:blank";
    return { type: kind, title, status, detail, errors: Array.isArray(errors) ? errors : [] };
  }
  const said = typeof message === "string" ? ` (${message})` : "";
  return {
    type: "about:blank",
    title: `HTTP ${status}`,
    status,
    detail: `The endpoint answered HTTP ${status}${said}.${adviceOn(status)}`,
    errors: [],
  };
}
