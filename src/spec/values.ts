import type { Fields } from "./table.ts";

export function isFields(value: unknown): value is Fields {
  if (typeof value !== "object" || value === null) return false;
  // A Map or a Set has no keys of its own, and must not pass for an empty block.
  return (
    Object.getPrototypeOf(value) === Object.prototype || Object.prototype.toString.call(value) === "[object Object]"
  );
}

/** Null, "", [] and {} all mean "not set". */
export function isBlank(value: unknown): boolean {
  if (value === undefined || value === null || value === "") return true;
  if (typeof value !== "object") return false;
  return Array.isArray(value) ? value.length === 0 : isFields(value) && Object.keys(value).length === 0;
}

/** A look-up that is safe for keys such as `constructor`. */
export function own<T>(record: Record<string, T> | undefined, key: string): T | undefined {
  return record !== undefined && Object.hasOwn(record, key) ? record[key] : undefined;
}

export function join(path: string, key: string | number): string {
  if (typeof key === "number") return `${path}[${key}]`;
  return path === "" ? key : `${path}.${key}`;
}

/** The members of a list with their paths. Anything else is a list of one, whose path has no index. */
export function members(input: unknown, path: string): [unknown, string][] {
  if (Array.isArray(input)) return Array.from(input, (member, index) => [member, join(path, index)]);
  return isBlank(input) ? [] : [[input, path]];
}

/** By code unit, so that the order is the same in every locale. */
export function compare(left: string, right: string): number {
  return left < right ? -1 : left > right ? 1 : 0;
}

/** JSON that does not depend on the order of keys, which a store need not keep. */
export function stableJson(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(stableJson).join(",")}]`;
  if (!isFields(value)) return JSON.stringify(value) ?? "null";
  const keys = Object.keys(value).filter((key) => value[key] !== undefined);
  return `{${keys.sort().map((key) => `${JSON.stringify(key)}:${stableJson(value[key])}`)}}`;
}

/** Equality of plain data and dates. The order of keys does not count, nor does a member that is undefined. */
export function same(left: unknown, right: unknown): boolean {
  if (left === right) return true;
  if (typeof left !== "object" || typeof right !== "object") return Object.is(left, right);
  if (Array.isArray(left) && Array.isArray(right)) {
    return left.length === right.length && left.every((item, index) => same(item, right[index]));
  }
  if (isFields(left) && isFields(right)) {
    for (const key in left) if (left[key] !== right[key] && !same(left[key], own(right, key))) return false;
    for (const key in right) if (right[key] !== undefined && !Object.hasOwn(left, key)) return false;
    return true;
  }
  return left instanceof Date && right instanceof Date && left.getTime() === right.getTime();
}

export function shorten(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length)}…` : text;
}

/** Names a wrong value without quoting it: a slip of indentation can put a secret under any key. */
export function kindOf(value: unknown): string {
  if (Array.isArray(value)) return "a list";
  if (value === null || value === undefined) return "nothing";
  if (typeof value === "string") return "text";
  return typeof value === "object" ? "an object" : `a ${typeof value}`;
}
