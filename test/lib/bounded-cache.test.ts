import { expect, test } from "vitest";
import { BoundedCache } from "../../src/lib/bounded-cache.ts";

// "a4" stores a with size 4, and "a" reads it.
test.each([
  { when: "everything fits exactly", steps: ["a4", "b6"], kept: ["a", "b"] },
  { when: "one more needs room", steps: ["a4", "b4", "c4"], kept: ["b", "c"] },
  { when: "the oldest has been read since", steps: ["a4", "b4", "a", "c4"], kept: ["a", "c"] },
  { when: "a large one needs the room of two", steps: ["a4", "b4", "c9"], kept: ["c"] },
  { when: "a key is stored again", steps: ["a4", "b4", "b4", "b4"], kept: ["a", "b"] },
  { when: "one could never fit", steps: ["a4", "b11"], kept: ["a"] },
])("a cache of 10 keeps $kept when $when", ({ steps, kept }) => {
  const cache = new BoundedCache<string>(10);
  for (const step of steps) {
    const [key, size] = [step.slice(0, 1), step.slice(1)];
    if (size) cache.set(key, key, Number(size));
    else cache.get(key);
  }
  expect(["a", "b", "c"].flatMap((key) => cache.get(key) ?? [])).toEqual(kept);
});
