// How a failure is recorded, and what it gives up.

import { durationMs, isFleetSpec, type Spec } from "../spec/index.ts";
import { type Draft, warn } from "../store/draft.ts";
import type { Chore, Reason, Retiring, Slot } from "../store/record.ts";
import { isAlive, terminatesInstances } from "./slot.ts";
import { setbackAfter } from "./timing.ts";

export interface Cause extends Reason {
  /** Whether trying the same again later could work. */
  canPass: boolean;
}

/** Puts a fleet on the list to cancel, unless no call can have made it. */
function retire({ record, now }: Draft, slot: Slot, how: Pick<Retiring, "terminate" | "served" | "drain">): void {
  if (record.serving === slot) record.serving = undefined;
  if (record.candidate === slot) record.candidate = undefined;
  if (!slot.id && slot.calls.length === 0) return;
  const { token, id, generation, seen } = slot;
  const spec = id || slot.tokenMismatch ? undefined : slot.spec;
  record.retiring.push({ token, id, generation, spec, since: now, calledAt: slot.calledAt ?? now, seen, ...how });
}

/** The newest spec says what happens to the instances, and whether they are drained first. */
export function retireServing(draft: Draft, slot: Slot, newest: Spec, applied: Spec): void {
  retire(draft, slot, { terminate: terminatesInstances(newest), served: true, drain: drainOf(newest, applied) });
}

/** How to drain the target groups of `attached`, if `spec` asks for draining. */
export function drainOf(spec: Spec, attached: Spec): Retiring["drain"] {
  if (!isFleetSpec(spec) || !isFleetSpec(attached) || spec.draining_timeout === undefined) return undefined;
  const targetGroups = [...(attached.target_group_arns ?? [])];
  return targetGroups.length > 0 ? { targetGroups, timeoutMs: durationMs(spec.draining_timeout) } : undefined;
}

/** A fleet that never served has no instances worth keeping. */
export function discard(draft: Draft, slot: Slot): void {
  retire(draft, slot, { terminate: true, served: false });
}

export function failGeneration(draft: Draft, cause: Cause): void {
  const { record, now } = draft;
  const { generation } = record.desired;
  const setback = setbackAfter(
    record.failure?.generation === generation ? record.failure : undefined,
    cause,
    now,
    "slow",
  );
  record.failure = { ...setback, generation, retryAt: cause.canPass ? setback.retryAt : undefined };
  const retry = cause.canPass
    ? `It is tried again at ${new Date(setback.retryAt ?? now).toISOString()}.`
    : "Fix the cause and apply again.";
  warn(draft, "Failed", `${cause.reason}: ${cause.message} ${retry}`);
}

/** Upkeep is always tried again, whatever the cause: nobody is there to apply again. */
export function failChore(draft: Draft, chore: Chore, cause: Reason, pace: "slow" | "quick" = "quick"): void {
  const { backoffs } = draft.record;
  backoffs[chore] = setbackAfter(backoffs[chore], cause, draft.now, pace);
  warn(draft, "Failed", `${cause.reason}: ${cause.message} It is tried again later.`);
}

export function failNewFleet(draft: Draft, slot: Slot, cause: Cause): void {
  discard(draft, slot);
  if (slot.purpose === "heal") failChore(draft, "heal", cause, isAlive(draft.record.serving?.seen) ? "slow" : "quick");
  else failGeneration(draft, cause);
}
