import { Fault, HardFault, problemAt, varFlag } from "../fault.ts";
import { constantScope, evaluate, renderTemplate, type Scope, withNames } from "../hcl/evaluate.ts";
import { parseExpressionText } from "../hcl/parse.ts";
import { attributeOf, type Block, type Expression, referenceText } from "../hcl/syntax.ts";
import { asString, type Key, Unknown, type Value } from "../hcl/value.ts";
import type { Place } from "../types.ts";
import type { Vars } from "../vars.ts";
import { type Module, readModuleFile } from "./module.ts";
import { conform, isCollectionType } from "./variable-types.ts";

/** Arguments of other resources that AWS takes as they are, so the file's value is the real one. */
const STATED = new Set(["name", "key_name", "availability_zone", "bucket"]);
const MAX_REFERENCE_STEPS = 32;

/** The value of a whole resource, if it is to have one. */
type Resources = (type: string, name: string, place: Place) => Value | undefined;

/** Gives names their values, lazily: a fault matters only if a fleet needs the value. */
export function moduleScope(module: Module, vars: Vars, resources?: Resources): Scope {
  const known = new Map<string, Value>();
  const underWay = new Set<string>();
  const { budget } = module;
  const readFile: Scope["readFile"] = (path) => {
    const found = readModuleFile(module, path);
    budget.spend(200 + (found?.bytes.length ?? 0) / 32);
    return found;
  };
  const scope: Scope = { budget, readFile, lookup: (name, place) => reference([name], place) };
  const constants: Scope = { ...constantScope(budget), readFile };

  function once(name: string, compute: () => Value): Value {
    if (known.has(name)) return known.get(name) ?? null;
    if (underWay.has(name)) throw new HardFault(`${name} depends on itself. Break the cycle.`);
    underWay.add(name);
    try {
      const value = compute();
      known.set(name, value);
      return value;
    } finally {
      underWay.delete(name);
    }
  }

  function parseGiven(name: string, text: string, place: Place): Value {
    try {
      budget.spend(text.length);
      return evaluate(parseExpressionText(text, place), constants);
    } catch (error) {
      if (!(error instanceof Fault) || error instanceof HardFault) throw error;
      throw new HardFault(
        `The --var value for ${name} cannot be read. Write a list as '["a","b"]' and a map as '{a="b"}'.`,
        place,
      );
    }
  }

  function supplied(name: string, place: Place): Value | undefined {
    const text = vars.get(name, place);
    return text !== undefined && /^\s*[[{]/.test(text) ? parseGiven(name, text, place) : text;
  }

  function variable(name: string, place: Place): Value {
    const block = module.find(`var.${name}`);
    const type = block && attributeOf(block, "type");
    const fallback = block && attributeOf(block, "default");
    const given = vars.find(name) ?? module.values.get(name);
    const [text, filed] = typeof given === "string" ? [given] : [undefined, given];
    const written = filed ?? fallback;
    if (text === undefined && !written) {
      return missing(
        `var.${name} ${block ? "has no default" : "is not declared"}. Supply it with ${varFlag(name)}`,
        place,
      );
    }
    if (block && referenceText(attributeOf(block, "sensitive")) === "true")
      vars.exposes(`var.${name}`, block, "is sensitive");
    let value: Value = text ?? (filed ? filed.read() : fallback ? evaluate(fallback, constants) : null);
    if (text !== undefined && !type) value = supplied(name, place) ?? null;
    if (text !== undefined && isCollectionType(type)) {
      value =
        type?.type === "name" && type.name === "any" ? (supplied(name, place) ?? null) : parseGiven(name, text, place);
    }
    const nullable = block && attributeOf(block, "nullable");
    if (value === null && fallback && nullable && evaluate(nullable, constants) === false)
      value = evaluate(fallback, constants);
    try {
      return conform(value, type, constants);
    } catch (error) {
      if (!(error instanceof Fault)) throw error;
      throw new HardFault(
        `The value of var.${name} does not fit its type. ${error.message}`,
        text === undefined ? written : block,
      );
    }
  }

  function local(name: string): Value {
    const attribute = module.findLocal(name);
    if (!attribute)
      throw new HardFault(`local.${name} is not declared. Declare it, or supply it with ${varFlag(`local.${name}`)}`);
    return evaluate(attribute.value, scope);
  }

  /** What the module's own text says about an attribute of another resource. */
  function stated(steps: Key[]): Value | undefined {
    const length = steps[0] === "data" ? 3 : 2;
    const [attribute, index] = steps.slice(length).reverse();
    if (typeof attribute !== "string" || steps.length > length + 2) return undefined;
    const rendered = steps[1] === "template_file" && attribute === "rendered";
    const block = rendered || STATED.has(attribute) ? module.find(steps.slice(0, length).join(".")) : undefined;
    if (!block || block.attributes.has("for_each") || (index !== undefined && !/^\d+$/.test(String(index))))
      return undefined;
    const inner = withNames(scope, new Map([["count", new Map([["index", Number(index ?? 0)]])]]));
    const expression = attributeOf(block, rendered ? "template" : attribute);
    if (!expression) return undefined;
    const value = once(steps.join("."), () =>
      rendered ? render(block, expression, inner) : evaluate(expression, inner),
    );
    // When that is unknown too, the reference itself is the simplest thing to ask for.
    return value === null || (!rendered && value instanceof Unknown) ? undefined : value;
  }

  function reference(steps: Key[], place: Place): Value {
    if (steps.length > MAX_REFERENCE_STEPS) throw new HardFault("This reference is too long. Shorten it.");
    const address = addressOf(steps);
    const [root, name] = steps;
    budget.spendOnText(address.length * 8);
    if (root === "var" && name !== undefined) return once(address, () => variable(String(name), place));
    const given = name === undefined ? undefined : supplied(address, place);
    if (given !== undefined) return given;
    if (root === "local" && name !== undefined) return once(address, () => local(String(name)));
    if (address === "path.module" || address === "path.root") return ".";
    if (address === "path.cwd") return module.absoluteDirectory;
    // Terraform 0.11 allowed this outside a counted resource.
    if (address === "count.index") return 0;
    const resource =
      resources && steps.length === 2
        ? once(address, () => resources(String(root), String(name), place) ?? null)
        : null;
    const value = resource ?? stated(steps);
    if (value !== undefined) return value;
    const hint = steps.includes("*") ? ` (a list, such as ["a","b"])` : "";
    const message = `${address} is known only when Terraform runs. Supply it with ${varFlag(address)}${hint}`;
    return new Unknown([problemAt(place, message)], (key) => reference([...steps, key], place));
  }

  return scope;
}

function missing(message: string, place: Place): Unknown {
  return new Unknown([problemAt(place, message)]);
}

function render(block: Block, template: Expression, scope: Scope): Value {
  const text = evaluate(template, scope);
  if (text instanceof Unknown) return new Unknown(text.causes);
  const variables = attributeOf(block, "vars");
  return renderTemplate(asString(text), template, variables ? evaluate(variables, scope) : new Map(), scope);
}

function addressOf(steps: Key[]): string {
  return steps
    .map((step, at) => {
      if (at === 0) return step;
      if (/^(\d+|\*)$/.test(String(step))) return `[${step}]`;
      return /^[\w-]+$/.test(String(step)) ? `.${step}` : `[${JSON.stringify(String(step).slice(0, 200))}]`;
    })
    .join("");
}
