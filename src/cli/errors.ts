import { ApiError, messageOf } from "../client/errors.ts";
import { type Fault, formatFault } from "../files/fault.ts";
import { type Line, styled, type Terminal } from "./terminal.ts";

const MAX_SHOWN = 200;

/** A refusal with a message for the user, and the faults behind it. */
export class CliError extends Error {
  override readonly name = "CliError";
  readonly faults: Failure["errors"];

  constructor(message: string, faults: Failure["errors"] = []) {
    super(message);
    this.faults = faults;
  }
}

export interface Failure {
  error: string;
  /** The HTTP status, if the API refused. */
  status?: number;
  errors: readonly (Omit<Fault, "file"> & { file?: string })[];
}

export function failureOf(error: unknown): Failure {
  if (error instanceof ApiError) return { error: error.message, status: error.status, errors: error.problem.errors };
  return { error: messageOf(error), errors: error instanceof CliError ? error.faults : [] };
}

export function failureLines({ error, errors }: Failure): Line[] {
  // The API repeats a lone fault as the detail.
  const shown = errors
    .filter(({ file, message }) => file !== undefined || !error.endsWith(message))
    .slice(0, MAX_SHOWN)
    .map(({ file, ...fault }) =>
      file === undefined ? [fault.path, fault.message].filter(Boolean).join(": ") : formatFault({ file, ...fault }),
    );
  if (errors.length > MAX_SHOWN) shown.push(`... and ${errors.length - MAX_SHOWN} more; --json lists them all.`);
  return [...shown, [styled("red", "error: "), error]];
}

export function reportError(terminal: Terminal, error: unknown): void {
  const failure = failureOf(error);
  terminal.tell(failureLines(failure));
  terminal.result(failure, []);
  if (terminal.io.env.SPOTKEEPER_DEBUG && error instanceof Error) terminal.tell(error.stack?.split("\n") ?? []);
}
