// What vanished from the input because nobody gave a variable or a parameter its value.
import { distinct, groupBy } from "../lib/collections.ts";
import { noteAt } from "./draft.ts";
import { varFlag } from "./fault.ts";
import type { Note, Place } from "./types.ts";

const MAX_NAMED = 10;

export interface LeftOut extends Place {
  field: string;
  /** The variables or parameters that decided it, and that were at their defaults. */
  defaults: string[];
}

/** A sentence to follow the news that something is skipped. Empty if no default had a part in that. */
export function blameDefaults(defaults: readonly string[]): string {
  const names = distinct(defaults).slice(0, MAX_NAMED);
  const flags = names.map((name) => varFlag(name.replace(/^var\./, "")));
  return names.length === 0
    ? ""
    : ` That follows from the default of ${names.join(", ")}; to change it, pass ${flags.join(" ")}`;
}

/** One note for each set of defaults, however many launch specifications repeat a field. */
export function leftOutNotes(leftOut: readonly LeftOut[]): Note[] {
  const groups = groupBy(
    leftOut.filter(({ defaults }) => defaults.length > 0),
    ({ defaults }) => defaults.join(),
  );
  return [...groups.values()].flatMap((group) => {
    const fields = distinct(group.map(({ field }) => field)).slice(0, MAX_NAMED);
    return group
      .slice(0, 1)
      .map((first) => noteAt(first, `Left out: ${fields.join(", ")}.${blameDefaults(first.defaults)}`));
  });
}
