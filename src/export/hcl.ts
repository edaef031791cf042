// Writes HCL, laid out as `terraform fmt` leaves it. A string is always text: only an `Expression` is ever evaluated.
import { isUtf8 } from "node:buffer";

export class Expression {
  readonly source: string;

  constructor(source: string) {
    this.source = source;
  }
}

export class Block {
  readonly body: Body;
  readonly comments: readonly string[];

  constructor(body: Body, comments: readonly string[] = []) {
    this.body = body;
    this.comments = comments;
  }
}

/** A plain object is a map. What is undefined, or an empty list or map, is left out. */
export type Body = Readonly<Record<string, unknown>>;

export interface Declaration {
  type: string;
  label: string;
  body: Body;
  /** The id of what exists already. */
  importId?: string;
  isData?: true;
  comments?: readonly string[];
}

const WIDTH = 100;
// Editors and terminals act on these, or do not show them.
const UNPRINTABLE = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;
const SHORT_ESCAPES: Readonly<Record<string, string>> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

export function block(body: Body): Block | undefined {
  return Object.values(body).some(isPresent) ? new Block(body) : undefined;
}

export function attributeOf({ type, label, isData }: Omit<Declaration, "body">, attribute: string): Expression {
  return new Expression(`${isData ? "data." : ""}${type}.${label}.${attribute}`);
}

/** Answers a valid label for each name, and never the same one twice. */
export function labeller(): (name: string) => string {
  const taken = new Set<string>();
  return (name) => {
    const base = name.replace(/[^\w-]+/g, "_").replace(/^(?![A-Za-z_])/, "_");
    let label = base;
    for (let copy = 2; taken.has(label); copy++) label = `${base}_${copy}`;
    taken.add(label);
    return label;
  };
}

/** The bytes as text, if Terraform would keep them so. It changes text that is not in Unicode's composed form. */
export function asText(base64: string): string | undefined {
  const bytes = Buffer.from(base64, "base64");
  const text = bytes.toString("utf8");
  return isUtf8(bytes) && text === text.normalize("NFC") && !text.includes("\0") ? text : undefined;
}

export function call(name: string, argument: string): Expression {
  const written = stringOf(argument);
  return new Expression(written.includes("\n") ? `${name}(${written}\n  )` : `${name}(${written})`);
}

export function comment(text: string, hanging: string = ""): string[] {
  const lines: string[] = [];
  for (const word of printable(text).split(" ")) {
    const last = lines.at(-1);
    if (last !== undefined && last.length + word.length < WIDTH) lines[lines.length - 1] = `${last} ${word}`;
    else lines.push(`# ${last === undefined ? "" : hanging}${word}`);
  }
  return lines.map((line) => line.trimEnd());
}

export function declare({ type, label, body, importId, isData, comments = [] }: Declaration): string {
  const adoption = importId && blockLines("import", { to: new Expression(`${type}.${label}`), id: importId }, "");
  return [
    ...(adoption ? [...adoption, ""] : []),
    ...comments.flatMap((text) => comment(text)),
    ...blockLines(`${isData ? "data" : "resource"} "${type}" "${label}"`, body, ""),
  ].join("\n");
}

function isPresent(value: unknown): boolean {
  if (value === undefined || value === null) return false;
  return typeof value !== "object" || Object.keys(value).length > 0;
}

function printable(text: string): string {
  return text.replace(UNPRINTABLE, (character) => {
    const code = (character.codePointAt(0) ?? 0).toString(16);
    return (
      SHORT_ESCAPES[character] ?? (code.length > 4 ? `\\U${code.padStart(8, "0")}` : `\\u${code.padStart(4, "0")}`)
    );
  });
}

function quoted(text: string): string {
  // Doubling the sign is HCL's escape, but does not hold in a run of signs. The brace's code always does.
  const inert = text
    .replace(/["\\]/g, "\\$&")
    .replace(/([$%]+)\{/g, (_, signs: string) => (signs.length === 1 ? `${signs}${signs}{` : `${signs}\\u007b`));
  return `"${printable(inert)}"`;
}

/** Whole lines of plain text are easier to read and edit as a heredoc, which has no escapes but the doubled sign. */
function stringOf(text: string): string {
  const isPlain = text.replace(/[\n\t]/g, "").search(UNPRINTABLE) < 0 && !/[$%]{2}\{|[$%]\n|EOT/.test(text);
  if (!isPlain || !text.endsWith("\n")) return quoted(text);
  return `<<EOT\n${text.replace(/([$%])\{/g, "$1$1{")}EOT`;
}

function literalOf(value: unknown, indent: string): string {
  if (value instanceof Expression) return value.source;
  if (typeof value === "string") return quoted(value);
  if (Array.isArray(value)) return `[${value.map((item) => literalOf(item, indent)).join(", ")}]`;
  if (typeof value !== "object" || value === null) return String(value);
  const keyOf = (key: string): string => (/^(?!(for|null|true|false)$)[A-Za-z_]\w*$/.test(key) ? key : quoted(key));
  const pairs = Object.entries(value).map(([key, item]): Pair => [keyOf(key), literalOf(item, indent)]);
  return ["{", ...aligned(pairs, `${indent}  `), `${indent}}`].join("\n");
}

/** A script, which may be written over several lines. */
export function script(text: string): Expression {
  return new Expression(stringOf(text));
}

type Pair = [name: string, value: string];

function aligned(pairs: readonly Pair[], indent: string): string[] {
  const widthOf = (name: string): number => [...name].length;
  const width = Math.max(...pairs.map(([name]) => widthOf(name)));
  return pairs.map(([name, value]) => `${indent}${name}${" ".repeat(width - widthOf(name))} = ${value}`);
}

function blockLines(head: string, body: Body, indent: string): string[] {
  const inner = `${indent}  `;
  const entries = Object.entries(body).filter(([, value]) => isPresent(value));
  const blocksIn = (value: unknown): Block[] => [value].flat().filter((item) => item instanceof Block);
  const pairs = entries
    .filter(([, value]) => blocksIn(value).length === 0)
    .map(([name, value]): Pair => [name, literalOf(value, inner)]);
  const isLong = ([, value]: Pair): boolean => value.includes("\n");
  const groups = [
    aligned(
      pairs.filter((pair) => !isLong(pair)),
      inner,
    ),
    ...pairs.filter(isLong).map((pair) => aligned([pair], inner)),
    ...entries.flatMap(([name, value]) =>
      blocksIn(value).map((one) => [
        ...one.comments.flatMap((text) => comment(text)).map((line) => inner + line),
        ...blockLines(name, one.body, inner),
      ]),
    ),
  ].filter((group) => group.length > 0);
  return [
    `${indent}${head} {`,
    ...groups.flatMap((group, index) => (index > 0 ? ["", ...group] : group)),
    `${indent}}`,
  ];
}
