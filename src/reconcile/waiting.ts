// Deadlines, and the reasons a fleet is not ready by them.
import { isConfigurationCause } from "../aws/errors.ts";
import { durationMs } from "../spec/index.ts";
import type { Slot } from "../store/record.ts";
import type { Cause } from "./failures.ts";
import type { Goal } from "./goal.ts";
import { sightingOf } from "./sightings.ts";
import { isDead, startsAt, wantedCapacity } from "./slot.ts";
import { earliest, nextPoll, TIMING } from "./timing.ts";
import type { Pass } from "./world.ts";

/** Each generation gets its whole timeout, counted from `valid_from` if that is later. */
export function beginWaiting({ record, now }: Pass, slot: Slot, goal: Goal, timeout: "create" | "update"): void {
  const { generation } = record.desired;
  if (slot.waiting?.generation === generation) return;
  const since = timeout === "create" ? Math.max(now, startsAt(goal.spec)) : now;
  slot.waiting = { generation, since, timeoutMs: durationMs(goal.spec.timeouts[timeout]) };
  if (slot.trouble?.timedOut) slot.trouble = undefined;
}

export function isOverdue({ waiting }: Slot, now: number): boolean {
  return waiting !== undefined && now >= waiting.since + waiting.timeoutMs;
}

export function pollTime({ now }: Pass, { waiting }: Slot): number | undefined {
  if (!waiting) return nextPoll(now, now);
  return waiting.since > now
    ? waiting.since
    : earliest(nextPoll(now, waiting.since), waiting.since + waiting.timeoutMs);
}

/** Whether the fleet's history is worth a call. */
export function needsExplaining(slot: Slot, read: Slot["seen"], now: number): boolean {
  return read?.activity === "error" || (isOverdue(slot, now) && !slot.trouble) || (!slot.ready && isDead(read));
}

/** Why the fleet is in error. Undefined when it is not, or while its history may yet tell. */
export function errorCause(pass: Pass, slot: Slot): Cause | undefined {
  if (slot.errorSince === undefined) return undefined;
  const known = sightingOf(pass, slot)?.cause ?? (slot.trouble?.timedOut ? undefined : slot.trouble);
  if (known) return { reason: known.reason, message: known.message, canPass: !isConfigurationCause(known.reason) };
  if (pass.now < slot.errorSince + TIMING.historyLag) return undefined;
  return {
    reason: "FleetInError",
    message: `EC2 reports an error for ${slot.id}, and its history gives no cause.`,
    canPass: true,
  };
}

export function timeoutCause(pass: Pass, slot: Slot): Cause {
  const { seen, waiting } = slot;
  const reached = seen
    ? `is ${seen.reportedState} with ${seen.fulfilled} of ${wantedCapacity(slot)} units`
    : "is still unknown to EC2";
  const why = [slot.note?.message, sightingOf(pass, slot)?.cause?.message].filter(Boolean).join(" ");
  const message = `After ${(waiting?.timeoutMs ?? 0) / 1000} s, ${slot.id} ${reached}. ${why}`.trim();
  return { reason: "Timeout", message, canPass: true };
}

export function earlyEndCause(pass: Pass, slot: Slot): Cause {
  const cause = sightingOf(pass, slot)?.cause;
  const message = `${slot.id} was ${slot.seen?.reportedState} before it was ready. ${cause?.message ?? ""}`.trim();
  return { reason: "CancelledEarly", message, canPass: !cause || !isConfigurationCause(cause.reason) };
}
