import { invalidField } from "../commands/refusal.ts";
import { MAX_CAPACITY } from "../spec/index.ts";
import { readDays } from "./duration.ts";
import { fieldsOf, wholeNumber } from "./request.ts";

const DAY_MS = 86_400_000;
const MAX_DAYS = 366;

/** Undefined for a request to clear the override. */
export function scaleRequestOf(body: unknown): { total: number; forMs?: number } | undefined {
  const { target_capacity, duration, clear = false } = fieldsOf(body, ["target_capacity", "duration", "clear"]);
  if (typeof clear !== "boolean") throw invalidField("clear", "Give true, or leave it out.");
  if (clear && (target_capacity !== undefined || duration !== undefined))
    throw invalidField("clear", "Give either this or target_capacity, not both.");
  if (clear) return undefined;
  const total = wholeNumber(target_capacity, "target_capacity", 0, MAX_CAPACITY);
  if (total === undefined) throw invalidField("target_capacity", "Give the units to run, or `clear: true`.");
  return { total, forMs: duration === undefined ? undefined : lengthOf(duration) };
}

function lengthOf(duration: unknown): number {
  const ms = typeof duration === "string" ? readDays(duration) : undefined;
  if (ms !== undefined && ms >= 1_000 && ms <= MAX_DAYS * DAY_MS) return ms;
  throw invalidField("duration", `Give a time with its unit, from 1s to ${MAX_DAYS}d, such as 90m, 2h or 3d.`);
}
