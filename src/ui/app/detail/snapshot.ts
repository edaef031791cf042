import type { Resource, ResourceEvent, Revision } from "../../../api/model.ts";
import { isSettled } from "../../../api/settled.ts";
import { unlessMissing } from "../../../client/errors.ts";
import type { Target } from "../../protocol.ts";
import { readEventsAfter, readNewest, readResource, type Versioned } from "../api.ts";

export const MAX_EVENTS = 1000;
export const MAX_REVISIONS = 50;

export interface Snapshot extends Versioned {
  /** Both newest first. */
  events: ResourceEvent[];
  revisions: Revision[];
}

export interface DialogProps {
  snapshot: Snapshot;
  onClose(): void;
}

/** Reads only what is new since the snapshot before. Null when the name is not in use. */
export async function readSnapshot(target: Target, previous?: Snapshot | null): Promise<Snapshot | null> {
  const current = await readResource(target);
  if (!current) return null;
  // Any new version may be a new resource under the old name, whose history shares nothing with the one we hold.
  const known = previous?.etag === current.etag && previous.revisions[0]?.generation === current.resource.generation;
  const isAsItWas = known && standing(previous.resource) === standing(current.resource);
  const history = await unlessMissing(
    Promise.all([
      known ? extend(target, previous.events) : readNewest<ResourceEvent>(target, "events", MAX_EVENTS),
      isAsItWas ? previous.revisions : readNewest<Revision>(target, "revisions", MAX_REVISIONS),
    ]),
  );
  return history && { ...current, events: history[0], revisions: history[1] };
}

/** A revision's outcome, and which one serves, change only with these. */
function standing({ status }: Resource): string {
  return JSON.stringify([status.phase, status.id, status.observed_generation, status.failure?.message]);
}

async function extend(target: Target, events: readonly ResourceEvent[]): Promise<ResourceEvent[]> {
  const added = await readEventsAfter(target, events[0]?.sequence ?? 0);
  return [...added.toReversed(), ...events].slice(0, MAX_EVENTS);
}

export function snapshotIntervalMs(snapshot: Snapshot | null): number {
  return snapshot && !isSettled(snapshot.resource) && !snapshot.resource.status.paused ? 1000 : 4000;
}
