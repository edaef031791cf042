import { messageOf } from "../../client/errors.ts";

export interface Check {
  check: string;
  /** `warning`: it could not be checked, or may be fine. Only `failed` makes the exit code 1. */
  status: "ok" | "warning" | "failed" | "skipped";
  message: string;
}

export function ok(check: string, message: string): Check {
  return { check, status: "ok", message };
}

export function warning(check: string, message: string): Check {
  return { check, status: "warning", message };
}

export function failed(check: string, message: string): Check {
  return { check, status: "failed", message };
}

export function skipped(check: string, message: string): Check {
  return { check, status: "skipped", message };
}

/** Adds the check's result to `checks`, and returns what it found for the checks that build on it. */
export async function attempt<T>(
  checks: Check[],
  check: string,
  find: () => Promise<T>,
  describe: (found: T) => string,
): Promise<T | undefined> {
  try {
    const found = await find();
    checks.push(ok(check, describe(found)));
    return found;
  } catch (error) {
    checks.push(failed(check, messageOf(error)));
    return undefined;
  }
}
