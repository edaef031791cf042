import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { MAX_BODY_BYTES } from "../api/routes.ts";
import { messageOf } from "../client/errors.ts";
import type { Transport } from "../client/transport.ts";
import { packageRoot } from "../lib/package-root.ts";
import { review, source } from "./editor.ts";
import { forward } from "./forward.ts";
import { refuseOtherSites, SECURITY_HEADERS } from "./guard.ts";
import { API_PREFIX, REVIEW_PATH, SOURCE_PATH } from "./protocol.ts";
import { jsonReply, Refusal, type Reply } from "./reply.ts";

export interface DashboardOptions {
  transport: Transport;
  /** 0 picks a free port. */
  port: number;
  /** The directory of the built page; by default the package's own. */
  assets?: string;
}

export interface Dashboard {
  url: string;
  close(): Promise<void>;
}

const FILES = new Map([
  ["/", { name: "index.html", type: "text/html" }],
  ["/app.js", { name: "app.js", type: "text/javascript" }],
  ["/app.css", { name: "app.css", type: "text/css" }],
]);

export async function startDashboard(options: DashboardOptions): Promise<Dashboard> {
  const server = createServer(async (request, response) => {
    const reply = await answer(request, options).catch((error: unknown) =>
      (error instanceof Refusal ? error : new Refusal(500, messageOf(error))).toReply(),
    );
    response.writeHead(reply.status, { ...reply.headers, ...SECURITY_HEADERS }).end(reply.body);
  });
  await once(server.listen(options.port, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    async close(): Promise<void> {
      const closed = once(server.close(), "close");
      server.closeAllConnections();
      await closed;
    },
  };
}

async function answer(request: IncomingMessage, options: DashboardOptions): Promise<Reply> {
  const { method = "GET", url = "/", headers } = request;
  const [path = "/", ...search] = url.split("?");
  const file = method === "GET" || method === "HEAD" ? FILES.get(path) : undefined;
  refuseOtherSites(request, file ? "file" : "data");

  if (file) {
    const body = await readAsset(options.assets ?? join(packageRoot(), "dist", "ui"), file.name);
    return { status: 200, headers: { "content-type": `${file.type}; charset=utf-8` }, body };
  }
  const body = await readBody(request);
  const query = new URLSearchParams(search.join("?"));
  if (method === "GET" && path === SOURCE_PATH) return jsonReply(200, await source(query, options.transport));
  if (method === "POST" && path === REVIEW_PATH) return jsonReply(200, await review(body, options.transport));
  if (!path.startsWith(`${API_PREFIX}/`)) throw new Refusal(404, "The dashboard has no such page.");
  return forward({ method, path: path.slice(API_PREFIX.length), query, headers, body }, options.transport);
}

async function readAsset(directory: string, name: string): Promise<string> {
  return readFile(join(directory, name), "utf8").catch((error: NodeJS.ErrnoException) => {
    throw error.code === "ENOENT" ? new Refusal(503, "The dashboard is not built. Run `npm run build`.") : error;
  });
}

async function readBody(request: IncomingMessage): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  // Reads on past the limit, keeping nothing: a browser that is cut off mid-upload never shows the refusal.
  for await (const chunk of request as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size <= MAX_BODY_BYTES) chunks.push(chunk);
  }
  if (size > MAX_BODY_BYTES) throw new Refusal(413, `The text is over the limit of ${MAX_BODY_BYTES / 2 ** 20} MiB.`);
  return Buffer.concat(chunks).toString("utf8");
}
