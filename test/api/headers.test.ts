import { expect, test } from "vitest";
import { fleet, newStack } from "../support/fleets.ts";

const SAFE = { "cache-control": "no-store", "x-content-type-options": "nosniff" };

test("answers and problems alike are typed, and may be neither cached nor sniffed", async () => {
  const stack = await newStack();
  expect(await stack.api("PUT", "/fleets/web", fleet())).toMatchObject({
    status: 202,
    headers: { ...SAFE, "content-type": "application/json", etag: expect.any(String) },
  });
  expect(await stack.api("GET", "/fleets/nobody")).toMatchObject({
    status: 404,
    headers: { ...SAFE, "content-type": "application/problem+json" },
  });
});

test("what an operation logs, and its failure, name the request", async () => {
  const stack = await newStack();
  await stack.api("PUT", "/fleets/web", fleet());
  const about = { requestId: expect.any(String), route: "PUT /fleets/{name}" };
  expect(stack.logs[0]).toMatchObject({ ...about, level: "INFO", name: "web" });
  await stack.idle();
  stack.failTableWrites();
  await stack.api("PUT", "/fleets/other", fleet());
  expect(stack.logs.at(-1)).toMatchObject({ ...about, level: "ERROR", name: "other" });
});
