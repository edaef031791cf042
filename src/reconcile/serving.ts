// Looks after the serving fleet while no new one is needed.
import { warn } from "../store/draft.ts";
import type { Slot } from "../store/record.ts";
import type { Decision } from "./decide.ts";
import type { Goal } from "./goal.ts";
import { align, isApplied, isUnsteady, targetOf } from "./in-place.ts";
import { hasWrites } from "./settings.ts";
import { isFulfilled, startsAt } from "./slot.ts";
import { earliest, heldUntil, nextPoll, TIMING } from "./timing.ts";
import { beginWaiting, errorCause, isOverdue, pollTime, timeoutCause } from "./waiting.ts";
import type { Pass, Progress } from "./world.ts";

export function tendServing(pass: Pass, slot: Slot, goal: Goal, decision: Decision): Progress {
  const { record, now } = pass;
  const phase = slot.ready ? "updating" : "creating";
  const isEdit = slot.spec !== goal.hash;
  if (!slot.ready) beginWaiting(pass, slot, goal, "create");
  else if (isEdit && decision.edited) beginWaiting(pass, slot, goal, "update");

  const held = isEdit ? undefined : heldUntil(record.backoffs.heal, now);
  if (held !== undefined && hasWrites(decision.writes) && !isUnsteady(pass, slot)) {
    pass.drifting ||= record.drift !== undefined;
    return { ...rest(slot), wakeAt: held };
  }
  const alignment = align(pass, slot, goal, decision);
  if (alignment === "modify") return { phase, step: "Modify" };
  if (alignment === "in-line") return awaitReadiness(pass, slot, goal);

  pass.drifting ||= record.drift !== undefined;
  if (slot.waiting === undefined && isApplied(slot, targetOf(slot, goal))) return followOthers(pass, slot);
  // A fleet that starts later may stay `submitted` until then.
  if (!slot.ready && !isEdit && startsAt(goal.spec) > now) return { ...rest(slot), wakeAt: startsAt(goal.spec) };
  beginWaiting(pass, slot, goal, "update");
  return keepWaiting(pass, slot, phase);
}

/** Keeps the slot's account of an error in step with EC2's. */
export function trackTrouble(pass: Pass, slot: Slot): void {
  const cause = errorCause(pass, slot);
  if (!cause) {
    if (slot.errorSince === undefined && !slot.trouble?.timedOut) slot.trouble = undefined;
    return;
  }
  const awaited = slot.waiting !== undefined && pass.world.spec(slot.spec).wait_for_fulfillment;
  const fatal = !isFulfilled(slot) && (slot.firstFulfilledAt === undefined || awaited);
  if (fatal && !slot.trouble?.fatal)
    warn(pass, "Failed", `${cause.reason}: ${cause.message} ${slot.id} is kept, in case the cause passes.`);
  slot.trouble = { reason: cause.reason, message: cause.message, fatal };
}

function rest(slot: Slot): Progress {
  return { phase: slot.trouble?.fatal ? "failed" : "active" };
}

/** Nothing of ours is pending: someone else is modifying the fleet, or a read was stale or empty. */
function followOthers({ now }: Pass, slot: Slot): Progress {
  if (slot.missingSince !== undefined) return { ...rest(slot), wakeAt: nextPoll(now, slot.missingSince) };
  return { ...rest(slot), wakeAt: slot.seen?.state === "active" ? now + 2_000 : undefined };
}

function awaitReadiness(pass: Pass, slot: Slot, goal: Goal): Progress {
  const { now } = pass;
  const phase = slot.ready ? "updating" : "creating";
  if (slot.errorSince !== undefined) {
    const explained = slot.trouble !== undefined && !slot.trouble.timedOut;
    const mustKnow = !slot.ready || slot.waiting !== undefined;
    if (explained) return rest(slot);
    return { phase: mustKnow ? phase : rest(slot).phase, wakeAt: nextPoll(now, slot.errorSince) };
  }
  if (slot.waiting && goal.spec.wait_for_fulfillment && !isFulfilled(slot)) {
    const start = startsAt(goal.spec);
    return start > now ? { ...rest(slot), wakeAt: start } : keepWaiting(pass, slot, phase);
  }
  slot.ready = true;
  slot.waiting = undefined;
  slot.trouble = undefined;
  slot.note = undefined;
  return { phase: "active" };
}

/** No event that we can place names a single instance's successor, so the execution stays a while to meet it. */
export function successorPoll({ record, now }: Pass, { shortSince, trouble }: Slot): number | undefined {
  const follows =
    record.kind === "instance" && !trouble && shortSince !== undefined && now < shortSince + TIMING.follow;
  return follows ? nextPoll(now, shortSince) : undefined;
}

/** Past its deadline the fleet is kept, and `failed` lasts only until a scan or an event finds it ready. */
function keepWaiting(pass: Pass, slot: Slot, phase: Progress["phase"]): Progress {
  const stillLooking = slot.missingSince === undefined ? undefined : nextPoll(pass.now, slot.missingSince);
  if (!isOverdue(slot, pass.now)) return { phase, wakeAt: earliest(pollTime(pass, slot), stillLooking) };
  if (!slot.trouble?.fatal) {
    const { reason, message } = timeoutCause(pass, slot);
    slot.trouble = { reason, message, fatal: true, timedOut: true };
    warn(pass, "Failed", `${reason}: ${message} The fleet is kept, and becomes ready by itself if EC2 catches up.`);
  }
  return { phase: "failed", wakeAt: stillLooking };
}
