import { readdir, stat } from "node:fs/promises";
import { basename, dirname, extname, join, resolve } from "node:path";
import { STDIN } from "../files/discover.ts";
import { asFileError, decodeText, FileError, readStream, readText } from "../files/text.ts";
import { readDocument } from "./detect.ts";
import { parseJson, parseYaml } from "./documents.ts";
import type { Job } from "./draft.ts";
import { Fault, problemOf } from "./fault.ts";
import { Budget } from "./limits.ts";
import { readDescribedScaling } from "./scaling/described.ts";
import { readConfiguration } from "./terraform/configuration.ts";
import { Module, type ModuleFile, parseModuleFile } from "./terraform/module.ts";
import { get } from "./tree.ts";
import type { ConvertOptions, Problem } from "./types.ts";
import { parseValuesFile } from "./value-files.ts";
import type { FileValue } from "./vars.ts";

/** State files and plans describe a whole account's resources, so they get more room than other files. */
const MAX_DOCUMENT_BYTES = 32 * 1024 * 1024;
const TERRAFORM = /\.(tf|tofu)(\.json)?$/i;
const VALUES = /\.tfvars(\.json)?$/i;
const DOCUMENT = /\.(json|ya?ml|template|tfstate)$/i;
const MENTIONS_FLEET =
  /SpotFleet|spot-fleet-request\/|IamFleetRole|aws_spot_(fleet|instance)_request|instance_market_options/;
const PIPED = "<stdin>";
const FORMATS =
  "a Spot Fleet request or describe output, a CloudFormation template, or Terraform files, plans or state";

/** The Terraform files asked for in one directory. Text is kept for one that may be a pipe. */
interface Selection {
  directory: string;
  files: Map<string, { file: string; text?: string }>;
}

function fileProblem(error: unknown, file: string): Problem {
  // The engine's own limits, on lists and on the stack, are the last line of defence.
  if (error instanceof RangeError) return { file, line: 1, message: "This is too large to convert. Split it up." };
  if (!(error instanceof FileError)) return problemOf(error, { file, line: 1 });
  return { file, line: error.line ?? 1, message: `Cannot read the file: ${error.reason}.` };
}

async function filesIn(directory: string): Promise<string[]> {
  const entries = await readdir(directory, { withFileTypes: true }).catch((error) =>
    Promise.reject(asFileError(directory, error)),
  );
  const files = entries.filter((entry) => (entry.isFile() || entry.isSymbolicLink()) && !/^[.#]/.test(entry.name));
  return files.map(({ name }) => join(directory, name)).sort();
}

export async function readInputs(
  paths: string[],
  { stdin, varFiles = [] }: Pick<ConvertOptions, "stdin" | "varFiles">,
  job: Job,
): Promise<void> {
  const selections = new Map<string, Selection>();
  const seen = new Set<string>();
  const valueFiles = [...paths.filter((path) => VALUES.test(path)), ...varFiles];

  function select(file: string, text?: string): void {
    const directory = dirname(file);
    const selection = selections.get(resolve(directory)) ?? { directory, files: new Map() };
    selections.set(resolve(directory), selection);
    selection.files.set(resolve(file), { file, text });
  }

  async function readFile(file: string, named: boolean): Promise<void> {
    if (seen.has(resolve(file))) return;
    seen.add(resolve(file));
    if (TERRAFORM.test(file)) return select(file);
    const text = await readText(file, MAX_DOCUMENT_BYTES);
    if (named || MENTIONS_FLEET.test(text)) readContent(file, text, named);
  }

  function readContent(file: string, text: string, named: boolean): void {
    if (text.trim() === "") throw new Fault("The file is empty. Check the command that wrote it.");
    const json = /^\s*[[{/]/.test(text) && !/\.ya?ml$/i.test(file);
    if (!/^\s*[[{]/.test(text) && /^resource[ \t]+"?aws_/m.test(text)) return void select(file, text);
    const document = json ? parseJson(text, file) : parseYaml(text, file, new Budget());
    if (get(document, "resource")) return void select(file, json || file === PIPED ? text : undefined);
    if (readDocument(document, basename(file, extname(file)), job)) return;
    const message = get(document, "spec")
      ? "This is already a spec file."
      : `This is in no format that convert reads. Give it ${FORMATS}.`;
    if (named) throw new Fault(message);
    job.notes.push({ file, message: `Skipped. ${message}` });
  }

  async function readDirectory(directory: string): Promise<void> {
    const files = await filesIn(directory);
    const isModule = files.some((file) => TERRAFORM.test(file));
    for (const file of files.filter((name) => (TERRAFORM.test(name) || DOCUMENT.test(name)) && !VALUES.test(name))) {
      // A state or a plan beside the files would give each fleet twice.
      if (isModule && !TERRAFORM.test(file))
        job.notes.push({
          file,
          message: "Skipped: the directory is a Terraform module. Name this file to convert it.",
        });
      else await guarded(file, () => readFile(file, false));
    }
  }

  async function guarded(file: string, work: () => Promise<void>): Promise<void> {
    try {
      await work();
    } catch (error) {
      job.problems.push(fileProblem(error, file));
    }
  }

  for (const file of valueFiles)
    await guarded(file, async () => job.vars.addFile(file, parseValuesFile(file, await readText(file))));
  // Without these values, each name in them would be reported as missing too.
  if (job.problems.length > 0) return;

  for (const path of new Set(paths.filter((path) => !VALUES.test(path)))) {
    if (path === STDIN && stdin) {
      await guarded(PIPED, async () => {
        readContent(PIPED, decodeText(PIPED, await readStream(PIPED, stdin, MAX_DOCUMENT_BYTES)), true);
      });
      continue;
    }
    await guarded(path, async () => {
      const stats = await stat(path).catch((error) => Promise.reject(asFileError(path, error)));
      if (stats.isDirectory()) await readDirectory(path);
      else if (/\.tfplan$|(^|\/)tfplan$/.test(path))
        throw new Fault('A saved plan is binary. Convert the output of "terraform show -json".');
      else await readFile(path, true);
    });
  }
  if (job.cli.scaling.length > 0) await guarded(paths[0] ?? "", async () => readDescribedScaling(job));
  for (const selection of selections.values())
    await guarded(selection.directory, () => readModule(selection, valueFiles, job));
}

/** Terraform reads a whole directory, so a named file's neighbours supply its variables, locals, default tags and scaling. */
async function readModule({ directory, files: wanted }: Selection, valueFiles: string[], job: Job): Promise<void> {
  const inModule = [...wanted.keys()].some((file) => TERRAFORM.test(file));
  const neighbours = inModule ? await filesIn(directory) : [];
  const others = neighbours.filter((file) => TERRAFORM.test(file) && !wanted.has(resolve(file)));
  const problems: Problem[] = [];
  const files: ModuleFile[] = [];
  for (const { file, text } of [...wanted.values(), ...others.map((file) => ({ file, text: undefined }))]) {
    const named = wanted.has(resolve(file));
    try {
      files.push({ file, wanted: named, body: parseModuleFile(file, text ?? (await readText(file))) });
    } catch (error) {
      const problem = fileProblem(error, file);
      if (named) problems.push(problem);
      else
        job.notes.push({
          ...problem,
          message: `${problem.message} Its variables, locals, default tags and scaling were not used.`,
        });
    }
  }

  const automatic = [/^terraform\.tfvars(\.json)?$/, /\.auto\.tfvars(\.json)?$/].flatMap((pattern) =>
    neighbours.filter((file) => pattern.test(basename(file))),
  );
  const values = new Map<string, FileValue>();
  for (const file of automatic) {
    try {
      for (const [name, value] of parseValuesFile(file, await readText(file))) values.set(name, value);
    } catch (error) {
      problems.push(fileProblem(error, file));
    }
  }
  for (const file of neighbours.filter(
    (file) => valueFiles.length === 0 && VALUES.test(file) && !automatic.includes(file),
  )) {
    job.notes.push({ file, message: "These values were not used. To use them, pass the file with --var-file." });
  }
  job.problems.push(...problems);
  if (problems.length === 0) readConfiguration(new Module(directory, files, values), job);
}
