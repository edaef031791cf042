import {
  closeSync,
  existsSync,
  fsyncSync,
  ftruncateSync,
  mkdirSync,
  openSync,
  readFileSync,
  renameSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import type { Edit } from "./table.ts";
import type { World } from "./world.ts";

const FORMAT = 1;
const NEWLINE = 0x0a;
const MIN_COMPACTION_BYTES = 1 << 20;

/** One line of the file. It holds all of a change or, if the line is torn, none of it. */
interface Commit {
  /** The generator's position, so that a seeded simulator does not repeat its ids after a restart. */
  random: number;
  edits: Record<string, Edit[]>;
}

function encode(value: unknown): string {
  return `${JSON.stringify(value, function (this: Record<string, unknown>, key, field) {
    return this[key] instanceof Date ? { $date: field } : field;
  })}\n`;
}

/** A header line, then one line a commit. When it has doubled, the file is replaced by one that lists only the rows. */
export class Journal {
  private readonly path: string;
  private readonly world: World;
  private descriptor: number | undefined;
  /** The length of the file's whole lines. Anything beyond is torn, and is cut off before the next append. */
  private bytes = 0;
  private compactAtBytes = MIN_COMPACTION_BYTES;

  /** Loads the directory into the world, and writes nothing. */
  constructor(directory: string, world: World) {
    mkdirSync(directory, { recursive: true });
    this.path = join(directory, "ec2.jsonl");
    this.world = world;
    if (existsSync(this.path)) this.load(readFileSync(this.path));
  }

  /** Returns once the world's pending edits are on disk. */
  commit(): void {
    const edits = [...this.world.tables].map(([name, table]) => [name, table.edits()] as const);
    const changed = edits.filter(([, list]) => list.length > 0);
    if (changed.length === 0) return;
    if (this.bytes === 0 || this.bytes > this.compactAtBytes) this.compact();
    else this.append(this.line(Object.fromEntries(changed)));
  }

  close(): void {
    if (this.descriptor !== undefined) closeSync(this.descriptor);
    this.descriptor = undefined;
  }

  private line(edits: Commit["edits"]): string {
    return encode({ random: this.world.random.state, edits } satisfies Commit);
  }

  private append(line: string): void {
    try {
      if (this.descriptor === undefined) {
        this.descriptor = openSync(this.path, "a");
        ftruncateSync(this.descriptor, this.bytes);
      }
      writeFileSync(this.descriptor, line);
      fsyncSync(this.descriptor);
      this.bytes += Buffer.byteLength(line);
    } catch (cause) {
      // Reopening cuts off whatever part of the line was written.
      this.close();
      throw new Error(`Could not write to ${this.path}`, { cause });
    }
  }

  private compact(): void {
    const draft = `${this.path}.new`;
    // Launch scripts are in here, and they often hold secrets.
    const descriptor = openSync(draft, "w", 0o600);
    let bytes = 0;
    const write = (line: string): void => {
      writeFileSync(descriptor, line);
      bytes += Buffer.byteLength(line);
    };
    try {
      write(encode({ format: FORMAT }));
      for (const [name, table] of this.world.tables) {
        const edits = table.all().map((row) => ({ id: row.id, set: row }));
        for (let at = 0; at < edits.length; at += 100) write(this.line({ [name]: edits.slice(at, at + 100) }));
      }
      fsyncSync(descriptor);
    } finally {
      closeSync(descriptor);
    }
    this.close();
    renameSync(draft, this.path);
    this.bytes = bytes;
    this.compactAtBytes = Math.max(MIN_COMPACTION_BYTES, 2 * bytes);
  }

  private load(contents: Buffer): void {
    let lineNumber = 1;
    for (let end = contents.indexOf(NEWLINE); end !== -1; end = contents.indexOf(NEWLINE, this.bytes)) {
      const text = contents.toString("utf8", this.bytes, end);
      if (lineNumber === 1) this.checkHeader(text);
      else this.reading(lineNumber, () => this.replay(text));
      this.bytes = end + 1;
      lineNumber++;
    }
    // The header arrives by a rename, so it is never torn.
    if (this.bytes === 0 && contents.length > 0) throw this.damaged(1);
  }

  private checkHeader(text: string): void {
    const format: unknown = this.reading(1, () => JSON.parse(text).format);
    if (typeof format !== "number") throw this.damaged(1);
    if (format > FORMAT) {
      throw new Error(
        `${this.path} has format ${format}, and this version reads up to format ${FORMAT}. ` +
          "Upgrade spotkeeper, or use another data directory.",
      );
    }
  }

  private replay(text: string): void {
    const commit: Commit = JSON.parse(text, (_key, field) => (field?.$date ? new Date(field.$date) : field));
    this.world.random.state = commit.random;
    for (const [name, table] of this.world.tables) {
      for (const edit of commit.edits[name] ?? []) table.replay(edit);
      table.forgetEdits();
    }
  }

  private reading<T>(lineNumber: number, read: () => T): T {
    try {
      return read();
    } catch {
      // The parser's own message would quote the line, which may hold a launch script.
      throw this.damaged(lineNumber);
    }
  }

  private damaged(lineNumber: number): Error {
    return new Error(
      `${this.path} is damaged at line ${lineNumber}. Restore it, or remove it to start with no fleets.`,
    );
  }
}
