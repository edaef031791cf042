import { expect, test } from "vitest";
import { same } from "../../src/spec/values.ts";

test.each([
  ["keys in another order", { a: 1, b: [{ c: 2, d: 3 }] }, { b: [{ d: 3, c: 2 }], a: 1 }, true],
  ["an undefined member and none", { a: 1, b: undefined }, { a: 1 }, true],
  ["one instant", new Date(5), new Date(5), true],
  ["NaN and itself", [Number.NaN], [Number.NaN], true],
  ["two instants", new Date(5), new Date(6), false],
  ["a null member and none", { a: null }, {}, false],
  ["a member that is set and one that is undefined", { a: 1 }, { a: undefined }, false],
  ["lists in another order", [1, 2], [2, 1], false],
  ["a list and its start", [1, 2], [1], false],
  ["an empty list and an empty block", [], {}, false],
  ["null and an empty block", null, {}, false],
  ["a number and its text", { a: 1 }, { a: "1" }, false],
  ["a key named like an inherited one, and none", JSON.parse('{"__proto__":{}}'), {}, false],
])("same compares %s", (_, left, right, want) => {
  expect([same(left, right), same(right, left)]).toEqual([want, want]);
});
