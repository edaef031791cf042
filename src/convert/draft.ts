import type { Part } from "./scaling/parts.ts";
import type { Path } from "./tree.ts";
import type { ConvertedResource, Note, Place, Problem } from "./types.ts";
import type { Vars } from "./vars.ts";

/** A resource in the spec's vocabulary, not yet validated or named. */
export interface Draft {
  kind: ConvertedResource["kind"];
  name: string;
  place: Place;
  spec: unknown;
  /** Fields to write out even at their defaults. */
  explicit?: string[];
  /** Finds where a field of the spec came from. */
  locate(path: Path): Place & { path: string };
  /** What could not be read. A draft with problems yields no resource. */
  problems: Problem[];
  notes: Note[];
}

/** What every reader is given, and adds to. */
export interface Job {
  vars: Vars;
  drafts: Draft[];
  problems: Problem[];
  notes: Note[];
  /** How many resources were found and left out on purpose. */
  skipped: number;
  /** How many modules or nested stacks were not read. */
  unread: number;
  /** The AWS CLI keeps a fleet and its scaling in separate files, so they are joined once all are read. */
  cli: { fleets: { id?: string; draft: Draft }[]; scaling: Part[] };
}

export function skip(job: Job, place: Place, whatAndWhy: string): void {
  job.skipped++;
  job.notes.push(noteAt(place, `Skipped ${whatAndWhy}`));
}

export function noteAt({ file, line }: Place, message: string): Note {
  return { file, line, message };
}

export function failedDraft(kind: Draft["kind"], name: string, place: Place, problems: Problem[]): Draft {
  return { kind, name, place, spec: undefined, locate: () => ({ ...place, path: "" }), problems, notes: [] };
}
