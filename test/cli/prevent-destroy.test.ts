import { expect, test } from "vitest";
import { AMI, OTHER_AMI } from "../support/fleets.ts";
import { localCli } from "./local.ts";

test("what prevent_destroy refuses is refused before any plan or question, and says what to take out", async () => {
  const { spotkeeper, apply } = await localCli();
  const box = { ami: AMI, instance_type: "m5.large" };
  for (const spec of [{ ...box, ami: OTHER_AMI }, box, { ...box, prevent_destroy: true }])
    await apply("db", spec, "instance");

  for (const line of ["rollback db --to 1", "taint db", "delete db"]) {
    const { code, stdout, stderr } = await spotkeeper(line, { terminal: true, stdin: "yes\n" });
    expect([code, stdout], line).toEqual([1, ""]);
    expect(stderr).toMatch(/^[^\n?]*take prevent_destroy out of its spec[^\n]*\n$/);
  }
  expect((await spotkeeper("rollback instance/db --to 2")).code).toBe(0);
});
