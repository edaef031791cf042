// One request to EC2, from before it is sent until EC2 confirms its end. Times are epoch milliseconds.
//
//   candidate   planned → built ⇄ requested → (tokenInUse) → launching
//   serving     launching ⇄ scheduled, launching → ready ⇄ updating, and any of them → ended
//   retiring    (untraced) → retired ⇄ yielding, while it has instances to protect, and either → cancelling
import type { InstanceSettings, RootDevices, Settings, Unread } from "../spec/index.ts";
import type { Hold, Steered } from "./capacity.ts";
import type { Finding, PoolName } from "./finding.ts";
import type { Observed } from "./observation.ts";
import type { Allowance } from "./prices.ts";
import type { Cause, Reason } from "./reason.ts";
import type { Writes } from "./writes.ts";

export type Role = "serving" | "candidate" | "retiring";

export interface FleetIdentity {
  /** The client token, which names the fleet before EC2 has given it an id. */
  token: string;
  backend: string;
  /** The generation that it was made for. */
  generation: number;
}

/** What a fleet was made from, or last changed to. */
export interface Applied {
  /** The hash of a stored spec. */
  spec: string;
  capacity?: Steered;
  /** The On-Demand cover that its capacity includes. */
  cover: number;
  /** Present while a rollout has set its target. */
  hold?: Hold;
  rootDevices: RootDevices;
  /** Present while the spec is still an import's. */
  unread?: Unread;
}

/** `heal` stands for a fleet that was lost or is stuck; the other two carry out an edit. */
export type Purpose = "create" | "replace" | "heal";

interface Wanted extends FleetIdentity {
  purpose: Purpose;
  applied: Applied;
  /** The target that a rollout wants for it now. */
  hold?: Hold;
}

export interface Planned extends Wanted {
  role: "candidate";
  state: "planned";
  /** What the request has in place of the spec's values: the wanted capacity, and settings that someone else owns. */
  overlay: Settings;
  notBefore: number;
}

/** Its exact request is stored. */
interface Sendable extends Wanted {
  role: "candidate";
  /** EC2 refuses the role, which may only be too new. */
  roleRefusal?: Reason & { since: number };
}

export interface Built extends Sendable {
  state: "built";
}

/** It may exist: EC2 has not clearly refused any of `calls`, and no id has come back. */
export interface Requested extends Sendable {
  state: "requested";
  calls: string[];
  calledAt: number;
}

/** EC2 knows the token under other parameters, so only a listing can tell the id. */
export interface TokenInUse extends Wanted {
  role: "candidate";
  state: "tokenInUse";
  calledAt: number;
}

/** What the observations so far add up to. */
export interface Timeline {
  wasActive?: boolean;
  firstFulfilledAt?: number;
  /** EC2 has denied knowing the id since then. */
  missingSince?: number;
  shortSince?: number;
  /** Its target has been lowered with the instances kept, and its excess policy has said so ever since. */
  wasLoweredGently?: true;
  /** We lowered its On-Demand target then, and it has had more than that ever since. */
  onDemandSurplusSince?: number;
  /** For a one-time fleet: when one of its instances last ended. */
  lostAt?: number;
  /** Present while it has a budget and is short of its target. `buys` is absent until prices have been asked for. */
  budget?: { buys?: Allowance };
  /** The cause comes from the fleet's history, which lags. */
  error?: { since: number; cause?: Cause };
  /** Present while it lacks capacity, once EC2 has been asked why. Empty if EC2 has no complaint. */
  findings?: Finding[];
}

/** How far the tags and settings that we put on instances and volumes have come. */
export interface Tagging {
  /** Instances launched up to this time have had their tags once; losing one after that is drift. */
  taggedThrough?: number;
  /** Instances launched up to this time had other tags already when they were imported, and keep them. */
  adoptedThrough?: number;
  /** Specs whose tags may still be in place. Until `until`, a late call or a stale read could bring them back. */
  earlier?: { specs: string[]; until: number };
  /** What edits have asked of the instances' settings. Until `until`, a late call or a stale read could hide it. */
  edited?: { settings: InstanceSettings; until: number };
  last?: { digest: string; at: number };
  /**
   * Present while its volumes have been read only as far as the instance `after`. That began at `since`, and covers the
   * instances launched up to `through`.
   */
  sweep?: { after: string; since: number; through: number };
  /** How many sweeps must end with no drift before it is known that there is none. */
  sweepsInDoubt?: number;
}

interface Running extends Wanted {
  id: string;
  calledAt: number;
  observed?: Observed;
  timeline: Timeline;
  writes: Writes;
  tagging: Tagging;
}

/** A new fleet that must prove itself before it takes over. */
export interface Successor extends Running {
  role: "candidate";
  state: "launching";
  since: number;
  /** What its load balancers have against it. */
  unhealthy?: string;
}

export type ServingState =
  /** Waiting, against a deadline, to become ready for the first time or after a change. */
  | { state: "launching" | "updating"; since: number }
  /** `scheduled` waits for `valid_from`. `ended` has expired, or was one-time and has finished. */
  | { state: "scheduled" | "ready" | "ended" };

/** The fleet's newest instances, kept to see whether they last. */
export interface Launches {
  ids: string[];
  /** When the newest of them was launched, and the fleet's target then. */
  at: number;
  target: number;
  /** How many launches in a row have made up for instances that ended young. */
  losses: number;
  /** The hash of the spec under which the losses came. */
  spec?: string;
}

/** What one read says of a fleet's health. */
export interface Checkup {
  healthy: number;
  /** Instances that are young, and have neither passed all their checks nor failed one. */
  starting: number;
  /** What is wrong with the others, the commonest first, and where they run. */
  problems: string[];
  pools: PoolName[];
}

/** No rollout has shown that its load balancers or its cluster take its instances, so their health is read until they do. */
export interface Probation {
  since: number;
  last?: Checkup & { at: number };
}

export type Serving = Running &
  ServingState & {
    role: "serving";
    /** It makes the resource `failed`. The fleet is kept, and recovers by itself if EC2 catches up. */
    problem?: Reason;
    /** Instances from before the template edit at `at` are being replaced. `from` is the spec to go back to. */
    refresh?: { from: string; at: number };
    launches?: Launches;
    probation?: Probation;
    /** What EC2 says of its instances that have lately ended by themselves. */
    crashes?: { why: string; failsToLaunch: boolean };
  };

interface Leaving extends FleetIdentity {
  role: "retiring";
  since: number;
  calledAt: number;
}

/** Given up before its id arrived, and looked for by its token. */
export interface Untraced extends Leaving {
  state: "untraced";
  /** What its stored request asks for, if a retry may send that again. */
  applied?: Applied;
}

interface Outgoing extends Leaving {
  id: string;
  observed?: Observed;
  /** It has been the serving fleet. */
  inService: boolean;
  /** Why the last cancel did not go through. */
  refusal?: { message: string; since: number; at: number };
}

/** It has nothing that needs protecting, and can be cancelled at once. */
export interface Retired extends Outgoing {
  state: "retired";
  /** With this, it can yield instead, should that change before the cancel goes through. */
  applied?: Applied;
}

/** Its instances may be serving, so they go only as the rollout allows. */
export interface Yielding extends Outgoing, Running {
  state: "yielding";
  /** When the rollout first looked at its instances. */
  judgedAt?: number;
  /** For a fleet that was already retiring in format 1, which kept these in place of its spec and its instances. */
  targetGroups?: string[];
  drainedSince?: number;
}

/** EC2 has taken the cancel, and no read has confirmed it yet. */
export interface Cancelling extends Outgoing {
  state: "cancelling";
  cancelledAt: number;
  /** Kept if EC2 did not know the fleet yet, so that it can still yield when it turns up with instances. */
  applied?: Applied;
  terminate: boolean;
}

export type Candidate = Planned | Built | Requested | TokenInUse | Successor;
export type Retiring = Untraced | Retired | Yielding | Cancelling;
export type Fleet = Candidate | Serving | Retiring;

/** A fleet that EC2 has, and that we may still change. */
export type LiveFleet = Successor | Serving | Yielding;
/** A fleet that EC2 has, and that must be cancelled. */
export type OutgoingFleet = Exclude<Retiring, Untraced>;

export function hasId(fleet: Fleet): fleet is LiveFleet | OutgoingFleet {
  return "id" in fleet;
}

export function isLive(fleet: Fleet): fleet is LiveFleet {
  return hasId(fleet) && (fleet.role !== "retiring" || fleet.state === "yielding");
}

export function isYielding(fleet: Fleet): fleet is Yielding {
  return fleet.state === "yielding";
}

export function isOutgoing(fleet: Fleet): fleet is OutgoingFleet {
  return hasId(fleet) && fleet.role === "retiring";
}

/** EC2 gave it an id, and no read has shown it since. */
export function isUnconfirmed(fleet: Fleet): fleet is LiveFleet | OutgoingFleet {
  return hasId(fleet) && fleet.observed === undefined;
}

export function hasBeenReady({ state }: Serving): boolean {
  return state === "ready" || state === "updating";
}

/** What a fleet keeps when it changes its role. */
export function runningOf(fleet: LiveFleet): Running {
  const { id, purpose, applied, hold, calledAt, observed, timeline, writes, tagging } = fleet;
  return { ...identityOf(fleet), id, purpose, applied, hold, calledAt, observed, timeline, writes, tagging };
}

export function identityOf({ token, backend, generation }: Fleet): FleetIdentity {
  return { token, backend, generation };
}
