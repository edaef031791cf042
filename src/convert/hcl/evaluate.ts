import { Fault, HardFault } from "../fault.ts";
import { type Budget, checkSize } from "../limits.ts";
import type { Place } from "../types.ts";
import { callFunction } from "./functions.ts";
import { parseTemplateText } from "./parse.ts";
import type { Expression, ExpressionOf, Loop, Step } from "./syntax.ts";
import {
  asBoolean,
  asInteger,
  asList,
  asMap,
  asNumber,
  asString,
  describe,
  encode,
  entriesOf,
  LIST_HINT,
  measure,
  Unknown,
  unknownAmong,
  unknownWithin,
  type Value,
} from "./value.ts";

export interface Scope {
  budget: Budget;
  lookup(name: string, place: Place): Value;
  readFile(path: string): { file: string; bytes: Buffer } | undefined;
}

/** For a value that stands outside any module, and so can refer to nothing. */
export function constantScope(budget: Budget, advice: string = "A variable's value cannot refer to anything."): Scope {
  const refuse = (): never => {
    throw new Fault(`${advice} Put text in double quotes.`);
  };
  return { budget, lookup: refuse, readFile: refuse };
}

export function withNames(scope: Scope, names: Map<string, Value>): Scope {
  return {
    ...scope,
    lookup: (name, place) => (names.has(name) ? (names.get(name) ?? null) : scope.lookup(name, place)),
  };
}

export function evaluate(expression: Expression, scope: Scope): Value {
  try {
    const value = scope.budget.nested(() => compute(expression, scope));
    checkSize(measure(value).size);
    return value;
  } catch (error) {
    if (error instanceof Fault) error.place ??= { file: expression.file, line: expression.line };
    throw error;
  }
}

/** A template sees its own variables and nothing of the module. */
export function renderTemplate(text: string, start: Place, variables: Value, scope: Scope): Value {
  if (variables instanceof Unknown) return new Unknown(variables.causes);
  scope.budget.spend(text.length / 4);
  const lookup = (name: string): never => {
    throw new Fault(
      `The template uses ${name}, which is not among its variables. Pass it, or escape it as $\${${name}}.`,
    );
  };
  return evaluate(parseTemplateText(text, start), withNames({ ...scope, lookup }, asMap(variables)));
}

function compute(expression: Expression, scope: Scope): Value {
  const run = (inner: Expression): Value => evaluate(inner, scope);
  switch (expression.type) {
    case "literal":
      return expression.value;
    case "invalid":
      throw new HardFault(expression.message);
    case "name":
      return scope.lookup(expression.name, expression);
    case "template":
      return concatenate(expression.parts.map(run), scope);
    case "repeat": {
      const rounds = iterate(expression.loop, scope, (inner) => evaluate(expression.body, inner));
      return rounds instanceof Unknown ? rounds : concatenate(rounds, scope);
    }
    case "traverse":
      return traverse(run(expression.source), expression.steps, scope);
    case "tuple":
      return expression.items.map(run);
    case "object": {
      const entries = expression.entries.map(([key, value]) => [run(key), run(value)] as const);
      return (
        unknownAmong(entries.map(([key]) => key)) ?? new Map(entries.map(([key, value]) => [asString(key), value]))
      );
    }
    case "unary": {
      const operand = run(expression.operand);
      return unknownAmong([operand]) ?? (expression.operator === "!" ? !asBoolean(operand) : 0 - asNumber(operand));
    }
    case "binary":
      return binary(expression, scope);
    case "conditional": {
      const condition = run(expression.condition);
      return unknownAmong([condition]) ?? run(asBoolean(condition) ? expression.yes : expression.no);
    }
    case "for":
      return comprehend(expression, scope);
    case "call":
      return call(expression, scope);
  }
}

function concatenate(parts: Value[], scope: Scope): Value {
  scope.budget.spendOnText(measure(parts).size);
  return unknownAmong(parts) ?? parts.map(asString).join("");
}

function traverse(source: Value, steps: Step[], scope: Scope): Value {
  let value = source;
  for (let at = 0; at < steps.length; at++) {
    const step = steps[at];
    if (step?.type === "key") {
      value = member(value, evaluate(step.key, scope));
      continue;
    }
    let end = at + 1;
    while (end < steps.length && (!step?.attributesOnly || isDotted(steps[end]))) end++;
    const rest = steps.slice(at + 1, end);
    const each = (item: Value): Value => scope.budget.nested(() => traverse(item, rest, scope));
    if (value instanceof Unknown) value = each(member(value, "*"));
    else value = value === null ? [] : (Array.isArray(value) ? value : [value]).map(each);
    at = end - 1;
  }
  return value;
}

function isDotted(step: Step | undefined): boolean {
  return step?.type === "key" && step.dotted;
}

function member(value: Value, key: Value): Value {
  if (key instanceof Unknown) return new Unknown(key.causes);
  if (value instanceof Unknown)
    return value.follow ? value.follow(typeof key === "number" ? key : asString(key)) : value;
  if (!Array.isArray(value) && !(value instanceof Map)) {
    const hint = typeof value === "string" ? ` ${LIST_HINT}` : "";
    throw new Fault(`Cannot look up a key in ${describe(value)}. Check the reference.${hint}`);
  }
  const found = Array.isArray(value) ? value[asInteger(key)] : value.get(asString(key));
  if (found !== undefined) return found;
  const name = /^[\w.-]{1,64}$/.test(asString(key)) ? `element ${key}` : "such element";
  throw new Fault(`This ${Array.isArray(value) ? "list" : "map"} has no ${name}. Check the reference.`);
}

const ARITHMETIC: Record<string, (a: number, b: number) => number | boolean> = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => a / b,
  "%": (a, b) => a % b,
  "<": (a, b) => a < b,
  ">": (a, b) => a > b,
  "<=": (a, b) => a <= b,
  ">=": (a, b) => a >= b,
};

function binary({ operator, left, right }: ExpressionOf<"binary">, scope: Scope): Value {
  const a = evaluate(left, scope);
  const logical = operator === "&&" || operator === "||";
  if (logical && !(a instanceof Unknown) && asBoolean(a) === (operator === "||")) return asBoolean(a);
  const b = evaluate(right, scope);
  const unknown = unknownWithin([a, b]);
  if (unknown) return unknown;
  if (logical) return asBoolean(b);
  const calculate = ARITHMETIC[operator];
  if (!calculate) {
    scope.budget.spendOnText(measure([a, b]).size);
    return (encode(a) === encode(b)) === (operator === "==");
  }
  const result = calculate(asNumber(a), asNumber(b));
  if (typeof result === "boolean") return result;
  if (!Number.isFinite(result)) throw new Fault("This divides by zero or overflows.");
  // Terraform calculates with 512 bits, so a price of 0.1 * 3 is 0.3 and not 0.30000000000000004.
  return Number.isInteger(result) ? result : withoutNoise(result);
}

function withoutNoise(number: number): number {
  const rounded = Number(number.toPrecision(15));
  return rounded === Number(number.toPrecision(13)) ? rounded : number;
}

function iterate<T>(loop: Loop, scope: Scope, round: (inner: Scope) => T): T[] | Unknown {
  const collection = evaluate(loop.collection, scope);
  if (collection instanceof Unknown) return new Unknown(collection.causes);
  return entriesOf(collection).map(([key, value]) => {
    const names = new Map([[loop.valueName, value]]);
    if (loop.keyName) names.set(loop.keyName, key);
    scope.budget.spend(2);
    return round(withNames(scope, names));
  });
}

function comprehend({ loop, key, value, filter, grouped }: ExpressionOf<"for">, scope: Scope): Value {
  const rounds = iterate(loop, scope, (inner): [Value, Value][] => {
    const keep = filter ? evaluate(filter, inner) : true;
    if (keep instanceof Unknown) return [[keep, null]];
    return asBoolean(keep) ? [[key ? evaluate(key, inner) : null, evaluate(value, inner)]] : [];
  });
  if (rounds instanceof Unknown) return rounds;
  const entries = rounds.flat();
  const unknown = unknownAmong(entries.map(([name]) => name));
  if (unknown || !key) return unknown ?? entries.map(([, item]) => item);
  const groups = new Map<string, Value[]>();
  for (const [name, item] of entries) {
    const group = groups.get(asString(name)) ?? [];
    if (group.length > 0 && !grouped) throw new Fault('Two items have the same key. Add "..." to group them.');
    group.push(item);
    groups.set(asString(name), group);
  }
  return new Map([...groups].map(([name, group]) => [name, grouped ? group : (group[0] ?? null)]));
}

function attempt(expression: Expression, scope: Scope): Value | undefined {
  try {
    return evaluate(expression, scope);
  } catch (error) {
    if (!(error instanceof Fault) || error instanceof HardFault) throw error;
    scope.budget.spend(50);
    return undefined;
  }
}

function call({ name, args, spread, file, line }: ExpressionOf<"call">, scope: Scope): Value {
  if (name === "can" && args[0]) {
    const value = attempt(args[0], scope);
    return value !== undefined && (unknownWithin(value) ?? true);
  }
  if (name === "try") {
    for (const choice of args) {
      const value = attempt(choice, scope);
      if (value !== undefined) return value;
    }
    throw new Fault("Every argument of try() fails. Add a fallback.");
  }
  let values = args.map((argument) => evaluate(argument, scope));
  if (spread) {
    const last = values.pop();
    if (last instanceof Unknown) return new Unknown(last.causes);
    values = values.concat(asList(last));
  }
  if (name === "templatestring" || name === "templatefile") {
    const [source = null, variables = null] = values;
    if (source instanceof Unknown) return new Unknown(source.causes);
    if (name === "templatestring") return renderTemplate(asString(source), { file, line }, variables, scope);
    const start = { file: scope.readFile(asString(source))?.file ?? file, line: 1 };
    return renderTemplate(asString(callFunction("file", [source], scope)), start, variables, scope);
  }
  return callFunction(name, values, scope);
}
