/** The stack cannot start for a reason the user can fix. The message says how. */
export class LocalStackError extends Error {
  override name = "LocalStackError";
}

/** A refusal by one of the emulated services, named as AWS names it. */
export class ServiceError extends Error {
  constructor(name: string, message: string) {
    super(message);
    this.name = name;
  }
}

export function asError(thrown: unknown): Error {
  return thrown instanceof Error ? thrown : new Error(String(thrown));
}
