import { expect, test } from "vitest";
import { fleet, newStack } from "../support/fleets.ts";

// Other tests assert that there are no errors, which proves nothing unless both kinds would show.
test("a handler's error and the host's report of a crash are logged at one level", async () => {
  const stack = await newStack();
  stack.failTableWrites();
  await stack.api("PUT", "/fleets/web", fleet());
  stack.aroundInvocation(() => Promise.reject(new Error("Out of memory")));
  await stack.api("GET", "/fleets");
  expect(stack.errors()).toMatchObject([{ message: "Request failed" }, { message: "A request failed" }]);
});
