import type { Readable } from "node:stream";
import pMap from "p-map";
import { parseSpec } from "../spec/index.ts";
import { whyTooLarge } from "../spec/size.ts";
import { discover, type Source, STDIN } from "./discover.ts";
import { type Parsed, parseDocuments, type SpecDocument } from "./documents.ts";
import type { Fault } from "./fault.ts";
import { decodeText, FileError, readStream, readText } from "./text.ts";
import { UserDataFiles } from "./user-data.ts";

const OPEN_FILES = 16;

export interface Loaded {
  /** With user data inline. Valid only if there are no faults. */
  documents: SpecDocument[];
  faults: Fault[];
  warnings: string[];
}

async function parseSource({ file }: Source, stdin: Readable): Promise<Parsed> {
  try {
    if (file !== STDIN) return parseDocuments(file, await readText(file));
    return parseDocuments("<stdin>", decodeText("<stdin>", await readStream("<stdin>", stdin)));
  } catch (error) {
    if (!(error instanceof FileError)) throw error;
    return { documents: [], faults: [{ file: error.file, line: error.line, message: error.reason }] };
  }
}

function specFaults(document: SpecDocument): Fault[] {
  const parsed = parseSpec(document.kind, document.spec);
  if (!parsed.ok) return parsed.faults.map(({ path, message }) => document.faultAt(path, message));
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

function byPlace(a: Fault, b: Fault): number {
  return a.file === b.file ? (a.line ?? 0) - (b.line ?? 0) : a.file < b.file ? -1 : 1;
}

/** Reads and validates files, directories and `-`, and gathers every fault of every one. */
export async function loadSpecFiles(paths: readonly string[], stdin: Readable): Promise<Loaded> {
  const { sources, faults: missing, warnings } = await discover(paths);
  const scripts = new UserDataFiles();

  async function load(source: Source): Promise<Source & Parsed> {
    const parsed = await parseSource(source, stdin);
    const found = [parsed.faults];
    for (const document of parsed.documents) found.push(await scripts.inline(document), specFaults(document));
    return { ...source, ...parsed, faults: found.flat() };
  }

  const files = (await pMap(sources, load, { concurrency: OPEN_FILES })).filter(
    ({ found, bystander, identity }) => !(found && (bystander || scripts.identities.has(identity))),
  );
  const documents = files.flatMap((file) => file.documents);
  const faults = [...missing, ...files.flatMap((file) => file.faults), ...duplicateFaults(documents)];
  if (documents.length + faults.length === 0) {
    faults.push(...paths.map((file) => ({ file, message: "this directory has no spec file" })));
  }
  return { documents, faults: faults.sort(byPlace), warnings };
}
