import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import pMap from "p-map";
import { expect, onTestFinished, test } from "vitest";
import { PARALLELISM } from "../../src/cli/context.ts";
import { nextWindow, paced } from "../../src/client/congestion.ts";
import { Spotkeeper } from "../../src/client/index.ts";
import { mockServer } from "./mock-server.ts";

const BUSY = { message: "Service Unavailable" };

test.each([
  { window: Number.POSITIVE_INFINITY, congested: true, inFlight: 16, want: 8 },
  { window: 6, congested: true, inFlight: 16, want: 6 },
  { window: 1, congested: true, inFlight: 1, want: 1 },
  { window: 4, congested: false, inFlight: 4, want: 4.25 },
])("a window of $window becomes $want", ({ window, want, ...answer }) => {
  expect(nextWindow(window, answer)).toBe(want);
});

test("once refused, requests are held back to what the account can run", async () => {
  let running = 0;
  let refused = 0;
  const send = paced(async () => {
    const status = running < 10 ? 200 : 503;
    if (status === 200) running++;
    else refused++;
    await new Promise(setImmediate);
    if (status === 200) running--;
    return { status, headers: {}, body: JSON.stringify(BUSY) };
  });
  await pMap(Array(200).keys(), () => send({ method: "GET", path: "/status" }), { concurrency: PARALLELISM });
  // Unpaced, six of every sixteen are refused.
  expect(refused).toBeLessThan(25);
});

test.each([429, 500, 503])("many plans and puts finish, each once, past a gateway that answers %i", async (status) => {
  const done: string[] = [];
  let received = 0;
  let running = 0;
  const server = createServer((request, response) => {
    // Workflows hold every Lambda at first, and for longer than five tries.
    if (++received <= 6 * PARALLELISM || running >= 10)
      return void response.writeHead(status).end(JSON.stringify(BUSY));
    running++;
    setImmediate(() => {
      running--;
      done.push(`${request.method} ${request.url}`);
      response.end("{}");
    });
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());
  const endpoint = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const { fleets } = new Spotkeeper({ endpoint, retry: { baseDelayMs: 1 } });
  const names = Array.from({ length: 40 }, (_, index) => `web-${index}`);
  await pMap(names, (name) => fleets.plan(name, {}), { concurrency: PARALLELISM });
  await pMap(names, (name) => fleets.put(name, {}, { ifMatch: null }), { concurrency: PARALLELISM });
  expect([done.length, new Set(done).size]).toEqual([80, 80]);
});

test.each([
  { verb: "taint", requests: 1 },
  { verb: "get", requests: 3 },
] as const)("a gateway's 503 ends $verb after $requests request(s), and points to the limit", async (row) => {
  const { url, seen } = await mockServer(() => ({ status: 503, body: BUSY }));
  const { fleets } = new Spotkeeper({ endpoint: url, retry: { baseDelayMs: 1, attempts: 3 } });
  await expect(fleets[row.verb]("web")).rejects.toThrow("spotkeeper doctor");
  expect(seen).toHaveLength(row.requests);
});
