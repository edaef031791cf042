/** A deep copy that leaves out every field for which `omit` holds. */
function copyWithout(value: unknown, omit: (field: unknown) => boolean): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (value instanceof Date) return new Date(value);
  if (Array.isArray(value)) return value.map((item) => copyWithout(item, omit));
  const result: Record<string, unknown> = {};
  for (const key in value) {
    const field = copyWithout(value[key as keyof typeof value], omit);
    if (key !== "__proto__" && !omit(field)) result[key] = field;
  }
  return result;
}

function isAbsent(field: unknown): boolean {
  return field === undefined || field === null;
}

function isUnsendable(field: unknown): boolean {
  if (typeof field !== "object" || field === null) return isAbsent(field);
  return !(field instanceof Date) && Object.keys(field).length === 0;
}

export function copy<T>(value: T): T {
  return copyWithout(value, isAbsent) as T;
}

/** A copy as it would arrive: the Query protocol has no way to send an empty list or structure. */
export function copyAsSent<T>(value: T): T {
  return copyWithout(value, isUnsendable) as T;
}

export function copyWithoutEmptyStrings<T>(value: T): T {
  return copyWithout(value, (field) => field === "" || isUnsendable(field)) as T;
}

/** The same text for equal values, whatever the order of their keys. */
export function stableText(value: unknown, mindListOrder: boolean): string {
  if (typeof value !== "object" || value === null || value instanceof Date) return JSON.stringify(value);
  if (Array.isArray(value)) {
    const items = value.map((item) => stableText(item, mindListOrder));
    return `[${mindListOrder ? items : items.sort()}]`;
  }
  const fields = Object.entries(value).map(([key, field]) => `${key}:${stableText(field, mindListOrder)}`);
  return `{${fields.sort()}}`;
}

export function commaList(text: string | undefined): string[] {
  return text ? text.split(",").flatMap((item) => item.trim() || []) : [];
}

/** The items, or one `undefined`, so that an optional list can be a factor in a product. */
export function orNone<T>(items: readonly T[]): readonly (T | undefined)[] {
  return items.length > 0 ? items : [undefined];
}

export function sum<T>(items: readonly T[], amount: (item: T) => number): number {
  const total = items.reduce((soFar, item) => soFar + amount(item), 0);
  // Ten weights of 0.1 must make 1.
  return Math.round(total * 1e6) / 1e6;
}

/** EC2's wildcards: `*` is any run of characters, `?` is one, and a backslash escapes either. */
export function matchesWildcard(pattern: string, text: string): boolean {
  if (!/[*?\\]/.test(pattern)) return pattern === text;
  // reachable[i]: the pattern so far can consume the first i characters. A regular expression could backtrack for ever.
  const characters = [...text];
  let reachable = [true, ...characters.map(() => false)];
  for (const token of pattern.match(/\\.|./gsu) ?? []) {
    const before = reachable;
    const first = before.indexOf(true);
    if (first === -1) return false;
    const literal = token.length > 1 ? token.replace(/^\\/, "") : token;
    reachable = before.map((_, i) =>
      token === "*" ? i >= first : before[i - 1] === true && (token === "?" || characters[i - 1] === literal),
    );
  }
  return reachable.at(-1) === true;
}
