import { isUtf8 } from "node:buffer";
import type { APIGatewayProxyEventV2WithIAMAuthorizer, APIGatewayProxyStructuredResultV2 } from "aws-lambda";
import { asError } from "./errors.ts";
import type { Lambdas } from "./lambdas.ts";
import { LIMITS } from "./limits.ts";
import type { Manifest } from "./manifest.ts";
import type { Usage } from "./usage.ts";

interface HttpRequest {
  method: string;
  /** The path and the query, as sent. */
  url: string;
  headers?: Record<string, string | string[] | undefined>;
  body?: Buffer | string;
}

export interface HttpResponse {
  status: number;
  /** Names in lower case. */
  headers: Record<string, string>;
  body: Buffer | string;
}

export type Gateway = (request: HttpRequest) => Promise<HttpResponse>;

export interface GatewayOptions {
  manifest: Manifest;
  lambdas: Lambdas;
  usage: Usage;
  newId(): string;
  onFailure(functionName: string, error: Error): void;
}

interface Match {
  function: string;
  routeKey: string;
  parameters: Record<string, string>;
}

const TEXT_TYPE = /^(text\/|application\/(json|xml|javascript))/i;

/** API Gateway's own answers, which never reach a Lambda. */
export function refusal(status: number, message: string): HttpResponse {
  return { status, headers: { "content-type": "application/json" }, body: JSON.stringify({ message }) };
}

/** An HTTP API with payload format 2.0. Signatures are not checked: every caller is the IAM user `local`. */
export function createGateway(options: GatewayOptions): Gateway {
  const { manifest, lambdas, usage } = options;
  return async (request) => {
    usage.httpRequests += 1;
    const headers = joinHeaders(request.headers ?? {});
    if (Buffer.byteLength(request.url + Object.entries(headers).flat().join(": ")) > LIMITS.httpHeadBytes) {
      return refusal(431, "Request Header Fields Too Large");
    }
    if (Buffer.byteLength(request.body ?? "") > LIMITS.httpBodyBytes) return refusal(413, "Request Entity Too Large");
    const segments = decodePath(request.url);
    if (!segments) return refusal(400, "Bad Request");
    const match = findRoute(manifest, request.method, segments);
    if (!match) return refusal(404, "Not Found");
    const event = toEvent(manifest, request, headers, match, options.newId());
    try {
      return toResponse(await lambdas.invoke({ function: match.function, trigger: "http", event }));
    } catch (thrown) {
      const error = asError(thrown);
      if (error.name === "Lambda.RequestTooLargeException") return refusal(413, "Request Entity Too Large");
      options.onFailure(match.function, error);
      return refusal(500, "Internal Server Error");
    }
  };
}

function joinHeaders(headers: NonNullable<HttpRequest["headers"]>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(headers).flatMap(([name, value]) =>
      value === undefined ? [] : [[name.toLowerCase(), [value].flat().join(",")]],
    ),
  );
}

function splitUrl(url: string): [path: string, query: string] {
  const mark = url.indexOf("?");
  return mark < 0 ? [url, ""] : [url.slice(0, mark), url.slice(mark + 1)];
}

function decodePath(url: string): string[] | undefined {
  try {
    return splitUrl(url)[0].split("/").map(decodeURIComponent);
  } catch (error) {
    if (error instanceof URIError) return undefined;
    throw error;
  }
}

function findRoute(manifest: Manifest, method: string, segments: readonly string[]): Match | undefined {
  for (const { name, routeKeys } of manifest.functions) {
    for (const routeKey of routeKeys) {
      if (!routeKey.startsWith(`${method} `)) continue;
      const parts = routeKey.slice(method.length + 1).split("/");
      if (parts.length !== segments.length) continue;
      const parameters: Record<string, string> = {};
      const fits = segments.every((segment, index) => {
        const part = parts[index] ?? "";
        if (!part.startsWith("{")) return part === segment;
        parameters[part.slice(1, -1)] = segment;
        return segment !== "";
      });
      if (fits) return { function: name, routeKey, parameters };
    }
  }
  return undefined;
}

function toEvent(
  { accountId }: Manifest,
  request: HttpRequest,
  { cookie, ...headers }: Record<string, string>,
  { routeKey, parameters }: Match,
  requestId: string,
): APIGatewayProxyEventV2WithIAMAuthorizer {
  const [rawPath, rawQueryString] = splitUrl(request.url);
  const search = new URLSearchParams(rawQueryString);
  const query = Object.fromEntries([...search.keys()].map((key) => [key, search.getAll(key).join(",")]));
  const body = Buffer.from(request.body ?? "");
  const isBase64Encoded = body.length > 0 && !(TEXT_TYPE.test(headers["content-type"] ?? "") && isUtf8(body));
  const [, day, month, year, clock] = new Date().toUTCString().split(" ");
  return {
    version: "2.0",
    routeKey,
    rawPath,
    rawQueryString,
    cookies: cookie?.split(/; */),
    headers,
    queryStringParameters: search.size > 0 ? query : undefined,
    pathParameters: Object.keys(parameters).length > 0 ? parameters : undefined,
    body: body.length > 0 ? body.toString(isBase64Encoded ? "base64" : "utf8") : undefined,
    isBase64Encoded,
    requestContext: {
      accountId,
      apiId: "local",
      domainName: headers.host ?? "127.0.0.1",
      domainPrefix: "local",
      requestId,
      routeKey,
      stage: "$default",
      time: `${day}/${month}/${year}:${clock} +0000`,
      timeEpoch: Date.now(),
      http: {
        method: request.method,
        path: rawPath,
        protocol: "HTTP/1.1",
        sourceIp: "127.0.0.1",
        userAgent: headers["user-agent"] ?? "",
      },
      authorizer: {
        iam: {
          accessKey: "local",
          accountId,
          callerId: "local",
          cognitoIdentity: null,
          principalOrgId: "",
          userArn: `arn:aws:iam::${accountId}:user/local`,
          userId: "local",
        },
      },
    },
  };
}

function toResponse(result: unknown): HttpResponse {
  if (typeof result !== "object" || result === null || !("statusCode" in result)) {
    const body = typeof result === "string" ? result : JSON.stringify(result);
    return { status: 200, headers: { "content-type": "application/json" }, body };
  }
  const { statusCode = 200, headers = {}, body = "", isBase64Encoded } = result as APIGatewayProxyStructuredResultV2;
  return {
    status: statusCode,
    headers: Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), String(value)])),
    body: isBase64Encoded ? Buffer.from(body, "base64") : body,
  };
}
