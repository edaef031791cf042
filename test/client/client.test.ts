import { expect, test } from "vitest";
import { allRoutes } from "../../src/api/routes.ts";
import { httpTransport } from "../../src/client/http.ts";
import { ApiError, ConnectionError, collect, Spotkeeper } from "../../src/client/index.ts";
import { mockServer, problem, resource } from "./mock-server.ts";

async function clientOf(answer: Parameters<typeof mockServer>[0]) {
  const server = await mockServer(answer);
  return { ...server, client: new Spotkeeper({ endpoint: server.url, retry: { baseDelayMs: 1 } }) };
}

test("the client reaches every route, over one connection", async () => {
  const { client, seen } = await clientOf(({ url }) => ({
    body: { items: url === "/specs/plan" ? [{ plan: {} }, { plan: {} }] : [], next: null },
  }));
  for (const each of [client.fleets, client.instances]) {
    for (const pages of [() => each.list(), () => each.events("web"), () => each.revisions("web")])
      await collect<unknown>(pages());
    for (const verb of ["get", "delete", "reconcile", "taint", "pause", "resume", "rollback"] as const)
      await each[verb]("web");
    await each.health("web");
    await each.explain("web");
    await each.planDelete("web");
    await each.userData("web", ["0".repeat(64)]);
    await each.export("web");
    await each.release("web");
    await each.scale("web", 1);
    await each.plan("web", {});
    await each.put("web", {});
    await each.import("web", "sfr-1");
  }
  await client.status();
  await client.planMany(["web", "jobs"].map((name) => ({ kind: "fleet", name, spec: {} })));
  await client.report();
  await collect(client.events());
  await client.pauseAll("why");
  await client.pendingWork();
  await client.resumeAll();
  await collect(client.unmanaged());

  const reached = seen.map(({ method, url }) => `${method} ${url.split("?")[0]?.replace("web", "{name}")}`);
  expect(reached.sort()).toEqual(
    allRoutes()
      .map(({ routeKey }) => routeKey)
      .sort(),
  );
  expect(new Set(seen.map(({ port }) => port)).size).toBe(1);
  expect(seen.filter(({ headers }) => headers.authorization)).toEqual([]);
});

test("an iterator follows tokens through an empty page, and keeps its filter", async () => {
  const pages = [
    { items: [1], next: "a+b/=" },
    { items: [], next: "c" },
    { items: [2], next: null },
  ];
  const { client, seen } = await clientOf((_, index) => ({ body: pages[index] }));
  expect(await collect(client.fleets.events("web", { after: 0 }))).toEqual([1, 2]);
  expect(seen[1]?.url).toBe("/fleets/web/events?after=0&next=a%2Bb%2F%3D");
});

test("a name cannot reach another route", async () => {
  const { client, seen } = await clientOf(() => ({}));
  await client.fleets.get("web/taint?x=$&");
  expect(seen[0]?.url).toBe("/fleets/web%2Ftaint%3Fx%3D%24%26");
  await expect(client.fleets.delete("..")).rejects.toThrow("not a resource name");
});

test("a problem becomes an error that carries every fault", async () => {
  const errors = [{ path: "target_capacity", message: "is required" }];
  const { client, seen } = await clientOf(() => problem(422, errors));
  const error = await client.fleets.put("web", {}).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(ApiError);
  expect(error).toMatchObject({ status: 422, problem: { errors } });
  expect(seen).toHaveLength(1);
});

test.each([
  [{ status: 403, body: { message: "Forbidden" } }, "execute-api:Invoke"],
  [{ status: 200, body: "<html>" }, "is a spotkeeper API"],
])("an answer that is not the API's says what to check", async (reply, advice) => {
  const { client } = await clientOf(() => reply);
  await expect(client.status()).rejects.toThrow(advice);
});

test.each([
  { verb: "get", fault: "drop", requests: 2 },
  { verb: "pause", fault: problem(503), requests: 2 },
  { verb: "taint", fault: problem(429), requests: 2 },
  { verb: "taint", fault: "drop", requests: 1 },
  { verb: "rollback", fault: problem(500), requests: 1 },
  { verb: "delete", fault: "drop", requests: 1 },
] as const)("$verb is sent $requests time(s) after $fault", async ({ verb, fault, requests }) => {
  const { client, seen } = await clientOf((_, index) => (index === 0 ? fault : { body: resource() }));
  const [{ status }] = await Promise.allSettled([client.fleets[verb]("web")]);
  expect([status, seen.length]).toEqual([requests === 2 ? "fulfilled" : "rejected", requests]);
});

test("retries end", async () => {
  const { client, seen } = await clientOf(() => problem(503));
  await expect(client.status()).rejects.toMatchObject({ status: 503 });
  expect(seen).toHaveLength(5);
});

test.each([
  { stored: 4, settled: "fulfilled", whose: "our own" },
  { stored: 9, settled: "rejected", whose: "someone else's" },
])("a 412 after a lost reply is $settled when the stored spec is $whose", async ({ stored, settled }) => {
  const { client } = await clientOf(({ method, body }, index) => {
    if (method === "PUT") return index === 0 ? "drop" : problem(412);
    if (method === "GET") return { body: resource({}, { spec: { target_capacity: stored } }) };
    return { body: { changes: [{ to: JSON.parse(body).target_capacity }] } };
  });
  const [{ status }] = await Promise.allSettled([client.fleets.put("web", { target_capacity: 4 }, { ifMatch: '"1"' })]);
  expect(status).toBe(settled);
});

test("a silent server times out, and a stopped one is named", async () => {
  const { url, close } = await mockServer(() => "hang");
  const transport = await httpTransport(new URL(url), { timeoutMs: 20 });
  await expect(transport({ method: "GET", path: "/status" })).rejects.toThrow(ConnectionError);
  close();
  await expect(transport({ method: "GET", path: "/status" })).rejects.toThrow("spotkeeper local");
});
