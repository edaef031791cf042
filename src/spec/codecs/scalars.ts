import type { Reading } from "../reading.ts";
import { fold, nearest } from "../suggest.ts";
import type { Codec } from "../table.ts";
import { isBlank, kindOf, members } from "../values.ts";

const MAX_TEXT = 2_048;
const MAX_LIST = 300;
const MAX_INT32 = 2_147_483_647;
const DECIMAL = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d{1,3})?$/i;

/** Control characters cannot come back in EC2's XML, and half a surrogate pair cannot be sent. */
export function isSendable(value: string): boolean {
  return !/[^\P{Cc}\t\n\r]|\p{Cs}/u.test(value);
}

/** Trimmed text. Whole numbers count, since YAML reads a name such as 2024 as one. */
export function readText(input: unknown, path: string, reading: Reading): string | undefined {
  if (Number.isSafeInteger(input)) return String(input);
  if (typeof input !== "string") {
    const advice = typeof input === "object" ? "" : "; put it in quotes";
    return reading.fault(path, `must be text, not ${kindOf(input)}${advice}`);
  }
  return input.trim() || undefined;
}

export interface Format {
  /** Unanchored, and in the syntax that JavaScript and JSON Schema share. */
  pattern: string;
  expected: string;
}

export function text(format?: Format): Codec<string> {
  let matcher: RegExp | undefined;
  return {
    shape: { type: "string", pattern: format?.pattern },
    parse(input, path, reading): string | undefined {
      const value = readText(input, path, reading);
      if (value === undefined || !reading.strict) return value;
      if (value.length > MAX_TEXT) return reading.fault(path, `must be at most ${MAX_TEXT} characters`);
      if (!isSendable(value) || /[\r\n]/.test(value)) return reading.fault(path, "must be one line of printable text");
      if (!format) return value;
      matcher ??= new RegExp(`^(?:${format.pattern})$`);
      return matcher.test(value) ? value : reading.fault(path, `must be ${format.expected}`);
    },
  };
}

export function idFormat(prefix: string, what: string): Format {
  return { pattern: `${prefix}-[\\w-]+`, expected: `${what} id, such as ${prefix}-0123456789abcdef0` };
}

export function arn(service: string, resource: string, example: string): Codec<string> {
  return text({
    pattern: `arn:aws[a-z-]*:${service}:[a-z0-9-]*:\\d{12}:${resource}/\\S+`,
    expected: `an ARN such as arn:aws:${service}:${example}, with a 12-digit account`,
  });
}

/** One value or several, in a list or with commas between. The enclosing repeated block makes one entry of each. */
export function commaList(format: Format): Codec<string> {
  const item = text(format);
  return {
    shape: { type: "string", pattern: format.pattern, list: true },
    parse(input, path, reading): string | undefined {
      const tooMany = (): undefined => reading.fault(path, `must list at most ${MAX_LIST} values`);
      if (Array.isArray(input) && input.length > MAX_LIST) return tooMany();
      const parts = members(input, path).flatMap(([member, at]) => {
        const value = isBlank(member) ? undefined : readText(member, at, reading);
        return value?.split(",", MAX_LIST + 1).map((part) => [part, at] as const) ?? [];
      });
      if (parts.length > MAX_LIST) return tooMany();
      const items = new Set(parts.flatMap(([part, at]) => item.parse(part, at, reading) ?? []));
      return [...items].sort().join(",") || undefined;
    },
  };
}

/** A list where there is room for only one value. */
export function listOfOne(format: Format, advice: string): Codec<string> {
  const list = commaList(format);
  return {
    shape: list.shape,
    parse(input, path, reading): string | undefined {
      const value = list.parse(input, path, reading);
      return value?.includes(",") ? reading.fault(path, `can hold only one value here; ${advice}`) : value;
    },
  };
}

function isSpaces(input: unknown): boolean {
  return typeof input === "string" && input.trim() === "";
}

function readNumber(input: unknown): number | undefined {
  const value = typeof input === "string" && DECIMAL.test(input.trim()) ? Number(input) : input;
  // Adding zero turns -0, which JSON cannot hold, into 0.
  return typeof value === "number" && Number.isFinite(value) ? value + 0 : undefined;
}

function numeric(type: "integer" | "number", min: number, max?: number): Codec<number> {
  const noun = type === "integer" ? "a whole number" : "a number";
  const expected = `must be ${noun} ${max === undefined ? `of at least ${min}` : `from ${min} to ${max}`}`;
  return {
    shape: { type, min, max },
    parse(input, path, reading): number | undefined {
      if (isSpaces(input)) return undefined;
      const value = readNumber(input);
      if (value === undefined) return reading.fault(path, expected);
      // Some clients write 0 for "not set" where 0 is no legal value.
      if (!reading.strict) return value === 0 && min > 0 ? undefined : value;
      if (max === undefined && value > MAX_INT32) return reading.fault(path, `must be at most ${MAX_INT32}`);
      const fits = value >= min && value <= (max ?? value) && (type === "number" || Number.isInteger(value));
      return fits ? value : reading.fault(path, `${expected}, not ${value}`);
    },
  };
}

export function integer(min: number, max?: number): Codec<number> {
  return numeric("integer", min, max);
}

export function decimal(min: number): Codec<number> {
  return numeric("number", min);
}

/** Any number that CloudWatch can hold. */
export const real: Codec<number> = {
  shape: { type: "number" },
  parse(input, path, reading): number | undefined {
    if (isSpaces(input)) return undefined;
    const value = readNumber(input);
    if (value === undefined) return reading.fault(path, "must be a number, with no unit");
    return Math.abs(value) <= 2 ** 360 ? value : reading.fault(path, "is too large for CloudWatch");
  },
};

export const boolean: Codec<boolean> = {
  shape: { type: "boolean" },
  parse(input, path, reading): boolean | undefined {
    if (typeof input === "boolean") return input;
    const word = typeof input === "string" ? input.trim().toLowerCase() : undefined;
    if (word === "true" || word === "false") return word === "true";
    return word === "" ? undefined : reading.fault(path, "must be true or false");
  },
};

/** Moves the decimal point in the digits themselves, so no price is ever rounded. */
function plainDecimal(written: string): string {
  const [mantissa = "", exponent = "0"] = written.replace(/^\+/, "").split(/e/i);
  const [whole = "", fraction = ""] = mantissa.split(".");
  const point = whole.length + Number(exponent);
  const digits = "0".repeat(Math.max(0, -point)) + (whole + fraction).padEnd(point, "0");
  const before = digits.slice(0, Math.max(0, point)).replace(/^0+/, "") || "0";
  const after = digits.slice(Math.max(0, point)).replace(/0+$/, "");
  return after ? `${before}.${after}` : before;
}

export const price: Codec<string> = {
  shape: { type: "price" },
  parse(input, path, reading): string | undefined {
    if (isSpaces(input)) return undefined;
    const written = typeof input === "string" || typeof input === "number" ? String(input).trim() : "";
    const isDecimal = written.length <= 40 && DECIMAL.test(written) && !written.startsWith("-");
    const value = isDecimal ? plainDecimal(written) : undefined;
    if (value === undefined || value.length > 40) {
      return reading.fault(path, 'must be a price in US dollars, such as "0.05", with no sign or currency');
    }
    return value === "0" && reading.strict ? reading.fault(path, "must be above 0; leave it out for no limit") : value;
  },
};

export function oneOf<const T extends string>(...values: T[]): Codec<T> {
  return {
    shape: { type: "enum", values },
    parse(input, path, reading): T | undefined {
      if (isSpaces(input)) return undefined;
      const word = typeof input === "string" ? input : undefined;
      const known = values.find((value) => value === word) ?? values.find((value) => fold(value) === fold(word ?? ""));
      if (known !== undefined) return known;
      if (word !== undefined && reading.source === "stored") return word as T;
      const guess = word && nearest(word, values);
      return reading.fault(path, `must be one of ${values.join(", ")}${guess ? `; did you mean ${guess}?` : ""}`);
    },
  };
}
