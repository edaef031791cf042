import { readdir, realpath, stat } from "node:fs/promises";
import { join } from "node:path";
import type { Fault } from "./fault.ts";
import { isVarFileName } from "./foreign.ts";
import { asFileError } from "./text.ts";

export const STDIN = "-";
const SPEC_FILE = /^[^.].*\.(ya?ml|json)$/is;

export interface Source {
  file: string;
  /** The same for every path to one file. */
  identity: string;
  /** Found in a directory rather than named. */
  found: boolean;
}

export interface Discovery {
  sources: Source[];
  faults: Fault[];
  warnings: string[];
}

/** A broken link or a pipe has no real path; reading it will say what is wrong, if anything. */
export function identityOf(file: string): Promise<string> {
  return realpath(file).catch(() => file);
}

/** One level only, as in Terraform: `apply .` must not reach into every environment's folder. */
async function listDirectory(directory: string, warnings: string[]): Promise<string[]> {
  const entries = await readdir(directory, { withFileTypes: true });
  for (const entry of entries.filter((each) => each.isDirectory() && !/^(\.|node_modules$)/.test(each.name))) {
    const inner = join(directory, entry.name);
    const names = await readdir(inner).catch(() => undefined);
    if (names?.some((name) => SPEC_FILE.test(name) && !isVarFileName(name)) ?? true) {
      warnings.push(`The subdirectory ${inner} was not read. Name it too if it holds spec files.`);
    }
  }
  return entries
    .filter((entry) => (entry.isFile() || entry.isSymbolicLink()) && SPEC_FILE.test(entry.name))
    .map((entry) => join(directory, entry.name))
    .sort();
}

/** The files that the given paths stand for, each once. */
export async function discover(paths: readonly string[]): Promise<Discovery> {
  const sources = new Map<string, Source>();
  const faults: Fault[] = [];
  const warnings: string[] = [];
  for (const path of paths) {
    try {
      const found = path !== STDIN && (await stat(path)).isDirectory();
      const files = found ? await listDirectory(path, warnings) : [path];
      if (files.length === 0) {
        const message = "this directory has no .yaml, .yml or .json file; `spotkeeper convert` reads Terraform files";
        faults.push({ file: path, message });
      }
      for (const file of files) {
        const identity = await identityOf(file);
        if (sources.get(identity)?.found !== false) sources.set(identity, { file, identity, found });
      }
    } catch (error) {
      faults.push({ file: path, message: asFileError(path, error).reason });
    }
  }
  return { sources: [...sources.values()], faults, warnings };
}
