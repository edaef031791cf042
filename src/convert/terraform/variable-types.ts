import { evaluate, type Scope } from "../hcl/evaluate.ts";
import { type Expression, referenceText } from "../hcl/syntax.ts";
import { asBoolean, asList, asMap, asNumber, asString, toSet, Unknown, type Value } from "../hcl/value.ts";

/** As in Terraform, `--var` text is an expression only for a variable of a collection type. */
export function isCollectionType(type: Expression | undefined): boolean {
  return type !== undefined && !["string", "number", "bool"].includes(referenceText(type) ?? "");
}

/** Converts a value to a variable's declared type, filling in `optional` attributes. */
export function conform(value: Value, type: Expression | undefined, scope: Scope): Value {
  if (type === undefined || value === null || value instanceof Unknown) return value;
  scope.budget.spend(1);
  const inner = type.type === "call" ? type.args[0] : undefined;
  switch (type.type === "call" ? type.name : referenceText(type)) {
    case "string":
      return asString(value);
    case "number":
      return asNumber(value);
    case "bool":
      return asBoolean(value);
    case "list":
      return asList(value).map((item) => conform(item, inner, scope));
    case "set":
      return toSet(asList(value).map((item) => conform(item, inner, scope)));
    case "tuple":
      return asList(value).map((item, at) =>
        conform(item, inner?.type === "tuple" ? inner.items[at] : undefined, scope),
      );
    case "map":
      return new Map([...asMap(value)].map(([key, item]) => [key, conform(item, inner, scope)]));
    case "optional":
      return conform(value, inner, scope);
    case "object":
      return inner?.type === "object" ? conformObject(asMap(value), inner.entries, scope) : value;
    default:
      return value;
  }
}

function conformObject(given: Map<string, Value>, attributes: [Expression, Expression][], scope: Scope): Value {
  const result = new Map<string, Value>();
  for (const [key, type] of attributes) {
    scope.budget.spend(1);
    const name = referenceText(key) ?? "";
    const optional = type.type === "call" && type.name === "optional";
    if (!optional && !given.has(name)) continue;
    const fallback = optional && type.args[1] ? evaluate(type.args[1], scope) : null;
    result.set(name, conform(given.get(name) ?? fallback, type, scope));
  }
  return result;
}
