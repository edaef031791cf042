import type { IncomingHttpHeaders } from "node:http";
import { allRoutes, MAX_BODY_DEPTH, type Route } from "../api/routes.ts";
import { messageOf, parseObject, problemOf } from "../client/errors.ts";
import type { Transport, TransportResponse } from "../client/transport.ts";
import { jsonReply, Refusal, type Reply } from "./reply.ts";
import type { UserDataVault } from "./user-data.ts";

export interface PageRequest {
  method: string;
  path: string;
  query: URLSearchParams;
  headers: IncomingHttpHeaders;
  body: string;
}

const NAME = "[A-Za-z0-9][A-Za-z0-9_-]{0,62}";
const KNOWN = allRoutes().map((route) => ({ route, pattern: new RegExp(`^${route.path.replace("{name}", NAME)}$`) }));

/** Signs and sends a request on the page's behalf. Only what the route declares goes out, and only JSON comes back. */
export async function forward(request: PageRequest, transport: Transport, vault: UserDataVault): Promise<Reply> {
  const { method, path } = request;
  const route = KNOWN.find((known) => known.route.method === method && known.pattern.test(path))?.route;
  if (!route) throw new Refusal(404, "The API has no such route.");

  const query = new URLSearchParams([...request.query].filter(([key]) => Object.hasOwn(route.query ?? {}, key)));
  const body = route.body && request.body ? JSON.stringify(vault.restore(parseBody(request.body))) : undefined;
  const answer = await transport({
    method: route.method,
    path: query.size > 0 ? `${path}?${query}` : path,
    headers: { ...declaredHeaders(route, request.headers), ...(body && { "content-type": "application/json" }) },
    ...(body && { body }),
  }).catch((error: unknown) => {
    throw new Refusal(502, messageOf(error));
  });

  const { etag } = answer.headers;
  return jsonReply(answer.status, vault.conceal(contentOf(answer)), etag ? { etag } : {});
}

function declaredHeaders(route: Route, headers: IncomingHttpHeaders): Record<string, string> {
  const names = Object.keys(route.headers ?? {}).map((name) => name.toLowerCase());
  return Object.fromEntries(names.flatMap((name) => (name in headers ? [[name, String(headers[name])]] : [])));
}

function parseBody(text: string): unknown {
  const body = parseObject(text);
  if (!body) throw new Refusal(400, "The body is not a JSON object.");
  if (isDeeperThan(MAX_BODY_DEPTH, body)) throw new Refusal(413, `The body nests over ${MAX_BODY_DEPTH} levels deep.`);
  return body;
}

function isDeeperThan(levels: number, value: unknown): boolean {
  if (typeof value !== "object" || value === null) return false;
  return levels === 0 || Object.values(value).some((child) => isDeeperThan(levels - 1, child));
}

function contentOf(answer: TransportResponse): unknown {
  // API Gateway explains a bad signature by quoting the signed request, session token included.
  const refused = answer.status === 401 || answer.status === 403;
  if (answer.status >= 300) {
    const { status, detail, errors } = problemOf(refused ? { ...answer, body: "" } : answer);
    throw new Refusal(status >= 400 ? status : 502, detail, errors);
  }
  const content = parseObject(answer.body);
  if (!content) throw new Refusal(502, "The endpoint did not answer with JSON. Check that it is a spotkeeper API.");
  return content;
}
