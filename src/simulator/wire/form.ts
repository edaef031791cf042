// Reads a Query request, such as `Filter.1.Value.2=x`, into the SDK's input shape.
import type { NormalizedSchema } from "@smithy/core/schema";
import { Ec2Error, invalidValue } from "../errors.ts";
import { type Dialect, membersOf, type Operation } from "./operations.ts";

/** Parameters of the protocol rather than of any action. */
const ENVELOPE = /^(Action|Version|X-Amz-.*)$/;
const MAX_DEPTH = 16;

interface Branch {
  path: string;
  text?: string;
  children: Map<string, Branch>;
}

export function readForm(form: URLSearchParams, { input }: Operation, dialect: Dialect): unknown {
  const root: Branch = { path: "", children: new Map() };
  for (const [key, text] of form) {
    if (ENVELOPE.test(key)) continue;
    let branch = root;
    for (const part of key.split(".", MAX_DEPTH)) {
      const child = branch.children.get(part) ?? {
        path: branch.path ? `${branch.path}.${part}` : part,
        children: new Map(),
      };
      branch.children.set(part, child);
      branch = child;
    }
    branch.text = text;
  }
  return read(root, input, dialect);
}

function unknownParameter(branch: Branch): Ec2Error {
  return new Ec2Error("UnknownParameter", `The parameter ${branch.path.slice(0, 200)} is not recognized`);
}

function read(branch: Branch, schema: NormalizedSchema, dialect: Dialect): unknown {
  const isList = schema.isListSchema();
  if (!isList && !schema.isStructSchema()) return readScalar(branch, schema);
  // The Go SDK sends an empty list as a key with no value.
  if (branch.text) throw unknownParameter(branch);
  if (isList) {
    const items = [...((dialect === "common" && branch.children.get("member")) || branch).children];
    for (const [index, item] of items) if (!/^\d+$/.test(index)) throw unknownParameter(item);
    return items
      .sort(([a], [b]) => Number(a) - Number(b))
      .map(([, item]) => read(item, schema.getValueSchema(), dialect));
  }
  const members = membersOf(schema);
  const fields = [...branch.children].map(([key, child]) => {
    const member = members.find((each) => each.key === key);
    if (!member) throw unknownParameter(child);
    return [member.name, read(child, member.schema, dialect)];
  });
  return Object.fromEntries(fields);
}

function readScalar({ path, text, children }: Branch, schema: NormalizedSchema): unknown {
  const [stray] = children.values();
  if (stray) throw unknownParameter(stray);
  if (schema.isStringSchema() || text === undefined) return text;
  if (schema.isBooleanSchema() && /^(true|false)$/i.test(text)) return text.toLowerCase() === "true";
  if (schema.isNumericSchema() && text.trim() !== "" && Number.isFinite(Number(text))) return Number(text);
  if (schema.isTimestampSchema() && !Number.isNaN(Date.parse(text))) return new Date(text);
  throw invalidValue(`Invalid value '${text.slice(0, 100)}' for ${path}.`);
}
