import { imagesQuery } from "../../api/images.ts";
import type {
  DeletePlan,
  Explanation,
  List,
  PendingWork,
  Plan,
  Report,
  Resource,
  ResourceEvent,
  Revision,
  StackStatus,
} from "../../api/model.ts";
import { COLLECTIONS } from "../../api/routes.ts";
import { ApiError, unlessMissing } from "../../client/errors.ts";
import {
  API_PREFIX,
  DASHBOARD_HEADER,
  type Draft,
  REVIEW_PATH,
  type Review,
  SOURCE_PATH,
  type SpecText,
  type Target,
} from "../protocol.ts";
import { KINDS, resourcePath } from "./route.ts";

const TIMEOUT_MS = 40_000;
const PAGE_LIMIT = 1000;

export interface Versioned {
  resource: Resource;
  etag: string | null;
}

interface Options {
  body?: unknown;
  headers?: Record<string, string>;
}

async function send(method: string, path: string, { body, headers }: Options = {}): Promise<Response> {
  const response = await fetch(path, {
    method,
    headers: { ...headers, [DASHBOARD_HEADER]: "1" },
    body: body === undefined ? null : JSON.stringify(body),
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch((cause: unknown) => {
    throw new Error("The dashboard's server did not answer. Is `spotkeeper ui` still running?", { cause });
  });
  if (!response.ok) throw new ApiError(await response.json());
  return response;
}

async function call<T>(method: string, path: string, options?: Options): Promise<T> {
  return (await send(method, API_PREFIX + path, options)).json();
}

export type Listing<T> = Required<Pick<List<T>, "items" | "unreadable">>;

/** Follows `next` to the end, or until it holds `enough` items. */
async function collect<T>(path: string, query: Record<string, string>, enough = Infinity): Promise<Listing<T>> {
  const pages: List<T>[] = [];
  let count = 0;
  let next: string | null = null;
  do {
    const search = new URLSearchParams({ ...query, limit: String(Math.min(enough - count, PAGE_LIMIT)) });
    if (next) search.set("next", next);
    const page: List<T> = await call("GET", `${path}?${search}`);
    pages.push(page);
    count += page.items.length;
    next = page.next;
  } while (next && count < enough);
  return merge(pages);
}

function merge<T>(pages: readonly Omit<List<T>, "next">[]): Listing<T> {
  return {
    items: pages.flatMap(({ items }) => items),
    unreadable: pages.flatMap(({ unreadable }) => unreadable ?? []),
  };
}

function ifMatch(etag: string | null): Record<string, string> {
  return etag ? { "if-match": etag } : {};
}

/** The request may have taken effect: its answer was lost, or was the server's own failure. */
export function isInDoubt(error: unknown): boolean {
  return !(error instanceof ApiError) || error.status >= 500;
}

/** With an `instance`, only the resource that launched it. */
export async function listResources(query: { instance?: string } = {}): Promise<Listing<Resource>> {
  return merge(await Promise.all(KINDS.map((kind) => collect<Resource>(`/${COLLECTIONS[kind]}`, query))));
}

export function readReport(query: { since: string; by: string }): Promise<Report> {
  return call("GET", `/report?${new URLSearchParams(query)}`);
}

export function pauseAll(reason: string | undefined): Promise<StackStatus> {
  return call("POST", "/pause", { body: { reason } });
}

export function readPendingWork(): Promise<List<PendingWork>> {
  return call("GET", "/resume");
}

export function resumeAll(): Promise<StackStatus> {
  return call("POST", "/resume");
}

export function explain(target: Target): Promise<Explanation> {
  return call("GET", `${resourcePath(target)}/explain`);
}

export function readStackStatus(): Promise<StackStatus> {
  return call("GET", "/status");
}

/** Null when the name is not in use. */
export async function readResource(target: Target): Promise<Versioned | null> {
  const response = await unlessMissing(send("GET", API_PREFIX + resourcePath(target)));
  return response && { resource: await response.json(), etag: response.headers.get("etag") };
}

export async function readNewest<T extends ResourceEvent | Revision>(
  target: Target,
  what: "events" | "revisions",
  count: number,
): Promise<T[]> {
  return (await collect<T>(`${resourcePath(target)}/${what}`, { order: "desc" }, count)).items;
}

export async function readEventsAfter(target: Target, sequence: number): Promise<ResourceEvent[]> {
  return (await collect<ResourceEvent>(`${resourcePath(target)}/events`, { after: String(sequence) })).items;
}

export async function readSource({ kind, name }: Target): Promise<SpecText | null> {
  const response = await unlessMissing(send("GET", `${SOURCE_PATH}?${new URLSearchParams({ kind, name })}`));
  return response ? response.json() : null;
}

export async function review({ text, etag }: SpecText, target: Target | null): Promise<Review> {
  return (await send("POST", REVIEW_PATH, { body: { text, etag, target } })).json();
}

export function plan(draft: Draft): Promise<Plan> {
  return call("POST", `${resourcePath(draft)}/plan`, { body: draft.spec });
}

/** Applies exactly what was planned, and gives the new ETag. 412 if anyone submitted, or took the name, since. */
export async function apply(draft: Draft, { etag, images }: Plan): Promise<string | null> {
  const headers = etag ? ifMatch(etag) : { "if-none-match": "*" };
  const pinned = imagesQuery(images);
  const query = pinned ? `?${new URLSearchParams({ images: pinned })}` : "";
  const response = await send("PUT", API_PREFIX + resourcePath(draft) + query, { body: draft.spec, headers });
  return response.headers.get("etag");
}

export function command(target: Target, name: "pause" | "resume"): Promise<Resource> {
  return call("POST", `${resourcePath(target)}/${name}`);
}

export function scale(target: Target, units: number, duration: string | undefined): Promise<Resource> {
  return call("POST", `${resourcePath(target)}/scale`, { body: { target_capacity: units, duration } });
}

export function clearScale(target: Target): Promise<Resource> {
  return call("POST", `${resourcePath(target)}/scale`, { body: { clear: true } });
}

export function rollBack(target: Target, generation: number, { etag }: Plan): Promise<Resource> {
  return call("POST", `${resourcePath(target)}/rollback`, { body: { generation }, headers: ifMatch(etag) });
}

export function planDelete(target: Target): Promise<DeletePlan> {
  return call("GET", `${resourcePath(target)}/delete-plan`);
}

export function remove(target: Target, { etag }: DeletePlan): Promise<Resource> {
  return call("DELETE", resourcePath(target), { headers: ifMatch(etag) });
}
