import type { SetOptions } from "../../client/collection.ts";
import { ApiError } from "../../client/errors.ts";
import type { PlanResult } from "../../client/plan-many.ts";
import type { SpecDocument } from "../../files/documents.ts";
import type { Fault } from "../../files/fault.ts";
import { count } from "../../lib/words.ts";
import { NAME_PATTERN } from "../../spec/index.ts";
import type { Context } from "../context.ts";
import { CliError } from "../errors.ts";
import { failureMarkdown, planMarkdown } from "../format/markdown.ts";
import { differs, type PlanEntry, planLines } from "../format/plan.ts";
import type { VariableOptions } from "../options.ts";
import { membersWithNoFile } from "../sets/members.ts";
import { planSharingImages } from "../shared-images.ts";
import { loadForStack } from "./validate.ts";

export interface Planned {
  document: SpecDocument;
  entry: PlanEntry;
}

export interface PlanOptions extends SetOptions, VariableOptions {
  prune?: boolean;
  message?: string;
}

interface WholePlan {
  planned: Planned[];
  /** The members of the set that have no file. */
  unfiled: PlanEntry[];
  /** Of both, in that order. */
  entries: PlanEntry[];
}

/** The API's objections to one spec, placed in its file. Undefined for an error that is not about the spec. */
export function refusalFaults(document: SpecDocument, error: unknown): Fault[] | undefined {
  if (!(error instanceof ApiError) || ![400, 409, 413, 422].includes(error.status)) return undefined;
  return faultsOf(document, error);
}

function faultsOf(document: SpecDocument, { problem: { errors, detail } }: ApiError): Fault[] {
  if (errors.length === 0) return [document.faultAt("", detail)];
  return errors.map(({ path, message }) => document.faultAt(path, message));
}

async function planFiles(context: Context, paths: readonly string[], options: PlanOptions): Promise<Planned[]> {
  const documents = await loadForStack(context, paths, options);
  const results = await planSharingImages(context.client, documents, options);
  const answers = documents.map((document): Planned | Fault[] => {
    const { kind, name, file } = document;
    const result = results.get(document) as PlanResult;
    if (result instanceof ApiError) return faultsOf(document, result);
    return { document, entry: { kind, name, file, ...result } };
  });
  const faults = answers.flatMap((answer) => (Array.isArray(answer) ? answer : []));
  if (faults.length > 0) throw new CliError(`Found ${count(faults.length, "problem")}. Nothing was changed.`, faults);
  return answers.flatMap((answer) => (Array.isArray(answer) ? [] : [answer]));
}

function checkSetOptions({ set, fromSet, prune }: PlanOptions): void {
  if (prune && set === undefined) throw new CliError("--prune needs --set, to say what may be deleted.");
  const bad = [set, fromSet].find((name) => name !== undefined && !NAME_PATTERN.test(name));
  if (bad === undefined) return;
  throw new CliError(
    `"${bad}" is not a set's name. Give 1 to 63 letters, digits, - and _, starting with a letter or digit.`,
  );
}

/** An older stack ignores what it does not know, and would drop the set or the message in silence. */
function checkStackKnowsSets(planned: readonly Planned[], { set, fromSet, message }: PlanOptions): void {
  if ((set ?? fromSet ?? message) === undefined || planned.every(({ entry }) => entry.set)) return;
  throw new CliError("The stack is too old for --set and --message. Run `spotkeeper deploy`. Nothing was changed.");
}

/** It throws unless there are files and all are valid, so a member never looks unwanted because of a bad file. */
export async function planAll(context: Context, paths: readonly string[], options: PlanOptions): Promise<WholePlan> {
  const { set, prune = false } = options;
  checkSetOptions(options);
  const planned = await planFiles(context, paths, options);
  checkStackKnowsSets(planned, options);
  const filed = planned.map(({ entry }) => entry);
  const unfiled = set === undefined ? [] : await membersWithNoFile(context, set, filed, prune);
  return { planned, unfiled, entries: [...filed, ...unfiled] };
}

export async function plan(
  context: Context,
  paths: string[],
  options: PlanOptions & { detailedExitcode?: boolean; format?: "text" | "markdown" },
): Promise<number> {
  const { terminal } = context;
  const isMarkdown = options.format === "markdown";
  if (isMarkdown && terminal.json) throw new CliError("Choose one of --json and --format markdown.");
  const { entries } = await planAll(context, paths, options).catch((error: unknown) => {
    if (isMarkdown) terminal.print(failureMarkdown(error));
    throw error;
  });
  const describe = isMarkdown ? planMarkdown : planLines;
  terminal.result(entries, terminal.json ? [] : describe(entries));
  return options.detailedExitcode && entries.some(differs) ? 2 : 0;
}
