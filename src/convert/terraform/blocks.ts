// Evaluates a resource's block: how many copies it has, and what each one says.
import { Fault, HardFault, problemOf } from "../fault.ts";
import { evaluate, type Scope, withNames } from "../hcl/evaluate.ts";
import {
  attributeOf,
  type Block,
  blockAsObject,
  blocksIn,
  blocksOf,
  type Expression,
  literal,
  referenceText,
} from "../hcl/syntax.ts";
import { asInteger, asString, entriesOf, isSet, measure, Unknown, unknownWithin, type Value } from "../hcl/value.ts";
import { MAX_RESOURCES } from "../limits.ts";
import { formatPath, itemsOf, membersOf, type Path, type Tree, treeAt, treeOfValue } from "../tree.ts";
import type { Problem } from "../types.ts";

const META = new Set(["count", "for_each", "provider", "depends_on", "lifecycle", "provisioner", "connection"]);
const MAPS = new Set(["tags", "tags_all", "volume_tags"]);

export function withoutKeys(block: Block, keys: ReadonlySet<string>): Block {
  return {
    ...block,
    attributes: new Map([...block.attributes].filter(([key]) => !keys.has(key))),
    blocks: block.blocks.filter(({ type }) => !keys.has(type)),
  };
}

export function withoutMeta(block: Block): Block {
  return withoutKeys(block, META);
}

function report(unknown: Unknown, path: Path, problems: Problem[]): void {
  for (const cause of unknown.causes) problems.push({ ...cause, path: formatPath(path) });
}

/** The elements of a `for_each`. Their values may be unknown, but not how many there are. */
function elementsOf(expression: Expression, scope: Scope, path: Path, problems: Problem[]): [Value, Value][] {
  const collection = evaluate(expression, scope);
  const unknown = collection instanceof Unknown || isSet(collection) ? unknownWithin(collection) : undefined;
  if (unknown) report(unknown, path, problems);
  else if (collection === null || typeof collection !== "object")
    throw new Fault("for_each needs a map, a set or a list.", expression);
  return unknown ? [] : entriesOf(collection);
}

function withElement(scope: Scope, name: string, [key, value]: [Value, Value]): Scope {
  return withNames(scope, new Map([[name, new Map(Object.entries({ key, value }))]]));
}

/** What decides how many copies a resource has. */
export function countOf(block: Block): Expression | undefined {
  return attributeOf(block, "count") ?? attributeOf(block, "for_each");
}

/** The block with only this attribute, or these nested blocks, whether written out or dynamic. */
export function onlyKey(block: Block, key: string): Block {
  return {
    ...block,
    attributes: new Map([...block.attributes].filter(([name]) => name === key)),
    blocks: block.blocks.filter(({ type, labels }) => (type === "dynamic" ? labels[0] : type) === key),
  };
}

export function copiesOf(block: Block, scope: Scope, problems: Problem[]): [string | undefined, Scope][] {
  const [count, forEach] = [attributeOf(block, "count"), attributeOf(block, "for_each")];
  if (count && forEach) throw new Fault("A resource takes count or for_each, not both.", forEach);
  const checkCount = (copies: number): void => {
    if (copies < 0 || copies > MAX_RESOURCES)
      throw new Fault(`A resource can have 0 to ${MAX_RESOURCES} copies.`, count ?? forEach);
  };
  if (forEach) {
    const elements = elementsOf(forEach, scope, ["for_each"], problems);
    checkCount(elements.length);
    return elements.map((element) => [asString(element[0]), withElement(scope, "each", element)]);
  }
  if (!count) return [[undefined, scope]];
  const value = evaluate(count, scope);
  if (value instanceof Unknown) {
    report(value, ["count"], problems);
    return [];
  }
  // Terraform 0.11 counted a boolean as 1 or 0.
  const length = typeof value === "boolean" ? Number(value) : asInteger(value);
  checkCount(length);
  return Array.from({ length }, (_, index) => [
    String(index),
    withNames(scope, new Map([["count", new Map([["index", index]])]])),
  ]);
}

/** The members of a list or a map that is written out keep their own lines. */
function placed(value: Value, expression: Expression): Tree {
  if (expression.type === "tuple" && Array.isArray(value))
    return treeAt(
      expression,
      value.map((item, at) => placed(item, expression.items[at] ?? expression)),
    );
  if (expression.type !== "object" || !(value instanceof Map)) return treeOfValue(value, expression);
  const written = new Map(expression.entries.map(([key, item]) => [referenceText(key), item]));
  const members = [...value].map(
    ([key, item]) => [key, placed(item, written.get(key) ?? literal(expression, null))] as const,
  );
  return treeAt(expression, new Map(members));
}

function hasPlainNames({ type, attributes }: Block): boolean {
  return MAPS.has(type) || [...attributes.values()].every(({ key }) => !key);
}

/** Is told of each field or block that an expression leaves empty. */
export type OnEmpty = (field: string, expression: Expression) => void;

export function readBlock(block: Block, scope: Scope, path: Path, problems: Problem[], onEmpty?: OnEmpty): Tree {
  const members = new Map<string, Tree>();
  const guarded = (key: string, work: () => void): void => {
    try {
      work();
    } catch (error) {
      if (error instanceof HardFault && scope.budget.exhausted) throw error;
      scope.budget.spend(1000);
      problems.push(problemOf(error, block, formatPath([...path, key])));
    }
  };
  const assign = (key: string, expression: Expression): void =>
    guarded(key, () => {
      const value = evaluate(expression, scope);
      scope.budget.spend(20 + measure(value).size / 16);
      if (value === null || value === "" || (Array.isArray(value) && value.length === 0)) onEmpty?.(key, expression);
      const unknown = unknownWithin(value);
      if (unknown) {
        scope.budget.spend(100 * unknown.causes.length);
        report(unknown, [...path, key], problems);
      } else members.set(key, placed(value, expression));
    });
  const append = (key: string, inner: Block, innerScope: Scope): void => {
    scope.budget.spend(100);
    const earlier = members.get(key);
    const siblings = earlier?.value instanceof Map ? [earlier] : itemsOf(earlier);
    siblings.push(readBlock(inner, innerScope, [...path, key, siblings.length], problems, onEmpty));
    members.set(key, treeAt(siblings[0] ?? inner, siblings));
  };

  const nested: Block[][] = [];
  for (const [key, { value }] of block.attributes) {
    const blocks = MAPS.has(key) && value.type !== "tuple" ? undefined : blocksIn(key, value);
    if (blocks?.every(hasPlainNames)) nested.push(blocks);
    else assign(key, value);
  }
  for (const inner of [...nested, block.blocks].flat()) {
    const [label = "dynamic"] = inner.labels;
    if (MAPS.has(inner.type)) {
      // Terraform 0.11 merged repeated map blocks.
      const earlier = membersOf(members.get(inner.type));
      scope.budget.spend(earlier.size);
      assign(inner.type, blockAsObject(inner));
      members.set(inner.type, treeAt(inner, new Map([...earlier, ...membersOf(members.get(inner.type))])));
    } else if (inner.type !== "dynamic") append(inner.type, inner, scope);
    else {
      guarded(label, () => {
        const [forEach, [content]] = [attributeOf(inner, "for_each"), blocksOf(inner, "content")];
        if (!forEach || !content) throw new Fault("A dynamic block needs for_each and content.", inner);
        const iterator = referenceText(attributeOf(inner, "iterator")) ?? label;
        const elements = elementsOf(forEach, scope, [...path, label], problems);
        if (elements.length === 0) onEmpty?.(label, forEach);
        for (const element of elements) append(label, content, withElement(scope, iterator, element));
      });
    }
  }
  return treeAt(block, members);
}
