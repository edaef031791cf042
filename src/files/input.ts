import type { Readable } from "node:stream";
import { STDIN } from "./discover.ts";
import { decodeText, readStream, readText } from "./text.ts";

/** The text of a file or of `-`, with the name that faults give it. */
export async function readInput(path: string, stdin: Readable): Promise<{ file: string; text: string }> {
  if (path !== STDIN) return { file: path, text: await readText(path) };
  const file = "<stdin>";
  return { file, text: decodeText(file, await readStream(file, stdin)) };
}
