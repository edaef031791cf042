import { isUtf8 } from "node:buffer";
import { Fault } from "../fault.ts";
import type { Place } from "../types.ts";
import { parseExpression, parseLoop } from "./parse-expression.ts";
import type { Scanner } from "./scanner.ts";
import { type Expression, type Loop, literal } from "./syntax.ts";

type Form = { type: "quoted" | "bare" } | { type: "heredoc"; marker: string; flush: boolean };

/** Text comes one line to a token, since that is as far as `~` strips. */
type Text = { type: "text"; text: string };
type Token =
  | Text
  | { type: "value" | "if"; expression: Expression }
  | { type: "for"; loop: Loop }
  | { type: "else" | "endif" | "endfor" };

const ESCAPES = new Map(
  Object.entries({ a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v", '"': '"', "\\": "\\" }),
);
/** Terraform 0.11 had no directives, so any other "%{", such as curl's "%{http_code}", is text. */
const OPENER = /\$\{~?|%\{~?(?=\s*(?:if|for|else|endif|endfor)\b)/y;

export function readTemplate(scanner: Scanner, form: Form, place: Place = scanner.place): Expression {
  const tokens = readTokens(scanner, form, place);
  if (form.type === "heredoc" && form.flush) removeIndent(tokens);
  const [only] = tokens;
  // A lone interpolation keeps its type: "${var.subnets}" is a list.
  if (tokens.length === 1 && only?.type === "value") return only.expression;
  const pending = tokens.reverse();
  const template = assemble(scanner, pending, place);
  if (pending.length > 0) scanner.fail(`this template has an unexpected "${pending.at(-1)?.type}"`, place);
  return template;
}

function readTokens(scanner: Scanner, form: Form, place: Place): Token[] {
  const end = form.type === "heredoc" ? new RegExp(`[ \\t]*${form.marker}[ \\t]*(?=\\n|$)`, "y") : undefined;
  const tokens: Token[] = [];
  let lineStart = true;
  let stripNext = false;
  for (;;) {
    if (end ? lineStart && scanner.takeRaw(end) : form.type === "quoted" ? scanner.takeRaw('"') : scanner.done) break;
    if (scanner.done || (form.type === "quoted" && scanner.peek("\n"))) {
      scanner.fail(`this ${end ? "heredoc" : "string"} is never closed`, place);
    }
    const opener = scanner.takeRaw(OPENER);
    if (opener) {
      const previous = tokens.at(-1);
      if (opener.endsWith("~") && previous?.type === "text") previous.text = previous.text.trimEnd();
      const token = scanner.braced((): Token => {
        const read: Token =
          opener[0] === "$" ? { type: "value", expression: parseExpression(scanner) } : directive(scanner);
        stripNext = scanner.expect(/~?\}/y, '"}"') === "~}";
        return read;
      });
      tokens.push(token instanceof Fault ? invalid(token, place) : token);
      lineStart = false;
    } else {
      const text = readText(scanner, form.type === "quoted");
      tokens.push({ type: "text", text: stripNext ? text.trimStart() : text });
      lineStart = text.endsWith("\n");
      stripNext = false;
    }
  }
  return tokens;
}

function invalid({ message, place }: Fault, fallback: Place): Token {
  return { type: "value", expression: { ...(place ?? fallback), type: "invalid", message } };
}

function readText(scanner: Scanner, quoted: boolean): string {
  let text = "";
  for (;;) {
    text += scanner.takeRaw(quoted ? /[^$%\n"\\]+/y : /[^$%\n]+/y) ?? "";
    if (scanner.peek(OPENER)) return text;
    const special = scanner.takeRaw(/\$\$\{|%%\{/y)?.slice(1) ?? scanner.takeRaw(/[$%]/y);
    if (special) text += special;
    else if (!quoted) return text + (scanner.takeRaw("\n") ?? "");
    else if (scanner.peek("\\")) text += readEscape(scanner);
    else return text;
  }
}

function readEscape(scanner: Scanner): string {
  const run = scanner.takeRaw(/(?:\\x[\da-fA-F]{2}|\\[0-3][0-7]{2}){1,4096}/y);
  if (run) {
    const codes = run.split("\\").slice(1);
    const bytes = Buffer.from(codes.map((code) => Number(code[0] === "x" ? `0${code}` : `0o${code}`)));
    return isUtf8(bytes) ? bytes.toString() : scanner.fail("these escapes are not UTF-8; use filebase64 for bytes");
  }
  scanner.takeRaw("\\");
  const code = scanner.takeRaw(/u[\da-fA-F]{4}|U00(?:0[\da-fA-F]|10)[\da-fA-F]{4}/y);
  if (code) return String.fromCodePoint(Number.parseInt(code.slice(1), 16));
  return ESCAPES.get(scanner.takeRaw(/./y) ?? "") ?? scanner.fail("this escape is unknown; write \\\\ for a backslash");
}

function directive(scanner: Scanner): Token {
  const word = scanner.expect(/(?:if|for|else|endif|endfor)\b/y, "if, else, endif, for or endfor");
  if (word === "if") return { type: "if", expression: parseExpression(scanner) };
  if (word === "else" || word === "endif" || word === "endfor") return { type: word };
  return { type: "for", loop: parseLoop(scanner) };
}

/** `<<-` removes the smallest indent of the lines that are not blank. */
function removeIndent(tokens: Token[]): void {
  const indented: Text[] = [];
  let smallest = Number.POSITIVE_INFINITY;
  let lineStart = true;
  for (const token of tokens) {
    if (lineStart && token.type !== "text") return;
    if (lineStart && token.type === "text" && !(token.text.trim() === "" && token.text.endsWith("\n"))) {
      smallest = Math.min(smallest, token.text.length - token.text.trimStart().length);
      indented.push(token);
    }
    lineStart = token.type === "text" && token.text.endsWith("\n");
  }
  for (const token of indented) token.text = token.text.slice(smallest);
}

/** Takes tokens off the end of `pending` up to the next closing directive. */
function assemble(scanner: Scanner, pending: Token[], place: Place): Expression {
  const inner = (): Expression => scanner.nested(() => assemble(scanner, pending, place));
  const closes = (type: Token["type"]): boolean => pending.at(-1)?.type === type && pending.pop() !== undefined;
  const parts: Expression[] = [];
  let text = "";
  for (let token = pending.pop(); token; token = pending.pop()) {
    if (token.type === "text") {
      text += token.text;
      continue;
    }
    if (token.type !== "value" && token.type !== "if" && token.type !== "for") {
      pending.push(token);
      break;
    }
    parts.push(literal(place, text));
    text = "";
    if (token.type === "for") {
      parts.push({ ...place, type: "repeat", loop: token.loop, body: inner() });
      if (!closes("endfor")) scanner.fail('this template lacks an "endfor"', place);
    } else if (token.type === "if") {
      const yes = inner();
      const no = closes("else") ? inner() : literal(place, "");
      parts.push({ ...place, type: "conditional", condition: token.expression, yes, no });
      if (!closes("endif")) scanner.fail('this template lacks an "endif"', place);
    } else {
      parts.push(token.expression);
    }
  }
  const last = literal(place, text);
  return parts.length === 0 ? last : { ...place, type: "template", parts: [...parts, last] };
}
