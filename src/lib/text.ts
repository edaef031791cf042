import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";

const HOLDS_NUL = "it holds NUL bytes, so it is binary, UTF-32, or UTF-16 without a byte order mark";

/** Bytes that are not text. The message is a clause that gives the cause and quotes none of them. */
export class NotText extends Error {
  override readonly name = "NotText";
  /** Absent when the fault is in the whole. */
  readonly line: number | undefined;

  constructor(message: string, options: ErrorOptions & { line?: number } = {}) {
    super(message, options);
    this.line = options.line;
  }
}

/** Decodes UTF-8, or the UTF-16 that a byte order mark announces, and drops the mark. Throws `NotText`. */
export function bytesToText(bytes: Uint8Array): string {
  const encoding = getBOMEncoding(bytes) ?? "utf-8";
  let text: string;
  try {
    text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch (cause) {
    // Read loosely only to say what is wrong, and where.
    const loose = new TextDecoder(encoding).decode(bytes);
    if (loose.includes("\0")) throw new NotText(HOLDS_NUL, { cause });
    const line = loose.slice(0, loose.indexOf("\uFFFD")).split("\n").length;
    throw new NotText(`this is not valid ${encoding.toUpperCase()} text`, { cause, line });
  }
  if (text.includes("\0")) throw new NotText(HOLDS_NUL);
  return text;
}
