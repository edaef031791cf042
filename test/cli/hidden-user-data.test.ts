import { expect, test } from "vitest";
import { matches } from "../../src/cli/doctor/policy.ts";
import { mockServer } from "../client/mock-server.ts";
import { fleet } from "../support/fleets.ts";
import { localCli } from "./local.ts";

const SCRIPT = "#!/bin/sh\nTOKEN=canary\n";
const READ_ONLY = ["$default/GET/*", "$default/POST/*/plan"];

async function start() {
  const local = await localCli({ hideUserData: true });
  await local.apply("web", fleet({}, { user_data: SCRIPT }));
  const gateway = await mockServer(async (request) => {
    const resource = `$default/${request.method}${request.url.split("?")[0]}`;
    if (!READ_ONLY.some((grant) => matches(grant, resource))) return { status: 403, body: { message: "Forbidden" } };
    const { status, body } = await local.stack.cloud.gateway(request);
    return { status, body: body.toString() };
  });
  const reader = (line: string, stdin?: string) => local.spotkeeper(`${line} --endpoint ${gateway.url}`, { stdin });
  return { ...local, reader };
}

test("whoever may write gets the script in spec files and exports", async () => {
  const { spotkeeper } = await start();
  expect((await spotkeeper("get web --json")).stdout).not.toContain("canary");
  const file = await spotkeeper("get web --spec --json");
  expect([file.json().spec.launch_specification[0].user_data, file.stderr]).toEqual([SCRIPT, ""]);
  expect((await spotkeeper("export web --to terraform")).stdout).toContain("TOKEN=canary");

  const { id } = (await spotkeeper("release web --json")).json();
  expect((await spotkeeper(`import web ${id} --json`)).json().spec.launch_specification[0].user_data).toBe(SCRIPT);
});

test("a reader gets a spec file with the hash and a warning, can plan, and is refused an export", async () => {
  const { reader } = await start();
  const file = await reader("get web --spec");
  expect(file).toMatchObject({ code: 0, stdout: expect.stringContaining("user_data_sha256") });
  expect(file.stdout).not.toContain("canary");
  expect(file.stderr).toContain("this stack hides user data");
  expect((await reader("plan - --detailed-exitcode", file.stdout)).code).toBe(0);
  expect(await reader("export web --to terraform")).toMatchObject({
    code: 1,
    stdout: "",
    stderr: expect.stringContaining("An export holds its scripts"),
  });
});
