import { createReadStream } from "node:fs";
import type { Readable } from "node:stream";
import { bytesToText, NotText } from "../lib/text.ts";
import type { Fault } from "./fault.ts";

export const MAX_FILE_BYTES: number = 4 * 1024 * 1024;

/** A file that cannot be read. `message` names the file; `reason` is the same without the name. */
export class FileError extends Error {
  override readonly name = "FileError";
  readonly file: string;
  readonly reason: string;
  readonly line: number | undefined;

  constructor(file: string, reason: string, options: ErrorOptions & { line?: number } = {}) {
    super(`${file}${options.line === undefined ? "" : `:${options.line}`}: ${reason}`, options);
    this.file = file;
    this.reason = reason;
    this.line = options.line;
  }

  get fault(): Fault {
    return { file: this.file, line: this.line, message: this.reason };
  }
}

const SYSTEM_REASONS: Readonly<Record<string, string>> = {
  ENOENT: "there is no such file or directory",
  ENOTDIR: "there is no such file or directory",
  EISDIR: "this is a directory, not a file",
  EACCES: "permission to read it is denied",
  ELOOP: "its symbolic links form a loop",
};

export function asFileError(file: string, cause: unknown): FileError {
  if (cause instanceof FileError) return cause;
  const { code, message } = cause as NodeJS.ErrnoException;
  return new FileError(file, SYSTEM_REASONS[code ?? ""] ?? `it cannot be read (${code ?? message})`, { cause });
}

function formatSize(bytes: number): string {
  return bytes >= 1024 * 1024 ? `${bytes / 1024 / 1024} MiB` : `${bytes / 1024} KiB`;
}

/** Stops at the limit instead of asking for the size first, since pipes have none. */
export async function readStream(file: string, stream: Readable, maxBytes: number = MAX_FILE_BYTES): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of stream) {
      chunks.push(Buffer.from(chunk));
      size += chunk.length;
      if (size > maxBytes) throw new FileError(file, `it is larger than the limit of ${formatSize(maxBytes)}`);
    }
  } catch (error) {
    throw asFileError(file, error);
  }
  return Buffer.concat(chunks);
}

export async function readBytes(path: string, maxBytes: number = MAX_FILE_BYTES): Promise<Buffer> {
  if (path.includes("\0")) throw new FileError(path, "a path cannot hold a NUL character");
  return readStream(path, createReadStream(path), maxBytes);
}

/** Text as editors save it (UTF-8, or UTF-16 with a byte order mark; any line ending), with `\n` line endings. */
export function decodeText(file: string, bytes: Uint8Array): string {
  let text: string;
  try {
    text = bytesToText(bytes);
  } catch (cause) {
    if (!(cause instanceof NotText)) throw cause;
    throw new FileError(file, `${cause.message}; save the file as UTF-8`, { cause, line: cause.line });
  }
  return text
    .replace(/^\uFEFF+/, "")
    .replace(/\r+\n|\r+/g, (ending) => (ending.endsWith("\n") ? "\n" : "\n".repeat(ending.length)));
}

/** Reads a text file. Rejects with a `FileError` that says what is wrong with it. */
export async function readText(path: string, maxBytes: number = MAX_FILE_BYTES): Promise<string> {
  return decodeText(path, await readBytes(path, maxBytes));
}
