import type { ResourceEvent } from "../api/model.ts";
import type { ResourceRecord } from "./record.ts";

export type Note = Pick<ResourceEvent, "reason" | "message"> & Partial<Pick<ResourceEvent, "level" | "fleets">>;

/** A private copy of a record to edit, and the events that the edit adds. */
export interface Draft {
  record: ResourceRecord;
  notes: Note[];
  now: number;
}

export function draftOf(record: ResourceRecord, now: number): Draft {
  return { record: structuredClone(record), notes: [], now };
}

export function note(draft: Draft, reason: string, message: string): void {
  draft.notes.push({ reason, message });
}

export function warn(draft: Draft, reason: string, message: string): void {
  draft.notes.push({ reason, message, level: "warning" });
}
