import type { Readable, Writable } from "node:stream";
import { escapeInvisible } from "../files/invisible.ts";
import { chunks } from "../lib/collections.ts";

export interface Io {
  stdin: Readable & { isTTY?: boolean };
  stdout: Writable & { isTTY?: boolean };
  stderr: Writable & { isTTY?: boolean };
  env: Readonly<Record<string, string | undefined>>;
}

const ITEMS_AT_ONCE = 50;
const STYLES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33 } as const;
export type Style = keyof typeof STYLES;

/** Style is kept apart from text, so the only escape sequences that reach a terminal are ours. */
export type Span = string | { text: string; style: Style };
export type Line = string | readonly Span[];

export function styled(style: Style, text: string): Span {
  return { text, style };
}

/** Shows control characters as escapes: a tag or one of EC2's messages cannot move the cursor or forge a line. */
function neutralise(text: string): string {
  return escapeInvisible(text).replace(/\p{Cc}/gu, (character) => JSON.stringify(character).slice(1, -1));
}

export function textOf(span: Span): string {
  return neutralise(typeof span === "string" ? span : span.text);
}

/** A long list is written a part at a time, so that all its text is never in memory at once. */
function* jsonPieces(value: unknown): Generator<string> {
  if (!Array.isArray(value) || value.length <= ITEMS_AT_ONCE) return yield `${JSON.stringify(value, null, 2)}\n`;
  for (const [index, some] of chunks(value, ITEMS_AT_ONCE).entries())
    yield (index === 0 ? "[" : ",") + JSON.stringify(some, null, 2).slice("[".length, -"\n]".length);
  yield "\n]\n";
}

/** Results go to stdout. Progress, questions and warnings go to stderr, so a pipe gets the results alone. */
export class Terminal {
  readonly io: Io;
  readonly json: boolean;

  constructor(io: Io, json: boolean) {
    this.io = io;
    this.json = json;
  }

  get interactive(): boolean {
    return Boolean(this.io.stdin.isTTY && (this.io.stderr.isTTY || this.io.stdout.isTTY));
  }

  /** Text for people. With `--json` it makes way for the one JSON value. */
  print(lines: readonly Line[]): void {
    this.#write(this.json ? this.io.stderr : this.io.stdout, lines);
  }

  tell(lines: readonly Line[]): void {
    this.#write(this.io.stderr, lines);
  }

  warn(message: string): void {
    this.tell([[styled("yellow", "warning: "), message]]);
  }

  result(value: unknown, lines: readonly Line[]): void {
    if (this.json) for (const piece of jsonPieces(value)) this.io.stdout.write(escapeInvisible(piece));
    else this.print(lines);
  }

  /** Anything but yes, the end of input included, is a no. */
  async confirm(question: string): Promise<boolean> {
    return /^y(es)?$/i.test(await this.ask(`${question} [y/N]`));
  }

  /** The answer is empty at the end of input. */
  async ask(question: string): Promise<string> {
    const { createInterface } = await import("node:readline");
    const { stdin, stdout, stderr } = this.io;
    (stderr.isTTY ? stderr : stdout).write(`${neutralise(question)} `);
    const answers = createInterface({ input: stdin, terminal: false });
    const { value = "" } = await answers[Symbol.asyncIterator]().next();
    answers.close();
    return value.trim();
  }

  #write(stream: Io["stdout"], lines: readonly Line[]): void {
    const colour = stream.isTTY && !this.io.env.NO_COLOR && this.io.env.TERM !== "dumb";
    const render = (span: Span): string =>
      colour && typeof span !== "string" ? `\x1b[${STYLES[span.style]}m${textOf(span)}\x1b[0m` : textOf(span);
    stream.write(lines.map((line) => `${[line].flat().map(render).join("")}\n`).join(""));
  }
}
