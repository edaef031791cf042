import { Fault, HardFault, problemOf, varFlag } from "./fault.ts";
import { blameDefaults, type LeftOut } from "./left-out.ts";
import { Budget, checkSize } from "./limits.ts";
import { formatPath, get, itemsOf, membersOf, nodesOf, type Path, type Tree, textOf, treeAt } from "./tree.ts";
import type { Place, Problem } from "./types.ts";
import type { Vars } from "./vars.ts";

const MAX_PROBLEMS = 200;

/** Several faults at once, so that one run names every missing value. */
export class Faults extends Fault {
  readonly problems: Problem[];

  constructor(problems: Problem[]) {
    super("Several values could not be resolved.");
    this.problems = problems;
  }
}

/** The logical ids in a tree's `Ref`, `GetAtt` and `Sub` calls. */
export function referencesIn(tree: Tree): string[] {
  const names = [...nodesOf(tree)].flatMap((node) => {
    const first = (call: string): string => textOf(get(node, call, 0) ?? get(node, call)) ?? "";
    return [
      first("Ref"),
      first("Fn::GetAtt"),
      ...[...first("Fn::Sub").matchAll(/\$\{\s*(\w+)/g)].map(([, name]) => name),
    ];
  });
  return names.flatMap((name) => name?.split(".")[0] || []);
}

/** What to evaluate in place of a reference to a resource, if anything. */
type Resources = (name: string, place: Place) => Tree | undefined;

/** Evaluates CloudFormation's intrinsic functions. `undefined` is `AWS::NoValue`. */
export class Intrinsics {
  private readonly template: Tree;
  private readonly vars: Vars;
  private readonly resources: Resources | undefined;
  private readonly budget = new Budget();
  private readonly conditions = new Map<string, boolean | "evaluating">();
  private path: Path = [];
  /** How many conditions are being evaluated. What only they read reaches no spec. */
  private deciding = 0;
  /** The fields that a condition has removed, for the caller to take. */
  readonly leftOut: LeftOut[] = [];

  constructor(template: Tree, vars: Vars, resources?: Resources) {
    this.resources = resources;
    this.template = template;
    this.vars = vars;
  }

  resolve(tree: Tree): Tree | undefined {
    return this.budget.nested(() => {
      const { value } = tree;
      if (typeof value === "string") return treeAt(tree, this.withDynamicReferences(value, tree));
      if (Array.isArray(value)) {
        const items = this.all(value, (item, at) => this.within(at, item));
        return treeAt(
          tree,
          items.filter((item) => item !== undefined),
        );
      }
      if (!(value instanceof Map)) return tree;
      const call = [...value].find(([key]) => key === "Ref" || key.startsWith("Fn::"));
      if (call && value.size === 1) return this.call(...call);
      if (call) throw new Fault(`convert cannot expand ${call[0]} beside other keys. Write the result out.`, call[1]);
      const members = this.all([...value], ([key, member]): [string, Tree][] => {
        const resolved = this.within(key, member);
        return resolved ? [[key, treeAt(member, resolved.value)]] : [];
      });
      return treeAt(tree, new Map(members.flat()));
    });
  }

  condition(name: Tree): boolean {
    const key = this.text(name);
    const known = this.conditions.get(key);
    if (known === "evaluating") throw new HardFault(`Condition ${key} depends on itself. Break the cycle.`, name);
    if (known !== undefined) return known;
    const definition = get(this.template, "Conditions", key);
    if (!definition) throw new Fault(`There is no condition ${key}. Declare it under Conditions.`, name);
    this.conditions.set(key, "evaluating");
    this.deciding++;
    try {
      const result = this.test(definition);
      this.conditions.set(key, result);
      return result;
    } catch (error) {
      this.conditions.delete(key);
      throw error;
    } finally {
      this.deciding--;
    }
  }

  whyFalse(condition: Tree): string {
    return `its condition ${textOf(condition)} is false.${blameDefaults(this.defaultsIn(condition))}`;
  }

  /** The parameters that a condition depends on and that have only their defaults. */
  private defaultsIn(condition: Tree): string[] {
    const conditions = new Set([textOf(condition) ?? ""]);
    const names = new Set<string>();
    for (const name of conditions) {
      const definition = get(this.template, "Conditions", name) ?? treeAt(condition, null);
      for (const reference of referencesIn(definition)) names.add(reference);
      for (const node of nodesOf(definition)) {
        this.budget.spend(1);
        conditions.add(textOf(get(node, "Condition")) ?? name);
      }
    }
    return [...names].filter((name) => get(this.template, "Parameters", name) && !this.vars.has(name));
  }

  private choose(condition: Tree, args: Tree): Tree | undefined {
    const chosen = this.resolve(this.argument(args, this.condition(condition) ? 1 : 2));
    const field = this.path.findLast((key) => typeof key === "string");
    if (!chosen && field)
      this.leftOut.push({ file: args.file, line: args.line, field, defaults: this.defaultsIn(condition) });
    return chosen;
  }

  private test(tree: Tree): boolean {
    return this.budget.nested(() => {
      const [name, argument = tree] = [...membersOf(tree)][0] ?? [];
      if (name === "Condition") return this.condition(argument);
      if (name === "Fn::Not") return !this.test(this.argument(argument, 0));
      if (name === "Fn::And") return itemsOf(argument).every((item) => this.test(item));
      if (name === "Fn::Or") return itemsOf(argument).some((item) => this.test(item));
      if (name === "Fn::Equals") return this.text(this.argument(argument, 0)) === this.text(this.argument(argument, 1));
      const text = this.text(tree);
      if (text !== "true" && text !== "false") throw new Fault("A condition must be true or false.", tree);
      return text === "true";
    });
  }

  private within(key: string | number, tree: Tree): Tree | undefined {
    const outer = this.path;
    this.path = [...outer, key];
    try {
      return this.resolve(tree);
    } catch (error) {
      if (error instanceof Faults || error instanceof HardFault) throw error;
      throw new Faults([problemOf(error, tree, formatPath(this.path))]);
    } finally {
      this.path = outer;
    }
  }

  private all<T, R>(items: T[], work: (item: T, index: number) => R): R[] {
    const problems: Problem[] = [];
    const results: R[] = [];
    for (const [index, item] of items.entries()) {
      try {
        results.push(work(item, index));
      } catch (error) {
        if (error instanceof HardFault) throw error;
        this.budget.spend(50);
        problems.push(
          ...(error instanceof Faults ? error.problems : [problemOf(error, this.template, formatPath(this.path))]),
        );
        if (problems.length > MAX_PROBLEMS) break;
      }
    }
    if (problems.length > 0) throw new Faults(problems);
    return results;
  }

  private argument(list: Tree, index: number): Tree {
    const found = get(list, index);
    if (!found) throw new Fault(`This function needs a list of at least ${index + 1} arguments.`, list);
    return found;
  }

  /** Functions' own arguments are no part of a field's path. */
  private operand(tree: Tree): Tree | undefined {
    if (!Array.isArray(tree.value)) return this.resolve(tree);
    return treeAt(
      tree,
      this.all(tree.value, (item) => this.resolve(item)).filter((item) => item !== undefined),
    );
  }

  private text(tree: Tree): string {
    const resolved = this.resolve(tree);
    const text = resolved ? textOf(resolved) : "";
    if (text === undefined) throw new Fault("Expected text here, but found a list, a map or nothing.", tree);
    this.budget.spendOnText(text.length);
    return text;
  }

  /** A list given by `--var` arrives as text with commas. */
  private list(tree: Tree): Tree[] {
    const value = this.operand(tree)?.value;
    if (Array.isArray(value)) return value;
    if (typeof value !== "string") throw new Fault("Expected a list here.", tree);
    return this.split(value, ",", tree, true);
  }

  private split(text: string, separator: string, place: Place, trim: boolean): Tree[] {
    const items = text.split(separator);
    this.budget.spend(items.length);
    return items.map((item) => treeAt(place, trim ? item.trim() : item));
  }

  private call(name: string, args: Tree): Tree | undefined {
    const at = (index: number): Tree => this.argument(args, index);
    switch (name) {
      case "Ref":
        return this.reference(this.text(args), args);
      case "Fn::GetAtt":
        return this.reference(
          Array.isArray(args.value) ? args.value.map((part) => this.text(part)).join(".") : this.text(args),
          args,
        );
      case "Fn::ImportValue":
        return treeAt(args, this.supplied(this.text(args), "is exported by another stack", args));
      case "Fn::GetAZs":
        return treeAt(args, this.split(this.supplied(name, "depends on the account", args), ",", args, true));
      case "Fn::If":
        return this.choose(at(0), args);
      case "Fn::Base64":
        return treeAt(args, Buffer.from(this.text(args)).toString("base64"));
      case "Fn::Length":
        return treeAt(args, this.list(args).length);
      case "Fn::Split":
        return treeAt(args, this.split(this.text(at(1)), this.text(at(0)), args, false));
      case "Fn::Join": {
        const [separator, parts] = [this.text(at(0)), this.list(at(1)).map((part) => this.text(part))];
        checkSize(parts.reduce((size, part) => size + part.length + separator.length, 0));
        return treeAt(args, parts.join(separator));
      }
      case "Fn::Select": {
        const index = this.text(at(0));
        // Only the chosen item has to be known.
        const items = Array.isArray(at(1).value) ? itemsOf(at(1)) : this.list(at(1));
        const item = /^\d+$/.test(index) ? items[Number(index)] : undefined;
        if (!item) throw new Fault(`Fn::Select needs an index below ${items.length}.`, args);
        return this.resolve(item);
      }
      case "Fn::FindInMap": {
        const keys = this.all([0, 1, 2], (index) => this.text(at(index)));
        const found = get(this.template, "Mappings", ...keys) ?? get(args, 3, "DefaultValue");
        if (!found)
          throw new Fault(`Mappings has no entry ${keys.map((key) => key.slice(0, 64)).join(".")}. Add it.`, args);
        return this.resolve(found);
      }
      case "Fn::Sub":
        return treeAt(args, this.substitute(Array.isArray(args.value) ? at(0) : args, membersOf(get(args, 1))));
      default:
        throw new Fault(`convert cannot evaluate ${name}. Write the value out.`, args);
    }
  }

  private substitute(template: Tree, names: Map<string, Tree>): string {
    const pieces = (textOf(template) ?? this.text(template)).split(/\$\{([^{}]*)\}/);
    let size = 0;
    const parts = this.all(pieces, (piece, index) => {
      if (index % 2 === 0) return piece;
      if (piece.startsWith("!")) return `\${${piece.slice(1)}}`;
      const name = piece.trim();
      if (!/^[\w:.-]+$/.test(name))
        throw new Fault('Fn::Sub holds a "${" that names nothing. Write "${!" to keep it.', template);
      const text = this.text(names.get(name) ?? this.reference(name, template) ?? treeAt(template, ""));
      size += text.length;
      checkSize(size);
      return text;
    });
    return this.withDynamicReferences(parts.join(""), template);
  }

  private reference(name: string, place: Place): Tree | undefined {
    if (name === "AWS::NoValue") return undefined;
    const parameter = get(this.template, "Parameters", name);
    if (parameter) return this.parameter(name, parameter, place);
    const resource = this.resources?.(name, place);
    if (resource) return this.resolve(resource);
    const declared = name.startsWith("AWS::") || get(this.template, "Resources", name.split(".")[0] ?? "");
    const reason = declared ? "is known only in a deployed stack" : "is not declared in this template";
    return treeAt(place, this.supplied(name, reason, place));
  }

  private parameter(name: string, declaration: Tree, place: Place): Tree {
    const type = textOf(get(declaration, "Type")) ?? "String";
    const stored = type.startsWith("AWS::SSM::Parameter::Value");
    const fallback = stored ? undefined : textOf(get(declaration, "Default"));
    const reason = stored
      ? "is read from Parameter Store, so its value is not in the template"
      : "is a parameter with no default";
    const text = this.vars.getJoined(name, place) ?? fallback ?? this.supplied(name, reason, place);
    if (/^true$/i.test(textOf(get(declaration, "NoEcho")) ?? "") && text !== "" && this.deciding === 0)
      this.vars.exposes(name, declaration, "is a NoEcho parameter");
    this.budget.spendOnText(text.length);
    if (/List<|CommaDelimitedList/.test(type)) return treeAt(place, this.split(text, ",", place, true));
    const allowed = itemsOf(get(declaration, "AllowedValues")).map(textOf);
    this.budget.spend(allowed.length);
    if (!stored && text !== fallback && allowed.length > 0 && !allowed.includes(text)) {
      throw new Fault(`The value given for ${name} is not among its AllowedValues. Pass one of them.`, declaration);
    }
    return treeAt(place, this.withDynamicReferences(text, place));
  }

  private withDynamicReferences(text: string, place: Place): string {
    this.budget.spendOnText(text.length);
    return text.replace(/\{\{(resolve:[^{}\s]+)\}\}/g, (_, name: string) =>
      this.supplied(name, "is looked up at deployment", place),
    );
  }

  private supplied(name: string, reason: string, place: Place): string {
    const value = this.vars.getJoined(name, place);
    if (value === undefined) throw new Fault(`${name} ${reason}. Supply it with ${varFlag(name)}`, place);
    return value;
  }
}
