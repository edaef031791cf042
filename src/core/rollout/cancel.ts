// What becomes of an outgoing fleet when a cancel has been sent.
import { type Cancelling, identityOf, type OutgoingFleet } from "../../model/fleet.ts";
import type { Reason } from "../../model/reason.ts";
import { type Resource, withBackoff } from "../../model/resource.ts";
import { TIMING } from "../timing.ts";
import { isSpent } from "./holds.ts";
import type { Situation } from "./situation.ts";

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

/** A fleet that is needed after all is owed no cancel, once the one that failed has had time to show. */
export function forgetRefusals(resource: Resource, situation: Situation, now: number): Resource {
  const needed = situation.old.filter((group) => !isSpent(group, situation)).map(({ token }) => token);
  const isPast = (failure?: { at: number }): boolean => failure !== undefined && now >= failure.at + TIMING.longestLag;
  const fleets = resource.fleets.map((fleet) =>
    fleet.state === "yielding" && needed.includes(fleet.token) && isPast(fleet.refusal)
      ? { ...fleet, refusal: undefined }
      : fleet,
  );
  const isOwed = fleets.some(({ role, token }) => role === "retiring" && !needed.includes(token));
  const rest = { ...resource, fleets };
  return !isOwed && isPast(resource.backoffs.cancel) ? withBackoff(rest, "cancel", undefined) : rest;
}
