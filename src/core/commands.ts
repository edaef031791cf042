// What each of a user's commands does to the record.
import type { Applied, Serving } from "../model/fleet.ts";
import type { Observation } from "../model/observation.ts";
import {
  candidateOf,
  EMPTY_OUTBOX,
  type Identity,
  note,
  type Resource,
  type Submission,
  servingOf,
  withBackoff,
} from "../model/resource.ts";
import { ownershipTags } from "../model/tags.ts";
import { NO_WRITES } from "../model/writes.ts";
import { dropTruces } from "./drift/contest.ts";
import { standsFor } from "./fleet/namesakes.ts";
import { discard, retire } from "./rollout/retire.ts";
import { lastOutcomeOf } from "./status/outcome.ts";
import { hasSettled } from "./status/phase.ts";
import type { World } from "./world.ts";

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
  const fleets = [...resource.fleets, serving];
  const adopted = { ...resource, fleets, settled: { ...resource.settled, token: fleet.token } };
  return note(adopted, "Imported", `${by} imported ${fleet.id}.`);
}

/** Makes way for an import under a name that is in use. What the record says of that very fleet is dropped. */
export function vacated(stored: Resource, adoptee: Observation, world: Pick<World, "spec" | "now">): Resource {
  const fleets = stored.fleets.filter((fleet) => !standsFor(fleet, adoptee));
  const resource = {
    ...stored,
    fleets,
    rollout: undefined,
    cover: undefined,
    external: undefined,
    foundScaling: undefined,
    drift: undefined,
    taintedAt: undefined,
  };
  const [candidate, serving] = [candidateOf(resource), servingOf(resource)];
  const rest = candidate ? discard(resource, candidate, world.now) : resource;
  return serving ? retire(rest, serving, world) : rest;
}

/** Submitting the same spec again gives a heal that was held back, or given up, another try. */
export function urged(resource: Resource): Resource {
  return withBackoff(dropTruces(resource), "repair", undefined);
}

/** A new generation. It takes a delete back, and starts with no failure and no backoff. */
export function submitted(resource: Resource, spec: string, origin: Origin): Resource {
  const { by, cause } = origin;
  const generation = resource.desired.generation + 1;
  const next: Resource = {
    ...resource,
    desired: {
      generation,
      spec,
      ...origin,
      hurried: !hasSettled(resource) || undefined,
      before: lastOutcomeOf(resource),
    },
    taintedAt: cause === "taint" ? generation : taintAfter(resource, spec, cause),
    provenAt: hasSettled(resource) && !resource.failure ? resource.desired.generation : resource.provenAt,
    deleting: undefined,
    failure: undefined,
    backoffs: {},
    repairs: undefined,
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
