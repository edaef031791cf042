import type { Place } from "../types.ts";

export type Step = { type: "key"; key: Expression; dotted: boolean } | { type: "splat"; attributesOnly: boolean };

export interface Loop {
  keyName: string | undefined;
  valueName: string;
  collection: Expression;
}

export type Expression = Place &
  (
    | { type: "literal"; value: string | number | boolean | null }
    | { type: "template"; parts: Expression[] }
    | { type: "repeat"; loop: Loop; body: Expression }
    | { type: "name"; name: string }
    | { type: "traverse"; source: Expression; steps: Step[] }
    | { type: "call"; name: string; args: Expression[]; spread: boolean }
    | { type: "tuple"; items: Expression[] }
    | { type: "object"; entries: [Expression, Expression][] }
    | { type: "unary"; operator: string; operand: Expression }
    | { type: "binary"; operator: string; left: Expression; right: Expression }
    | { type: "conditional"; condition: Expression; yes: Expression; no: Expression }
    | { type: "for"; loop: Loop; key?: Expression; value: Expression; filter?: Expression; grouped: boolean }
  );

export type ExpressionOf<T extends Expression["type"]> = Extract<Expression, { type: T }>;

export interface Attribute extends Place {
  value: Expression;
}

export interface Body {
  attributes: Map<string, Attribute>;
  blocks: Block[];
}

export interface Block extends Place, Body {
  type: string;
  labels: string[];
}

export function literal({ file, line }: Place, value: string | number | boolean | null): Expression {
  return { file, line, type: "literal", value };
}

export function blocksOf(body: Body, type: string): Block[] {
  return body.blocks.filter((block) => block.type === type);
}

/** An attribute, or the block that Terraform 0.11 accepted in place of a map: `tags { Name = "x" }`. */
export function attributeOf(body: Body, name: string): Expression | undefined {
  const block = blocksOf(body, name)[0];
  return body.attributes.get(name)?.value ?? (block && blockAsObject(block));
}

export function blockAsObject(block: Block): Expression {
  const entries: [Expression, Expression][] = [];
  for (const [name, attribute] of block.attributes) entries.push([literal(attribute, name), attribute.value]);
  for (const inner of block.blocks) entries.push([literal(inner, inner.type), blockAsObject(inner)]);
  return { file: block.file, line: block.line, type: "object", entries };
}

/** The text of a bare or quoted reference, such as `aws.west` or `tags["Name"]`, joined with dots. */
export function referenceText(expression: Expression | undefined): string | undefined {
  if (expression?.type === "name") return expression.name;
  if (expression?.type === "literal") return String(expression.value);
  if (expression?.type !== "traverse") return undefined;
  const steps = expression.steps.map((step) => (step.type === "key" ? referenceText(step.key) : "*"));
  return [referenceText(expression.source), ...steps].join(".");
}
