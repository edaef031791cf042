// The stored shape of one resource. Times are epoch milliseconds; a `spec` is the hash of a stored document.

import type { Phase, Pool, ResourceEvent, Revision, Step } from "../api/model.ts";
import { isAtRest } from "../api/settled.ts";
import type { Kind, RootDevices } from "../spec/index.ts";

export interface Ref {
  kind: Kind;
  name: string;
}

/** A name can be used again after a delete; the `uid` tells its lives apart. */
export interface Identity extends Ref {
  uid: string;
}

export interface Submission {
  generation: number;
  spec: string;
  at: number;
  by: string;
  cause: Revision["cause"];
  /** It arrived before the one before had settled, so more may follow. */
  hurried?: boolean;
}

export interface Reason {
  reason: string;
  message: string;
}

export type FleetState =
  "submitted" | "active" | "modifying" | "cancelled_running" | "cancelled_terminating" | "cancelled" | "failed";

/** The part of EC2's last answer that is small enough to keep in the record. */
export interface Seen {
  state: FleetState | "vanished";
  /** EC2's own word, which differs for a single instance's request. */
  reportedState: string;
  activity?: string;
  target: number;
  onDemandTarget: number;
  fulfilled: number;
  onDemandFulfilled: number;
  instanceId?: string;
}

/** One round of in-place changes. */
export interface Writes {
  targetCapacity?: number;
  onDemandTargetCapacity?: number;
  /** Present whenever the fleet is modified: EC2 does not say which policy applies when it is left out. */
  excessPolicy?: string;
  templates?: true;
  setTags: Record<string, string>;
  removeTags: string[];
}

/** A spec together with the On-Demand units that cover for missing Spot capacity. */
export interface Target {
  spec: string;
  fallback: number;
}

/** Marks an applied spec that came from an import. */
export interface Unread {
  /** For pools with a public IP and no known security groups: the VPC's default group if an instance showed it, or null. */
  groups: Record<string, string | null>;
  /** A single request shows its user data only through a running instance. */
  userData?: true;
}

/** One request to EC2, from before it is sent until it is retired. Its `Target` is the applied state. */
export interface Slot extends Target {
  token: string;
  id?: string;
  generation: number;
  purpose: "create" | "replace" | "heal";
  rootDevices: RootDevices;
  /** Live values of the old fleet, for the settings that someone else owns. Kept until the request is built. */
  borrowed?: Record<string, unknown>;
  /** Set once the exact request is stored. */
  built?: boolean;
  /** Calls to create it that EC2 has not clearly refused. While there is one, a fleet may exist. */
  calls: string[];
  calledAt?: number;
  /** EC2 knows the token under other parameters, so only a listing can tell the id. */
  tokenMismatch?: boolean;
  roleRefusedSince?: number;
  unread?: Unread;

  seen?: Seen;
  missingSince?: number;
  errorSince?: number;
  shortSince?: number;
  everActive?: boolean;
  firstFulfilledAt?: number;
  ready?: boolean;
  /** What it is waiting for, in words. */
  note?: Reason;
  /** Why it is not working. `fatal` makes the resource `failed` until it recovers. */
  trouble?: Reason & { fatal: boolean; timedOut?: boolean };
  waiting?: { generation: number; since: number; timeoutMs: number };
  healthyAt?: number;

  /** Targets that may be partly written, though never confirmed. */
  attempts?: Target[];
  /** Updates that got no answer. One may still land, after a later one, until its time is up. */
  strays?: (Target & { until: number })[];
  update?: { target: Target; writes: Writes; sentAt?: number };
  /** Sent since the fleet was last in line. Bounds a change that never takes effect. */
  modifyCalls?: number;
  fallbackTrend?: { wanted: number; direction?: "up" | "down"; since?: number };

  /** Earlier specs whose instance and volume tags may still be in place. */
  retagFrom?: string[];
  /** Until then, a late call or a stale read could still bring those back. */
  retagUntil?: number;
  /** Instances launched up to this time have had their tags once; losing one after that is drift. */
  taggedThrough?: number;
  /** Instances launched up to this time had other tags already when they were imported, and keep them. */
  adoptedThrough?: number;
  lastTagging?: { digest: string; at: number };
}

/** A fleet to cancel. It stays on the list until EC2 confirms. */
export interface Retiring {
  token: string;
  id?: string;
  generation: number;
  /** While it has no id: a retry of this spec can take the token up again. */
  spec?: string;
  since: number;
  calledAt: number;
  terminate: boolean;
  /** It has served, so it may go only while its successor is fulfilled. */
  served: boolean;
  drain?: { targetGroups: string[]; timeoutMs: number; deregisteredAt?: number };
  /** The step that the last decision cleared it for. */
  due?: "Drain" | "Cancel";
  cancelledAt?: number;
  /** EC2's answer, if it would not take the last cancel. */
  refusal?: string;
  seen?: Seen;
}

export interface Setback extends Reason {
  attempts: number;
  at: number;
  /** Absent when trying again cannot help. */
  retryAt?: number;
}

export type Chore = "observe" | "heal" | "cancel" | "tag";

interface Lease {
  execution: string;
  since: number;
  step: Step;
  /** The holder is waiting and has no write in flight, so urgent work may take the lease from it. */
  resting?: boolean;
}

export interface ResourceRecord extends Identity {
  /** Changes with every write, and is the condition of the next. */
  writeId: string;
  writtenAt: number;

  desired: Submission;
  /** Fleets made before this generation must be replaced. */
  taintedAt?: number;
  deleting?: { since: number; overdue?: boolean };
  paused?: boolean;

  lease?: Lease;
  /** An event said that EC2 changed: the lease is kept until a later read. */
  promptedAt?: number;
  /** Interruption notices already recorded, since events can come twice. */
  notices?: string[];

  validatedGeneration: number;
  serving?: Slot;
  candidate?: Slot;
  retiring: Retiring[];
  /** Cancelled fleets whose instances were left running. */
  kept: string[];
  /** Why the desired generation could not be applied. Until it is retried, the applied spec is kept alive. */
  failure?: Setback & { generation: number };
  backoffs: Partial<Record<Chore, Setback>>;

  phase: Phase;
  observedGeneration: number;
  drift?: Reason;
  outdatedTemplates?: string;
  pools: Pool[];
  /** Points to the stored read-back and instance list. */
  detail?: { key: string; digest: string };

  /** The newest events. They move to items of their own before the next ones are written, so none is lost. */
  journal: ResourceEvent[];
}

export function slotsOf(record: ResourceRecord): Slot[] {
  return [record.serving, record.candidate].filter((slot) => slot !== undefined);
}

export function attemptsOf({ attempts = [], strays = [] }: Slot): Target[] {
  return [...attempts, ...strays];
}

/** Every fleet that the record is responsible for. */
export function fleetIdsOf(record: ResourceRecord): string[] {
  return [...slotsOf(record), ...record.retiring].flatMap((fleet) => fleet.id ?? []);
}

export function specHashesOf(record: ResourceRecord): string[] {
  const ofSlots = slotsOf(record).flatMap((slot) => [
    slot.spec,
    ...attemptsOf(slot).map((attempt) => attempt.spec),
    ...(slot.update ? [slot.update.target.spec] : []),
    ...(slot.retagFrom ?? []),
  ]);
  return [...new Set([record.desired.spec, ...ofSlots])];
}

export function hasSettled(record: ResourceRecord): boolean {
  return record.observedGeneration === record.desired.generation && isAtRest(record.phase);
}
