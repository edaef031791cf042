import { Fault, pasteHint } from "../fault.ts";
import { MAX_NESTING } from "../limits.ts";
import type { Place } from "../types.ts";

export const IDENTIFIER = /[\p{ID_Start}_][\p{ID_Continue}-]*/uy;
const SPACE = /[^\S\n]+|(?:#|\/\/)[^\n]*/y;
const SPACE_OR_NEWLINE = /\s+|(?:#|\/\/)[^\n]*/y;

const MAX_DEPTH = MAX_NESTING * 3;
const MAX_DEFERRED = 100;

/** A cursor over HCL text that knows its line. */
export class Scanner {
  private readonly text: string;
  private readonly file: string;
  private line: number;
  private offset = 0;
  private depth = 0;
  private deferred = 0;
  /** Inside brackets an expression may run over several lines; elsewhere a newline ends it. */
  private multiline = false;

  constructor(text: string, start: Place) {
    this.text = text;
    this.file = start.file;
    this.line = start.line;
  }

  get place(): Place {
    return { file: this.file, line: this.line };
  }

  get done(): boolean {
    return this.offset >= this.text.length;
  }

  /** Looks at the cursor without moving it. Patterns must be sticky. */
  peek(pattern: string | RegExp): string | undefined {
    if (typeof pattern === "string") return this.text.startsWith(pattern, this.offset) ? pattern : undefined;
    pattern.lastIndex = this.offset;
    return pattern.exec(this.text)?.[0];
  }

  takeRaw(pattern: string | RegExp): string | undefined {
    const found = this.peek(pattern);
    if (found === undefined) return undefined;
    this.offset += found.length;
    for (let at = found.indexOf("\n"); at >= 0; at = found.indexOf("\n", at + 1)) this.line++;
    return found;
  }

  skip(newlines: boolean = this.multiline): void {
    for (;;) {
      if (this.takeRaw(newlines ? SPACE_OR_NEWLINE : SPACE)) continue;
      if (!this.peek("/*")) return;
      const end = this.text.indexOf("*/", this.offset + 2);
      if (end < 0) this.fail("this comment is never closed");
      this.takeRaw(this.text.slice(this.offset, end + 2));
    }
  }

  take(pattern: string | RegExp): string | undefined {
    this.skip();
    return this.takeRaw(pattern);
  }

  expect(pattern: string | RegExp, what: string = `"${pattern}"`): string {
    return this.take(pattern) ?? this.fail(`expected ${what}${this.done ? " before the end of the file" : ""}`);
  }

  nested<T>(work: () => T, multiline: boolean = this.multiline): T {
    if (++this.depth > MAX_DEPTH) this.fail("this is nested too deeply");
    const outer = this.multiline;
    this.multiline = multiline;
    const result = work();
    this.multiline = outer;
    this.depth--;
    return result;
  }

  /** What `work` gives, with the text that it read. */
  withText<T>(work: () => T): [T, string] {
    const start = this.offset;
    return [work(), this.text.slice(start, this.offset)];
  }

  /**
   * Reads up to and including the "}" that closes a "{" just taken. Terraform 0.11 only counted the braces, so a fault
   * between them is returned instead of thrown.
   */
  braced<T>(work: () => T): T | Fault {
    const { offset, line, depth, multiline } = this;
    try {
      return this.nested(work, true);
    } catch (error) {
      if (!(error instanceof Fault) || this.depth > MAX_DEPTH || ++this.deferred > MAX_DEFERRED) throw error;
      Object.assign(this, { offset, line, depth, multiline });
      for (let open = 1; open > 0; ) {
        const upToBrace = this.takeRaw(/[^{}]*[{}]/y);
        if (!upToBrace) throw error;
        open += upToBrace.endsWith("{") ? 1 : -1;
      }
      return error;
    }
  }

  fail(reason: string, place: Place = this.place): never {
    const hint = pasteHint(this.text, place.line);
    throw new Fault(`Not valid Terraform syntax: ${reason}.${hint ? ` ${hint}` : ""}`, place);
  }
}
