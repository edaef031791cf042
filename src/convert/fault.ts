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

/** A `--var` flag that survives being pasted into a shell. */
export function varFlag(name: string): string {
  return /^[\w.:-]+$/.test(name) ? `--var ${name}=...` : `--var '${name.replaceAll("'", "'\\''")}=...'`;
}
