import { isUtf8 } from "node:buffer";
import { type Tree, textOf } from "./tree.ts";

export const NOT_ENCODED =
  "is words, not an encoded script: as base64 it would give the instances meaningless bytes. Put the script here in base64, or remove the field";

/** Whether a field that must hold base64 holds words, such as a sample's "YOUR SCRIPT HERE", that only happen to decode. */
export function isPlaceholder(field: Tree | undefined): boolean {
  const written = (textOf(field) ?? "").trim();
  const bytes = Buffer.from(written, "base64");
  const isGzip = bytes[0] === 0x1f && bytes[1] === 0x8b;
  const isScript = /^(#|<)/.test(bytes.toString("latin1", 0, 1)) && bytes.includes("\n");
  if (isUtf8(bytes) || isGzip || isScript || !/^[A-Za-z0-9+/\s]+$/.test(written)) return false;
  // An encoder writes one long line, or lines of one width. It soon writes a digit, too.
  const lines = written.split(/\s+/);
  const width = lines[0]?.length ?? 0;
  return width < 60 || lines.slice(0, -1).some(({ length }) => length !== width) || !/\d|AAAA/.test(written);
}
