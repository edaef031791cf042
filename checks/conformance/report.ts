/** Counts checks and prints each result as it comes. */
export class Report {
  passed = 0;
  failed = 0;

  /** A check passes unless it throws. */
  async check(name: string, body: () => unknown): Promise<void> {
    try {
      await body();
      this.passed += 1;
      console.log(`ok    ${name}`);
    } catch (error) {
      this.fail(name, error);
    }
  }

  fail(name: string, error: unknown): void {
    this.failed += 1;
    const reason = error instanceof Error ? error.message : String(error);
    console.log(`FAIL  ${name}\n${reason.replace(/^/gm, "        ")}`);
  }
}

/** `scratch` is an empty directory, removed afterwards. */
export type Judge = (report: Report, scratch: string) => Promise<void>;
