// Ids, filters and paging, which work alike in every Describe.
import type { Filter } from "@aws-sdk/client-ec2";
import { Ec2Error, invalidValue } from "../errors.ts";
import type { Row, Table } from "../table.ts";
import { matchesWildcard } from "../values.ts";
import type { World } from "../world.ts";

export interface Paging {
  MaxResults?: number;
  NextToken?: string;
}

export interface Page<T> {
  items: T[];
  NextToken?: string;
}

type Values = string | undefined | readonly (string | undefined)[];
/** For each filter a Describe knows, the values that an item offers to it. */
export type FilterTable<T> = Record<string, (item: T) => Values>;

const TOKEN_PREFIX = "after:";

function cursorOf({ NextToken }: Paging, code = "InvalidPaginationToken"): string {
  const text = NextToken ? Buffer.from(NextToken, "base64url").toString() : TOKEN_PREFIX;
  if (!text.startsWith(TOKEN_PREFIX)) throw new Ec2Error(code, "The pagination token is not valid.");
  return text.slice(TOKEN_PREFIX.length);
}

/** For a service that refuses a bad token with another code than EC2's. */
export function checkToken(NextToken: string | undefined, code: string): void {
  cursorOf({ NextToken }, code);
}

function tokenOf(cursor: string): string {
  return Buffer.from(TOKEN_PREFIX + cursor).toString("base64url");
}

export function checkPageSize({ MaxResults }: Paging, min: number, max: number): void {
  if (MaxResults !== undefined && (MaxResults < min || MaxResults > max)) {
    throw invalidValue(`Value (${MaxResults}) for parameter maxResults is invalid. Expecting ${min} to ${max}.`);
  }
}

/** `itemsAfter` yields the items beyond a cursor, each with its own, so that a token survives changes to the list. */
export function paginate<T>(
  world: World,
  paging: Paging,
  itemsAfter: (cursor: string) => Iterable<readonly [string, T]>,
): Page<T> {
  // EC2 API reference, "Pagination": a page may be short or empty and still carry a token.
  if (world.behaviour.emptyFirstPage && !paging.NextToken) return { items: [], NextToken: tokenOf("") };
  const size = Math.min(Math.max(0, paging.MaxResults ?? 0) || Number.POSITIVE_INFINITY, world.dials.maxPageSize);
  const items: T[] = [];
  let last = "";
  for (const [cursor, item] of itemsAfter(cursorOf(paging))) {
    if (items.length >= size) return { items, NextToken: tokenOf(last) };
    items.push(item);
    last = cursor;
  }
  return { items };
}

export function paginateList<T>(
  world: World,
  paging: Paging,
  items: readonly T[],
  keyOf: (item: T) => string,
): Page<T> {
  const keyed = items.map((item) => [keyOf(item), item] as const).sort(([a], [b]) => (a < b ? -1 : 1));
  return paginate(world, paging, (cursor) => keyed.filter(([key]) => key > cursor));
}

export function compileFilters<T>(
  filters: readonly Filter[] = [],
  table: FilterTable<T>,
  tagsOf: (item: T) => Row["tags"] = () => [],
): (item: T) => boolean {
  const tests = filters.map(({ Name = "", Values = [] }) => {
    if (Values.length > 200) throw new Ec2Error("FilterLimitExceeded", "A filter can have at most 200 values.");
    const offered = readerOf(Name, table, tagsOf);
    const exact = new Set(Values.filter((value) => !hasWildcard(value)));
    const patterns = Values.filter(hasWildcard);
    const accepts = (value: string | undefined): boolean =>
      value !== undefined && (exact.has(value) || patterns.some((pattern) => matchesWildcard(pattern, value)));
    return (item: T) => {
      const values = offered(item);
      return typeof values === "object" ? values.some(accepts) : accepts(values);
    };
  });
  return (item) => tests.every((test) => test(item));
}

function hasWildcard(value: string): boolean {
  return /[*?\\]/.test(value);
}

function readerOf<T>(name: string, table: FilterTable<T>, tagsOf: (item: T) => Row["tags"]): (item: T) => Values {
  if (name.startsWith("tag:")) return (item) => tagsOf(item)?.find(({ Key }) => Key === name.slice(4))?.Value;
  if (name === "tag-key") return (item) => tagsOf(item)?.map(({ Key }) => Key);
  if (name === "tag-value") return (item) => tagsOf(item)?.map(({ Value }) => Value);
  const reader = Object.hasOwn(table, name) ? table[name] : undefined;
  if (!reader) throw invalidValue(`The filter '${name}' is invalid`);
  return reader;
}

export interface Listing<R extends Row> {
  table: Table<R>;
  filters: FilterTable<R>;
  /** For filters that name rows, the way from a value to their ids. It spares a pass over the table. */
  shortcuts?: Record<string, (value: string) => readonly string[]>;
  /** Throws for an id that was asked for and cannot be seen, unless it is to be left out. */
  onUnknown(id: string): void;
  /** Hides what cannot be seen yet. */
  disguise?(row: R): R;
}

export function listRows<R extends Row>(
  world: World,
  listing: Listing<R>,
  ids: readonly string[] | undefined,
  input: Paging & { Filters?: Filter[] },
): Page<R> {
  const { table, disguise = (row) => row } = listing;
  if (ids && input.MaxResults !== undefined) {
    throw new Ec2Error("InvalidParameterCombination", "A list of ids cannot be used with the parameter maxResults");
  }
  for (const id of ids ?? []) if (!table.seen(id)) listing.onUnknown(id);
  const accepts = compileFilters(input.Filters, listing.filters, (row) => row.tags);
  const candidates = ids ?? narrow(listing, input.Filters ?? []);

  function* rowsAfter(cursor: string): Generator<[string, R]> {
    const rest = candidates ? [...new Set(candidates)].filter((id) => id > cursor).sort() : table.idsAfter(cursor);
    for (const id of rest) {
      const seen = table.seen(id);
      const row = seen && disguise(seen);
      if (row && accepts(row)) yield [id, row];
    }
  }
  // A call by ids cannot ask for pages, so it gets none.
  return ids ? { items: [...rowsAfter("")].map(([, row]) => row) } : paginate(world, input, rowsAfter);
}

function narrow<R extends Row>(
  { table, shortcuts = {} }: Listing<R>,
  filters: readonly Filter[],
): string[] | undefined {
  for (const { Name = "", Values = [] } of filters) {
    const lookUp = Name.startsWith("tag:")
      ? (value: string) => table.idsWith("tag", `${Name.slice(4)}=${value}`)
      : shortcuts[Name];
    if (lookUp && !Values.some(hasWildcard)) return Values.flatMap((value) => lookUp(value));
  }
  return undefined;
}
