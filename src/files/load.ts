import type { Readable } from "node:stream";
import pMap from "p-map";
import { parseSpec } from "../spec/index.ts";
import { whyTooLarge } from "../spec/size.ts";
import { discover, identityOf, type Source, STDIN } from "./discover.ts";
import { type Parsed, parseDocuments, type SpecDocument } from "./documents.ts";
import { type Fault, formatFault } from "./fault.ts";
import { readInput } from "./input.ts";
import { FileError } from "./text.ts";
import { UserDataFiles } from "./user-data.ts";
import { type Assignment, readAssignments, undeclaredFaults, type VariableSources } from "./var-files.ts";

const OPEN_FILES = 16;

export interface Loaded {
  /** With user data inline. Valid only if there are no faults. */
  documents: SpecDocument[];
  faults: Fault[];
  warnings: string[];
}

async function parseSource(source: Source, stdin: Readable, given: ReadonlyMap<string, Assignment>): Promise<Parsed> {
  try {
    const { file, text } = await readInput(source.file, stdin);
    return parseDocuments(file, text, given);
  } catch (error) {
    if (!(error instanceof FileError)) throw error;
    return { documents: [], faults: [error.fault] };
  }
}

/** Also notes the parameters of a valid spec. */
function specFaults(document: SpecDocument): Fault[] {
  const parsed = parseSpec(document.kind, document.spec);
  if (!parsed.ok) return parsed.faults.map(({ path, message }) => document.faultAt(path, message));
  if (parsed.parameters.size > 0) document.parameters = [...parsed.parameters.keys()];
  const why = whyTooLarge(parsed.spec);
  return why ? [document.faultAt("", why)] : [];
}

function duplicateFaults(documents: readonly SpecDocument[]): Fault[] {
  const firsts = new Map<string, SpecDocument>();
  return documents.flatMap((document) => {
    const { kind, name, file, line } = document;
    const first = firsts.get(`${kind}/${name}`);
    if (!first && name !== "") firsts.set(`${kind}/${name}`, document);
    if (!first) return [];
    return [{ file, line, path: "name", message: `${kind} "${name}" is also defined at ${first.file}:${first.line}` }];
  });
}

/** Each variable that lacks a value, once, and each value that lacks a variable. */
function variableFaults(files: readonly Parsed[], assignments: readonly Assignment[], areAllRead: boolean): Fault[] {
  const missing = new Map(files.flatMap(({ variables }) => [...(variables?.missing ?? [])]).reverse());
  const declared = new Set(files.flatMap(({ variables }) => [...(variables?.declared ?? [])]));
  return [...missing.values(), ...(areAllRead ? undeclaredFaults(assignments, declared) : [])];
}

function byPlace(a: Fault, b: Fault): number {
  return a.file === b.file ? (a.line ?? 0) - (b.line ?? 0) : a.file < b.file ? -1 : 1;
}

/** Reads and validates files, directories and `-`, and gathers every fault of every one. */
export async function loadSpecFiles(
  paths: readonly string[],
  stdin: Readable,
  values: VariableSources = {},
): Promise<Loaded> {
  const { varFiles = [] } = values;
  if (varFiles.filter((path) => path === STDIN).length + Number(paths.includes(STDIN)) > 1) {
    return { documents: [], faults: [{ file: "<stdin>", message: "only one file can be `-`" }], warnings: [] };
  }
  const { assignments, faults: unreadable } = await readAssignments(values, stdin);
  // Without those values, every variable would be reported as missing too.
  if (unreadable.length > 0) return { documents: [], faults: unreadable, warnings: [] };
  const given = new Map(assignments.map((assignment) => [assignment.name, assignment]));
  const varIdentities = new Set(await Promise.all(varFiles.map(identityOf)));
  const { sources, faults: missing, warnings } = await discover(paths);
  const scripts = new UserDataFiles();

  async function load(source: Source): Promise<Source & Parsed> {
    const parsed = await parseSource(source, stdin, given);
    const found = [parsed.faults];
    for (const document of parsed.documents) found.push(await scripts.inline(document), specFaults(document));
    return { ...source, ...parsed, faults: found.flat() };
  }

  const files = (await pMap(sources, load, { concurrency: OPEN_FILES })).filter(
    ({ found, bystander, identity }) =>
      !(found && (bystander || scripts.identities.has(identity) || varIdentities.has(identity))),
  );
  const documents = files.flatMap((file) => file.documents);
  const ofFiles = [...missing, ...files.flatMap((file) => file.faults), ...duplicateFaults(documents)];
  // A file with a fault may declare more than could be read.
  const faults = [...ofFiles, ...variableFaults(files, assignments, ofFiles.length === 0)];
  const leftAlone = files.flatMap(({ variables }) => variables?.warnings.map(formatFault) ?? []);
  if (documents.length + faults.length === 0) {
    faults.push(...paths.map((file) => ({ file, message: "this directory has no spec file" })));
  }
  return { documents, faults: faults.sort(byPlace), warnings: [...warnings, ...leftAlone] };
}
