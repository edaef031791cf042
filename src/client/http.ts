import http from "node:http";
import { ConnectionError, SetupError } from "./errors.ts";
import type { Transport, TransportRequest, TransportResponse } from "./transport.ts";

/** API Gateway gives up after 30 seconds. */
const TIMEOUT_MS = 35_000;
const NEVER_CONNECTED = new Set(["ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN", "EHOSTUNREACH", "ENETUNREACH"]);

/** Returns every header to send. */
export type Signer = (url: URL, request: TransportRequest) => Promise<Record<string, string>>;

export interface HttpOptions {
  sign?: Signer;
  /** How long the server may stay silent. */
  timeoutMs?: number;
}

export function isLoopback(url: URL): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\])$/.test(url.hostname);
}

export function parseEndpoint(endpoint: string): URL {
  const url = URL.canParse(endpoint) ? new URL(endpoint) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search) {
    throw new SetupError(
      "endpoint",
      "The endpoint must be a plain URL such as http://127.0.0.1:4590 or https://ID.execute-api.REGION.amazonaws.com.",
    );
  }
  if (url.protocol === "http:" && !isLoopback(url)) {
    throw new SetupError("endpoint", `Use https for ${url.host}: requests carry credentials and user data.`);
  }
  return url;
}

function unreachable(base: URL, cause: NodeJS.ErrnoException): ConnectionError {
  const sent = !NEVER_CONNECTED.has(cause.code ?? "");
  const advice = !sent && isLoopback(base) ? " Start a local stack with `spotkeeper local`." : "";
  return new ConnectionError(`No answer from ${base.origin} (${cause.code ?? cause.message}).${advice}`, {
    cause,
    sent,
  });
}

/** A transport over kept-alive connections. Idle ones do not keep the process running. */
export async function httpTransport(base: URL, options: HttpOptions = {}): Promise<Transport> {
  const { sign, timeoutMs = TIMEOUT_MS } = options;
  const protocol = base.protocol === "https:" ? await import("node:https") : http;
  const agent = new protocol.Agent({ keepAlive: true, timeout: timeoutMs });

  return async (request) => {
    const url = new URL(`${base.origin}${base.pathname.replace(/\/+$/, "")}${request.path}`);
    if (url.origin !== base.origin) throw new TypeError("A request's path must start with a slash.");
    const headers = sign ? await sign(url, request) : request.headers;

    return new Promise<TransportResponse>((resolve, reject) => {
      const fail = (error: Error): void => reject(unreachable(base, error));
      const outgoing = protocol.request(url, { method: request.method, headers, agent }, (incoming) => {
        const chunks: Buffer[] = [];
        incoming.on("data", (chunk) => chunks.push(chunk));
        incoming.on("error", fail);
        incoming.on("end", () =>
          resolve({
            status: incoming.statusCode ?? 0,
            headers: Object.fromEntries(Object.entries(incoming.headers).map(([name, value]) => [name, `${value}`])),
            body: Buffer.concat(chunks).toString("utf8"),
          }),
        );
      });
      outgoing.setTimeout(timeoutMs, () => outgoing.destroy(new Error(`silent for ${timeoutMs / 1000} s`)));
      outgoing.on("error", fail);
      outgoing.end(request.body);
    });
  };
}
