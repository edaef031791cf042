// What we have sent to a running fleet. EC2's reads lag its writes, so only this tells our own changes from drift.
import type { Settings } from "../spec/index.ts";
import type { Hold, Steered } from "./capacity.ts";
import type { Reason } from "./reason.ts";
import type { TagChanges } from "./tags.ts";

/** A fleet's settings, by reference: those of a stored spec, with cover added, and then `overlay` laid over them. */
export interface Target {
  spec: string;
  cover: number;
  overlay: Settings;
  /** The hold that `overlay` carries out, if it does. */
  hold?: Hold;
  /** The capacity that `overlay` gives it, or will once the hold is lifted, if that is not the spec's. */
  capacity?: Steered;
}

/** One round of in-place changes, which takes a fleet to `target`. */
export interface Patch {
  target: Target;
  /** The names of the settings to change. */
  settings: string[];
  /** Live values that are sent along unchanged, because EC2 wants them in every call. */
  restated: Settings;
  tags: TagChanges;
}

export interface Write {
  patch: Patch;
  /** `sent` has no answer. `partial` was refused halfway, and `patch` is the part that went through. */
  state: "sent" | "accepted" | "partial" | "seen";
  /** When it entered that state. Reads lag from then. */
  at: number;
}

export interface Writes {
  latest?: Write;
  /** Earlier writes that had no answer, or that no read showed. A read may still show one, until its time is up. */
  inDoubt: (Target & { until: number })[];
  /** Sent since the fleet was last in line. Bounds a change that never takes effect. */
  tries: number;
  lastError?: Reason;
}

export const NO_WRITES: Writes = { inDoubt: [], tries: 0 };

export function unconfirmedWrite({ latest }: Writes): Write | undefined {
  return latest?.state === "seen" ? undefined : latest;
}
