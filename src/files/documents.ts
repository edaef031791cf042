import type { Document } from "yaml";
import { type Kind, NAME_PATTERN } from "../spec/index.ts";
import { isFields } from "../spec/values.ts";
import type { Fault } from "./fault.ts";
import { foreignFormat, isBystander } from "./foreign.ts";
import { type Guard, readGuard } from "./guards.ts";
import { parseSyntax, syntaxError } from "./syntax.ts";
import { FileError } from "./text.ts";
import { ValueReader } from "./values.ts";
import type { Assignment } from "./var-files.ts";
import { Variables } from "./variables.ts";

export interface SpecDocument {
  kind: Kind;
  /** Empty when the file gives no valid name, which is reported as a fault. */
  name: string;
  spec: Record<string, unknown>;
  /** The SSM parameters that the spec names, once it has been found valid. */
  parameters?: string[];
  guards: Guard[];
  file: string;
  line: number;
  /** Places a fault found at a path inside `spec`. */
  faultAt(path: string, message: string): Fault;
}

export interface Parsed {
  documents: SpecDocument[];
  faults: Fault[];
  /** Its `missing` are faults too. */
  variables?: Pick<Variables, "declared" | "missing" | "warnings">;
  /** The file is plainly not meant as a spec file. */
  bystander?: boolean;
}

const NAME_RULE = "1 to 63 letters, digits, - and _, starting with a letter or digit";
const SHAPE = "a document is `{kind, name, spec}`";
const OPTIONAL = "`account`, `region` and `variables`";
/** `x-` keys are a place for anchors, as in Compose files. */
const ENVELOPE_KEY = /^(kind|name|account|region|variables|spec|\$schema|x-.*)$/;

interface Source {
  file: string;
  reader: ValueReader;
  variables: Variables;
}

function toDocument({ file, reader, variables }: Source, value: unknown, line: number): SpecDocument | undefined {
  const filled = variables.fill(isFields(value) ? value : {}, line);
  // With a value missing, most other faults would be its echoes.
  if (!filled) return undefined;
  const lineOf = (path: string): number => reader.lines.find(value, path, line);
  const placed = (path: string, message: string): Fault => {
    const origin = filled.originOf(path);
    return { file, line: lineOf(path), path, message: origin ? `${message} (${origin})` : message };
  };
  const fault = (path: string, message: string): undefined => {
    reader.faults.push(placed(path, message));
  };
  if (!isFields(value)) return fault("", `${SHAPE}, and this is ${Array.isArray(value) ? "a list" : "a single value"}`);

  const strangers = Object.keys(value).filter((key) => !ENVELOPE_KEY.test(key));
  if (value.spec === undefined && strangers.length > 1) {
    return fault("", `${SHAPE}; give it a \`name\`, and indent the fleet's fields under \`spec:\``);
  }
  for (const key of strangers)
    fault(key, `is not known here; ${SHAPE} and perhaps ${OPTIONAL}, with every other field under \`spec\``);

  const written = typeof value.name === "object" ? "" : `${value.name ?? ""}`;
  const name = NAME_PATTERN.test(written) ? written : "";
  if (name === "") fault("name", `${value.name == null ? "is required:" : "must be"} ${NAME_RULE}`);

  const guards = (["account", "region"] as const).flatMap((key) => {
    if (!Object.hasOwn(value, key)) return [];
    const read = readGuard(key, value[key]);
    return "value" in read ? { key, value: read.value, line: lineOf(key) } : (fault(key, read.mistake) ?? []);
  });

  const kind = typeof value.kind === "string" ? value.kind.toLowerCase() : (value.kind ?? "fleet");
  const { spec } = value;
  if (!isFields(spec)) fault("spec", spec == null ? "is required" : "must be a block of fields");
  if (kind !== "fleet" && kind !== "instance") return fault("kind", "must be fleet or instance");
  if (!isFields(spec)) return undefined;

  const faultAt = (path: string, message: string): Fault =>
    placed(path === "" || path.startsWith("[") ? `spec${path}` : `spec.${path}`, message);
  return { kind, name, spec, guards, file, line, faultAt };
}

function documentsIn(source: Source, tree: Document.Parsed): SpecDocument[] {
  const { reader } = source;
  const value = reader.read(tree);
  if (value === null) return [];
  const lines = Array.isArray(value) ? value.map((_, index) => reader.lines.get(value, index) ?? 1) : [];
  const items: unknown[] = Array.isArray(value) ? value : [value];
  return items.flatMap((item, index) => toDocument(source, item, lines[index] ?? reader.lineOf(tree.contents)) ?? []);
}

/** Reads the documents in a file's text. Their specs are not validated yet. */
export function parseDocuments(file: string, text: string, given: ReadonlyMap<string, Assignment> = new Map()): Parsed {
  let withLines: SpecDocument[] | undefined;
  // The line of every key takes more memory than the specs do. So those are dropped, and read again for a fault.
  const placeLater =
    (index: number): SpecDocument["faultAt"] =>
    (path, message) => {
      withLines ??= readDocuments(file, text, given).documents;
      return withLines[index]?.faultAt(path, message) ?? { file, path, message };
    };
  return readDocuments(file, text, given, placeLater);
}

function readDocuments(
  file: string,
  text: string,
  given: ReadonlyMap<string, Assignment>,
  placeLater?: (index: number) => SpecDocument["faultAt"],
): Parsed {
  const syntax = parseSyntax(file, text);
  const { first } = syntax;
  const format = foreignFormat(file, text, first);
  if (format) {
    throw new FileError(file, `this is ${format}, not a spec file; \`spotkeeper convert\` turns it into one`);
  }
  if (isBystander(file, text, first)) {
    return { documents: [], faults: [{ file, message: `this is not a spec file: ${SHAPE}` }], bystander: true };
  }

  const reader = new ValueReader(file, text, syntax);
  const variables = new Variables(file, reader, given);
  const source = { file, reader, variables };
  const documents: SpecDocument[] = [];
  for (const tree of syntax.documents) {
    const error = syntaxError(tree, text);
    if (error) reader.faults.push({ file, line: syntax.lineAt(error.offset), message: error.message });
    for (const document of error ? [] : documentsIn(source, tree)) {
      if (placeLater) document.faultAt = placeLater(documents.length);
      documents.push(document);
    }
    if (placeLater) reader.lines.forget();
  }
  const isEmpty = documents.length + reader.faults.length + variables.missing.size === 0;
  return { documents, faults: isEmpty ? [{ file, message: `it is empty; ${SHAPE}` }] : reader.faults, variables };
}
