// Puts the values of a document's variables into it. That is done on parsed data, so a value can never become YAML.
import { VARIABLE_NAME } from "../spec/envelope.ts";
import { nearest } from "../spec/suggest.ts";
import { isBlank, isFields, join, kindOf } from "../spec/values.ts";
import type { Fault } from "./fault.ts";
import { NOT_A_REFERENCE, type Piece, piecesOf, variablesIn } from "./references.ts";
import { FileError } from "./text.ts";
import { define, IN_TAGS, MAX_EXPANDED_CHARACTERS, type ValueReader } from "./values.ts";
import type { Assignment } from "./var-files.ts";

const NAME = new RegExp(`^${VARIABLE_NAME}$`);
const TAKES_VARIABLES = ["name", "account", "region", "spec"];
const SCRIPT = /\.user_data(_base64)?$/;
const TAG_VALUE = /\.(tags|volume_tags)(\[0\])?\./;

type Fields = Record<string, unknown>;

interface Binding {
  value: unknown;
  /** Where the value was set, in words. */
  origin: string;
  /** Its default is empty, so the author means it to be optional. */
  mayBeEmpty: boolean;
}

/** A document that has all its values. */
export interface Filled {
  /** Where the value at a path came from, if from a variable. */
  originOf(path: string): string | undefined;
}

/** What the documents of one file declare, lack and leave alone. */
export class Variables {
  readonly declared: Set<string> = new Set();
  /** Kept apart from the other faults, since many documents may lack one value. */
  readonly missing: Map<string, Fault> = new Map();
  readonly warnings: Fault[] = [];
  readonly #file: string;
  readonly #reader: ValueReader;
  readonly #given: ReadonlyMap<string, Assignment>;
  #characters = 0;

  constructor(file: string, reader: ValueReader, given: ReadonlyMap<string, Assignment>) {
    this.#file = file;
    this.#reader = reader;
    this.#given = given;
  }

  /** Changes the document in place, which keeps its lines known. Undefined if it could not be filled in. */
  fill(document: Fields, line: number): Filled | undefined {
    const { faults, lines } = this.#reader;
    const at = (path: string, message: string): Fault => {
      return { file: this.#file, line: lines.find(document, path, line), path, message };
    };
    if (!Object.hasOwn(document, "variables")) {
      const [name] = variablesIn(
        JSON.stringify(document, (key, value) => (SCRIPT.test(`.${key}`) ? undefined : value)),
      );
      if (name) this.warnings.push(at("", `it has no \`variables\` block, so \${var.${name}} stays as text`));
      return { originOf: () => undefined };
    }
    const faultsBefore = faults.length;
    const bindings = this.#bind(document.variables ?? {}, at);
    if (!bindings) return undefined;
    const substitution = new Substitution(bindings, {
      fault: (path, message) => faults.push(at(path, message)),
      warn: (path, message) => this.warnings.push(at(path, message)),
      charge: (path, value) => this.#charge(value, () => at(path, "").line),
    });
    for (const key of TAKES_VARIABLES.filter((each) => Object.hasOwn(document, each))) {
      document[key] = substitution.into(document[key], key);
    }
    const isComplete = faults.length === faultsBefore && [...bindings.values()].every(Boolean);
    return isComplete ? substitution : undefined;
  }

  /** A variable that has no value is bound to undefined. */
  #bind(block: unknown, at: (path: string, message: string) => Fault): Map<string, Binding | undefined> | undefined {
    const { faults } = this.#reader;
    if (!isFields(block)) {
      faults.push(at("variables", `must be a block such as \`env: {default: dev}\`, not ${kindOf(block)}`));
      return undefined;
    }
    const bindings = new Map<string, Binding | undefined>();
    for (const [name, declaration] of Object.entries(block)) {
      const path = join("variables", name);
      const mistake = mistakeIn(name, declaration ?? {});
      const binding = bindingOf(name, declaration, this.#given.get(name));
      if (mistake) faults.push(at(path, mistake));
      else if (!binding && !this.missing.has(name)) {
        const advice = `pass --var ${name}=VALUE, set it in a --var-file, or give it a default`;
        this.missing.set(name, at(path, `has no value; ${advice}`));
      }
      this.declared.add(name);
      bindings.set(name, binding);
    }
    return bindings;
  }

  /** A large value that is referred to many times would otherwise fill the memory. */
  #charge(value: unknown, line: () => number | undefined): void {
    this.#characters += JSON.stringify(value).length;
    if (this.#characters <= MAX_EXPANDED_CHARACTERS) return;
    throw new FileError(this.#file, "with its variables filled in it passes the limit of 16 MiB", { line: line() });
  }
}

function mistakeIn(name: string, declaration: unknown): string | undefined {
  if (!NAME.test(name)) return "a variable's name is letters, digits, _ and -, and starts with a letter or _";
  if (!isFields(declaration)) return "must be a block: `{default: VALUE}`, or `{}` if it must be given";
  const stranger = Object.keys(declaration).find((key) => key !== "default" && key !== "description");
  if (stranger !== undefined) return `has ${stranger}, but takes only \`default\` and \`description\``;
  const refers = variablesIn(JSON.stringify(declaration.default ?? null)).length > 0;
  return refers ? "a default cannot refer to a variable; write the reference where the value is used" : undefined;
}

function bindingOf(name: string, declaration: unknown, given: Assignment | undefined): Binding | undefined {
  const hasDefault = isFields(declaration) && Object.hasOwn(declaration, "default");
  const mayBeEmpty = hasDefault && isEmpty(declaration.default);
  if (given) {
    const { value, file, line } = given;
    return { value, mayBeEmpty, origin: `var.${name}, from ${file}${line === undefined ? "" : `:${line}`}` };
  }
  return hasDefault ? { value: declaration.default, mayBeEmpty, origin: `the default of var.${name}` } : undefined;
}

/** What the parser takes for "not set", or a list of nothing else, which can also be written with commas. */
function isEmpty(value: unknown): boolean {
  if (Array.isArray(value)) return value.every(isEmpty);
  return typeof value === "string" ? /^[\s,]*$/.test(value) : isBlank(value);
}

interface Reporter {
  fault(path: string, message: string): void;
  warn(path: string, message: string): void;
  charge(path: string, value: unknown): void;
}

/** One pass over one document. What it puts in is not looked at again. */
class Substitution implements Filled {
  readonly #bindings: ReadonlyMap<string, Binding | undefined>;
  readonly #report: Reporter;
  readonly #origins = new Map<string, string>();
  readonly #unknown = new Set<string>();
  readonly #refused = new Set<string>();

  constructor(bindings: ReadonlyMap<string, Binding | undefined>, report: Reporter) {
    this.#bindings = bindings;
    this.#report = report;
  }

  originOf(path: string): string | undefined {
    const holders = [...path.matchAll(/[.[]|$/g)].map((boundary) => path.slice(0, boundary.index));
    return holders.map((holder) => this.#origins.get(holder)).find(Boolean);
  }

  into(value: unknown, path: string): unknown {
    if (typeof value === "string") return this.#intoText(value, path);
    if (Array.isArray(value)) {
      for (const [index, item] of value.entries()) value[index] = this.into(item, join(path, index));
    } else if (isFields(value)) {
      for (const [key, item] of Object.entries(value)) define(value, key, this.into(item, join(path, key)));
      if (IN_TAGS.test(path)) this.#intoKeys(value, path);
    }
    return value;
  }

  #intoText(text: string, path: string): unknown {
    if (SCRIPT.test(path) && !IN_TAGS.test(path)) {
      const name = variablesIn(text).find((each) => this.#bindings.has(each));
      if (name) this.#report.warn(path, `user data is sent as it is written, so \${var.${name}} is not replaced`);
      return text;
    }
    const pieces = this.#piecesOf(text, path);
    const [only] = pieces;
    if (pieces.length > 1 || typeof only !== "object") return this.#joined(pieces, path);
    if (!TAG_VALUE.test(path)) this.#refuseEmpty(only.variable, path);
    // A copy, since the blocks of a document are changed in place.
    return structuredClone(this.#valueOf(only.variable, path));
  }

  /** An empty value means "not set", so an unset shell variable would take a fleet out of its subnets or load balancer. */
  #refuseEmpty(name: string, path: string): void {
    const binding = this.#bindings.get(name);
    if (!binding || binding.mayBeEmpty || !isEmpty(binding.value) || this.#refused.has(name)) return;
    this.#refused.add(name);
    const advice = 'give it a value, or declare it with `default: ""` if the field may be left out';
    this.#report.fault(path, `var.${name} is empty; ${advice} (${binding.origin})`);
  }

  /** Only a tag's key is the user's own text. Any other is a field's name. */
  #intoKeys(tags: Fields, path: string): void {
    const entries = Object.entries(tags);
    for (const [key] of entries) delete tags[key];
    for (const [written, value] of entries) {
      const at = join(path, written);
      const key = this.#joined(this.#piecesOf(written, at), at);
      if (Object.hasOwn(tags, key)) this.#report.fault(path, `two tags have the key ${key} once it is filled in`);
      define(tags, key, value);
    }
  }

  #piecesOf(text: string, path: string): Piece[] {
    const pieces = piecesOf(text);
    if (!pieces) this.#report.fault(path, NOT_A_REFERENCE);
    return pieces ?? [text];
  }

  #joined(pieces: readonly Piece[], path: string): string {
    const texts = pieces.map((piece) => {
      if (typeof piece === "string") return piece;
      const value = this.#valueOf(piece.variable, path);
      if (typeof value !== "object") return String(value);
      this.#refuseAsText(piece.variable, value, path);
      return "";
    });
    return texts.join("");
  }

  /** Once for each variable, since the mistake is usually in its value. */
  #refuseAsText(name: string, value: unknown, path: string): void {
    if (this.#refused.has(name)) return;
    this.#refused.add(name);
    const [what, advice] = value === null ? ["null", 'give it a value, or ""'] : [kindOf(value), "let it stand alone"];
    const origin = this.#bindings.get(name)?.origin;
    this.#report.fault(path, `var.${name} is ${what}, which cannot be part of a text; ${advice} (${origin})`);
  }

  /** Without a value, the reference stays. Its document is not used then. */
  #valueOf(name: string, path: string): unknown {
    if (!this.#bindings.has(name) && !this.#unknown.has(name)) {
      // Guessing costs a pass over every name.
      const guess = this.#unknown.size < 20 ? nearest(name, [...this.#bindings.keys()]) : undefined;
      const advice = guess ? `did you mean ${guess}?` : "add it to this document's `variables`";
      this.#report.fault(path, `var.${name} is not declared; ${advice}`);
      this.#unknown.add(name);
    }
    const binding = this.#bindings.get(name);
    if (!binding) return `\${var.${name}}`;
    this.#report.charge(path, binding.value);
    this.#origins.set(path, binding.origin);
    return binding.value;
  }
}
