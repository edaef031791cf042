import { once } from "node:events";
import { createServer, type IncomingHttpHeaders } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import type { Resource } from "../../src/api/model.ts";

export interface Seen {
  method: string;
  url: string;
  headers: IncomingHttpHeaders;
  body: string;
  port: number | undefined;
}

export type Scripted = { status?: number; headers?: Record<string, string>; body?: unknown } | "drop" | "hang";

/** A loopback server that answers as told, for replies that the real API gives rarely or never. */
export async function mockServer(answer: (request: Seen, index: number) => Scripted | Promise<Scripted>) {
  const seen: Seen[] = [];
  const server = createServer(async (request, response) => {
    const { method = "", url = "", headers, socket } = request;
    const entry = { method, url, headers, body: await text(request), port: socket.remotePort };
    const reply = await answer(entry, seen.push(entry) - 1);
    if (reply === "drop") socket.destroy();
    if (typeof reply === "string") return;
    response.writeHead(reply.status ?? 200, reply.headers);
    response.end(typeof reply.body === "string" ? reply.body : JSON.stringify(reply.body ?? {}));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const close = () => {
    server.closeAllConnections();
    server.close();
  };
  onTestFinished(close);
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, seen, close };
}

export function problem(status: number, errors: { path: string; message: string }[] = []): Scripted {
  return { status, body: { type: "about:blank", title: "Refused", status, detail: `Refused with ${status}.`, errors } };
}

export function resource(status: Partial<Resource["status"]> = {}, rest: Partial<Resource> = {}): Resource {
  return {
    kind: "fleet",
    name: "web",
    generation: 2,
    spec: {},
    ...rest,
    status: {
      phase: "active",
      observed_generation: rest.generation ?? 2,
      id: "sfr-1",
      conditions: [],
      observed: null,
      paused: false,
      step: null,
      fleets: [],
      failure: null,
      terminates_instances_on_delete: true,
      ...status,
    },
  };
}
