// A parser of our own, because the published ones give no line numbers or refuse Terraform 0.11 files.
import type { Place } from "../types.ts";
import { parseExpression, parseLabels, parseName } from "./parse-expression.ts";
import { readTemplate } from "./parse-template.ts";
import { Scanner } from "./scanner.ts";
import { assign, type Body, type Expression } from "./syntax.ts";

export function parseFile(text: string, file: string): Body {
  const scanner = new Scanner(text.replace(/\r\n?/g, "\n"), { file, line: 1 });
  const body = parseBody(scanner);
  if (!scanner.done) scanner.fail('this "}" closes nothing');
  return body;
}

export function parseExpressionText(text: string, start: Place): Expression {
  const scanner = new Scanner(text, start);
  const expression = scanner.nested(() => parseExpression(scanner), true);
  scanner.skip(true);
  if (!scanner.done) scanner.fail("expected the end of the expression");
  return expression;
}

export function parseTemplateText(text: string, start: Place): Expression {
  return readTemplate(new Scanner(text, start), { type: "bare" });
}

/** Terraform 0.11 gave line breaks no meaning, and allowed a comma after each item. */
function parseBody(scanner: Scanner): Body {
  const body: Body = { attributes: new Map(), blocks: [] };
  for (scanner.skip(true); !scanner.done && !scanner.peek("}"); scanner.skip(true)) {
    const place = scanner.place;
    const [found, text] = scanner.withText(() => parseName(scanner));
    const key = found ?? scanner.fail("expected an attribute or a block");
    const name = key.type === "literal" ? String(key.value) : text;
    scanner.skip(true);
    if (scanner.takeRaw("=")) {
      scanner.skip(true);
      assign(body, name, { ...place, value: parseExpression(scanner), ...(key.type !== "literal" && { key }) });
    } else {
      const labels = parseLabels(scanner);
      if (!scanner.take("{")) scanner.fail('expected "=" or "{"', place);
      const inner = scanner.nested(() => parseBody(scanner));
      if (!scanner.take("}")) scanner.fail("this block is never closed", place);
      body.blocks.push({ ...place, type: name, labels, ...inner });
    }
    scanner.skip(true);
    scanner.takeRaw(",");
  }
  return body;
}
