import { Fault } from "../fault.ts";
import { checkNesting, checkSize } from "../limits.ts";
import type { Problem } from "../types.ts";

export type Key = string | number;
export type Value = null | boolean | number | string | Value[] | Map<string, Value> | Unknown;

const MAX_CAUSES = 20;

/** A value the files do not give. It flows through expressions, and is a problem only if a fleet needs it. */
export class Unknown {
  readonly causes: Problem[];
  /** Set while the value is still a plain reference, so that a longer one can be looked up. */
  readonly follow: ((key: Key) => Value) | undefined;

  constructor(causes: Problem[], follow?: (key: Key) => Value) {
    this.causes = causes;
    this.follow = follow;
  }
}

/** One unknown standing for all those among `values`. */
export function unknownAmong(values: Value[]): Unknown | undefined {
  const unknowns = values.filter((value) => value instanceof Unknown);
  if (unknowns.length === 0) return undefined;
  const causes = new Map(unknowns.flatMap(({ causes }) => causes).map((cause) => [cause.message, cause]));
  return new Unknown([...causes.values()].slice(0, MAX_CAUSES));
}

export function unknownWithin(value: Value): Unknown | undefined {
  if (!Array.isArray(value) && !(value instanceof Map)) return unknownAmong([value]);
  return measure(value).unknown;
}

interface Measure {
  size: number;
  depth: number;
  unknown?: Unknown;
}

const measures = new WeakMap<object, Measure>();

/** Values share their parts, so a few lines can describe a huge one. This refuses it before anything walks it. */
export function measure(value: Value): Measure {
  if (typeof value === "string") return { size: value.length + 8, depth: 0 };
  if (value instanceof Unknown) return { size: 8, depth: 0, unknown: value };
  if (value === null || typeof value !== "object") return { size: 8, depth: 0 };
  const known = measures.get(value);
  if (known) return known;
  const parts = (Array.isArray(value) ? value : [...value.keys(), ...value.values()]).map(measure);
  const result = {
    size: parts.reduce((sum, part) => sum + part.size, 8),
    depth: parts.reduce((deepest, part) => Math.max(deepest, part.depth), 0) + 1,
    unknown: unknownAmong(parts.map((part) => part.unknown ?? null)),
  };
  checkSize(result.size);
  checkNesting(result.depth);
  measures.set(value, result);
  return result;
}

export function describe(value: Value | undefined): string {
  if (value === undefined) return "nothing";
  if (value === null) return "null";
  if (Array.isArray(value)) return "a list";
  return value instanceof Map ? "a map" : `a ${typeof value}`;
}

/** A reference has no declared type, so a list given for it as `a,b` arrives as text. */
export const LIST_HINT = `With --var, write a list as '["a","b"]' and a map as '{a="b"}'.`;

function mismatch(wanted: string, value: Value | undefined): never {
  const hint = typeof value === "string" && /list|map/.test(wanted) ? ` ${LIST_HINT}` : "";
  throw new Fault(`Expected ${wanted} here, but found ${describe(value)}.${hint}`);
}

export function asString(value: Value | undefined): string {
  if (typeof value === "number" && String(value).includes("e")) {
    return value.toLocaleString("en-US", { useGrouping: false, maximumSignificantDigits: 17 });
  }
  return value === undefined || typeof value === "object" ? mismatch("a string", value) : String(value);
}

export function asNumber(value: Value | undefined): number {
  if (typeof value === "number") return value;
  const numeric = typeof value === "string" && /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(value);
  return numeric ? Number(value) : mismatch("a number", value);
}

export function asInteger(value: Value | undefined): number {
  const number = asNumber(value);
  return Number.isInteger(number) ? number : mismatch("a whole number", value);
}

/** Terraform 0.11 also wrote booleans as 1 and 0. */
export function asBoolean(value: Value | undefined): boolean {
  if (value === true || value === "true" || value === "1" || value === 1) return true;
  if (value === false || value === "false" || value === "0" || value === 0) return false;
  return mismatch("true or false", value);
}

export function asList(value: Value | undefined): Value[] {
  return Array.isArray(value) ? value : mismatch("a list", value);
}

export function asMap(value: Value | undefined): Map<string, Value> {
  return value instanceof Map ? value : mismatch("a map", value);
}

export function compareText(a: string, b: string): number {
  return a < b ? -1 : Number(a > b);
}

export function sortedEntries(map: Map<string, Value>): [string, Value][] {
  return [...map].sort(([a], [b]) => compareText(a, b));
}

/** JSON with sorted keys, so equal values have equal text. */
export function encode(value: Value): string {
  if (Array.isArray(value)) return `[${value.map(encode).join(",")}]`;
  if (!(value instanceof Map)) return JSON.stringify(value);
  const members = sortedEntries(value).map(([key, item]) => `${JSON.stringify(key)}:${encode(item)}`);
  return `{${members.join(",")}}`;
}

export function distinct(items: Value[]): Value[] {
  return [...new Map(items.map((item) => [encode(item), item])).values()];
}

const sets = new WeakSet<Value[]>();

export function toSet(items: Value[]): Value[] {
  // With an unknown member neither order nor size is known, so the members are only carried along.
  const set = unknownWithin(items) ? [...items] : distinct(items).sort(compareMembers);
  sets.add(set);
  return set;
}

function compareMembers(a: Value, b: Value): number {
  if (typeof a === "number" && typeof b === "number") return a - b;
  return typeof a === "string" && typeof b === "string" ? compareText(a, b) : compareText(encode(a), encode(b));
}

export function isSet(value: Value): boolean {
  return Array.isArray(value) && sets.has(value);
}

/** Keys and values in the order Terraform iterates them. */
export function entriesOf(collection: Value): [Value, Value][] {
  if (collection instanceof Map) return sortedEntries(collection);
  if (!Array.isArray(collection)) return mismatch("a list or a map", collection);
  return collection.map((item, index) => [isSet(collection) ? item : index, item]);
}
