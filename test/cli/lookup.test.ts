import { expect, test } from "vitest";
import { mockServer } from "../client/mock-server.ts";
import { AMI, fleet } from "../support/fleets.ts";
import { cli } from "./cli.ts";
import { localCli } from "./local.ts";

const INSTANCE = { kind: "instance" } as const;

async function withBuilder() {
  const local = await localCli();
  await local.apply("builder", { ami: AMI, instance_type: "m5.large" }, "instance");
  return local;
}

test("a bare name finds the single instance, unless a fleet has the name", async () => {
  const { apply, spotkeeper } = await withBuilder();
  for (const line of ["get", "reconcile", "pause", "resume", "export --to terraform"]) {
    expect((await spotkeeper(`${line} builder --json`)).json(), line).toMatchObject({ ...INSTANCE, name: "builder" });
  }
  expect((await spotkeeper("history builder --json")).json().revisions).toHaveLength(1);
  expect((await spotkeeper("release builder --dry-run")).stdout).toContain("Releasing instance/builder");
  expect((await spotkeeper("scale builder 0")).stderr).toContain("A single instance cannot be scaled");
  expect((await spotkeeper("pause builder instance/builder typo --json")).json()).toMatchObject([
    { ...INSTANCE, outcome: "paused" },
    { name: "typo", outcome: "error" },
  ]);
  for (const line of ["get fleet/builder", "get builder --kind fleet"]) {
    expect((await spotkeeper(line)).stderr).toBe("error: There is no fleet named builder.\n");
  }
  expect((await spotkeeper("get typo --json")).json()).toMatchObject({
    status: 404,
    error: "There is no fleet named typo.",
  });

  await apply("builder", fleet());
  expect((await spotkeeper("get builder --json")).json().kind).toBe("fleet");
});

test("what cannot be undone takes a bare name for an instance only if it asks first", async () => {
  const { stack, spotkeeper } = await withBuilder();
  for (const command of ["delete", "taint", "rollback", "release"]) {
    for (const refused of [
      await spotkeeper(`${command} builder`),
      await spotkeeper(`${command} builder -y`, { terminal: true }),
    ]) {
      expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining("write instance/builder.") });
    }
  }
  expect((await spotkeeper("get builder --json")).json()).toMatchObject({ generation: 1, status: { phase: "active" } });

  const asked = await spotkeeper("delete builder", { terminal: true, stdin: "yes\n" });
  expect(asked).toMatchObject({ code: 0, stderr: expect.stringContaining("Delete instance/builder?") });
  expect(stack.simulator.instances().filter(({ state }) => state === "running")).toEqual([]);
});

test("a fleet's name costs no other request", async () => {
  const { url, seen } = await mockServer(() => ({ body: { kind: "fleet", name: "web", status: { conditions: [] } } }));
  expect((await cli(["pause", "web", "--endpoint", url])).code).toBe(0);
  expect(seen.map((request) => request.url)).toEqual(["/fleets/web/pause"]);
});
