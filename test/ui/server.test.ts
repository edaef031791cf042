import { describe, expect, test } from "vitest";
import { allRoutes, MAX_BODY_BYTES } from "../../src/api/routes.ts";
import { DASHBOARD_HEADER } from "../../src/ui/protocol.ts";
import { startDashboard } from "../../src/ui/server.ts";
import { answer, dashboardFor } from "./harness.ts";

describe("the guard", () => {
  test.each([
    { from: "another site", headers: { origin: "https://example.com" } },
    { from: "another loopback port", headers: { origin: "http://127.0.0.1:1" } },
    { from: "a sandboxed frame", headers: { origin: "null" } },
    { from: "a domain pointed at loopback", headers: { host: "example.com" } },
    { from: "a page that the browser calls cross-site", headers: { "sec-fetch-site": "cross-site" } },
    { from: "a page that the browser calls same-site", headers: { "sec-fetch-site": "same-site" } },
    { from: "a navigation", headers: { "sec-fetch-site": "none", "sec-fetch-dest": "document" } },
    { from: "a form, which has no custom header", headers: { [DASHBOARD_HEADER]: undefined } },
  ])("signs nothing for $from", async ({ headers }) => {
    const { ask, sent } = await dashboardFor();
    for (const [method, path] of [
      ["GET", "/api/fleets"],
      ["POST", "/api/fleets/web/pause"],
      ["POST", "/review"],
      ["OPTIONS", "/api/fleets/web"],
    ]) {
      const response = await ask(method, path, { headers });
      expect(response.status).toBe(403);
      expect(response.headers["access-control-allow-origin"]).toBeUndefined();
    }
    expect(sent).toEqual([]);
  });

  test("lets a link open the page, but not a frame", async () => {
    const { ask } = await dashboardFor();
    const from = (dest: string) => ({
      [DASHBOARD_HEADER]: undefined,
      "sec-fetch-site": "cross-site",
      "sec-fetch-dest": dest,
    });
    const page = await ask("GET", "/", { headers: from("document") });
    expect(page).toMatchObject({ status: 200, body: "<title>page</title>" });
    expect(page.headers["content-security-policy"]).toMatch(/default-src 'none'.*frame-ancestors 'none'/);
    expect(page.headers["content-security-policy"]).not.toContain("unsafe");
    expect((await ask("GET", "/", { headers: from("iframe") })).status).toBe(403);
  });
});

describe("forwarding", () => {
  test("reaches every route of the API but the one for scripts", async () => {
    const { ask, sent } = await dashboardFor();
    const routes = allRoutes().map(({ method, path }) => ({ method, path: path.replace("{name}", "web-1") }));
    for (const { method, path } of routes) await ask(method, `/api${path}`);
    expect(sent).toMatchObject(routes.filter(({ path }) => !path.endsWith("/user-data")));
  });

  test.each([
    ["GET", "/api/secrets"],
    ["GET", "/api/fleets/../status"],
    ["GET", "/api/fleets/%2e%2e"],
    ["GET", "/api/fleets/a%2Fb"],
    ["GET", "/api//fleets"],
    ["GET", "/api/fleets/web/pause"],
    ["PATCH", "/api/fleets/web"],
    ["GET", "/../package.json"],
    ["GET", "/index.html/../../package.json"],
  ])("answers 404 for %s %s", async (method, path) => {
    const { ask, sent } = await dashboardFor();
    expect((await ask(method, path)).status).toBe(404);
    expect(sent).toEqual([]);
  });

  test("passes on only the query and headers that the route declares, and only the ETag back", async () => {
    const { ask, sent } = await dashboardFor(() => answer({}, 202, { etag: '"2"', "set-cookie": "a=b" }));
    await ask("GET", "/api/fleets?next=a%2Bb%3D&Action=Other&toString=1");
    const headers = { "if-match": '"1"', authorization: "theirs", cookie: "a=b" };
    const response = await ask("PUT", "/api/fleets/web?limit=1", { body: { target_capacity: 1 }, headers });
    expect(sent).toEqual([
      { method: "GET", path: "/fleets?next=a%2Bb%3D", headers: {} },
      {
        method: "PUT",
        path: "/fleets/web",
        headers: { "if-match": '"1"', "content-type": "application/json" },
        body: '{"target_capacity":1}',
      },
    ]);
    expect(response).toMatchObject({ status: 202, headers: { etag: '"2"' } });
    expect(response.headers["set-cookie"]).toBeUndefined();
  });

  test("refuses a body over the API's limit", async () => {
    const { ask, sent } = await dashboardFor();
    expect((await ask("PUT", "/api/fleets/web", { body: "x".repeat(MAX_BODY_BYTES + 1) })).status).toBe(413);
    expect(sent).toEqual([]);
  });

  test("keeps a session token that API Gateway quotes from the page", async () => {
    const { ask } = await dashboardFor(() => answer({ message: "Bad signature. x-amz-security-token:hunter2" }, 403));
    const { status, body } = await ask("GET", "/api/fleets");
    expect(status).toBe(403);
    expect(body).toContain("credentials");
    expect(body).not.toContain("hunter2");
  });

  test("turns an endpoint's HTML into a problem", async () => {
    const { ask } = await dashboardFor(() => ({ status: 200, headers: {}, body: "<h1>Welcome</h1>" }));
    const response = await ask("GET", "/api/fleets");
    expect(response).toMatchObject({ status: 502, headers: { "content-type": "application/problem+json" } });
    expect(response.body).not.toContain("<h1>");
  });

  test("says why the API could not be reached", async () => {
    const { ask } = await dashboardFor(() => {
      throw new Error("No answer from the stack.");
    });
    const { body } = await ask("GET", "/api/fleets");
    expect(JSON.parse(body)).toMatchObject({ status: 502, detail: "No answer from the stack." });
  });
});

test("a file that is not built gets the command that builds it", async () => {
  const { ask } = await dashboardFor();
  expect(await ask("GET", "/app.js")).toMatchObject({ status: 503, body: expect.stringContaining("npm run build") });
});

test("a port in use rejects with the code that callers look for", async () => {
  const { url, transport } = await dashboardFor();
  const port = Number(new URL(url).port);
  await expect(startDashboard({ transport, port })).rejects.toMatchObject({ code: "EADDRINUSE" });
});
