import type { Finding } from "./finding.ts";

export interface Reason {
  reason: string;
  message: string;
}

export interface Cause extends Reason {
  /** Whether trying the same again later could work. */
  canPass: boolean;
  /** Nothing is wrong with the fleet: EC2 has no capacity for it, at its price or within the quota. */
  isShortage?: boolean;
  /** Nothing says whether it will pass, so it is tried only so often. */
  isUnknown?: boolean;
  /** Why the fleet that it gave up lacked its capacity. */
  findings?: Finding[];
}

/** Something that has failed, and when it may be tried again. */
export interface Backoff extends Reason, Pick<Cause, "findings"> {
  attempts: number;
  at: number;
  /** Absent when trying again cannot help. */
  retryAt?: number;
}
