import { keyOf } from "../../client/waiting.ts";
import type { SpecDocument } from "../../files/documents.ts";
import { guardFaults } from "../../files/guards.ts";
import { loadSpecFiles } from "../../files/load.ts";
import { count } from "../../lib/words.ts";
import type { Context } from "../context.ts";
import { CliError } from "../errors.ts";
import { type VariableOptions, variableSources } from "../options.ts";
import { styled, type Terminal } from "../terminal.ts";

/** Every document of every file, or an error with every fault. */
async function loadValid(
  terminal: Terminal,
  paths: readonly string[],
  options: VariableOptions,
): Promise<SpecDocument[]> {
  const { documents, faults, warnings } = await loadSpecFiles(paths, terminal.io.stdin, variableSources(options));
  for (const warning of warnings) terminal.warn(warning);
  if (faults.length > 0) throw new CliError(`Found ${count(faults.length, "problem")}. Nothing was sent.`, faults);
  return documents;
}

/** The same, once their `account` and `region` are known to be the stack's. */
export async function loadForStack(
  { terminal, client }: Context,
  paths: readonly string[],
  options: VariableOptions,
): Promise<SpecDocument[]> {
  const documents = await loadValid(terminal, paths, options);
  const isGuarded = documents.some(({ guards }) => guards.length > 0);
  const faults = isGuarded ? guardFaults(documents, (await client.status()).place) : [];
  if (faults.length > 0) throw new CliError(`Found ${count(faults.length, "problem")}. Nothing was changed.`, faults);
  return documents;
}

export async function validate({ terminal }: Context, paths: string[], options: VariableOptions): Promise<number> {
  const documents = await loadValid(terminal, paths, options);
  terminal.result(
    documents.map(({ kind, name, file, line }) => ({ kind, name, file, line })),
    documents.map((each) => [`${keyOf(each)} (${each.file}): `, styled("green", "valid")]),
  );
  return 0;
}
