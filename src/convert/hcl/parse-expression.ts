import type { Place } from "../types.ts";
import { readTemplate } from "./parse-template.ts";
import { IDENTIFIER, Scanner } from "./scanner.ts";
import { type Expression, type Loop, labelled, literal, type Step } from "./syntax.ts";

/** Loosest binding first. */
const OPERATORS = [/\|\|/y, /&&/y, /[=!]=/y, /[<>]=?/y, /[+-]/y, /[*/%]/y];
const FOR = /for\s+(?=[\p{ID_Start}_])/uy;
/** Terraform 0.11 allowed dots in a bare name. */
const NAME = /[\p{ID_Start}_][\p{ID_Continue}.-]*/uy;
const BARE_KEY = new RegExp(
  `${NAME.source}(?![\\p{ID_Continue}.-])(?=\\s*(?:=(?!=)|[:{"#\\p{ID_Start}_]|/[/*]))`,
  "uy",
);
const MAX_LABELS = 16;
const KEYWORDS = new Map([
  ["true", true],
  ["false", false],
  ["null", null],
]);

export function parseExpression(scanner: Scanner): Expression {
  return scanner.nested(() => {
    const condition = parseBinary(scanner, 0);
    if (!scanner.take("?")) return condition;
    const yes = parseExpression(scanner);
    scanner.expect(":");
    return { ...placeOf(condition), type: "conditional", condition, yes, no: parseExpression(scanner) };
  });
}

/** What follows the word `for`. */
export function parseLoop(scanner: Scanner): Loop {
  const first = scanner.expect(IDENTIFIER, "a name");
  const second = scanner.take(",") && scanner.expect(IDENTIFIER, "a name");
  scanner.expect(/in\b/y, '"in"');
  return { keyName: second ? first : undefined, valueName: second || first, collection: parseExpression(scanner) };
}

/** An attribute's name, or a block's type or label: bare or quoted. */
export function parseName(scanner: Scanner): Expression | undefined {
  const place = scanner.place;
  if (scanner.takeRaw('"')) return readTemplate(scanner, { type: "quoted" });
  const name = scanner.takeRaw(NAME);
  return name === undefined ? undefined : literal(place, name);
}

export function parseLabels(scanner: Scanner): string[] {
  const labels: string[] = [];
  for (scanner.skip(true); labels.length < MAX_LABELS; scanner.skip(true)) {
    const label = parseName(scanner);
    if (!label) break;
    labels.push(label.type === "literal" ? String(label.value) : scanner.fail("a label cannot hold an interpolation"));
  }
  return labels;
}

function placeOf({ file, line }: Place): Place {
  return { file, line };
}

function parseBinary(scanner: Scanner, level: number): Expression {
  const pattern = OPERATORS[level];
  if (!pattern) return parseUnary(scanner);
  let left = parseBinary(scanner, level + 1);
  for (let operator = scanner.take(pattern); operator; operator = scanner.take(pattern)) {
    left = { ...placeOf(left), type: "binary", operator, left, right: parseBinary(scanner, level + 1) };
  }
  return left;
}

function parseUnary(scanner: Scanner): Expression {
  const operator = scanner.take(/[!-]/y);
  const place = scanner.place;
  if (operator) return { ...place, type: "unary", operator, operand: scanner.nested(() => parseUnary(scanner)) };
  const source = parseTerm(scanner, place);
  const steps: Step[] = [];
  for (let step = parseStep(scanner); step; step = parseStep(scanner)) steps.push(step);
  return steps.length === 0 ? source : { ...place, type: "traverse", source, steps };
}

function parseStep(scanner: Scanner): Step | undefined {
  if (scanner.take(/\[\s*\*\s*\]/y)) return { type: "splat", attributesOnly: false };
  if (scanner.takeRaw(".*")) return { type: "splat", attributesOnly: true };
  if (scanner.takeRaw("["))
    return { type: "key", dotted: false, key: enclosed(scanner, "]", () => parseExpression(scanner)) };
  if (!scanner.takeRaw(/\.(?!\.)/y)) return undefined;
  const name = scanner.take(/\d+(?:[a-z_][\w-]*)?/iy) ?? scanner.expect(IDENTIFIER, "an attribute name");
  return { type: "key", dotted: true, key: literal(scanner.place, name) };
}

function enclosed<T>(scanner: Scanner, closer: string, parse: () => T): T {
  return scanner.nested(() => {
    const result = parse();
    scanner.expect(closer);
    return result;
  }, true);
}

function parseTerm(scanner: Scanner, place: Place): Expression {
  const number = scanner.takeRaw(/0x[\da-f]+|(?:\d+(?:\.(?!\.)\d*)?|\.\d+)(?:e[+-]?\d+)?/iy);
  if (number) return literal(place, Number(number));
  if (scanner.takeRaw('"')) return readTemplate(scanner, { type: "quoted" });
  // Inside an interpolation, Terraform 0.7 and earlier escaped a string's quotes.
  const escaped = scanner.takeRaw(/\\"[^"\n]*\\"/y);
  if (escaped) return readTemplate(new Scanner(escaped.slice(2, -2), place), { type: "bare" });
  const heredoc = scanner.takeRaw(/<<-?[\p{ID_Continue}-]+[ \t]*\n/uy);
  if (heredoc) {
    const marker = heredoc.replace(/^<<-?/, "").trim();
    return readTemplate(scanner, { type: "heredoc", marker, flush: heredoc.startsWith("<<-") }, place);
  }
  if (scanner.takeRaw("(")) return enclosed(scanner, ")", () => parseExpression(scanner));
  if (scanner.takeRaw("[")) return enclosed(scanner, "]", () => parseTuple(scanner, place));
  if (scanner.takeRaw("{")) return enclosed(scanner, "}", () => parseObject(scanner, place));

  const name = scanner.expect(IDENTIFIER, "a value") + (scanner.takeRaw(/::\w+::\w+/y) ?? "");
  const keyword = KEYWORDS.get(name);
  if (keyword !== undefined) return literal(place, keyword);
  if (!scanner.take("(")) return { ...place, type: "name", name };
  return enclosed(scanner, ")", () => {
    const args = parseArguments(scanner);
    return { ...place, type: "call", name, args, spread: scanner.take("...") !== undefined };
  });
}

function parseArguments(scanner: Scanner): Expression[] {
  const items: Expression[] = [];
  do {
    scanner.skip();
    if (scanner.peek(")")) break;
    items.push(parseExpression(scanner));
  } while (scanner.take(","));
  return items;
}

function parseTuple(scanner: Scanner, place: Place): Expression {
  if (scanner.take(FOR)) return parseFor(scanner, place, false);
  const items: Expression[] = [];
  // Terraform 0.11 passed over spare commas.
  do {
    scanner.skip();
    if (scanner.peek("]")) break;
    if (!scanner.peek(",")) items.push(parseExpression(scanner));
  } while (scanner.take(","));
  return { ...place, type: "tuple", items };
}

function parseObject(scanner: Scanner, place: Place): Expression {
  if (scanner.take(FOR)) return parseFor(scanner, place, true);
  const entries: [Expression, Expression][] = [];
  for (scanner.skip(); !scanner.done && !scanner.peek("}"); scanner.skip()) {
    scanner.nested(() => {
      // A bare word is the key itself; in parentheses it is a reference.
      const key = (scanner.peek(BARE_KEY) && parseName(scanner)) || parseExpression(scanner);
      const labels = parseLabels(scanner);
      // Terraform 0.11 let a nested map go without its "=".
      if (!scanner.peek("{") && (labels.length > 0 || !scanner.take(/[=:]/y))) scanner.fail('expected "="', key);
      scanner.skip(true);
      entries.push([key, labelled(labels, parseExpression(scanner))]);
    }, false);
    scanner.take(",");
  }
  return { ...place, type: "object", entries };
}

function parseFor(scanner: Scanner, place: Place, keyed: boolean): Expression {
  const loop = parseLoop(scanner);
  scanner.expect(":");
  const key = keyed ? parseExpression(scanner) : undefined;
  if (keyed) scanner.expect("=>");
  const value = parseExpression(scanner);
  const grouped = scanner.take("...") !== undefined;
  const filter = scanner.take(/if\b/y) ? parseExpression(scanner) : undefined;
  return { ...place, type: "for", loop, key, value, filter, grouped };
}
