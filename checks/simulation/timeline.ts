import { START } from "./clock.ts";

export type Lane = "run" | "user" | "fault" | "ec2" | "event" | "step" | "record" | "BROKEN";

export type Invariant =
  | "known-fleet"
  | "one-per-generation"
  | "runs-once"
  | "no-fight"
  | "restore"
  | "no-gap"
  | "within-surge"
  | "drain-first"
  | "foreign-untouched"
  | "ignored-untouched"
  | "no-lost-submission"
  | "paused"
  | "user-data-hidden"
  | "no-bug-thrown"
  | "converges"
  | "scaling-follows"
  | "templates-in-use"
  | "templates-tidy"
  | "no-leak"
  | "quiet"
  | "harness";

export interface Violation {
  invariant: Invariant;
  message: string;
}

/** By group, such as `faults`, and then by kind. */
export type Totals = Record<string, Record<string, number>>;

/** Only a loop takes this many, and following one for the rest of the run would take minutes. */
const MAX_STEPS = 10_000;

export function addTotal(totals: Totals, group: string, kind: string, amount = 1): void {
  totals[group] ??= {};
  totals[group][kind] = (totals[group][kind] ?? 0) + amount;
}

/** What happened in one run. It ends at the first broken invariant, since all that follows is a consequence. */
export class Timeline {
  readonly totals: Totals = {};
  violation: Violation | undefined;
  private readonly entries: { at: number; lane: Lane; text: string }[] = [];
  private closed = false;
  private steps = 0;

  add(lane: Lane, text: string): void {
    if (this.closed) return;
    this.entries.push({ at: Date.now(), lane, text });
    if (lane === "step" && ++this.steps > MAX_STEPS)
      this.fail("converges", `It is still busy after ${MAX_STEPS} steps.`);
  }

  count(group: string, kind: string): void {
    if (!this.closed) addTotal(this.totals, group, kind);
  }

  fault(kind: string, detail: string): void {
    this.count("faults", kind);
    this.add("fault", `${kind}: ${detail}`);
  }

  fail(invariant: Invariant, message: string): void {
    if (this.closed) return;
    this.add("BROKEN", `${invariant}: ${message}`);
    this.violation = { invariant, message };
    this.close();
  }

  close(): void {
    this.closed = true;
  }

  /** Only `verbose` shows each stored record. */
  lines(verbose: boolean): string[] {
    return this.entries
      .filter(({ lane }) => verbose || lane !== "record")
      .map(({ at, lane, text }) => {
        const short = text.replace(/\b(sfr-[0-9a-f]{8})[0-9a-f-]{28}/g, "$1");
        return `${new Date(at - START).toISOString().slice(11, 23)} ${lane.padEnd(6)} ${short}`;
      });
  }
}
