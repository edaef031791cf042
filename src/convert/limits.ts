import { HardFault } from "./fault.ts";

export const MAX_NESTING = 64;
export const MAX_RESOURCES = 1000;
/** Characters in one computed value, counting each element as a few. */
const MAX_VALUE_SIZE = 4_000_000;
const MAX_CALL_DEPTH = 400;
const MAX_STEPS = 5_000_000;
const CHARACTERS_PER_STEP = 32;

export function checkSize(size: number): void {
  if (size > MAX_VALUE_SIZE) throw new HardFault("This value grows past 4 MB. Make it smaller.");
}

export function checkNesting(depth: number): void {
  if (depth > MAX_NESTING) throw new HardFault(`This is nested more than ${MAX_NESTING} levels deep. Flatten it.`);
}

/** Bounds the work one input can cause, without a clock, so a file fails the same way on every machine. */
export class Budget {
  private steps = 0;
  private depth = 0;

  get exhausted(): boolean {
    return this.steps > MAX_STEPS;
  }

  spend(steps: number): void {
    this.steps += steps;
    if (this.exhausted) {
      throw new HardFault("This expands too far to convert. Reduce its loops, counts or aliases.");
    }
  }

  spendOnText(characters: number): void {
    checkSize(characters);
    this.spend(characters / CHARACTERS_PER_STEP);
  }

  nested<T>(work: () => T): T {
    this.spend(1);
    if (this.depth >= MAX_CALL_DEPTH) {
      throw new HardFault("Expressions and references are nested too deeply here. Shorten the chain.");
    }
    this.depth++;
    try {
      return work();
    } finally {
      this.depth--;
    }
  }
}
