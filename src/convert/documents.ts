import { parse, type ValueNode } from "@humanwhocodes/momoa";
import { isAlias, isMap, isNode, isScalar, isSeq, LineCounter, parseAllDocuments } from "yaml";
import { Keys } from "../lib/keys.ts";
import { Fault, HardFault, pasteHint } from "./fault.ts";
import { type Budget, checkNesting } from "./limits.ts";
import { itemsOf, membersOf, type Scalar, type Tree, textOf, treeAt } from "./tree.ts";
import type { Place } from "./types.ts";

/** Twice what CloudFormation accepts. */
const MAX_YAML_LENGTH = 2_000_000;

/** The parser needs several hundred bytes for each value, however short its text. */
const MAX_JSON_VALUES = 1_000_000;

function checkValueCount(text: string): void {
  const separators = /[,[{]/g;
  for (let count = 0; separators.test(text); count++) {
    if (count > MAX_JSON_VALUES)
      throw new HardFault("JSON is limited to a million values. Keep only the fleets' part.");
  }
}

function checkKey(keys: Keys, key: string, place: Place): void {
  // "//" is a comment in Terraform's JSON, and may repeat.
  if (key !== "//" && keys.repeats(key, place.line) !== undefined)
    throw new Fault("This key appears twice in one object. Keep one.", place);
}

export function parseJson(text: string, file: string): Tree {
  checkValueCount(text);
  const build = (node: ValueNode, line: number, depth: number): Tree => {
    checkNesting(depth);
    if (node.type === "Array") {
      return { file, line, value: node.elements.map(({ value, loc }) => build(value, loc.start.line, depth + 1)) };
    }
    if (node.type !== "Object") return { file, line, value: "value" in node ? node.value : null };
    const members = new Map<string, Tree>();
    const keys = new Keys();
    for (const { name, value } of node.members) {
      const key = "value" in name ? name.value : name.name;
      const member = build(value, name.loc.start.line, depth + 1);
      checkKey(keys, key, member);
      members.set(key, member);
    }
    return { file, line, value: members };
  };
  try {
    const { body } = parse(text, { mode: "jsonc", allowTrailingCommas: true });
    return build(body, body.loc.start.line, 0);
  } catch (error) {
    if (error instanceof RangeError) checkNesting(Number.POSITIVE_INFINITY);
    if (error instanceof Fault) throw error;
    const { line = 1, column = 1 } = error as { line?: number; column?: number };
    const hint = pasteHint(text, line) ?? "Look for a missing comma, quote or bracket, or an unquoted word.";
    throw new Fault(`Not valid JSON at column ${column}. ${hint}`, { file, line });
  }
}

/**
 * Short tags become their long forms: `!Ref X` is `{Ref: X}`. A number that would lose its spelling, such as an
 * account id with a leading zero, stays text unless `numeric` is set.
 */
export function parseYaml(text: string, file: string, budget: Budget, numeric: boolean = false): Tree {
  if (text.length > MAX_YAML_LENGTH) throw new HardFault("YAML is limited to 2 MB. Split the file, or use JSON.");
  const lineCounter = new LineCounter();
  const placeAt = (offset: number): Place => ({ file, line: Math.max(1, lineCounter.linePos(offset).line) });
  // Anchors are expanded here, against the budget, so an alias bomb stops early.
  const anchors = new Map<string, unknown>();
  const targets = new Map<unknown, unknown>();

  const content = (node: unknown, place: Place, depth: number): Tree["value"] => {
    if (isSeq(node)) return node.items.map((item) => build(item, place, depth + 1));
    if (isScalar(node)) return scalar(node.value, node.source ?? "", numeric, budget);
    if (!isMap(node)) return null;
    const members = new Map<string, Tree>();
    const keys = new Keys();
    const merged: Tree[] = [];
    for (const pair of node.items) {
      const key = build(pair.key, place, depth + 1);
      const member = treeAt(key, build(pair.value, key, depth + 1).value);
      const name = textOf(key);
      if (name === undefined) throw new Fault("A key must be text. Quote it, or render the template first.", key);
      if (name === "<<") merged.push(member);
      else {
        checkKey(keys, name, member);
        members.set(name, member);
      }
    }
    const inherited = merged
      .flatMap((source) => [source, ...itemsOf(source)])
      .flatMap((source) => [...membersOf(source)]);
    for (const [name, member] of inherited) if (!members.has(name)) members.set(name, member);
    return members;
  };

  const build = (node: unknown, outer: Place, depth: number): Tree => {
    checkNesting(depth);
    budget.spend(5);
    if (!isNode(node)) return treeAt(outer, null);
    const place = node.range ? placeAt(node.range[0]) : outer;
    if (isAlias(node)) {
      if (!targets.has(node)) targets.set(node, anchors.get(node.source));
      if (!targets.get(node)) throw new Fault("This alias has no anchor. Quote the value if it is text.", place);
      return build(targets.get(node), place, depth + 1);
    }
    if (node.anchor && !targets.has(node)) anchors.set(node.anchor, targets.set(node, node).get(node));
    const tree = treeAt(place, content(node, place, depth));
    if (!node.tag?.startsWith("!") || node.tag === "!") return tree;
    const name = node.tag.slice(1);
    return treeAt(place, new Map([[name === "Ref" || name === "Condition" ? name : `Fn::${name}`, tree]]));
  };

  try {
    const documents = parseAllDocuments(text, { lineCounter, uniqueKeys: false, prettyErrors: false, schema: "core" });
    const [error] = documents.flatMap((document) => document.errors);
    if (error?.code === "RESOURCE_EXHAUSTION") checkNesting(Number.POSITIVE_INFINITY);
    // The library's own messages may quote the text, which could be user data.
    if (error) {
      const place = placeAt(error.pos[0]);
      const hint = pasteHint(text, place.line) ?? "Check the indentation (spaces only), colons and quotes here.";
      throw new Fault(`Not valid YAML (${error.code.toLowerCase().replaceAll("_", " ")}). ${hint}`, place);
    }
    const trees = documents.map(({ contents }) => build(contents, placeAt(0), 0)).filter(({ value }) => value !== null);
    return trees.length > 1 ? treeAt(placeAt(0), trees) : (trees[0] ?? treeAt(placeAt(0), null));
  } catch (error) {
    if (error instanceof RangeError) checkNesting(Number.POSITIVE_INFINITY);
    throw error;
  }
}

function scalar(value: unknown, source: string, numeric: boolean, budget: Budget): Scalar {
  budget.spendOnText(source.length);
  if (typeof value === "number") return numeric || String(value) === source ? value : source;
  return value === null || typeof value === "boolean" || typeof value === "string" ? value : source;
}
