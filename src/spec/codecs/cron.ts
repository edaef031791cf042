import type { Codec } from "../table.ts";
import { readText } from "./scalars.ts";

/** Only the spelling is settled here. Whether it can be read, and ever fires, is a rule. */
export const cron: Codec<string> = {
  shape: { type: "string" },
  parse(input, path, reading): string | undefined {
    const written = readText(input, path, reading)?.replace(/\s+/g, " ");
    return written?.startsWith("@") ? written.toLowerCase() : written?.toUpperCase();
  },
};

function resolveZone(name: string): string | undefined {
  try {
    return new Intl.DateTimeFormat("en-US", { timeZone: name }).resolvedOptions().timeZone;
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}

export const timeZone: Codec<string> = {
  shape: { type: "string" },
  parse(input, path, reading): string | undefined {
    const written = readText(input, path, reading);
    if (written === undefined || !reading.strict) return written;
    if (/^(etc\/)?(utc|gmt)$|^z$/i.test(written)) return "UTC";
    // Offsets depend on the version of Node, and abbreviations mislead: Intl takes BST for Bangladesh.
    const resolved = /^[a-z][\w/+-]{3,63}$/i.test(written) ? resolveZone(written) : undefined;
    if (resolved === undefined) {
      return reading.fault(path, "must be a time zone's IANA name, such as Europe/Berlin, America/New_York or UTC");
    }
    // Which of a zone's names Intl prefers depends on the version too, so only the case is taken from it.
    return resolved.toLowerCase() === written.toLowerCase() ? resolved : written;
  },
};
