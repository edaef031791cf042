import { beforeAll, describe, expect, test } from "vitest";
import { fleet } from "../support/fleets.ts";
import type { TestStack } from "../support/stack.ts";
import { expectProblem, KINDS, shareStack } from "./support.ts";

let stack: TestStack;
shareStack((started) => (stack = started));

const NAMES = ["0", "A", "a", "a-1", "a1", "a_1", "b"];
const REVISIONS = 12;
const upTo = (count: number) => Array.from({ length: count }, (_, index) => index + 1);

beforeAll(async () => {
  for (const { kind, spec } of KINDS) {
    for (const name of NAMES.toReversed()) await stack.put(name, spec(), { kind });
    for (const v of upTo(REVISIONS).slice(1)) await stack.put("a", spec({ tags: { v: `${v}` } }), { kind });
  }
  await stack.idle();
});

async function walk(url: string, limit: number, field: string, betweenPages?: () => Promise<unknown>) {
  const seen: unknown[] = [];
  for (let next = ""; ; await betweenPages?.()) {
    const { status, body } = await stack.api("GET", `${url}&limit=${limit}${next}`);
    expect(status).toBe(200);
    expect(body.items.length).toBeLessThanOrEqual(limit);
    seen.push(...body.items.map((item: Record<string, unknown>) => item[field]));
    if (body.next === null) return seen;
    expect(seen.length).toBeLessThan(500);
    next = `&next=${encodeURIComponent(body.next)}`;
  }
}

describe.each(KINDS)("$base", ({ base }) => {
  describe.each([1, 2, 3, 7, 12, 1000])("in pages of %i", (limit) => {
    test("lists each name once, in order", async () => {
      expect(await walk(`${base}?`, limit, "name")).toEqual(NAMES);
    });

    test("gives each revision once, with its change, in both orders", async () => {
      const url = `${base}/a/revisions?`;
      expect(await walk(url, limit, "generation")).toEqual(upTo(REVISIONS));
      expect(await walk(`${url}order=desc`, limit, "generation")).toEqual(upTo(REVISIONS).toReversed());
      expect((await walk(`${url}order=desc`, limit, "changes")).toReversed().slice(1)).toMatchObject(
        upTo(REVISIONS - 1).map((v) => [{ path: "tags.v", from: v === 1 ? null : `${v}`, to: `${v + 1}` }]),
      );
    });

    test("gives each event once, in both orders and from any point", async () => {
      const url = `${base}/a/events?`;
      const all = upTo((await stack.api("GET", `${url}order=desc&limit=1`)).body.items[0].sequence);
      expect(all.length).toBeGreaterThan(REVISIONS);
      expect(await walk(url, limit, "sequence")).toEqual(all);
      expect(await walk(`${url}order=desc`, limit, "sequence")).toEqual(all.toReversed());
      expect(await walk(`${url}after=5`, limit, "sequence")).toEqual(all.slice(5));
      expect(await walk(`${url}after=${all.length}`, limit, "sequence")).toEqual([]);
    });
  });

  test.each([
    ["?limit=0", "limit"],
    ["?limit=1001", "limit"],
    ["?limit=ten", "limit"],
    ["?limit=1&limit=2", "limit"],
    ["?next=%23", "next"],
    ["/a/events?next=-1", "next"],
    ["/a/events?after=1.5", "after"],
    ["/a/events?after=1&order=desc", "after"],
    ["/a/revisions?order=newest", "order"],
  ])("%s is refused by its parameter", async (query, path) => {
    expect(expectProblem(await stack.api("GET", base + query), 422).errors).toMatchObject([{ path }]);
  });
});

test.each([
  ["events", "sequence"],
  ["revisions", "generation"],
])("%s that arrive between pages leave no gap or repeat", async (list, field) => {
  const name = `busy-${list}`;
  let version = 0;
  const submit = () => stack.apply(name, fleet({ tags: { v: `${Math.min(++version, 9)}` } }));
  for (const _ of upTo(5)) await submit();
  const seen = await walk(`/fleets/${name}/${list}?`, 2, field, submit);
  expect(version).toBeGreaterThan(6);
  expect(seen).toEqual(upTo(Math.max(seen.length, 7)));
  await stack.remove(name);
});

test("a list goes on past a name that was deleted between pages", async () => {
  await stack.apply("00", fleet());
  const { next } = (await stack.api("GET", "/fleets?limit=2")).body;
  await stack.remove("00");
  const { items } = (await stack.api("GET", `/fleets?next=${next}`)).body;
  expect(items.map(({ name }: { name: string }) => name)).toEqual(NAMES.slice(1));
});
