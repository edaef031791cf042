// A resource's record as format 1 stored it. This file describes the past, and never changes.
import type { StoredEvent } from "../../model/events.ts";
import type { Observed, Pool } from "../../model/observation.ts";
import type { Phase } from "../../model/phase.ts";
import type { Backoff, Reason } from "../../model/reason.ts";
import type { Identity, Submission } from "../../model/resource.ts";
import type { Step } from "../../model/step.ts";
import type { RootDevices, Unread } from "../../spec/index.ts";

export interface Target1 {
  spec: string;
  /** On-Demand cover. */
  fallback: number;
}

export interface Update1 {
  target: Target1;
  writes: {
    targetCapacity?: number;
    onDemandTargetCapacity?: number;
    /** Present in every modify call, changed or not. */
    excessPolicy?: string;
    templates?: true;
    setTags: Record<string, string>;
    removeTags: string[];
  };
  sentAt?: number;
}

/** A serving fleet or a candidate. */
export interface Fleet1 extends Target1 {
  token: string;
  id?: string;
  generation: number;
  purpose: "create" | "replace" | "heal";
  rootDevices: RootDevices;
  borrowed?: Record<string, unknown>;
  built?: boolean;
  calls: string[];
  calledAt?: number;
  tokenMismatch?: boolean;
  roleRefusedSince?: number;
  unread?: Unread;

  seen?: Observed;
  missingSince?: number;
  errorSince?: number;
  shortSince?: number;
  everActive?: boolean;
  firstFulfilledAt?: number;
  ready?: boolean;
  note?: Reason;
  trouble?: Reason & { fatal: boolean; timedOut?: boolean };
  waiting?: { since: number };
  healthyAt?: number;

  /** Sent, and not yet seen. */
  attempts?: Target1[];
  /** Sent, with no answer. */
  strays?: (Target1 & { until: number })[];
  update?: Update1;
  modifyCalls?: number;
  fallbackTrend?: { wanted: number; direction?: "up" | "down"; since?: number };

  retagFrom?: string[];
  retagUntil?: number;
  taggedThrough?: number;
  adoptedThrough?: number;
  lastTagging?: { digest: string; at: number };
}

export interface Retiring1 {
  token: string;
  id?: string;
  generation: number;
  spec?: string;
  since: number;
  calledAt: number;
  terminate: boolean;
  served: boolean;
  drain?: { targetGroups: string[]; deregisteredAt?: number };
  cancelledAt?: number;
  refusal?: string;
  seen?: Observed;
}

export interface Record1 extends Identity {
  writeId: string;
  writtenAt: number;
  desired: Submission;
  taintedAt?: number;
  deleting?: { since: number; overdue?: boolean };
  paused?: boolean;

  lease?: { execution: string; since: number; step: Step; resting?: boolean };
  promptedAt?: number;
  /** The first letter of the notice's reason, and then the instance's id. */
  notices?: string[];

  validatedGeneration: number;
  serving?: Fleet1;
  candidate?: Fleet1;
  retiring: Retiring1[];
  kept: string[];
  failure?: Backoff & { generation: number };
  backoffs: Partial<Record<"observe" | "heal" | "cancel" | "tag", Backoff>>;

  phase: Phase;
  observedGeneration: number;
  drift?: Reason;
  outdatedTemplates?: string;
  pools: Pool[];
  detail?: { key: string; digest: string };
  journal: StoredEvent[];
}
