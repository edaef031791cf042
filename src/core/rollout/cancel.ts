// What becomes of an outgoing fleet when a cancel has been sent.
import { type Cancelling, identityOf, type OutgoingFleet } from "../../model/fleet.ts";
import type { Reason } from "../../model/reason.ts";
import { TIMING } from "../timing.ts";

/** An answer counts only as an attempt: the fleet stays in the record until a read shows it cancelled. */
export function cancelSent(fleet: OutgoingFleet, terminate: boolean, now: number): Cancelling {
  const { id, role, since, calledAt, observed, inService } = fleet;
  return {
    ...identityOf(fleet),
    id,
    role,
    since,
    calledAt,
    observed,
    state: "cancelling",
    inService,
    terminate,
    cancelledAt: now,
  };
}

/** Most refusals are over in a moment, as for a fleet that is still `submitted`. */
export function hasLasted(refusal: OutgoingFleet["refusal"]): boolean {
  return refusal !== undefined && refusal.at >= refusal.since + TIMING.staleRead;
}

export function cancelRefused(fleet: OutgoingFleet, { reason, message }: Reason, now: number): OutgoingFleet {
  return { ...fleet, refusal: { message: `${reason}: ${message}`, since: fleet.refusal?.since ?? now, at: now } };
}

/** No read has ever shown it, and it was cancelled after the longest lag. Another cancel would tell nothing new. */
export function isBeyondLag(fleet: OutgoingFleet): boolean {
  return fleet.state === "cancelling" && !fleet.observed && fleet.cancelledAt >= fleet.calledAt + TIMING.longestLag;
}
