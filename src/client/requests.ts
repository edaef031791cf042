import { setTimeout as sleep } from "node:timers/promises";
import { escapePath, isWrite } from "../api/grants.ts";
import type { List } from "../api/model.ts";
import { COLLECTIONS, type Operation, ROUTES, type RouteDefinition } from "../api/routes.ts";
import type { Kind } from "../spec/kind.ts";
import { isCongested, paced } from "./congestion.ts";
import { ApiError, ConnectionError, parseObject, problemOf } from "./errors.ts";
import type { Transport, TransportRequest, TransportResponse } from "./transport.ts";

export interface Call {
  operation: Operation;
  kind?: Kind;
  name?: string;
  query?: Record<string, string | number | undefined>;
  headers?: Record<string, string | undefined>;
  body?: unknown;
  /** Told when an attempt that is about to be repeated may have taken effect. */
  onDoubt?: () => void;
}

interface Reply<T> {
  status: number;
  etag: string | undefined;
  value: T;
}

export type Send = <T>(call: Call) => Promise<Reply<T>>;

export interface RetryOptions {
  /** Tries for one request. Default 5, and 12 while API Gateway says that it is busy. */
  attempts?: number;
  /** The longest first pause; it doubles each time. Default 200. */
  baseDelayMs?: number;
}

/** Done twice, these would replace a fleet twice, undo themselves, or hit a name that was used again. */
const UNSAFE_TO_REPEAT: ReadonlySet<Operation> = new Set(["taint", "rollback", "import", "delete", "release"]);
const MAX_DELAY_MS = 20_000;
const ATTEMPTS = 5;
/** Over a minute, since the workflows that earlier requests started use the same few Lambdas. */
const ATTEMPTS_WHEN_CONGESTED = 12;

function segment(name: string): string {
  if (/^\.{0,2}$/.test(name)) throw new TypeError(`"${name}" is not a resource name.`);
  return encodeURIComponent(name);
}

function given(values: Record<string, string | number | undefined> = {}): [string, string][] {
  return Object.entries(values).flatMap(([key, value]) => (value === undefined ? [] : [[key, `${value}`]]));
}

function toRequest({ operation, kind = "fleet", name = "", query, headers, body }: Call): TransportRequest {
  const route: RouteDefinition = ROUTES[operation];
  const plain = `${route.global ? "" : `/${COLLECTIONS[kind]}`}${route.path.replace("{name}", () => segment(name))}`;
  const path = isWrite({ method: route.method, operation }) ? escapePath(plain) : plain;
  const search = given(query).map(([key, value]) => `${key}=${encodeURIComponent(value)}`);
  const type = body === undefined ? undefined : "application/json";
  return {
    method: route.method,
    path: search.length > 0 ? `${path}?${search.join("&")}` : path,
    headers: Object.fromEntries(given({ ...headers, "content-type": type })),
    body: body === undefined ? undefined : JSON.stringify(body),
  };
}

function toReply<T>(response: TransportResponse): Reply<T> {
  const value = response.status < 300 ? parseObject(response.body) : undefined;
  if (!value) throw new ApiError(problemOf(response));
  return { status: response.status, etag: response.headers.etag, value: value as T };
}

function mayHaveTakenEffect(error: unknown): boolean {
  return (error instanceof ConnectionError && error.sent) || (error instanceof ApiError && error.status >= 500);
}

/** Throttled requests never ran, so all are retried. After a lost reply or a 5xx, only those safe to repeat are. */
export function createSend(transport: Transport, { attempts, baseDelayMs = 200 }: RetryOptions = {}): Send {
  const send = paced(transport);
  return async <T>(call: Call) => {
    const request = toRequest(call);
    for (let attempt = 1; ; attempt++) {
      let response: TransportResponse | undefined;
      try {
        response = await send(request);
        return toReply<T>(response);
      } catch (error) {
        const repeatable = mayHaveTakenEffect(error) && !UNSAFE_TO_REPEAT.has(call.operation);
        const allowed = attempts ?? (response && isCongested(response) ? ATTEMPTS_WHEN_CONGESTED : ATTEMPTS);
        if (attempt >= allowed || !(repeatable || response?.status === 429)) throw error;
        if (repeatable) call.onDoubt?.();
      }
      const askedMs = Number(response?.headers["retry-after"]) * 1000 || 0;
      const backoffMs = baseDelayMs * 2 ** (attempt - 1) * (0.5 + Math.random() / 2);
      await sleep(Math.min(MAX_DELAY_MS, Math.max(askedMs, backoffMs)));
    }
  };
}

export async function* paged<T>(send: Send, call: Call, onUnreadable?: (name: string) => void): AsyncGenerator<T> {
  let next: string | undefined;
  do {
    const { value } = await send<List<T>>({ ...call, query: { ...call.query, next } });
    for (const name of value.unreadable ?? []) onUnreadable?.(name);
    yield* value.items;
    next = value.next ?? undefined;
  } while (next !== undefined);
}

/** Gathers what an iterator yields, and stops asking for pages once it has `limit` items. */
export async function collect<T>(items: AsyncIterable<T>, limit: number = Number.POSITIVE_INFINITY): Promise<T[]> {
  const all: T[] = [];
  for await (const item of items) {
    if (all.push(item) >= limit) break;
  }
  return all;
}
