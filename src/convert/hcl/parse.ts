// A parser of our own, because the published ones give no line numbers or refuse Terraform 0.11 files.
import type { Place } from "../types.ts";
import { parseExpression } from "./parse-expression.ts";
import { readTemplate } from "./parse-template.ts";
import { IDENTIFIER, Scanner } from "./scanner.ts";
import type { Body, Expression } from "./syntax.ts";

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

function parseBody(scanner: Scanner): Body {
  const body: Body = { attributes: new Map(), blocks: [] };
  for (scanner.skip(true); !scanner.done && !scanner.peek("}"); scanner.skip(true)) {
    const place = scanner.place;
    const name = parseLabel(scanner) ?? scanner.fail("expected an attribute or a block");
    if (scanner.take("=")) {
      if (body.attributes.has(name)) scanner.fail(`${name} is set twice; keep one`);
      body.attributes.set(name, { ...place, value: parseExpression(scanner) });
    } else {
      const labels: string[] = [];
      for (let label = parseLabel(scanner); label !== undefined; label = parseLabel(scanner)) labels.push(label);
      scanner.skip(true);
      if (!scanner.take("{")) scanner.fail('expected "=" or "{"', place);
      const inner = scanner.nested(() => parseBody(scanner));
      if (!scanner.take("}")) scanner.fail("this block is never closed", place);
      body.blocks.push({ ...place, type: name, labels, ...inner });
    }
    // Terraform 0.11 allowed commas between attributes.
    scanner.take(",");
  }
  return body;
}

/** Terraform 0.11 also allowed quoted attribute names, and dots in bare ones. */
function parseLabel(scanner: Scanner): string | undefined {
  if (!scanner.take('"')) {
    const name = scanner.takeRaw(IDENTIFIER);
    return name && name + (scanner.takeRaw(/\.[\w.-]+/y) ?? "");
  }
  const label = readTemplate(scanner, { type: "quoted" });
  return label.type === "literal" ? String(label.value) : scanner.fail("a name cannot hold an interpolation");
}
