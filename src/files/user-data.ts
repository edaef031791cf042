import { stat } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { MAX_USER_DATA_BYTES } from "../spec/codecs/user-data.ts";
import { isFields, join, members } from "../spec/values.ts";
import { identityOf } from "./discover.ts";
import type { SpecDocument } from "./documents.ts";
import type { Fault } from "./fault.ts";
import { asFileError, FileError, readBytes } from "./text.ts";

const isGiven = (value: unknown): boolean => value != null && value !== "";

/** The blocks that say what an instance is made from, each with its path. */
export function launchBlocks({ kind, spec }: SpecDocument): [block: unknown, path: string][] {
  if (kind === "instance") return [[spec, ""]];
  const templates = members(spec.launch_template_config, "launch_template_config").flatMap(([config, path]) =>
    isFields(config) ? members(config.launch_template, join(path, "launch_template")) : [],
  );
  return [...members(spec.launch_specification, "launch_specification"), ...templates];
}

/** Reads the `user_data_file`s of one run, each once. */
export class UserDataFiles {
  /** Every file that was asked for, so that a directory's scripts are not taken for spec files. */
  readonly identities = new Set<string>();
  readonly #base64 = new Map<string, Promise<string>>();

  /** Replaces each `user_data_file` in the document with its exact bytes, as `user_data_base64`. */
  async inline(document: SpecDocument): Promise<Fault[]> {
    const faults: Fault[] = [];
    for (const [block, path] of launchBlocks(document)) {
      if (!isFields(block) || !("user_data_file" in block)) continue;
      const problem = await this.#inlineBlock(block, dirname(document.file));
      if (problem) faults.push(document.faultAt(join(path, "user_data_file"), problem));
      delete block.user_data_file;
    }
    return faults;
  }

  async #inlineBlock(block: Record<string, unknown>, directory: string): Promise<string | undefined> {
    const written = block.user_data_file;
    if (!isGiven(written)) return undefined;
    // Never echoed: what is written here by mistake is the script itself.
    if (typeof written !== "string" || /^#!|[\n\0]/.test(written) || written.length > 255) {
      return "must be the path of a file; a script itself goes in user_data";
    }
    const rival = ["user_data", "user_data_base64"].find((key) => isGiven(block[key]));
    if (rival) return `cannot be set together with ${rival}; keep one`;

    const file = resolve(directory, written);
    if (!this.#base64.has(file)) this.#base64.set(file, this.#read(file));
    try {
      block.user_data_base64 = await this.#base64.get(file);
      return undefined;
    } catch (error) {
      return asFileError(file, error).message;
    }
  }

  async #read(file: string): Promise<string> {
    this.identities.add(await identityOf(file));
    // Opening a pipe would wait for ever.
    if (!(await stat(file)).isFile()) throw new FileError(file, "this is not a regular file");
    return (await readBytes(file, MAX_USER_DATA_BYTES)).toString("base64");
  }
}
