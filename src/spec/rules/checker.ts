import type { Reading } from "../reading.ts";

type Name<T> = keyof T & string;

/** Reports broken rules at the paths the user wrote. Rules also run on blocks in which some attributes failed. */
export class Checker {
  readonly #reading: Reading;

  constructor(reading: Reading) {
    this.#reading = reading;
  }

  pathOf(block: object): string {
    return this.#reading.pathOf(block);
  }

  /** Whether the named attributes parsed without a fault, so that their values can be trusted. */
  sound<T extends object>(block: T, ...names: Name<T>[]): boolean {
    const invalid = this.#reading.origins.get(block)?.invalid;
    return names.every((name) => !invalid?.has(name));
  }

  /** Not written at all, as opposed to written wrongly. */
  absent<T extends object>(block: T, name: Name<T>): boolean {
    return block[name] === undefined && this.sound(block, name);
  }

  fault<T extends object>(block: T, name: Name<T> | undefined, message: string): void {
    this.#reading.fault(this.#reading.pathOf(block, name), message);
  }

  notBoth<T extends object>(block: T, first: Name<T>, second: Name<T>): void {
    if (this.absent(block, first) || this.absent(block, second)) return;
    this.fault(block, second, `cannot be used with ${this.#reading.spellingOf(block, first)}; keep one`);
  }

  exactlyOne<T extends object>(block: T, first: Name<T>, second: Name<T>): void {
    this.notBoth(block, first, second);
    if (this.absent(block, first) && this.absent(block, second)) {
      this.fault(block, first, `is required, unless ${second} is given`);
    }
  }
}
