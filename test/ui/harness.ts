import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { type IncomingHttpHeaders, request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import type { TransportRequest, TransportResponse } from "../../src/client/transport.ts";
import { DASHBOARD_HEADER } from "../../src/ui/protocol.ts";
import { startDashboard } from "../../src/ui/server.ts";

export function answer(body: unknown, status = 200, headers: Record<string, string> = {}): TransportResponse {
  return { status, headers, body: JSON.stringify(body) };
}

interface Options {
  body?: unknown;
  /** Undefined removes a header that the page would send. */
  headers?: Record<string, string | undefined>;
}

/** A dashboard in front of a scripted API. `sent` is everything that would have been signed. */
export async function dashboardFor(api: (request: TransportRequest) => TransportResponse = () => answer({})) {
  const assets = await mkdtemp(join(tmpdir(), "spotkeeper-ui-"));
  await writeFile(join(assets, "index.html"), "<title>page</title>");
  const sent: TransportRequest[] = [];
  const transport = async (outgoing: TransportRequest) => {
    sent.push(outgoing);
    return api(outgoing);
  };
  const { url, close } = await startDashboard({ transport, port: 0, assets });
  onTestFinished(async () => {
    await close();
    await rm(assets, { recursive: true });
  });

  // `fetch` would tidy the path and refuse to set Host.
  function ask(method: string, path: string, options: Options = {}) {
    const wanted = { [DASHBOARD_HEADER]: "1", "sec-fetch-site": "same-origin", ...options.headers };
    const headers = Object.fromEntries(Object.entries(wanted).filter(([, value]) => value !== undefined));
    return new Promise<{ status?: number; headers: IncomingHttpHeaders; body: string }>((resolve, reject) => {
      request(url, { method, path, headers }, async (response) =>
        resolve({ status: response.statusCode, headers: response.headers, body: await text(response) }),
      )
        .on("error", reject)
        .end(typeof options.body === "object" ? JSON.stringify(options.body) : options.body);
    });
  }
  return { url, assets, transport, sent, ask };
}
