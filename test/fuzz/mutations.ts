// Valid input, damaged: random bytes alone would never get past the first check.
import fc from "fast-check";
import { expect } from "vitest";
import { edits } from "../spec/samples.ts";

/** FUZZ_SEED and FUZZ_SCALE search further than the usual run. */
export function runs(count: number) {
  return { seed: Number(process.env.FUZZ_SEED ?? 1), numRuns: count * Number(process.env.FUZZ_SCALE ?? 1) };
}

const KEYS = ["__proto__", "constructor", "prototype", "toString", "length", "<<", "", "0", "a.b", "tags", "min"];
const TEXTS = ["", " ", "\0", "\ud800", "\u001b[2J", "\u202e", "-1", "1e400", "NaN", "0x10", "9".repeat(400), "a,,b"];
const TIMES = ["2030-02-30T00:00:00Z", "0000-00-00", "+275760-09-13T00:00:00Z", "9999-12-31T23:59:59-23:59", "9e9h"];
const POLLUTING = ['{"__proto__":{"polluted":1}}', '{"constructor":{"prototype":{"polluted":1}}}', '{"toString":1}'];

export const oddText = fc.oneof(
  fc.constantFrom(...TEXTS, ...TIMES, ...KEYS, "a".repeat(5000)),
  fc.string({ unit: "binary", maxLength: 12 }),
);
const oddValue = fc.oneof(
  oddText,
  fc.constantFrom<unknown>(null, true, 0, -1, 0.5, 1e-9, 2 ** 31, 2 ** 53, 1e308, [], {}, [[]], [null], [{}]),
  fc.constantFrom(...POLLUTING).map((text) => JSON.parse(text)),
  fc.jsonValue({ maxDepth: 2 }),
);

type Container = Record<string, unknown>;

function placesIn(value: unknown): [Container, string][] {
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, inner]) => [[value, key] as [Container, string], ...placesIn(inner)]);
}

const damage = fc.record({
  at: fc.noBias(fc.nat()),
  how: fc.constantFrom("set", "set", "set", "add", "remove", "wrap", "double"),
  key: fc.constantFrom(...KEYS),
  value: oddValue,
});

/** Up to two places in a value changed. */
export function damaged(whole: fc.Arbitrary<object>) {
  return fc.tuple(whole, fc.array(damage, { minLength: 1, maxLength: 2 })).map(([original, damages]) => {
    const copy = JSON.parse(JSON.stringify(original));
    for (const { at, how, key: newKey, value: odd } of damages) {
      const places = placesIn(copy);
      const [parent, key] = places[at % places.length] ?? [copy, "spec"];
      const old = parent[key];
      const value = how === "wrap" ? [old] : how === "double" ? [old, old].flat() : odd;
      if (how === "remove") delete parent[key];
      else if (how !== "add") define(parent, key, value);
      else if (!Array.isArray(parent)) define(parent, newKey, value);
    }
    return JSON.parse(JSON.stringify(copy)) as object;
  });
}

function define(parent: object, key: string, value: unknown) {
  const own = JSON.parse(JSON.stringify(value ?? null));
  Object.defineProperty(parent, key, { value: own, enumerable: true, writable: true, configurable: true });
}

export const validSpec = (kind: string) =>
  fc.noBias(fc.constantFrom<object>(...edits.filter((edit) => edit.kind === kind).map((edit) => edit.after)));

const SYNTAX = [..."{}[]\"':,\\#|>?%@`\t\r\n\0", "- ", "&a ", "*a", "<<: *a\n", "!!binary ", "!!set ", "! ", "\n---\n"];

/** Text with a few pieces cut out or put in, in one of the encodings that editors write. */
export function garbled(texts: fc.Arbitrary<string>) {
  const splice = fc.tuple(fc.noBias(fc.nat()), fc.nat(6), fc.oneof(fc.constantFrom(...SYNTAX), oddText));
  const encoding = fc.constantFrom<BufferEncoding>("utf8", "utf8", "utf8", "utf8", "utf16le", "latin1");
  return fc.tuple(texts, fc.array(splice, { maxLength: 3 }), encoding).map(([whole, splices, as]) => {
    const text = splices.reduce((soFar, [place, cut, added]) => {
      const at = place % (soFar.length + 1);
      return soFar.slice(0, at) + added + soFar.slice(at + cut);
    }, whole);
    return Buffer.from(as === "utf16le" ? `\ufeff${text}` : text, as);
  });
}

const builtIns = () => [Object, Object.prototype, Array.prototype, Function.prototype].map(Reflect.ownKeys);
const AT_START = builtIns();

export function expectNoHarm(messages: readonly string[]) {
  expect(builtIns()).toEqual(AT_START);
  for (const message of messages) {
    expect(message).toMatch(/\w/);
    expect(message).not.toMatch(/\n\s+at |TypeError|RangeError|Cannot read prop|is not a function|\[object Object\]/);
  }
}
