import type { Reading } from "../reading.ts";
import type { Codec } from "../table.ts";
import { compare, isBlank, isFields, join, kindOf, members, shorten } from "../values.ts";
import { isSendable } from "./scalars.ts";

/** Sorted and without repeats. A single value is a set of one. */
export function setOf<T extends string>(item: Codec<T>, max: number): Codec<T[]> {
  return {
    shape: { type: "set", of: item.shape, max },
    parse(input, path, reading): T[] | undefined {
      const tooMany = (count: number): undefined => reading.fault(path, `has ${count} entries; the limit is ${max}`);
      // Repeats do not count, so a list is refused unread only when it is far too long.
      if (reading.strict && Array.isArray(input) && input.length > max * 10) return tooMany(input.length);
      const values = new Set(
        members(input, path).flatMap(([member, at]) =>
          isBlank(member) ? [] : (item.parse(member, at, reading) ?? []),
        ),
      );
      if (reading.strict && values.size > max) return tooMany(values.size);
      return values.size > 0 ? ([...values].sort() as T[]) : undefined;
    },
  };
}

export type Tags = Record<string, string>;

/** Keys that AWS or spotkeeper sets. AWS reserves its prefix in any case. */
export function isReservedTag(key: string): boolean {
  return /^aws:/i.test(key) || key.startsWith("spotkeeper:");
}

function isLongerThan(value: string, characters: number): boolean {
  return value.length > characters && (value.length > 2 * characters || [...value].length > characters);
}

function tagProblem(key: string, value: string): string | undefined {
  if (key.trim() === "") return "a tag's key must not be empty";
  if (isReservedTag(key)) return "keys that start with aws: or spotkeeper: are reserved; use another key";
  if (isLongerThan(key, 128)) return "a tag's key must be at most 128 characters";
  if (isLongerThan(value, 256)) return "a tag's value must be at most 256 characters";
  return isSendable(key) && isSendable(value) ? undefined : "a tag must not hold control characters or broken Unicode";
}

function parseTag(key: string, input: unknown, path: string, reading: Reading): [string, string][] {
  // An empty value is a real tag, so only null leaves one out.
  if (input === null || input === undefined) return [];
  const at = join(path, shorten(key, 256));
  if (typeof input !== "string" && typeof input !== "boolean" && !Number.isFinite(input)) {
    return reading.fault(at, `must be text, not ${kindOf(input)}`) ?? [];
  }
  if (Number.isInteger(input) && !Number.isSafeInteger(input)) {
    return reading.fault(at, "is too long a number to keep its digits; put it in quotes") ?? [];
  }
  const problem = reading.strict ? tagProblem(key, String(input)) : undefined;
  return problem ? (reading.fault(at, problem) ?? []) : [[key, String(input)]];
}

export function tags(max: number): Codec<Tags> {
  const why = max < 50 ? ` (EC2 allows 50, and spotkeeper uses ${50 - max} to mark what it owns)` : "";
  return {
    shape: { type: "tags", max },
    parse(input, path, reading): Tags | undefined {
      if (!isFields(input)) {
        return reading.fault(path, `must be a map such as {"env": "live"}, not ${kindOf(input)}`);
      }
      const given = Object.entries(input).filter(([, value]) => value !== null);
      if (reading.strict && given.length > max)
        reading.fault(path, `has ${given.length} tags; the limit is ${max}${why}`);
      if (reading.strict && given.length > max * 10) return undefined;
      const pairs = given.flatMap(([key, value]) => parseTag(key, value, path, reading));
      // Object.fromEntries defines keys, where assignment to `__proto__` would set the prototype.
      return pairs.length > 0 ? Object.fromEntries(pairs.sort(([left], [right]) => compare(left, right))) : undefined;
    },
  };
}
