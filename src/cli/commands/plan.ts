import pMap from "p-map";
import { ApiError } from "../../client/errors.ts";
import type { SpecDocument } from "../../files/documents.ts";
import type { Fault } from "../../files/fault.ts";
import { count } from "../../lib/words.ts";
import { type Context, PARALLELISM } from "../context.ts";
import { CliError } from "../errors.ts";
import { type PlanEntry, planLines } from "../format/plan.ts";
import type { VariableOptions } from "../options.ts";
import { loadForStack } from "./validate.ts";

export interface Planned {
  document: SpecDocument;
  entry: PlanEntry;
}

/** The API's objections to one spec, placed in its file. Undefined for an error that is not about the spec. */
export function refusalFaults(document: SpecDocument, error: unknown): Fault[] | undefined {
  if (!(error instanceof ApiError) || ![400, 409, 413, 422].includes(error.status)) return undefined;
  const { errors, detail } = error.problem;
  if (errors.length === 0) return [document.faultAt("", detail)];
  return errors.map(({ path, message }) => document.faultAt(path, message));
}

export async function planFiles(
  context: Context,
  paths: readonly string[],
  options: VariableOptions,
): Promise<Planned[]> {
  const { client } = context;
  async function planOne(document: SpecDocument): Promise<Planned | Fault[]> {
    const { kind, name, file, spec } = document;
    try {
      return { document, entry: { kind, name, file, ...(await client.of(kind).plan(name, spec)) } };
    } catch (error) {
      const faults = refusalFaults(document, error);
      if (!faults) throw error;
      return faults;
    }
  }

  const answers = await pMap(await loadForStack(context, paths, options), planOne, { concurrency: PARALLELISM });
  const faults = answers.flatMap((answer) => (Array.isArray(answer) ? answer : []));
  if (faults.length > 0) throw new CliError(`Found ${count(faults.length, "problem")}. Nothing was changed.`, faults);
  return answers.flatMap((answer) => (Array.isArray(answer) ? [] : [answer]));
}

export async function plan(
  context: Context,
  paths: string[],
  options: VariableOptions & { detailedExitcode?: boolean },
): Promise<number> {
  const entries = (await planFiles(context, paths, options)).map(({ entry }) => entry);
  context.terminal.result(entries, planLines(entries));
  return options.detailedExitcode && entries.some(({ action }) => action !== "none") ? 2 : 0;
}
