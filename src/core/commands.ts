// What each of a user's commands does to the record.
import type { Applied, Serving } from "../model/fleet.ts";
import { EMPTY_OUTBOX, type Identity, note, type Resource, type Submission } from "../model/resource.ts";
import { ownershipTags } from "../model/tags.ts";
import { NO_WRITES } from "../model/writes.ts";
import { hasSettled } from "./status/phase.ts";

export type Origin = Pick<Submission, "by" | "cause" | "at">;

export function newResource({ kind, name, uid }: Identity, spec: string, origin: Origin): Resource {
  return {
    kind,
    name,
    uid,
    writeId: "",
    writtenAt: origin.at,
    desired: { generation: 1, spec, ...origin },
    notices: [],
    fleets: [],
    kept: [],
    departures: [],
    validatedGeneration: 0,
    settled: { generation: 0 },
    backoffs: {},
    pools: [],
    journal: [],
    outbox: EMPTY_OUTBOX,
  };
}

/** What an import found. */
export type Adopted = Pick<Serving, "id" | "token" | "backend" | "observed" | "tagging"> &
  Pick<Applied, "rootDevices" | "unread">;

/** The fleet serves already. Its ownership tags count as a write, so that a stale read without them is no drift. */
export function imported(resource: Resource, { rootDevices, unread, ...fleet }: Adopted): Resource {
  const { spec, generation, at, by } = resource.desired;
  const tags = ownershipTags(resource, fleet.token);
  const patch = { target: { spec, cover: 0, overlay: {} }, settings: [], restated: {}, tags };
  const serving: Serving = {
    ...fleet,
    role: "serving",
    state: "ready",
    generation,
    purpose: "create",
    calledAt: at,
    applied: { spec, cover: 0, rootDevices, unread },
    timeline: { wasActive: true },
    writes: { ...NO_WRITES, latest: { patch, state: "accepted", at } },
  };
  const adopted = { ...resource, fleets: [serving], settled: { generation: 0, token: fleet.token } };
  return note(adopted, "Imported", `${by} imported ${fleet.id}.`);
}

/** A new generation. It takes a delete back, and starts with no failure and no backoff. */
export function submitted(resource: Resource, spec: string, origin: Origin): Resource {
  const { by, cause } = origin;
  const generation = resource.desired.generation + 1;
  const next: Resource = {
    ...resource,
    desired: { generation, spec, ...origin, hurried: !hasSettled(resource) || undefined },
    taintedAt: cause === "taint" ? generation : taintAfter(resource, spec, cause),
    deleting: undefined,
    failure: undefined,
    backoffs: {},
  };
  return note(next, "Submitted", `${by} submitted generation ${generation}${cause === "submit" ? "" : ` (${cause})`}.`);
}

/** A forced replacement that has failed must not make every later edit fail too. */
function taintAfter(
  { taintedAt, failure, desired }: Resource,
  spec: string,
  cause: Origin["cause"],
): number | undefined {
  const movesOn = cause === "rollback" || spec !== desired.spec;
  return failure && movesOn ? undefined : taintedAt;
}

/** Asking again after the timeout has passed starts a fresh one. */
export function deleted(resource: Resource, by: string, hasFailed: boolean, now: number): Resource {
  const { deleting } = resource;
  const next = { ...resource, deleting: deleting && !hasFailed ? deleting : { since: now }, backoffs: {} };
  return deleting ? next : note(next, "Deleting", `${by} asked for the delete.`);
}

export function paused(resource: Resource, by: string): Resource {
  return resource.paused ? resource : note({ ...resource, paused: true }, "Paused", `${by} paused all writes to EC2.`);
}

/** Time spent paused does not count against a timeout. */
export function resumed(resource: Resource, by: string, now: number): Resource {
  if (!resource.paused) return resource;
  const { rollout } = resource;
  const batch = rollout?.batch;
  const next: Resource = {
    ...resource,
    paused: undefined,
    promptedAt: now,
    deleting: resource.deleting && { since: now },
    rollout: rollout && { ...rollout, batch: batch && { ...batch, waitingSince: batch.waitingSince && now } },
    fleets: resource.fleets.map((fleet) =>
      fleet.state === "launching" || fleet.state === "updating" ? { ...fleet, since: now } : fleet,
    ),
  };
  return note(next, "Resumed", `${by} allowed writes to EC2 again.`);
}
