import http from "node:http";
import { ConnectionError, SetupError } from "./errors.ts";
import { isLoopback } from "./loopback.ts";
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

export { isLoopback };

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

function unreachable(base: URL, proxy: URL | undefined, cause: NodeJS.ErrnoException): ConnectionError {
  const sent = !NEVER_CONNECTED.has(cause.code ?? "");
  const advice = !sent && isLoopback(base) ? " Start a local stack with `spotkeeper local`." : "";
  const route = proxy ? ` through the proxy ${proxy.host}` : "";
  return new ConnectionError(`No answer from ${base.origin}${route} (${cause.code ?? cause.message}).${advice}`, {
    cause,
    sent,
  });
}

async function tunnelTo(base: URL): Promise<{ proxy: URL; agent: http.Agent } | undefined> {
  if (isLoopback(base)) return undefined;
  const { proxyFor, tunnelThrough } = await import("./proxy.ts");
  const proxy = proxyFor(base);
  return proxy && { proxy, agent: await tunnelThrough(proxy) };
}

/** A transport over kept-alive connections. Idle ones do not keep the process running. */
export async function httpTransport(base: URL, options: HttpOptions = {}): Promise<Transport> {
  const { sign, timeoutMs = TIMEOUT_MS } = options;
  const protocol = base.protocol === "https:" ? await import("node:https") : http;
  const tunnel = await tunnelTo(base);
  const agent = tunnel?.agent ?? new protocol.Agent({ keepAlive: true, timeout: timeoutMs });

  return async (request) => {
    const url = new URL(`${base.origin}${base.pathname.replace(/\/+$/, "")}${request.path}`);
    if (url.origin !== base.origin) throw new TypeError("A request's path must start with a slash.");
    const headers = sign ? await sign(url, request) : request.headers;

    return new Promise<TransportResponse>((resolve, reject) => {
      const fail = (error: Error): void => reject(unreachable(base, tunnel?.proxy, error));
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
      const giveUp = (): void => {
        const silence = new Error(`silent for ${timeoutMs / 1000} s`);
        fail(silence);
        outgoing.destroy(silence);
      };
      outgoing.setTimeout(timeoutMs, giveUp);
      // That timeout starts with the socket, and a silent proxy never hands one over.
      const connecting = setTimeout(giveUp, timeoutMs).unref();
      outgoing.once("socket", () => clearTimeout(connecting));
      outgoing.on("error", fail);
      outgoing.end(request.body);
    });
  };
}
