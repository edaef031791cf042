import { expect, test } from "vitest";
import { ApiError, Spotkeeper } from "../../src/client/index.ts";
import { mockServer, problem, type Scripted } from "./mock-server.ts";

const requests = (count: number, spec: object = {}) =>
  Array.from({ length: count }, (_, index) => ({ kind: "fleet" as const, name: `web-${index}`, spec }));
const planOf = (name: string) => ({ action: "none", etag: name });
const planned = (items: { name: string }[]) => items.map(({ name }) => ({ plan: planOf(name) }));

/** The single route always answers with a plan. */
async function clientOf(batch: (items: { name: string }[]) => Scripted) {
  const { url, seen } = await mockServer(({ url, body }) =>
    url.startsWith("/specs/plan") ? batch(JSON.parse(body).items) : { body: planOf(url.split("/")[2]) },
  );
  const batches = () => seen.filter(({ url }) => url.startsWith("/specs/"));
  return { client: new Spotkeeper({ endpoint: url }), seen, batches };
}

test.each([
  { when: "the stack answers for all", count: 250, spec: {}, most: 100, calls: 3 },
  { when: "it answers for a part at a time", count: 100, spec: {}, most: 30, calls: 4 },
  { when: "the specs are large", count: 8, spec: { text: "é".repeat(250_000) }, most: 100, calls: 2 },
])("gives every plan in order when $when", async ({ count, spec, most, calls }) => {
  const { client, seen } = await clientOf((items) => ({ body: { items: planned(items.slice(0, most)) } }));
  const all = requests(count, spec);
  expect(await client.planMany(all, { set: "ours" })).toEqual(all.map(({ name }) => planOf(name)));
  expect(seen.map(({ url }) => url)).toEqual(Array(calls).fill("/specs/plan?set=ours"));
});

test.each([
  { when: "an older stack has no such route", status: 404, asked: 2 },
  { when: "the caller's grant does not cover it", status: 403, asked: 2 },
  { when: "each batch is refused as a whole", status: 413, asked: 3 },
])("plans one by one when $when", async ({ status, asked }) => {
  const { client, batches } = await clientOf(() => ({ status, body: { message: "No" } }));
  const all = requests(210);
  expect(await client.planMany(all)).toEqual(all.map(({ name }) => planOf(name)));
  expect(batches()).toHaveLength(asked);
});

test("a refused spec gives its error, and one that the stack failed on is asked for again", async () => {
  const items = [422, 503].map((status) => ({ problem: problem(status).body }));
  const { client } = await clientOf(() => ({ body: { items } }));
  const [refused, again] = await client.planMany(requests(2));
  expect([refused instanceof ApiError && refused.status, again]).toEqual([422, planOf("web-1")]);
});
