import { expect, test } from "vitest";
import type { Revision } from "../../src/api/model.ts";
import { AMI, fleet, newStack, OTHER_AMI, type Stack } from "../support/fleets.ts";

const MISSING = "ami-0aaaaaaaaaaaaaaa9";

async function fates(stack: Stack, query = "") {
  const { items } = (await stack.api("GET", `/fleets/web/revisions${query}`)).body as { items: Revision[] };
  return items.map(({ outcome, serving }) => (serving ? `${outcome} serving` : outcome));
}

test("revisions say which failed and which serves, on any page, and a rollback passes over the failed", async () => {
  const stack = await newStack();
  stack.control.registerImage(MISSING, { missing: true });
  await stack.apply("web", fleet());
  const { status } = await stack.apply("web", fleet({}, { ami: MISSING }));
  expect(await fates(stack)).toEqual(["applied serving", "failed"]);

  await stack.apply("web", fleet({}, { ami: OTHER_AMI }));
  expect(await fates(stack)).toEqual(["applied", "failed", "applied serving"]);
  expect(await fates(stack, "?limit=2")).toEqual(["applied", "failed"]);
  const { items } = (await stack.api("GET", "/fleets/web/revisions?order=desc&next=3&limit=1")).body;
  expect(items).toMatchObject([{ failure: { reason: status.failure?.reason, message: status.failure?.message } }]);

  const { spec } = (await stack.api("POST", "/fleets/web/rollback")).body;
  expect(spec.launch_specification).toMatchObject([{ ami: AMI }]);
  await stack.idle();
  expect(await fates(stack)).toEqual(["applied", "failed", "applied", "applied serving"]);
});

test("a revision that waits, or was overtaken, does not serve", async () => {
  const stack = await newStack();
  await stack.apply("web", fleet());
  await stack.api("POST", "/fleets/web/pause");
  await stack.api("POST", "/fleets/web/taint");
  expect(await fates(stack)).toEqual(["applied serving", "pending"]);
  await stack.api("PUT", "/fleets/web", fleet({ target_capacity: 5 }));
  await stack.idle();
  expect(await fates(stack)).toEqual(["applied serving", "superseded", "pending"]);
  await stack.api("POST", "/fleets/web/resume");
  await stack.idle();
  expect(await fates(stack)).toEqual(["applied", "superseded", "applied serving"]);
});
