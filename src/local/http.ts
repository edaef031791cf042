import { once } from "node:events";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { promisify } from "node:util";
import { isLocalRequest } from "../lib/loopback.ts";
import { asError, LocalStackError } from "./errors.ts";
import { type HttpResponse, refusal } from "./gateway.ts";
import { LIMITS } from "./limits.ts";

export interface Listening {
  url: string;
  close(): Promise<void>;
}

export type Respond = (request: IncomingMessage, body: Buffer, response: ServerResponse) => Promise<void> | void;

export function send(response: ServerResponse, { status, headers, body }: HttpResponse): void {
  response.writeHead(status, { ...headers, "content-length": Buffer.byteLength(body) }).end(body);
}

/** Serves on loopback only, and refuses what a web page could send there. */
export async function serve(port: number, respond: Respond, server: Server = createServer()): Promise<Listening> {
  async function handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (!isLocalRequest(request.headers)) return send(response, refusal(403, "Forbidden: foreign Host or Origin"));
    const body = await readBody(request);
    if (!body) return send(response, refusal(413, "Request Entity Too Large"));
    await respond(request, body, response);
  }

  server.removeAllListeners("request").on("request", (request, response) => {
    handle(request, response).catch((thrown) => {
      if (response.headersSent) response.destroy();
      else send(response, refusal(500, asError(thrown).message));
    });
  });
  // Closing an idle connection races with a busy client's next request on it.
  server.keepAliveTimeout = 0;
  server.listen({ port, host: "127.0.0.1", backlog: 4096 });
  await once(server, "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close: async () => {
      const closing = promisify(server.close).call(server);
      server.closeAllConnections();
      await closing;
    },
  };
}

/** Answers nothing as soon as the body passes the limit; the rest is then read and dropped. */
function readBody(request: IncomingMessage): Promise<Buffer | undefined> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    request.on("data", (chunk: Buffer) => {
      size += chunk.length;
      if (size > LIMITS.httpBodyBytes) resolve(undefined);
      else chunks.push(chunk);
    });
    request.on("end", () => resolve(Buffer.concat(chunks))).on("error", reject);
  });
}

/** Turns the system's refusal of a port into advice. */
export async function onPort<T>(port: number, flag: string, listen: (port: number) => Promise<T>): Promise<T> {
  if (!Number.isInteger(port) || port < 0 || port > 65_535) {
    throw new LocalStackError(`${flag} must be a whole number from 0 to 65535, not ${port}.`);
  }
  try {
    return await listen(port);
  } catch (thrown) {
    const error = asError(thrown);
    const code = [error, error.cause].map((one) => Reflect.get(Object(one), "code")).find(Boolean);
    if (code !== "EADDRINUSE" && code !== "EACCES") throw error;
    const problem = code === "EACCES" ? "needs more privileges" : "is already in use";
    throw new LocalStackError(`Port ${port} ${problem}. Choose another with ${flag}, or 0 for any.`, { cause: error });
  }
}
