import type { Outcome, RunOptions } from "./run.ts";
import { addTotal, type Totals } from "./timeline.ts";

const TIMELINES_SHOWN = 1;
const PROGRESS_EVERY = 1000;

export function describeFailure({ seed, violation }: Outcome, { sabotage }: RunOptions = {}): string {
  const replay = `npm run simulate -- --seed ${seed}${sabotage ? ` --sabotage ${sabotage}` : ""}`;
  return `Seed ${seed} broke ${violation?.invariant}: ${violation?.message}\n  Replay: ${replay}`;
}

/** Prints failures as they come, a count now and then, and the totals at the end. */
export class Report {
  readonly totals: Totals = {};
  passed = 0;
  failed = 0;
  private readonly options: RunOptions;
  private readonly print: (text: string) => void;

  constructor(options: RunOptions, print: (text: string) => void) {
    this.options = options;
    this.print = print;
  }

  add(outcome: Outcome): void {
    for (const [group, kinds] of Object.entries(outcome.totals)) {
      for (const [kind, amount] of Object.entries(kinds)) addTotal(this.totals, group, kind, amount);
    }
    const { violation, timeline } = outcome;
    if (this.options.trace || (violation && this.failed < TIMELINES_SHOWN)) this.print(timeline.join("\n"));
    if (violation) {
      this.failed++;
      addTotal(this.totals, "broken", violation.invariant);
      this.print(describeFailure(outcome, this.options));
    } else this.passed++;
    const done = this.passed + this.failed;
    if (done % PROGRESS_EVERY === 0) this.print(`${done} seeds so far, of which ${this.failed} failed`);
  }

  finish(seconds: number): void {
    for (const group of Object.keys(this.totals).sort((a, b) => a.localeCompare(b, "en"))) {
      const kinds = Object.entries(this.totals[group] ?? {}).sort(([a, m], [b, n]) => n - m || (a < b ? -1 : 1));
      this.print(`\n${group}: ${kinds.map(([kind, amount]) => `${kind} ${amount}`).join(", ")}`);
    }
    this.print(`\n${this.passed} passed, ${this.failed} failed in ${seconds.toFixed(1)} s`);
  }
}
