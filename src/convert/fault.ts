import type { Place, Problem } from "./types.ts";

/** Something wrong with the input. Its message never quotes a value, which could be user data. */
export class Fault extends Error {
  override name = "Fault";
  place: Place | undefined;

  constructor(message: string, place?: Place) {
    super(message);
    this.place = place && { file: place.file, line: place.line };
  }
}

/** A fault that `try` and `can` must not absorb: a limit, a cycle, or a feature the converter lacks. */
export class HardFault extends Fault {
  override name = "HardFault";
}

/** Rethrows anything that is not the input's fault. */
export function problemOf(error: unknown, fallback: Place, path?: string): Problem {
  if (!(error instanceof Fault)) throw error;
  return problemAt(error.place ?? fallback, error.message, path);
}

export function problemAt({ file, line }: Place, message: string, path?: string): Problem {
  return path ? { file, line, path, message } : { file, line, message };
}

const PASTED: [RegExp, string][] = [
  [/^[ \t]*```/, "a Markdown fence"],
  [/[“”‘’]/, "a curly quote"],
  [/[\u00a0\u200b\u202f]/, "a non-breaking or invisible space"],
  [/^(<{7}|>{7}) /, "a merge conflict marker"],
];

/** Names what copying from a page left at or beside a line that does not parse. */
export function pasteHint(text: string, line: number): string | undefined {
  const lines = text.split("\n");
  for (const at of [line, line + 1, line - 1]) {
    const found = PASTED.find(([pattern]) => pattern.test(lines[at - 1] ?? ""));
    if (found) return `Line ${at} holds ${found[1]}; remove or retype it.`;
  }
  return undefined;
}

/** The name in the first `--var` flag that a message asks for. */
export function flagAskedFor(message: string): string | undefined {
  return /--var '?(.{1,1000}?)=\.\.\./.exec(message)?.[1];
}

/** A `--var` flag that survives being pasted into a shell. */
export function varFlag(name: string): string {
  return /^[\w.:-]+$/.test(name) ? `--var ${name}=...` : `--var '${name.replaceAll("'", "'\\''")}=...'`;
}
