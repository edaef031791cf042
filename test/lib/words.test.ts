import { expect, test } from "vitest";
import { firstFew } from "../../src/lib/words.ts";

test.each([
  [[], undefined, ""],
  [["a", "b"], undefined, "a, b"],
  [["a", "b", "c"], undefined, "a, b, and 1 more"],
  [["a", "b", "c", "d"], "; ", "a; b; and 2 more"],
])("the first two of %j are named, and the rest counted", (items, separator, text) => {
  expect(firstFew(items, 2, separator)).toBe(text);
});
