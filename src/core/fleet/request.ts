// From a planned fleet to one with an id. Each call is on record before it is made, so no fleet can be lost.
import {
  type Built,
  type Fleet,
  identityOf,
  type Planned,
  type Requested,
  type Retired,
  type Successor,
  type TokenInUse,
  type Untraced,
} from "../../model/fleet.ts";
import type { Reason } from "../../model/reason.ts";
import { NO_WRITES } from "../../model/writes.ts";
import type { RootDevices } from "../../spec/index.ts";

export function built({ overlay: _, notBefore: __, ...fleet }: Planned, rootDevices: RootDevices): Built {
  return { ...fleet, state: "built", applied: { ...fleet.applied, rootDevices } };
}

export function isSendable(fleet: Fleet | undefined): fleet is Built | Requested {
  return fleet?.state === "built" || fleet?.state === "requested";
}

/** From here on, a fleet may exist that only the token leads to. */
export function calling(fleet: Built | Requested, call: string, now: number): Requested {
  const others = fleet.state === "requested" ? fleet.calls.filter((other) => other !== call) : [];
  return { ...fleet, state: "requested", calls: [...others, call], calledAt: now };
}

/** EC2 has clearly refused this call. Any other may still have made the fleet. */
export function callRefused(fleet: Requested, call: string): Built | Requested {
  const { calls, calledAt: _, ...rest } = fleet;
  const others = calls.filter((other) => other !== call);
  return others.length > 0 ? { ...fleet, calls: others } : { ...rest, state: "built" };
}

export function roleRefused(
  fleet: Built | Requested,
  role: string,
  cause: Reason,
  now: number,
): (Built | Requested) & Required<Pick<Built, "roleRefusal">> {
  const message = `Waiting for IAM to propagate ${role}. EC2 says: ${cause.message}`;
  return { ...fleet, roleRefusal: { reason: "WaitingForRole", message, since: now } };
}

export function tokenInUse(fleet: Requested): TokenInUse {
  const { role, purpose, applied, hold, calledAt } = fleet;
  return { ...identityOf(fleet), role, state: "tokenInUse", purpose, applied, hold, calledAt };
}

export function awaitsId(fleet: Fleet | undefined): fleet is Requested | TokenInUse | Untraced {
  return fleet?.state === "requested" || fleet?.state === "tokenInUse" || fleet?.state === "untraced";
}

/** No answer will bring its id, so it must be looked for in a listing. */
export function isLost({ state }: Fleet): boolean {
  return state === "tokenInUse" || state === "untraced";
}

export function withId(fleet: Requested | TokenInUse | Untraced, id: string, now: number): Successor | Retired {
  const known = { ...identityOf(fleet), id, calledAt: fleet.calledAt };
  if (fleet.state === "untraced")
    return {
      ...known,
      role: "retiring",
      state: "retired",
      since: fleet.since,
      inService: false,
      applied: fleet.applied,
    };
  const { role, purpose, applied, hold } = fleet;
  return {
    ...known,
    role,
    state: "launching",
    since: now,
    purpose,
    applied,
    hold,
    timeline: {},
    writes: NO_WRITES,
    tagging: {},
  };
}
