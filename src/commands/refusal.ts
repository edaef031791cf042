import type { Ref } from "../model/resource.ts";
import type { Fault } from "../spec/index.ts";

export type RefusalKind = "malformed" | "not-found" | "conflict" | "stale" | "too-large" | "invalid";

/** A request that we will not carry out. Nothing has been stored. */
export class Refusal extends Error {
  override readonly name = "Refusal";
  readonly kind: RefusalKind;
  readonly faults: readonly Fault[];

  constructor(kind: RefusalKind, message: string, faults: readonly Fault[] = []) {
    super(message);
    this.kind = kind;
    this.faults = faults;
  }
}

export function notFound({ kind, name }: Ref): Refusal {
  return new Refusal("not-found", `There is no ${kind} named ${name}.`);
}

export function invalidSpec(faults: readonly Fault[]): Refusal {
  return new Refusal(
    "invalid",
    `The spec has ${faults.length} ${faults.length === 1 ? "fault" : "faults"}. Nothing was stored.`,
    faults,
  );
}

export function invalidField(path: string, message: string): Refusal {
  return new Refusal("invalid", `${path}: ${message}`, [{ path, message }]);
}
