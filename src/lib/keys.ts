/**
 * The keys of one object, as a reader meets them. JSON parsers keep the last of a repeated key without a word, and the
 * check in `yaml` takes quadratic time and misses keys that are aliases, so every reader asks here.
 */
export class Keys {
  readonly #lines = new Map<string, number>();

  /** Notes a key. If it is a repeat, answers the line where it was first set. */
  repeats(key: string, line: number): number | undefined {
    const first = this.#lines.get(key);
    if (first === undefined) this.#lines.set(key, line);
    return first;
  }
}
