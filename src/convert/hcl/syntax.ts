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
    /** An interpolation that does not parse. It matters only if it is evaluated. */
    | { type: "invalid"; message: string }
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
  /** Its name, if that holds an interpolation, as a map's key could in Terraform 0.11. */
  key?: Expression;
  /** An earlier value of the same name, which it replaces. */
  replaces?: Place;
  /** The members of its value, if that was joined from several of the same name. */
  joined?: Expression[];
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

/** Terraform 0.11 let a name repeat: objects are then blocks, lists are joined, and of plain values the last counts. */
export function assign(body: Body, name: string, attribute: Attribute): void {
  const earlier = body.attributes.get(name);
  const block = earlier && objectAsBlock(name, attribute.value);
  if (block) body.blocks.push(block);
  else if (!earlier) body.attributes.set(name, attribute);
  else if ([earlier, attribute].some(({ value }) => value.type === "tuple" || value.type === "object")) {
    const items = earlier.joined ?? [...membersOf(earlier.value)];
    for (const item of membersOf(attribute.value)) items.push(item);
    const { file, line } = earlier;
    body.attributes.set(name, { ...earlier, joined: items, value: { file, line, type: "tuple", items } });
  } else body.attributes.set(name, { ...attribute, replaces: { file: earlier.file, line: earlier.line } });
}

function membersOf(expression: Expression): Expression[] {
  return expression.type === "tuple" ? expression.items : [expression];
}

function objectAsBlock(type: string, object: Expression): Block | undefined {
  if (object.type !== "object") return undefined;
  const block: Block = { file: object.file, line: object.line, type, labels: [], attributes: new Map(), blocks: [] };
  for (const [at, [key, value]] of object.entries.entries()) {
    const attribute = { file: key.file, line: key.line, value };
    if (key.type === "literal") assign(block, String(key.value), attribute);
    else assign(block, `(key ${at + 1})`, { ...attribute, key });
  }
  return block;
}

/** The blocks that `name = { }` or `name = [{ }, { }]` stands for. Undefined for any other value. */
export function blocksIn(name: string, value: Expression): Block[] | undefined {
  const blocks = membersOf(value).map((item) => objectAsBlock(name, item));
  return blocks.length > 0 && blocks.every((block) => block !== undefined) ? blocks : undefined;
}

export function blocksOf(body: Body, type: string): Block[] {
  const assigned = body.attributes.get(type);
  return [...((assigned && blocksIn(type, assigned.value)) ?? []), ...body.blocks.filter((each) => each.type === type)];
}

/** An attribute, or the blocks that Terraform 0.11 accepted in place of a map: `tags { Name = "x" }`. */
export function attributeOf(body: Body, name: string): Expression | undefined {
  const assigned = body.attributes.get(name)?.value;
  const blocks = body.blocks.filter(({ type }) => type === name).map(blockAsObject);
  if (blocks.length === 0 || (assigned && assigned.type !== "object")) return assigned;
  const maps = assigned ? [assigned, ...blocks] : blocks;
  return maps[0] && { ...maps[0], entries: maps.flatMap(({ entries }) => entries) };
}

export function blockAsObject(block: Block): ExpressionOf<"object"> {
  const entries: [Expression, Expression][] = [];
  for (const [name, each] of block.attributes) entries.push([each.key ?? literal(each, name), each.value]);
  for (const inner of block.blocks)
    entries.push([literal(inner, inner.type), labelled(inner.labels, blockAsObject(inner))]);
  return { file: block.file, line: block.line, type: "object", entries };
}

/** In a map, `a "b" { }` is `a = { b = { } }`. */
export function labelled(labels: string[], inner: Expression): Expression {
  const { file, line } = inner;
  return labels.reduceRight(
    (value: Expression, label) => ({ file, line, type: "object", entries: [[literal(inner, label), value]] }),
    inner,
  );
}

/** The text of a bare or quoted reference, such as `aws.west` or `tags["Name"]`, joined with dots. */
export function referenceText(expression: Expression | undefined): string | undefined {
  if (expression?.type === "name") return expression.name;
  if (expression?.type === "literal") return String(expression.value);
  if (expression?.type !== "traverse") return undefined;
  const steps = expression.steps.map((step) => (step.type === "key" ? referenceText(step.key) : "*"));
  return [referenceText(expression.source), ...steps].join(".");
}
