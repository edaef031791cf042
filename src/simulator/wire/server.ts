import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { isLocalRequest } from "../../lib/loopback.ts";
import { Ec2Error, LostReply } from "../errors.ts";
import type { Simulator, SimulatorServer } from "../types.ts";
import { type Exchange, exchangeFor } from "./exchanges.ts";

/** Room for the largest fleet: 300 specifications, each with 16 KiB of user data. */
export const MAX_BODY_BYTES = 16 * 1024 * 1024;

/** Serves the simulator on 127.0.0.1; by default on a free port. Signatures are not checked. */
export async function serveSimulator(
  simulator: Simulator,
  { port = 0 }: { port?: number } = {},
): Promise<SimulatorServer> {
  const server = createServer((request, response) => void respond(simulator, request, response));
  // Closing an idle connection races with the client's next request, and would look like a lost reply.
  server.keepAliveTimeout = 0;
  await once(server.listen(port, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    async close(): Promise<void> {
      if (!server.listening) return;
      const closed = once(server.close(), "close");
      server.closeAllConnections();
      await closed;
    },
  };
}

async function respond(simulator: Simulator, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const requestId = randomUUID();
  const exchange = exchangeFor(simulator, request, requestId);
  const send = (status: number, body: string): void => {
    response.writeHead(status, { "content-type": exchange.contentType, "x-amzn-requestid": requestId }).end(body);
  };
  try {
    checkCaller(request, exchange);
    send(200, exchange.answer(await readBody(request)));
  } catch (error) {
    if (error instanceof LostReply) {
      response.destroy();
      return;
    }
    const refusal = error instanceof Ec2Error ? error : new Ec2Error("InternalError", String(error));
    send(refusal.$metadata.httpStatusCode, exchange.refuse(refusal));
  }
}

function checkCaller(request: IncomingMessage, { readOnly }: Exchange): void {
  if (!isLocalRequest(request.headers)) {
    throw new Ec2Error("UnauthorizedOperation", "The simulator answers only requests with a local Host and Origin.");
  }
  if (readOnly && request.method === "GET") return;
  // A web page can cause a GET that carries no Origin. The SDKs always POST.
  if (request.method !== "POST") throw new Ec2Error("UnsupportedOperation", "Send the request by POST.", 405);
}

function readBody(request: IncomingMessage): Promise<string> {
  return new Promise((resolve, reject) => {
    const refuse = (): void =>
      reject(new Ec2Error("RequestTooLarge", `A request has at most ${MAX_BODY_BYTES} bytes.`, 413));
    if (Number(request.headers["content-length"]) > MAX_BODY_BYTES) return refuse();
    const chunks: Buffer[] = [];
    let bytes = 0;
    request.on("data", (chunk: Buffer) => {
      bytes += chunk.length;
      if (bytes <= MAX_BODY_BYTES) chunks.push(chunk);
      else refuse();
    });
    request.on("end", () => resolve(Buffer.concat(chunks).toString()));
    request.on("error", reject);
  });
}
