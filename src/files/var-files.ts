// The values that the command line gives to variables.
import type { Readable } from "node:stream";
import { nearest } from "../spec/suggest.ts";
import { isFields } from "../spec/values.ts";
import type { Fault } from "./fault.ts";
import { readInput } from "./input.ts";
import { parseSyntax, syntaxError } from "./syntax.ts";
import { isTerraformOutput } from "./terraform-outputs.ts";
import { FileError } from "./text.ts";
import { ValueReader } from "./values.ts";

export interface VariableSources {
  /** From `--var`. They win over the files. */
  vars?: Readonly<Record<string, string>>;
  /** A later file wins over an earlier one. */
  varFiles?: readonly string[];
}

export interface Assignment {
  name: string;
  value: unknown;
  /** `--var`, or the var file. */
  file: string;
  line?: number;
  /** One of Terraform's outputs, most of which are meant for other readers. */
  mayBeUnused?: boolean;
}

export interface Assigned {
  /** From the weakest to the strongest. */
  assignments: Assignment[];
  faults: Fault[];
}

const SHAPE = "a var file is one block of `NAME: value` in YAML or JSON, or what `terraform output -json` prints";
const HCL_ASSIGNMENT = /^[\w-]+[ \t]*=/m;

function parseVarFile(file: string, text: string): Assigned {
  // What a failed `terraform output` leaves behind. Going on would apply the defaults.
  if (text.trim() === "") throw new FileError(file, `it is empty; ${SHAPE}`);
  const refuse = (reason: string, line: number): FileError =>
    new FileError(file, HCL_ASSIGNMENT.test(text) ? `\`NAME = value\` is not read here; ${SHAPE}` : reason, { line });
  const syntax = parseSyntax(file, text);
  const reader = new ValueReader(file, text, syntax, "variables");
  const [first, second] = [...syntax.documents].flatMap((document) => {
    const error = syntaxError(document, text);
    if (error) throw refuse(error.message, syntax.lineAt(error.offset));
    const block = reader.read(document);
    return block === null ? [] : [{ block, line: reader.lineOf(document.contents) }];
  });
  if (second) throw refuse(`a second document starts here; ${SHAPE}`, second.line);
  const { block = {}, line = 1 } = first ?? {};
  if (!isFields(block)) throw refuse(SHAPE, line);

  const outputs = isTerraformOutput(block) ? block : undefined;
  const assignments = Object.entries(block).map(([name, value]) => ({
    name,
    value: outputs ? outputs[name]?.value : value,
    file,
    line: reader.lines.get(block, name),
    mayBeUnused: outputs !== undefined,
  }));
  // A path inside an output is part of its value, which may be a secret.
  return { assignments, faults: reader.faults.map((fault) => (outputs ? { ...fault, path: undefined } : fault)) };
}

async function readVarFile(path: string, stdin: Readable): Promise<Assigned> {
  try {
    const { file, text } = await readInput(path, stdin);
    return parseVarFile(file, text);
  } catch (error) {
    if (!(error instanceof FileError)) throw error;
    return { assignments: [], faults: [error.fault] };
  }
}

export async function readAssignments(
  { vars = {}, varFiles = [] }: VariableSources,
  stdin: Readable,
): Promise<Assigned> {
  const files = await Promise.all(varFiles.map((path) => readVarFile(path, stdin)));
  const flags = Object.entries(vars).map(([name, value]) => ({ name, value, file: "--var" }));
  return {
    assignments: [...files.flatMap((file) => file.assignments), ...flags],
    faults: files.flatMap((file) => file.faults),
  };
}

/** A misspelt name must not leave its variable at the default without a word. */
export function undeclaredFaults(assignments: readonly Assignment[], declared: ReadonlySet<string>): Fault[] {
  const names = [...declared];
  return assignments
    .filter(({ name, mayBeUnused }) => !mayBeUnused && !declared.has(name))
    .map(({ name, file, line }, index) => {
      // Guessing costs a pass over every name.
      const guess = index < 20 ? nearest(name, names) : undefined;
      const advice = guess ? `did you mean ${guess}?` : "remove it, or declare it under `variables`";
      return { file, line, path: name, message: `no document declares this variable; ${advice}` };
    });
}
