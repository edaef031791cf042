import { convertFiles } from "../../convert/index.ts";
import { formatFault } from "../../files/fault.ts";
import { count } from "../../lib/words.ts";
import type { Context } from "../context.ts";
import { CliError } from "../errors.ts";
import { type VariableOptions, variableSources } from "../options.ts";
import { printSpecFiles, saveSpecFiles } from "../spec-output.ts";

export interface ConvertOptions extends VariableOptions {
  name?: string;
  out?: string;
  force?: boolean;
}

export async function convert({ terminal }: Context, paths: string[], options: ConvertOptions): Promise<number> {
  const { resources, problems, notes } = await convertFiles(paths, {
    ...variableSources(options),
    name: options.name,
    stdin: terminal.io.stdin,
  });
  if (resources.length === 0 && problems.length === 0)
    throw new CliError("Nothing was written: everything that was found is skipped.", notes);
  terminal.tell(notes.map((note) => `note: ${formatFault(note)}`));
  // Part of a conversion, piped into `apply`, would look like all of it.
  if (problems.length > 0)
    throw new CliError(`Found ${count(problems.length, "problem")}. Nothing was written.`, problems);

  const files = resources.map(({ kind, name, spec }) => ({ kind, name, spec }));
  if (options.out === undefined) {
    printSpecFiles(terminal, files);
  } else {
    const written = await saveSpecFiles(options.out, files, options.force ?? false);
    terminal.result(
      files,
      written.map((path) => `Wrote ${path}`),
    );
  }
  return 0;
}
