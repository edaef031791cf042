import { RE2JS, RE2JSException } from "re2js";
import { Fault, HardFault } from "../fault.ts";
import { type Budget, checkSize } from "../limits.ts";
import type { Functions } from "./functions.ts";
import { asBoolean, asInteger, asList, asNumber, asString, encode, type Value } from "./value.ts";

const MAX_PATTERN_LENGTH = 500;

function joined(parts: string[], separator: string): string {
  checkSize(parts.reduce((size, part) => size + part.length + separator.length, 0));
  return parts.join(separator);
}

function formatVerb(flags: string, precision: string | undefined, verb: string, value: Value): string {
  const digits = precision === undefined ? undefined : Number(precision);
  const sign = (number: number): string => (flags.includes("+") && number >= 0 ? "+" : "");
  if (verb === "s") return asString(value).slice(0, digits);
  if (verb === "v") return typeof value === "object" || flags.includes("#") ? encode(value) : asString(value);
  if (verb === "q") return JSON.stringify(asString(value));
  if (verb === "t") return String(asBoolean(value));
  if (verb === "d") return sign(asInteger(value)) + asString(asInteger(value));
  if (verb === "x") return asInteger(value).toString(16);
  if (verb === "X") return asInteger(value).toString(16).toUpperCase();
  if (verb === "f") return sign(asNumber(value)) + asNumber(value).toFixed(digits ?? 6);
  throw new HardFault("convert supports the verbs %s, %v, %q, %t, %d, %x and %f. Write the value out.");
}

function format([pattern, ...args]: Value[]): string {
  let next = 0;
  let size = 0;
  const verbs = /%([-+#0]{0,4})(\d{0,4})(?:\.(\d{1,2}))?(?:\[(\d{1,4})\])?(.?)/g;
  return asString(pattern).replace(verbs, (_, flags: string, width: string, precision, index, verb: string) => {
    if (verb === "%") return "%";
    if (index) next = Number(index) - 1;
    const value = args[next++];
    if (value === undefined) throw new Fault("There are too few arguments.");
    const text = formatVerb(flags, precision, verb, value);
    size += text.length + Number(width);
    checkSize(size);
    if (flags.includes("-")) return text.padEnd(Number(width));
    return text.padStart(Number(width), flags.includes("0") ? "0" : " ");
  });
}

interface Match {
  start: number;
  end: number;
  /** The whole match, then each group. */
  groups: (string | null)[];
  named: Map<string, string | null>;
}

/** RE2 is the dialect Terraform uses, and no pattern can make it backtrack. */
function matches(pattern: string, text: string, budget: Budget): Match[] {
  if (pattern.length > MAX_PATTERN_LENGTH)
    throw new HardFault(`A pattern has at most ${MAX_PATTERN_LENGTH} characters.`);
  try {
    const compiled = RE2JS.compile(pattern);
    budget.spend(compiled.programSize() * (10 + text.length / 8));
    const matcher = compiled.matcher(text);
    const found: Match[] = [];
    while (matcher.find()) {
      const [start, end] = [matcher.start(), matcher.end()];
      // Each search may scan all of the remaining text.
      budget.spend(20 + (text.length - start) / 4);
      if (start === end && found.at(-1)?.end === end) continue;
      const groups = Array.from({ length: compiled.groupCount() + 1 }, (_, at) => matcher.group(at));
      const named = new Map(Object.keys(compiled.namedGroups()).map((name) => [name, matcher.group(name)]));
      found.push({ start, end, groups, named });
    }
    return found;
  } catch (error) {
    throw error instanceof RE2JSException ? new Fault("The pattern is not a valid regular expression.") : error;
  }
}

function captured({ groups, named }: Match): Value {
  if (named.size > 0) return named;
  return groups.length > 1 ? groups.slice(1) : (groups[0] ?? "");
}

function replacePattern(text: string, pattern: string, replacement: string, budget: Budget): string {
  let result = "";
  let from = 0;
  for (const { start, end, groups, named } of matches(pattern, text, budget)) {
    budget.spendOnText(replacement.length * (end - start + 1));
    result += text.slice(from, start);
    result += replacement.replace(/\$(\$|\w+|\{\w+\})/g, (_, reference: string) => {
      const name = reference.replace(/[{}]/g, "");
      return name === "$" ? "$" : (groups[Number(name)] ?? named.get(name) ?? "");
    });
    checkSize(result.length);
    from = end;
  }
  return result + text.slice(from);
}

function trim(text: string, cutset: string, bothEnds: boolean): string {
  const cut = new Set(cutset);
  const characters = [...text];
  const start = bothEnds ? characters.findIndex((character) => !cut.has(character)) : 0;
  return characters.slice(start, characters.findLastIndex((character) => !cut.has(character)) + 1).join("");
}

/** Adapts a function whose arguments are all strings. */
function onText(work: (a: string, b: string) => Value): Functions[string] {
  return (args) => work(asString(args[0]), work.length > 1 ? asString(args[1]) : "");
}

export const TEXT_FUNCTIONS: Functions = {
  chomp: onText((text) => trim(text, "\r\n", false)),
  endswith: onText((text, suffix) => text.endsWith(suffix)),
  startswith: onText((text, prefix) => text.startsWith(prefix)),
  strcontains: onText((text, part) => text.includes(part)),
  lower: onText((text) => text.toLowerCase()),
  upper: onText((text) => text.toUpperCase()),
  title: onText((text) => text.replace(/(?<![\p{L}\p{N}_])\p{L}/gu, (letter) => letter.toUpperCase())),
  strrev: onText((text) => [...text].reverse().join("")),
  split: onText((separator, text) => (separator === "" ? [...text] : text.split(separator))),
  trim: onText((text, cutset) => trim(text, cutset, true)),
  trimprefix: onText((text, prefix) => (text.startsWith(prefix) ? text.slice(prefix.length) : text)),
  trimsuffix: onText((text, suffix) => (text.endsWith(suffix) ? text.slice(0, text.length - suffix.length) : text)),
  trimspace: onText((text) => text.trim()),
  format,
  formatlist: (args, { budget }) => {
    const lengths = new Set(args.flatMap((value) => (Array.isArray(value) ? [value.length] : [])));
    if (lengths.size > 1) throw new Fault("The lists differ in length.");
    return Array.from({ length: [...lengths][0] ?? 1 }, (_, at) => {
      const text = format(args.map((value) => (Array.isArray(value) ? (value[at] ?? null) : value)));
      budget.spendOnText(text.length + asString(args[0]).length + args.length * 8);
      return text;
    });
  },
  indent: ([width, text]) => {
    checkSize(asInteger(width));
    return joined(asString(text).split("\n"), "\n".padEnd(asInteger(width) + 1));
  },
  join: ([separator, ...lists]) => joined(lists.flatMap(asList).map(asString), asString(separator)),
  substr: ([text, offset, length]) => {
    const rest = [...asString(text)].slice(asInteger(offset));
    return (asInteger(length) < 0 ? rest : rest.slice(0, asInteger(length))).join("");
  },
  regex: ([pattern, text], { budget }) => {
    const [first] = matches(asString(pattern), asString(text), budget);
    if (!first) throw new Fault("The pattern does not match.");
    return captured(first);
  },
  regexall: ([pattern, text], { budget }) => matches(asString(pattern), asString(text), budget).map(captured),
  replace: ([source, search, substitute], { budget }) => {
    const [text, old, replacement] = [asString(source), asString(search), asString(substitute)];
    if (/^\/.*\/$/s.test(old)) return replacePattern(text, old.slice(1, -1), replacement, budget);
    return joined(old === "" ? ["", ...text, ""] : text.split(old), replacement);
  },
};
