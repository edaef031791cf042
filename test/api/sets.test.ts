import { expect, test } from "vitest";
import { MAX_MESSAGE_LENGTH } from "../../src/api/routes.ts";
import { setAfter } from "../../src/commands/membership.ts";
import { fleet } from "../support/fleets.ts";
import type { TestStack } from "../support/stack.ts";
import { expectProblem, KINDS, shareStack, withoutEffect } from "./support.ts";

let stack: TestStack;
shareStack((shared) => {
  stack = shared;
});

test.each([
  { when: "nobody names a set", current: undefined, asked: {}, want: undefined },
  { when: "it is in none yet", current: undefined, asked: { set: "a" }, want: "a" },
  { when: "its own set applies it", current: "a", asked: { set: "a" }, want: "a" },
  { when: "a member is applied with no set", current: "a", asked: {}, want: "a" },
  { when: "it is moved", current: "a", asked: { set: "b", fromSet: "a" }, want: "b" },
  { when: "it has been moved already", current: "b", asked: { set: "b", fromSet: "a" }, want: "b" },
  { when: "it is taken out", current: "a", asked: { fromSet: "a" }, want: undefined },
  { when: "another set's members are taken out", current: "a", asked: { fromSet: "c" }, want: "a" },
])("a resource ends up in $want when $when", ({ current, asked, want }) => {
  expect(setAfter({ kind: "fleet", name: "web" }, current, asked)).toBe(want);
});

test.each(KINDS)("a $kind joins a set with no generation, and no other set can touch it", async (each) => {
  const { kind, base, spec } = each;
  const url = `${base}/member`;
  const { status } = await stack.apply("member", spec(), { kind });
  expect((await stack.api("POST", `${url}/plan?set=a`, spec())).body).toMatchObject({
    action: "none",
    set: { from: null, to: "a" },
  });
  const joined = await stack.api("PUT", `${url}?set=a`, spec());
  expect(joined).toMatchObject({ status: 200, body: { set: "a", generation: 1, status: { id: status.id } } });
  expect((await stack.api("GET", base)).body.items).toContainEqual(
    expect.objectContaining({ name: "member", set: "a", etag: joined.headers.etag }),
  );
  await withoutEffect(stack, () => stack.api("PUT", `${url}?set=a`, spec()));

  for (const [method, path] of [
    ["POST", "/plan?set=b"],
    ["PUT", "?set=b"],
    ["PUT", "?set=b&from_set=c"],
    ["DELETE", "?set=b"],
  ] as const) {
    const body = method === "DELETE" ? undefined : spec({ tags: { by: "b" } });
    expectProblem(await withoutEffect(stack, () => stack.api(method, url + path, body)), 409);
  }

  const edit = spec({ tags: { by: "hand" } });
  expect((await stack.plan("member", edit, { kind })).notes).toContainEqual(expect.stringContaining("in the set a"));
  expect(await stack.apply("member", edit, { kind })).toMatchObject({ set: "a", generation: 2 });
});

test("a prune is refused for a resource in no set, and for a paused one", async () => {
  await stack.apply("loose", fleet());
  expectProblem(await stack.api("DELETE", "/fleets/loose?set=a"), 409);
  await stack.api("PUT", "/fleets/loose?set=a", fleet());
  for (const scope of ["/fleets/loose", ""]) {
    await stack.api("POST", `${scope}/pause`);
    expect(expectProblem(await stack.api("DELETE", "/fleets/loose?set=a"), 409).detail).toContain("paused");
    await stack.api("POST", `${scope}/resume`);
  }
  expect((await stack.api("DELETE", "/fleets/loose?set=a")).status).toBe(202);
});

test.each([
  ["DELETE", "set="],
  ["PUT", "set=a%20b"],
  ["PUT", "set=a%0A"],
  ["PUT", "from_set=-a"],
  ["PUT", `message=${"x".repeat(MAX_MESSAGE_LENGTH + 1)}`],
])("%s refuses a bad parameter (%#)", async (method, query) => {
  await stack.apply("guarded", fleet());
  const answer = await withoutEffect(stack, () => stack.api(method, `/fleets/guarded?${query}`, fleet()));
  expect(expectProblem(answer, 422).errors[0]?.path).toBe(query.split("=")[0]);
});

test("a message stays on the revision that it came with", async () => {
  const said = "Fix #12: a+b & 100% é🚀\n<b>";
  const put = (target_capacity: number, message: string) =>
    stack.api("PUT", `/fleets/said?message=${encodeURIComponent(message)}`, fleet({ target_capacity }));
  await put(1, said);
  await put(1, "This changes nothing.");
  await put(2, " ");
  await put(3, "Third");
  await stack.api("POST", "/fleets/said/rollback");
  const { items } = (await stack.api("GET", "/fleets/said/revisions")).body;
  expect(items.map(({ message }) => message)).toEqual([said, undefined, "Third", undefined]);
});
