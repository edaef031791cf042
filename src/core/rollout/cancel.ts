// What becomes of an outgoing fleet when a drain or a cancel has been sent.
import { type Cancelling, type Draining, identityOf, type OutgoingFleet, type Retired } from "../../model/fleet.ts";
import type { Reason } from "../../model/reason.ts";

export function deregistered({ inService: _, targetGroups: __, ...fleet }: Retired, now: number): Draining {
  return { ...fleet, state: "draining", deregisteredAt: now };
}

/** An answer counts only as an attempt: the fleet stays in the record until a read shows it cancelled. */
export function cancelSent(fleet: OutgoingFleet, terminate: boolean, now: number): Cancelling {
  const { id, role, since, calledAt, observed } = fleet;
  const inService = fleet.state !== "draining" && fleet.inService;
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

export function cancelRefused(fleet: OutgoingFleet, { reason, message }: Reason, now: number): OutgoingFleet {
  return { ...fleet, refusal: { message: `${reason}: ${message}`, since: fleet.refusal?.since ?? now, at: now } };
}
