// How old a resource's figures are. A quiet scan writes nothing for each resource, so its time is in one item for all.
import { fleetIdsOf, type Resource } from "../../model/resource.ts";
import type { Coverage } from "../../model/stack.ts";
import { TIMING } from "../timing.ts";
import { outageOf } from "./phase.ts";

export interface Freshness {
  /** When EC2 was last read successfully for it. */
  observedAt?: number;
  isStale: boolean;
}

/** `silenceMs` is how long the scan may stay away before its alarm goes off. */
export function freshnessOf(resource: Resource, scan: Coverage, silenceMs: number, now: number): Freshness {
  const { kind, name, lease } = resource;
  const { readAt = 0, failedAt = 0, missed = {} } = scan;
  const outage = outageOf(resource);
  const lastHad = missed[`${kind}/${name}`];
  // The scan passes over a resource that an execution holds, or has given up reading.
  const passedOverSince = lease?.since ?? outage?.at ?? Number.POSITIVE_INFINITY;
  const scannedAt = (lastHad ?? readAt) <= passedOverSince ? (lastHad ?? readAt) : 0;
  const hasBeenShown = resource.fleets.some((fleet) => "observed" in fleet && fleet.observed);
  const observedAt = Math.max(resource.observedAt ?? 0, hasBeenShown ? scannedAt : 0) || undefined;
  if (fleetIdsOf(resource).length === 0) return { observedAt, isStale: false };

  // What an earlier release stored has no time of a read, but it was written after one.
  const since = Math.max(observedAt ?? resource.writtenAt, lease?.since ?? 0);
  const hasScanFailed =
    lastHad !== undefined ? lastHad >= since : failedAt > (observedAt ?? since) && failedAt > readAt;
  // An execution begins with a read.
  const awaitsFirstRead = lease !== undefined && hasBeenShown && (observedAt ?? 0) < lease.since;
  const isOverdue = now > since + (awaitsFirstRead ? TIMING.unread / 4 : lease ? TIMING.unread : silenceMs);
  const isReading = lease !== undefined && now < (observedAt ?? 0) + TIMING.unread;
  return { observedAt, isStale: outage !== undefined || isOverdue || (hasScanFailed && !isReading) };
}

/** A poll that finds nothing new is worth a write only now and then. */
export function isTimeWorthStoring({ observedAt = 0 }: Resource, readAt: number): boolean {
  return readAt >= observedAt + TIMING.unread / 4;
}
