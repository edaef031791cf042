// Each spelling of user data parses to the SHA-256 of its bytes. No message here may quote the input.
import { isUtf8 } from "node:buffer";
import { createHash } from "node:crypto";
import type { Reading } from "../reading.ts";
import type { Codec } from "../table.ts";
import { kindOf } from "../values.ts";
import { text } from "./scalars.ts";

export const MAX_USER_DATA_BYTES = 16 * 1024;

/** Node's decoder skips what it does not understand, so the result is checked by encoding it again. */
function decodeBase64(written: string): Buffer | undefined {
  const compact = written.replace(/^\uFEFF|[ \t\r\n]/g, "");
  const bytes = Buffer.from(compact, "base64");
  const again = bytes.toString("base64");
  return again === compact || again.replace(/={1,2}$/, "") === compact ? bytes : undefined;
}

function isText(bytes: Buffer): boolean {
  const isControl = (byte: number): boolean => byte < 9 || (byte > 13 && byte < 32 && byte !== 27) || byte === 127;
  return isUtf8(bytes) && !bytes.some(isControl);
}

/** Encoders write one line, or lines of one width. Commands and lists of words do not look like that. */
function isLaidOutLikeBase64(lines: string[]): boolean {
  const width = lines[0]?.length ?? 0;
  return lines.length === 1 || (width >= 16 && lines.slice(0, -1).every((line) => line.length === width));
}

/**
 * The bytes that `user_data` stands for. Anything with a character outside base64, so every real script, is plain.
 * Being valid base64 is not enough for the rest, as "test" and "reboot12" are too: it takes evidence of encoding.
 */
function bytesOf(written: string): Buffer {
  const plain = Buffer.from(written, "utf8");
  const decoded = decodeBase64(written);
  if (!decoded?.length) return plain;
  const lines = written.trim().split(/\s+/);
  const compact = lines.join("");
  const isWhole = compact.length % 4 === 0;
  const isWords = lines.every((line) => /^([A-Z]?[a-z]+|[A-Z]+=?)\d*$/.test(line));
  const isGzip = decoded[0] === 0x1f && decoded[1] === 0x8b && decoded[2] === 0x08;
  if (isGzip) return decoded;
  if (isText(decoded)) return compact.length >= 16 || (isWhole && !isWords) ? decoded : plain;
  // Other bytes, such as a zip file or UTF-16, must look unlike any word, path or hex string.
  const isJumbled = /[a-z][A-Z].*[a-z][A-Z]|AAAA/.test(compact) && compact.length >= 32;
  const isPadded = compact.endsWith("=") && compact.length >= 8;
  return isWhole && isLaidOutLikeBase64(lines) && (isJumbled || isPadded) ? decoded : plain;
}

/** The bytes as a `user_data` value, if they are text that would be read back as exactly these bytes. */
export function asPlainUserData(base64: string): string | undefined {
  const bytes = Buffer.from(base64, "base64");
  if (!isText(bytes)) return undefined;
  const written = bytes.toString("utf8");
  return bytesOf(written).equals(bytes) ? written : undefined;
}

function remember(bytes: Buffer, path: string, reading: Reading): string | undefined {
  if (bytes.length === 0) return undefined;
  if (reading.strict && bytes.length > MAX_USER_DATA_BYTES) {
    return reading.fault(
      path,
      `is ${bytes.length} bytes, and EC2 allows 16 KiB (${MAX_USER_DATA_BYTES} bytes); gzip it, or have a short script fetch the rest`,
    );
  }
  const sha256 = createHash("sha256").update(bytes).digest("hex");
  reading.userData[sha256] ??= bytes.toString("base64");
  return sha256;
}

function script(decode: (written: string) => Buffer | undefined, problem: string): Codec<string> {
  return {
    shape: { type: "script" },
    parse(input, path, reading): string | undefined {
      if (typeof input !== "string") return reading.fault(path, `must be text, not ${kindOf(input)}`);
      if (reading.strict && input.length > 8 * MAX_USER_DATA_BYTES) {
        return reading.fault(path, `is far over the 16 KiB (${MAX_USER_DATA_BYTES} bytes) that EC2 allows`);
      }
      const bytes = decode(input);
      return bytes ? remember(bytes, path, reading) : reading.fault(path, problem);
    },
  };
}

export const plainOrBase64UserData = script(
  (written) => (/\p{Cs}/u.test(written) ? undefined : bytesOf(written)),
  "is not valid Unicode; give bytes as user_data_base64",
);

export const base64UserData = script(decodeBase64, "is not valid base64; plain text belongs in user_data");

export const userDataFile: Codec<string> = {
  shape: { type: "string" },
  parse: (_input, path, reading) =>
    reading.fault(path, "is read by the CLI only; send the file's content as user_data or user_data_base64"),
};

const hash = text({ pattern: "[0-9a-fA-F]{64}", expected: "a SHA-256 hash: 64 hexadecimal digits" });

export const userDataHash: Codec<string> = {
  shape: hash.shape,
  parse: (input, path, reading) =>
    reading.source === "ec2"
      ? base64UserData.parse(input, path, reading)
      : hash.parse(input, path, reading)?.toLowerCase(),
  toEc2: (sha256, context) => context.userData(sha256),
};
