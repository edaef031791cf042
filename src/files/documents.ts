import { type Kind, NAME_PATTERN } from "../spec/index.ts";
import { isFields } from "../spec/values.ts";
import type { Fault } from "./fault.ts";
import { foreignFormat, isBystander } from "./foreign.ts";
import { parseSyntax, syntaxError } from "./syntax.ts";
import { FileError } from "./text.ts";
import { ValueReader } from "./values.ts";

export interface SpecDocument {
  kind: Kind;
  /** Empty when the file gives no valid name, which is reported as a fault. */
  name: string;
  spec: Record<string, unknown>;
  file: string;
  line: number;
  /** Places a fault found at a path inside `spec`. */
  faultAt(path: string, message: string): Fault;
}

export interface Parsed {
  documents: SpecDocument[];
  faults: Fault[];
  /** The file is plainly not meant as a spec file. */
  bystander?: boolean;
}

const NAME_RULE = "1 to 63 letters, digits, - and _, starting with a letter or digit";
const SHAPE = "a document is `{kind, name, spec}`";
/** `x-` keys are a place for anchors, as in Compose files. */
const ENVELOPE_KEY = /^(kind|name|spec|\$schema|x-.*)$/;

function toDocument(file: string, reader: ValueReader, value: unknown, line: number): SpecDocument | undefined {
  const lineOf = (path: string): number => reader.lines.find(value, path, line);
  const fault = (path: string, message: string): undefined => {
    reader.faults.push({ file, line: lineOf(path), path, message });
  };
  if (!isFields(value)) return fault("", `${SHAPE}, and this is ${Array.isArray(value) ? "a list" : "a single value"}`);

  const strangers = Object.keys(value).filter((key) => !ENVELOPE_KEY.test(key));
  if (value.spec === undefined && strangers.length > 1) {
    return fault("", `${SHAPE}; give it a \`name\`, and indent the fleet's fields under \`spec:\``);
  }
  for (const key of strangers) fault(key, `is not known here; ${SHAPE}, with every other field under \`spec\``);

  const written = typeof value.name === "object" ? "" : `${value.name ?? ""}`;
  const name = NAME_PATTERN.test(written) ? written : "";
  if (name === "") fault("name", `${value.name == null ? "is required:" : "must be"} ${NAME_RULE}`);

  const kind = typeof value.kind === "string" ? value.kind.toLowerCase() : (value.kind ?? "fleet");
  const { spec } = value;
  if (!isFields(spec)) fault("spec", spec == null ? "is required" : "must be a block of fields");
  if (kind !== "fleet" && kind !== "instance") return fault("kind", "must be fleet or instance");
  if (!isFields(spec)) return undefined;

  const faultAt = (path: string, message: string): Fault => {
    const full = path === "" || path.startsWith("[") ? `spec${path}` : `spec.${path}`;
    return { file, line: lineOf(full), path: full, message };
  };
  return { kind, name, spec, file, line, faultAt };
}

/** Reads the documents in a file's text. Their specs are not validated yet. */
export function parseDocuments(file: string, text: string): Parsed {
  const syntax = parseSyntax(file, text);
  const [first] = syntax.documents;
  const format = foreignFormat(file, text, first);
  if (format) {
    throw new FileError(file, `this is ${format}, not a spec file; \`spotkeeper convert\` turns it into one`);
  }
  if (isBystander(text, first)) {
    return { documents: [], faults: [{ file, message: `this is not a spec file: ${SHAPE}` }], bystander: true };
  }

  const reader = new ValueReader(file, text, syntax);
  const documents = syntax.documents.flatMap((document) => {
    const error = syntaxError(document, text);
    if (error) {
      reader.faults.push({ file, line: syntax.lineAt(error.offset), message: error.message });
      return [];
    }
    const value = reader.read(document);
    if (value === null) return [];
    if (!Array.isArray(value)) return toDocument(file, reader, value, reader.lineOf(document.contents)) ?? [];
    return value.flatMap((item, index) => toDocument(file, reader, item, reader.lines.get(value, index) ?? 1) ?? []);
  });
  if (documents.length + reader.faults.length === 0) reader.faults.push({ file, message: `it is empty; ${SHAPE}` });
  return { documents, faults: reader.faults };
}
