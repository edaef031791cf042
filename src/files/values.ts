import {
  type Alias,
  type Document,
  isAlias,
  isMap,
  isScalar,
  isSeq,
  type Node,
  type Scalar,
  visit,
  type YAMLMap,
} from "yaml";
import { Keys } from "../lib/keys.ts";
import { isFields, join } from "../spec/values.ts";
import type { Fault } from "./fault.ts";
import { Lines } from "./lines.ts";
import { scriptSlip } from "./script-slips.ts";
import { MAX_DEPTH, type Syntax } from "./syntax.ts";
import { FileError } from "./text.ts";

/** What one file may hold once its aliases are expanded. */
const MAX_VALUES = 250_000;
export const MAX_EXPANDED_CHARACTERS: number = 16 * 1024 * 1024;

const MAX_KEY_LENGTH = 512;
const FIELD_NAME = /^[\w$-]{1,64}$/;
export const IN_TAGS: RegExp = /(^|\.)(tags|volume_tags)(\[0\])?(\.|$)/;
const FREE_KEYS = /(^|\.)x-|(^|\]\.)variables\./;

/**
 * A number stays one only if it is whole and prints as it was written. Otherwise (`0.050`, `1e3`, `007`, `1.10`, twenty
 * digits) the text is kept: every field takes a quoted number, and a tag or a version must not be respelt.
 */
function scalarValue({ value, source = "" }: Scalar, path: string): unknown {
  if (typeof value === "number") return Number.isSafeInteger(value) && `${value}` === source ? value : source;
  if (typeof value === "boolean" && IN_TAGS.test(path)) return source;
  return value;
}

/** Mostly slips that are valid YAML, and among tags would pass without a word. */
function keyMistake({ type, source = "" }: Scalar, value: unknown): string | undefined {
  if (source.length > MAX_KEY_LENGTH) return `a key here is longer than the limit of ${MAX_KEY_LENGTH} characters`;
  if (type !== "PLAIN") return undefined;
  if (/^\/[/*]/.test(source)) return "// and /* do not start comments; remove them";
  if (source.startsWith("\u00a0"))
    return "this line is indented with no-break spaces (U+00A0); type plain spaces instead";
  return value === null ? "an entry here has no value; write `key: value`, with a space after the colon" : undefined;
}

export function define(record: object, key: string, value: unknown): void {
  // Plain assignment would give `__proto__` its special meaning.
  if (key !== "__proto__") (record as Record<string, unknown>)[key] = value;
  else Object.defineProperty(record, key, { value, enumerable: true, writable: true, configurable: true });
}

/** Turns one file's documents into plain data, and notes the line of each part. */
export class ValueReader {
  readonly lines: Lines = new Lines();
  readonly faults: Fault[] = [];
  readonly #file: string;
  readonly #text: string;
  readonly #syntax: Syntax;
  readonly #targets = new Map<Alias, Node | undefined>();
  readonly #holdsScripts: boolean;
  readonly #hasAliases: boolean;
  #values = 0;
  #characters = 0;
  #pastUserData = false;

  constructor(file: string, text: string, syntax: Syntax, holds: "specs" | "variables" = "specs") {
    this.#holdsScripts = holds === "specs";
    this.#hasAliases = text.includes("*");
    this.#file = file;
    this.#text = text;
    this.#syntax = syntax;
  }

  read(document: Document.Parsed): unknown {
    if (this.#hasAliases) this.#findTargets(document);
    this.#pastUserData = false;
    return this.#value(document.contents, "", 0);
  }

  /** One pass for all aliases: the library searches the whole document for each. */
  #findTargets(document: Document.Parsed): void {
    this.#targets.clear();
    const anchors = new Map<string, Node>();
    visit(document, {
      Node: (_, node) => {
        if (isAlias(node)) this.#targets.set(node, anchors.get(node.source));
        else if (node.anchor) anchors.set(node.anchor, node);
      },
    });
  }

  lineOf(node: unknown): number {
    return this.#syntax.lineAt((node as Node | null)?.range?.[0] ?? 0);
  }

  #fault(node: unknown, path: string, message: string): null {
    this.faults.push({ file: this.#file, line: this.lineOf(node), path, message });
    return null;
  }

  #charge(node: unknown, depth: number): void {
    this.#characters += isScalar(node) ? (node.source?.length ?? 0) : 0;
    const excess =
      depth > MAX_DEPTH
        ? `it is nested deeper than the limit of ${MAX_DEPTH} levels, or an alias refers to itself`
        : ++this.#values > MAX_VALUES || this.#characters > MAX_EXPANDED_CHARACTERS
          ? `with its aliases expanded it passes the limit of ${MAX_VALUES.toLocaleString("en")} values or 16 MiB`
          : undefined;
    if (excess) throw new FileError(this.#file, excess, { line: this.lineOf(node) });
  }

  #value(node: unknown, path: string, depth: number): unknown {
    this.#charge(node, depth);
    if (isAlias(node)) {
      const target = this.#targets.get(node);
      if (target) return this.#value(target, path, depth);
      return this.#fault(
        node,
        path,
        "this alias has no anchor above it in its document; quote a value that starts with *",
      );
    }
    if (isMap(node)) return this.#record(node, path, depth + 1);
    if (isSeq(node)) {
      const list = node.items.map((item, index) => this.#value(item, join(path, index), depth + 1));
      for (const [index, item] of node.items.entries()) this.lines.set(list, index, this.lineOf(item));
      return list;
    }
    if (!isScalar(node)) return null;
    if (
      node.source === "" &&
      /^[^\s#]/.test(node.comment ?? "") &&
      (IN_TAGS.test(path) || path.endsWith("user_data"))
    ) {
      this.#fault(node, path, "a value that starts with # is read as a comment; quote it, or write it under `|`");
    }
    const isScript = this.#holdsScripts && path.endsWith(".user_data") && !IN_TAGS.test(path);
    const slip = isScript ? scriptSlip(node, this.#text) : undefined;
    return slip ? this.#fault(node, path, slip) : scalarValue(node, path);
  }

  #record(node: YAMLMap, path: string, depth: number): Record<string, unknown> {
    const record: Record<string, unknown> = {};
    const keys = new Keys();
    const merged: unknown[] = [];
    for (const pair of node.items) {
      const keyNode = isAlias(pair.key) ? this.#targets.get(pair.key) : pair.key;
      if (!isScalar(keyNode)) {
        this.#fault(
          pair.key ?? node,
          path,
          "a key must be plain text; a placeholder such as {{name}} was perhaps not filled in",
        );
        continue;
      }
      this.#charge(keyNode, depth);
      const key = keyNode.source ?? "";
      const mistake = keyMistake(keyNode, pair.value);
      if (key === "<<" && keyNode.type === "PLAIN") {
        const sources = isSeq(pair.value) ? pair.value.items : [pair.value];
        const blocks = sources.flatMap((source) => this.#value(source, path, depth));
        if (!blocks.every(isFields)) this.#fault(keyNode, path, "<< takes a block or a list of blocks");
        for (const block of blocks) merged.push(block);
      } else if (mistake) {
        this.#fault(keyNode, path, mistake);
      } else if (this.#pastUserData && !FIELD_NAME.test(key) && !IN_TAGS.test(path) && !FREE_KEYS.test(path)) {
        // Reported without its text, which may be a line of the launch script.
        this.#fault(keyNode, path, "this is not a field name; if the line belongs to user_data, indent it further");
      } else {
        const line = this.lineOf(pair.key);
        const first = keys.repeats(key, line);
        if (first !== undefined) {
          this.#fault(pair.key, join(path, key), `is also set on line ${first}; keep one`);
          continue;
        }
        this.#pastUserData ||= this.#holdsScripts && key.startsWith("user_data");
        define(record, key, this.#value(pair.value, join(path, key), depth));
        this.lines.set(record, key, line);
      }
    }
    for (const block of merged.filter(isFields)) this.#merge(record, block);
    return record;
  }

  /** A block's own keys win over merged ones, and an earlier merge over a later one. */
  #merge(record: Record<string, unknown>, block: Record<string, unknown>): void {
    for (const [key, value] of Object.entries(block)) {
      if (Object.hasOwn(record, key)) continue;
      define(record, key, value);
      this.lines.set(record, key, this.lines.get(block, key) ?? 1);
    }
  }
}
