import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { inlineUserData, parseSpec } from "../../src/spec/index.ts";
import { answer, dashboardFor } from "./harness.ts";

const PLAN = { action: "create", changes: [], notes: [], etag: null };
const YAML = "name: web\nspec:\n  target_capacity: 2\n";

async function review(text: string, target: object | null = null, reply = answer(PLAN)) {
  const { ask, sent } = await dashboardFor(() => reply);
  return { sent, result: JSON.parse((await ask("POST", "/review", { body: { text, target } })).body) };
}

describe("the editor's text", () => {
  test.each([
    { as: "YAML", text: YAML },
    { as: "YAML with a BOM and CRLF", text: `\uFEFF${YAML.replaceAll("\n", "\r\n")}` },
    { as: "JSON", text: '{"name": "web", "spec": {"target_capacity": 2}}' },
  ])("is planned when written as $as", async ({ text }) => {
    const { sent, result } = await review(text);
    expect(result).toEqual({ draft: { kind: "fleet", name: "web", spec: { target_capacity: 2 } }, plan: PLAN });
    expect(sent).toMatchObject([{ method: "POST", path: "/fleets/web/plan", body: '{"target_capacity":2}' }]);
  });

  test.each([
    { when: "it is empty", text: "", says: "empty" },
    { when: "it holds two documents", text: `${YAML}---\n${YAML}`, says: "one document" },
    { when: "its name is a path", text: YAML.replace("web", "../status"), says: "letters" },
    {
      when: "it renames the resource",
      text: YAML,
      target: { kind: "fleet", name: "api" },
      says: "edits the fleet api",
    },
    { when: "it changes the kind", text: YAML, target: { kind: "instance", name: "web" }, says: "edits the instance" },
    { when: "it is Terraform", text: 'resource "aws_spot_fleet_request" "a" {\n}\n', says: "convert" },
  ])("is not sent when $when", async ({ text, target, says }) => {
    const { sent, result } = await review(text, target);
    expect(result.faults[0].message).toContain(says);
    expect(sent).toEqual([]);
  });

  test("takes its variables' defaults, and is held to its guards", async () => {
    const reply = answer({ ...PLAN, place: { account: "111122223333", region: "us-east-1" } });
    const text = (n: string, region: string) =>
      `variables: {n: ${n}}\nregion: ${region}\n${YAML.replace("2", `\${var.n}`)}`;
    const outcome = async (...args: Parameters<typeof text>) => (await review(text(...args), null, reply)).result;
    expect(await outcome("{default: 3}", "us-east-1")).toMatchObject({ draft: { spec: { target_capacity: 3 } } });
    expect(await outcome("{}", "us-east-1")).toMatchObject({ faults: [{ line: 1, path: "variables.n" }] });
    expect(await outcome("{default: 3}", "eu-west-1")).toMatchObject({ faults: [{ line: 2, path: "region" }] });
  });

  test("gets the API's faults back with their lines", async () => {
    const errors = [{ path: "target_capacity", message: "is too high" }];
    const { result } = await review(YAML, null, answer({ title: "Invalid", detail: "Invalid.", errors }, 422));
    expect(result.faults).toMatchObject([{ line: 3, path: "spec.target_capacity", message: "is too high" }]);
  });

  test("is not given the content of a file that it names", async () => {
    const { ask, sent, assets } = await dashboardFor();
    const user_data_file = join(assets, "index.html");
    const text = JSON.stringify({ kind: "instance", name: "web", spec: { user_data_file } });
    await ask("POST", "/review", { body: { text, target: null } });
    expect(JSON.parse(sent[0].body)).toEqual({ user_data_file });
  });

  test("starts as YAML without defaults or user data", async () => {
    const spec = { fleet_type: "maintain", target_capacity: 2, launch_specification: [{ user_data: "hunter2!" }] };
    const { ask } = await dashboardFor(() => answer({ spec }, 200, { etag: '"7"' }));
    const { text, etag } = JSON.parse((await ask("GET", "/source?kind=fleet&name=web")).body);
    expect(text).toMatch(/^kind: fleet\nname: web\nspec:\n.*target_capacity: 2.*user_data_sha256/s);
    expect(text).not.toMatch(/fleet_type|hunter2/);
    expect(etag).toBe('"7"');
    expect((await ask("GET", "/source?kind=fleet&name=web/events")).status).toBe(404);
  });
});

test.each(["#!/bin/sh\nexport PASSWORD=hünter2\n", gzipSync("#!/bin/sh"), "abcd"])(
  "user data reaches the page as the hash that the API knows it by: %#",
  async (script) => {
    const written =
      typeof script === "string" ? { user_data: script } : { user_data_base64: script.toString("base64") };
    const tags = { user_data: "only a tag" };
    const { spec, userData } = parseSpec("instance", {
      ami: "ami-0123456789abcdef0",
      instance_type: "m5.large",
      tags,
      ...written,
    });
    const { ask } = await dashboardFor(() => answer({ spec: inlineUserData(spec, userData) }));
    expect(spec).toMatchObject({ tags, user_data_sha256: expect.any(String) });
    expect(JSON.parse((await ask("GET", "/api/instances/web")).body)).toEqual({ spec });
  },
);
