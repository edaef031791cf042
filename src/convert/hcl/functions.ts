import { Fault, HardFault } from "../fault.ts";
import { COLLECTION_FUNCTIONS, STRUCTURAL_FUNCTIONS } from "./collection-functions.ts";
import { ENCODING_FUNCTIONS } from "./encoding-functions.ts";
import type { Scope } from "./evaluate.ts";
import { TEXT_FUNCTIONS } from "./text-functions.ts";
import { asInteger, asNumber, asString, measure, unknownAmong, unknownWithin, type Value } from "./value.ts";

export type Functions = Record<string, (args: Value[], scope: Scope) => Value>;

const NUMBER_FUNCTIONS: Functions = {
  abs: ([n]) => Math.abs(asNumber(n)),
  ceil: ([n]) => Math.ceil(asNumber(n)),
  floor: ([n]) => Math.floor(asNumber(n)),
  signum: ([n]) => Math.sign(asNumber(n)),
  pow: ([n, power]) => asNumber(n) ** asNumber(power),
  log: ([n, base]) => Math.log(asNumber(n)) / Math.log(asNumber(base)),
  max: (all) => all.map(asNumber).reduce((a, b) => Math.max(a, b), Number.NEGATIVE_INFINITY),
  min: (all) => all.map(asNumber).reduce((a, b) => Math.min(a, b), Number.POSITIVE_INFINITY),
  parseint: ([text, base]) => {
    const digits = [...asString(text).replace(/^[+-]/, "")];
    if (digits.some((digit) => Number.isNaN(Number.parseInt(digit, asInteger(base))))) return Number.NaN;
    return Number.parseInt(asString(text), asInteger(base));
  },
};

const FUNCTIONS = new Map(
  Object.entries({
    ...NUMBER_FUNCTIONS,
    ...TEXT_FUNCTIONS,
    ...ENCODING_FUNCTIONS,
    ...COLLECTION_FUNCTIONS,
    ...STRUCTURAL_FUNCTIONS,
  }),
);

const IMPURE = new Set(["timestamp", "plantimestamp", "uuid", "bcrypt"]);

export function callFunction(name: string, args: Value[], scope: Scope): Value {
  const implementation = FUNCTIONS.get(name);
  if (!implementation) {
    throw new HardFault(
      IMPURE.has(name)
        ? `${name}() gives a new value on every run, and a spec is fixed. Write the value out, or remove the field.`
        : `convert cannot evaluate ${name}(). Write the value out, or convert the output of "terraform show -json".`,
    );
  }
  scope.budget.spendOnText(measure(args).size);
  const unknown = Object.hasOwn(STRUCTURAL_FUNCTIONS, name) ? unknownAmong(args) : unknownWithin(args);
  if (unknown) return unknown;
  try {
    const result = implementation(args, scope);
    if (typeof result === "number" && !Number.isFinite(result)) throw new Fault("The result is not a number.");
    scope.budget.spendOnText(measure(result).size);
    return result;
  } catch (error) {
    if (error instanceof Fault && !error.place) error.message = `${name}(): ${error.message}`;
    throw error;
  }
}
