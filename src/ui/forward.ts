import type { IncomingHttpHeaders } from "node:http";
import { escapePath, isWrite } from "../api/grants.ts";
import { allRoutes, type Route } from "../api/routes.ts";
import { messageOf, parseObject, problemOf } from "../client/errors.ts";
import type { Transport, TransportResponse } from "../client/transport.ts";
import { NAME_PATTERN } from "../spec/index.ts";
import { jsonReply, Refusal, type Reply } from "./reply.ts";
import { concealUserData } from "./user-data.ts";

export interface PageRequest {
  method: string;
  path: string;
  query?: URLSearchParams;
  headers?: IncomingHttpHeaders;
  body?: string;
}

const NAME = NAME_PATTERN.source.replace(/^\^|\$$/g, "");
/** The page has no use for launch scripts. */
const KNOWN = allRoutes()
  .filter(({ operation }) => operation !== "userData")
  .map((route) => ({ route, pattern: new RegExp(`^${route.path.replace("{name}", NAME)}$`) }));

/** Signs and sends a request on the page's behalf. Only what the route declares goes out, and only JSON comes back. */
export async function forward(request: PageRequest, transport: Transport): Promise<Reply> {
  const { method, path } = request;
  const route = KNOWN.find((known) => known.route.method === method && known.pattern.test(path))?.route;
  if (!route) throw new Refusal(404, "The API has no such route.");

  const query = new URLSearchParams(
    [...(request.query ?? [])].filter(([key]) => Object.hasOwn(route.query ?? {}, key)),
  );
  const spelt = isWrite(route) ? escapePath(path) : path;
  const body = route.body && request.body;
  const answer = await transport({
    method,
    path: query.size > 0 ? `${spelt}?${query}` : spelt,
    headers: { ...declaredHeaders(route, request.headers), ...(body && { "content-type": "application/json" }) },
    ...(body && { body }),
  }).catch((error: unknown) => {
    throw new Refusal(502, messageOf(error));
  });

  const { etag } = answer.headers;
  return jsonReply(answer.status, concealUserData(contentOf(answer)), etag ? { etag } : {});
}

function declaredHeaders(route: Route, headers: IncomingHttpHeaders = {}): Record<string, string> {
  const names = Object.keys(route.headers ?? {}).map((name) => name.toLowerCase());
  return Object.fromEntries(names.flatMap((name) => (name in headers ? [[name, String(headers[name])]] : [])));
}

function contentOf(answer: TransportResponse): unknown {
  if (answer.status >= 300) {
    // API Gateway explains a bad signature by quoting the signed request, session token included.
    const refused = answer.status === 401 || answer.status === 403;
    const { status, detail, errors } = problemOf(refused ? { ...answer, body: "" } : answer);
    throw new Refusal(status >= 400 ? status : 502, detail, errors);
  }
  const content = parseObject(answer.body);
  if (!content) throw new Refusal(502, "The endpoint did not answer with JSON. Check that it is a spotkeeper API.");
  return content;
}
