import { STATUS_CODES } from "node:http";
import type { Problem } from "../api/model.ts";

export interface Reply {
  status: number;
  headers: Record<string, string>;
  body: string;
}

/** Ends a request with an RFC 9457 problem, shaped like the API's own. */
export class Refusal extends Error {
  override readonly name = "Refusal";

  constructor(
    readonly status: number,
    detail: string,
    readonly errors: Problem["errors"] = [],
  ) {
    super(detail);
  }

  toReply(): Reply {
    const { status, message: detail, errors } = this;
    const body = JSON.stringify({ type: "about:blank", title: STATUS_CODES[status], status, detail, errors });
    return { status, headers: { "content-type": "application/problem+json" }, body };
  }
}

export function jsonReply(status: number, value: unknown, headers: Record<string, string> = {}): Reply {
  return { status, headers: { ...headers, "content-type": "application/json" }, body: JSON.stringify(value) };
}
