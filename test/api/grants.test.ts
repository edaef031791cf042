import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { allRoutes, type Route } from "../../src/api/routes.ts";
import { matches } from "../../src/cli/doctor/policy.ts";
import { Spotkeeper } from "../../src/client/index.ts";
import { mockServer } from "../client/mock-server.ts";
import { fleet, newStack } from "../support/fleets.ts";
import { expectProblem, withoutEffect } from "./support.ts";

const pages = ["docs", "examples"].flatMap((folder) =>
  readdirSync(folder, { recursive: true, encoding: "utf8" }).map((name) => `${folder}/${name}`),
);
/** Every grant that is shown is one for readers. */
const DOCUMENTED = ["README.md", ...pages.filter((path) => /\.(md|ya?ml|json)$/.test(path))].flatMap((path) =>
  [...readFileSync(path, "utf8").matchAll(/arn:[\w-]+:execute-api:[^/\s]+\/([^\s"'`]+)/g)].map(
    ([, grant = ""]) => grant,
  ),
);
/** Shown by earlier releases, and so still in people's policies. */
const EARLIER = ["*/GET/*", "*/POST/*/plan"];
const NAMES = ["web", "GET", "_GET", "get", "POST", "PUT", "plan", "events", "%47ET", "GET%2Fa", "POST%2Fa%2Fplan"];

const reads = ({ method, operation }: Route) => method === "GET" || operation === "plan" || operation === "planMany";
const requests = allRoutes().flatMap((route) =>
  NAMES.map((name) => ({ route, method: route.method, path: route.path.replace("{name}", name) })),
);
const covers = (grants: string[], method: string, path: string) =>
  grants.some((grant) => matches(grant, `$default/${method}${path}`));

test("the documented grants cover every read and no write, whatever the name", () => {
  expect(requests.filter(({ route, method, path }) => covers(DOCUMENTED, method, path) !== reads(route))).toEqual([]);
});

test("the documented grants do not cover the route for scripts, whatever the name", () => {
  const scripts = requests.filter(({ route }) => route.operation === "userData");
  expect(scripts).toHaveLength(2 * NAMES.length);
  const paths = scripts.flatMap(({ path }) => [path, decodeURIComponent(path)]);
  expect(paths.filter((path) => covers(DOCUMENTED, "POST", path))).toEqual([]);
});

test("the API refuses every write that an earlier grant covers, as sent or as decoded", async () => {
  const stack = await newStack();
  await stack.apply("GET", fleet());
  const disguised = requests.filter(
    ({ route, method, path }) =>
      !reads(route) && [path, decodeURIComponent(path)].some((each) => covers(EARLIER, method, each)),
  );
  expect(disguised.map(({ path }) => path)).toContain("/fleets/GET/import");
  expect(disguised.map(({ path }) => path)).toContain("/fleets/GET/user-data");
  for (const { method, path } of disguised) {
    const answer = await withoutEffect(stack, () => stack.api(method, path));
    expect(expectProblem(answer, 422).detail, path).toContain("for a read");
  }
});

test("a resource named GET can still be paused, read and deleted", async () => {
  const stack = await newStack();
  await stack.apply("GET", fleet());
  const { url, seen } = await mockServer(() => ({}));
  await new Spotkeeper({ endpoint: url }).fleets.pause("GET");
  const path = seen[0]?.url ?? "";
  expect(covers(EARLIER, "POST", path)).toBe(false);
  expect(await stack.api("POST", path)).toMatchObject({ status: 202, body: { name: "GET", status: { paused: true } } });
  expect((await stack.api("GET", "/fleets/GET/events")).status).toBe(200);
  expect((await stack.api("POST", "/fleets/_GET/resume")).status).toBe(202);
  expect((await stack.api("DELETE", "/fleets/GET")).status).toBe(202);
});
