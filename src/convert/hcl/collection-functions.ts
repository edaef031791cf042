import { chunks } from "../../lib/collections.ts";
import { Fault } from "../fault.ts";
import { checkSize } from "../limits.ts";
import type { Functions } from "./functions.ts";
import {
  asBoolean,
  asInteger,
  asList,
  asMap,
  asNumber,
  asString,
  compareText,
  distinct,
  encode,
  isSet,
  sortedEntries,
  toSet,
  unknownAmong,
  unknownWithin,
  type Value,
} from "./value.ts";

/** Terraform's own limit. */
const MAX_RANGE = 1024;

function fail(message: string): never {
  throw new Fault(message);
}

function flatten(items: Value[]): Value[] {
  return items.flatMap((item) => (Array.isArray(item) ? flatten(item) : [item]));
}

function chunkList(items: Value[], size: number): Value[][] {
  return size <= 0 ? [items] : chunks(items, size);
}

function memberOf(items: Value | undefined): (item: Value) => boolean {
  const members = new Set(asList(items).map(encode));
  return (item) => members.has(encode(item));
}

/** A set with unknown members has no known order, size or positions. */
function ordered(list: Value | undefined, use: (items: Value[]) => Value): Value {
  const items = asList(list);
  return (isSet(items) && unknownWithin(items)) || use(items);
}

/** These only move elements about, so an unknown element does not make the whole result unknown. */
export const STRUCTURAL_FUNCTIONS: Functions = {
  concat: (lists) => lists.flatMap(asList),
  element: ([list, index]) =>
    ordered(list, (items) =>
      items.length === 0 ? fail("The list is empty.") : (items.at(asInteger(index) % items.length) ?? null),
    ),
  keys: ([map]) => sortedEntries(asMap(map)).map(([key]) => key),
  values: ([map]) => sortedEntries(asMap(map)).map(([, value]) => value),
  length: ([value]) => {
    if (typeof value === "string") return [...value].length;
    return value instanceof Map ? value.size : ordered(value, (items) => items.length);
  },
  lookup: ([map, key, fallback]) => {
    const found = asMap(map).get(asString(key));
    if (found !== undefined) return found;
    return fallback === undefined ? fail("The map has no such key, and no default is given.") : fallback;
  },
  merge: (maps) => new Map(maps.flatMap((map) => (map === null ? [] : [...asMap(map)]))),
  reverse: ([list]) => ordered(list, (items) => items.toReversed()),
  slice: ([list, from, to]) =>
    ordered(list, (items) => {
      const [start, end] = [asInteger(from), asInteger(to)];
      return start < 0 || start > end || end > items.length
        ? fail("An index is out of range.")
        : items.slice(start, end);
    }),
  tolist: ([list]) => (list === null ? null : ordered(list, (items) => [...items])),
  tomap: ([map]) => (map === null ? null : asMap(map)),
  sensitive: ([value]) => value ?? null,
  nonsensitive: ([value]) => value ?? null,
  zipmap: ([keys, values]) => {
    const [names, items] = [asList(keys), asList(values)];
    if (names.length !== items.length) fail("The two lists differ in length.");
    return unknownAmong(names) ?? new Map(names.map((name, at) => [asString(name), items[at] ?? null]));
  },
  // Terraform 0.11 had no literals for these inside an interpolation.
  list: (items) => items,
  map: (items) =>
    new Map(chunkList(items, 2).map(([key, value = fail("A key has no value.")]) => [asString(key), value])),
};

export const COLLECTION_FUNCTIONS: Functions = {
  alltrue: ([list]) => asList(list).every(asBoolean),
  anytrue: ([list]) => asList(list).some(asBoolean),
  chunklist: ([list, size]) => chunkList(asList(list), asInteger(size)),
  coalesce: (all) => all.find((value) => value !== null && value !== "") ?? fail("Every argument is empty."),
  coalescelist: (all) => all.find((list) => asList(list).length > 0) ?? fail("Every list is empty."),
  compact: ([list]) => asList(list).flatMap((item) => (item === null || item === "" ? [] : [asString(item)])),
  contains: ([list, item = null]) => memberOf(list)(item),
  distinct: ([list]) => distinct(asList(list)),
  flatten: ([list]) => flatten(asList(list)),
  index: ([list, item = null]) => {
    const at = asList(list).map(encode).indexOf(encode(item));
    return at < 0 ? fail("The list has no such item.") : at;
  },
  matchkeys: ([values, keys, wanted]) => {
    const isWanted = memberOf(wanted);
    return asList(values).filter((_, at) => isWanted(asList(keys)[at] ?? null));
  },
  one: ([list]) => (asList(list).length > 1 ? fail("The list has several items.") : (asList(list)[0] ?? null)),
  range: (args) => {
    const [start = 0, end = 0, step = start <= end ? 1 : -1] = (args.length === 1 ? [0, ...args] : args).map(asNumber);
    const length = Math.max(0, Math.ceil((end - start) / step));
    if (!(length <= MAX_RANGE)) fail(`A range holds at most ${MAX_RANGE} numbers.`);
    return Array.from({ length }, (_, at) => start + at * step);
  },
  setintersection: ([first, ...others]) => {
    const tests = others.map(memberOf);
    return toSet(asList(first).filter((item) => tests.every((has) => has(item))));
  },
  setproduct: (args, { budget }) => {
    const product = args.map(asList).reduce<Value[][]>(
      (rows, list, width) => {
        const cells = rows.length * list.length * (width + 1);
        checkSize(cells * 8);
        budget.spend(cells);
        return rows.flatMap((row) => list.map((item) => [...row, item]));
      },
      [[]],
    );
    return args.some(isSet) ? toSet(product) : product;
  },
  setsubtract: ([first, second]) => {
    const has = memberOf(second);
    return toSet(asList(first).filter((item) => !has(item)));
  },
  setunion: (lists) => toSet(lists.flatMap(asList)),
  sort: ([list]) => asList(list).map(asString).sort(compareText),
  sum: ([list]) => asList(list).reduce<number>((total, item) => total + asNumber(item), 0),
  tobool: ([value]) => (value === null ? null : asBoolean(value)),
  tonumber: ([value]) => (value === null ? null : asNumber(value)),
  toset: ([list]) => (list === null ? null : toSet(asList(list))),
  tostring: ([value]) => (value === null ? null : asString(value)),
};
