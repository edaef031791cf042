// Which set a resource belongs to. A set is a name that a repository applies its files under, and prunes by.
import { note, type Ref, type Resource } from "../model/resource.ts";
import { Refusal } from "./refusal.ts";

export interface SetRequest {
  set?: string;
  /** A set that the resource may be taken out of. */
  fromSet?: string;
}

/** A submission that names no set, such as an edit in the dashboard, leaves a member where it is. */
export function setAfter(
  { kind, name }: Ref,
  current: string | undefined,
  { set, fromSet }: SetRequest,
): string | undefined {
  if (current === undefined || current === fromSet) return set;
  if (set === undefined || set === current) return current;
  throw new Refusal(
    "conflict",
    `The ${kind} ${name} belongs to the set ${current}, not ${set}. Choose another name, or move it with --from-set ${current} (from_set in the API).`,
  );
}

export function membershipNotes(from: string | undefined, to: string | undefined, asked: SetRequest): string[] {
  if (to === undefined || to !== from || asked.set !== undefined) return [];
  return [`It stays in the set ${to}, whose next apply puts that set's file back.`];
}

/** Makes no generation. It answers the same record if nothing changes. */
export function inSet(resource: Resource, set: string | undefined, by: string): Resource {
  if (resource.set === set) return resource;
  const moves = [resource.set && `out of the set ${resource.set}`, set && `into the set ${set}`];
  return note({ ...resource, set }, "SetChanged", `${by} moved it ${moves.filter(Boolean).join(", ")}.`);
}

/** Asked of the very record that the delete is written to, so no move between sets can slip in. */
export function checkMayPrune({ kind, name, set: current, paused }: Resource, set: string): void {
  if (current !== set) throw new Refusal("conflict", `The ${kind} ${name} is not in the set ${set}.`);
  // The delete would happen at the resume, whatever had become of its successor by then.
  if (paused) throw new Refusal("conflict", `The ${kind} ${name} is paused. Resume it, and prune again.`);
}
