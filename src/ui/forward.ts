import type { IncomingHttpHeaders } from "node:http";
import { allRoutes, MAX_BODY_DEPTH, type Route } from "../api/routes.ts";
import type { Transport } from "../client/transport.ts";
import { jsonReply, messageOf, Refusal, type Reply } from "./reply.ts";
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

  const etag = Object.entries(answer.headers).find(([name]) => name.toLowerCase() === "etag")?.[1];
  return jsonReply(answer.status, vault.conceal(parseAnswer(answer)), etag ? { etag } : {});
}

function declaredHeaders(route: Route, headers: IncomingHttpHeaders): Record<string, string> {
  const names = Object.keys(route.headers ?? {}).map((name) => name.toLowerCase());
  return Object.fromEntries(names.flatMap((name) => (name in headers ? [[name, String(headers[name])]] : [])));
}

function parseBody(text: string): unknown {
  let body: unknown;
  try {
    body = JSON.parse(text);
  } catch {
    // The parser's own message quotes the text, which may be user data.
    throw new Refusal(400, "The body is not JSON.");
  }
  if (isDeeperThan(MAX_BODY_DEPTH, body)) throw new Refusal(413, `The body nests over ${MAX_BODY_DEPTH} levels deep.`);
  return body;
}

function isDeeperThan(levels: number, value: unknown): boolean {
  if (typeof value !== "object" || value === null) return false;
  return levels === 0 || Object.values(value).some((child) => isDeeperThan(levels - 1, child));
}

function parseAnswer({ status, body }: { status: number; body: string }): unknown {
  let answer: unknown;
  try {
    answer = JSON.parse(body);
  } catch {
    throw new Refusal(502, `The API answered ${status} with something other than JSON. Check the endpoint.`);
  }
  // These come from API Gateway, whose explanation of a bad signature quotes the session token.
  if (status === 401 || status === 403) {
    throw new Refusal(status, "The API refused your AWS credentials. Renew them, or run `spotkeeper doctor`.");
  }
  return answer;
}
