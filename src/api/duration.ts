import { readDuration } from "../spec/index.ts";

/** Milliseconds in a duration that may also have days, such as `3d12h`. */
export function readDays(written: string): number | undefined {
  return readDuration(written.replace(/^\s*(\d{1,4})\s*d/i, (_, days: string) => `${Number(days) * 24}h`));
}
