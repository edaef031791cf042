import { keyOf } from "../../client/waiting.ts";
import type { SpecDocument } from "../../files/documents.ts";
import { loadSpecFiles } from "../../files/load.ts";
import { count } from "../../lib/words.ts";
import type { Context } from "../context.ts";
import { CliError } from "../errors.ts";
import { styled, type Terminal } from "../terminal.ts";

/** Every document of every file, or an error with every fault. */
export async function loadValid(terminal: Terminal, paths: readonly string[]): Promise<SpecDocument[]> {
  const { documents, faults, warnings } = await loadSpecFiles(paths, terminal.io.stdin);
  for (const warning of warnings) terminal.warn(warning);
  if (faults.length > 0) throw new CliError(`Found ${count(faults.length, "problem")}. Nothing was sent.`, faults);
  return documents;
}

export async function validate({ terminal }: Context, paths: string[]): Promise<number> {
  const documents = await loadValid(terminal, paths);
  terminal.result(
    documents.map(({ kind, name, file, line }) => ({ kind, name, file, line })),
    documents.map((each) => [`${keyOf(each)} (${each.file}): `, styled("green", "valid")]),
  );
  return 0;
}
