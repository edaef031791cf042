// What a block refers to, going by its text alone.
import type { Block, Expression } from "../hcl/syntax.ts";
import type { Vars } from "../vars.ts";
import type { Module } from "./module.ts";

function childrenOf(expression: Expression): (Expression | undefined)[] {
  switch (expression.type) {
    case "literal":
    case "invalid":
    case "name":
      return [];
    case "template":
      return expression.parts;
    case "repeat":
      return [expression.loop.collection, expression.body];
    case "traverse":
      return [expression.source, ...expression.steps.map((step) => (step.type === "key" ? step.key : undefined))];
    case "call":
      return expression.args;
    case "tuple":
      return expression.items;
    case "object":
      return expression.entries.flat();
    case "unary":
      return [expression.operand];
    case "binary":
      return [expression.left, expression.right];
    case "conditional":
      return [expression.condition, expression.yes, expression.no];
    case "for":
      return [expression.loop.collection, expression.key, expression.value, expression.filter];
  }
}

/** The first two steps of a reference, such as `local` and `size`. */
function headOf(expression: Expression): [string, string] | undefined {
  if (expression.type !== "traverse" || expression.source.type !== "name") return undefined;
  const [step] = expression.steps;
  return step?.type === "key" && step.key.type === "literal"
    ? [expression.source.name, String(step.key.value)]
    : undefined;
}

/** Gives the addresses that a block reaches: directly, through locals, and through resources of the types to follow. */
export function referencesOf(
  module: Module,
  follows: (type: string) => boolean,
): (start: Block | Expression) => Set<string> {
  const blocks = new Map(module.all());
  return (start) => {
    const found = new Set<string>();
    const pending: (Block | Expression | undefined)[] = [start];
    for (const node of pending) {
      if (!node) continue;
      module.budget.spend(0.1);
      if ("blocks" in node) {
        // An order of creation uses no id.
        for (const [name, { key, value }] of node.attributes) if (name !== "depends_on") pending.push(key, value);
        for (const inner of node.blocks) pending.push(inner);
        continue;
      }
      for (const child of childrenOf(node)) pending.push(child);
      const [type, name] = headOf(node) ?? [];
      if (type === undefined || name === undefined || found.has(`${type}.${name}`)) continue;
      found.add(`${type}.${name}`);
      if (type === "local") pending.push(module.peekLocal(name)?.value);
      else if (follows(type)) pending.push(blocks.get(`${type}.${name}`));
    }
    return found;
  };
}

/** Gives the variables that a block or an expression reaches and that have only their defaults. */
export function defaultsOf(module: Module, vars: Vars): (start: Block | Expression | undefined) => string[] {
  const reach = referencesOf(module, () => false);
  const isDefault = (name: string): boolean =>
    name.startsWith("var.") && !vars.has(name) && !module.values.has(name.slice(4));
  return (start) => (start ? [...reach(start)].filter(isDefault) : []);
}
