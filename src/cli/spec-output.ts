import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Resource } from "../api/model.ts";
import { messageOf } from "../client/errors.ts";
import { type SpecFile, toYaml } from "../files/write.ts";
import { compactSpec, parseSpec } from "../spec/index.ts";
import type { Context } from "./context.ts";
import { CliError } from "./errors.ts";
import { withScripts } from "./scripts.ts";
import type { Terminal } from "./terminal.ts";

export async function toSpecFile(context: Context, resource: Resource): Promise<SpecFile> {
  const { kind, name, spec } = await withScripts(context, resource);
  // A newer stack may know fields that this CLI does not, and compacting would drop them.
  return { kind, name, spec: parseSpec(kind, spec).ok ? compactSpec(spec) : spec };
}

export function printSpecFiles(terminal: Terminal, files: SpecFile | SpecFile[]): void {
  if (terminal.json) terminal.result(files, []);
  else terminal.io.stdout.write(toYaml([files].flat()));
}

/** One file a resource. Unless forced, nothing is written if any file there holds something else. */
export async function saveSpecFiles(directory: string, files: readonly SpecFile[], force: boolean): Promise<string[]> {
  const outputs = files.map((file) => ({
    path: join(directory, `${file.name}${file.kind === "fleet" ? "" : `.${file.kind}`}.yaml`),
    text: toYaml([file]),
  }));
  const taken: string[] = [];
  try {
    await mkdir(directory, { recursive: true });
    for (const { path, text } of force ? [] : outputs) {
      const present = await readFile(path, "utf8").catch((error: NodeJS.ErrnoException) => {
        if (error.code !== "ENOENT") throw error;
      });
      if (present !== undefined && present !== text) taken.push(path);
    }
    for (const { path, text } of taken.length > 0 ? [] : outputs) await writeFile(path, text);
  } catch (error) {
    throw new CliError(`Cannot write to ${directory}: ${messageOf(error)}`);
  }
  if (taken.length === 0) return outputs.map(({ path }) => path);
  const faults = taken.map((file) => ({ file, message: "exists, with other content" }));
  throw new CliError("Nothing was written. Choose another directory, or pass --force to overwrite.", faults);
}
