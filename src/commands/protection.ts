// What `prevent_destroy` refuses. Only requests are refused: an instance that is lost or broken is still replaced.
import type { Decision } from "../core/decide.ts";
import type { Ref } from "../model/resource.ts";
import type { Spec } from "../spec/index.ts";
import { Refusal } from "./refusal.ts";

const HOW_TO_UNPROTECT = "To go ahead, take prevent_destroy out of its spec and apply that first.";

export function whyNotDeleted({ kind, name }: Ref, desired: Spec): string | undefined {
  if (!desired.prevent_destroy) return undefined;
  return `The ${kind} ${name} has prevent_destroy, so it is not deleted. ${HOW_TO_UNPROTECT}`;
}

export function checkMayDelete(ref: Ref, desired: Spec): void {
  const why = whyNotDeleted(ref, desired);
  if (why) throw new Refusal("conflict", why);
}

/** A fleet outlives its instances, so only a single instance is protected from being replaced. */
export function checkMayReplace({ kind, name }: Ref, specs: readonly Spec[], { action, edit, edits }: Decision): void {
  const isProtected = kind === "instance" && specs.some((spec) => spec.prevent_destroy);
  if (!isProtected || action !== "replace" || edit !== "replace") return;
  const paths = edits.filter((change) => change.forces_replacement).map(({ path }) => path);
  const cause = paths.length > 0 ? `changing ${paths.join(", ")}` : "a taint";
  const message = `The instance ${name} has prevent_destroy, and ${cause} would replace it. ${HOW_TO_UNPROTECT}`;
  throw new Refusal("conflict", message, [{ path: "prevent_destroy", message }]);
}
