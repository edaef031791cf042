import { expect, test } from "vitest";
import { digest } from "../../src/lib/digest.ts";
import { parseSpec } from "../../src/spec/index.ts";
import { expectProblem, KINDS, withoutEffect } from "../api/support.ts";
import { AMI, fleet, idOf, newStack, OTHER_AMI } from "../support/fleets.ts";
import { MINUTE } from "../support/stack.ts";

const PROTECTED = { prevent_destroy: true };
const box = (fields: object = {}) => ({ ami: AMI, instance_type: "m5.large", ...fields });

test.each(KINDS)("an unprotected $kind is stored without the field, so its hash is what it was", ({ kind, spec }) => {
  const canonical = [spec(), spec({ prevent_destroy: false })].map((one) => {
    const parsed = parseSpec(kind, one);
    return parsed.ok ? parsed.spec : expect.unreachable();
  });
  expect(JSON.stringify(canonical)).not.toContain("prevent_destroy");
  expect(digest(canonical[0])).toBe(digest(canonical[1]));
});

test.each(KINDS)("a protected $kind is deleted only after the field is taken away", async ({ kind, base, spec }) => {
  const stack = await newStack({ kind });
  const id = idOf(await stack.apply("db", spec()));
  const writes = stack.writes().length;
  expect(idOf(await stack.apply("db", spec(PROTECTED)))).toBe(id);

  const refused = await withoutEffect(stack, () => stack.api("DELETE", `${base}/db`));
  expect(expectProblem(refused, 409).detail).toContain("prevent_destroy");
  expect(stack.writes()).toHaveLength(writes);

  await stack.apply("db", spec());
  await stack.remove("db");
});

test("nothing that a user sends replaces a protected instance, until a spec drops the field", async () => {
  const stack = await newStack({ kind: "instance" });
  await stack.apply("db", box({ ami: OTHER_AMI }));
  await stack.apply("db", box());
  const id = idOf(await stack.apply("db", box(PROTECTED)));

  const edit = box({ ...PROTECTED, ami: OTHER_AMI });
  for (const [method, path, body, cause] of [
    ["POST", "/plan", edit, "changing ami"],
    ["PUT", "", edit, "changing ami"],
    ["POST", "/rollback", { generation: 1 }, "changing ami"],
    ["POST", "/taint", undefined, "a taint"],
  ] as const) {
    const refused = await withoutEffect(stack, () => stack.api(method, `/instances/db${path}`, body));
    expect(expectProblem(refused, 409).errors).toEqual([
      { path: "prevent_destroy", message: expect.stringContaining(`${cause} would replace it`) },
    ]);
  }

  expect(idOf(await stack.apply("db", box({ ...PROTECTED, tags: { team: "data" } })))).toBe(id);
  expect(idOf(await stack.apply("db", box({ ami: OTHER_AMI })))).not.toBe(id);
});

test("a protected instance whose request is cancelled behind our back is made again", async () => {
  const stack = await newStack({ kind: "instance" });
  const id = idOf(await stack.apply("db", box(PROTECTED)));
  stack.simulator.call("CancelSpotInstanceRequests", { SpotInstanceRequestIds: [id] });
  await stack.advance(MINUTE);
  const { status } = await stack.reconcile("db");
  expect([status.phase, status.id === id]).toEqual(["active", false]);
});

test("a protected fleet is still replaced by an edit", async () => {
  const stack = await newStack();
  const id = idOf(await stack.apply("web", fleet(PROTECTED)));
  expect(idOf(await stack.apply("web", fleet(PROTECTED, { ami: OTHER_AMI })))).not.toBe(id);
});
