import { Random } from "../../src/simulator/random.ts";

/** The only source of chance in a run. */
export class Dice {
  private readonly random: Random;

  constructor(seed: number) {
    this.random = new Random(seed);
  }

  /** A stream of its own, so that drawing more in one place does not reshuffle another. */
  split(): Dice {
    return new Dice(this.random.next());
  }

  fraction(): number {
    return this.random.next() / 2 ** 32;
  }

  chance(probability: number): boolean {
    return this.fraction() < probability;
  }

  /** Both ends included. */
  between(least: number, most: number): number {
    return least + Math.floor(this.fraction() * (most - least + 1));
  }

  /** Each order of magnitude is as likely as the next: races need the short gaps, timeouts the long ones. */
  span(leastMs: number, mostMs: number): number {
    return Math.floor(leastMs * (mostMs / leastMs) ** this.fraction());
  }

  pickAny<T>(choices: readonly T[]): T | undefined {
    return choices[this.between(0, choices.length - 1)];
  }

  pick<T>(choices: readonly T[]): T {
    const choice = this.pickAny(choices);
    if (choice === undefined) throw new RangeError("There is nothing to pick from.");
    return choice;
  }

  weighted<K extends string>(weights: Readonly<Record<K, number>>): K {
    return this.pick((Object.keys(weights) as K[]).flatMap((key) => Array<K>(weights[key]).fill(key)));
  }

  /** 32 hexadecimal digits. */
  id(): string {
    return this.random.uuid().replaceAll("-", "");
  }
}
