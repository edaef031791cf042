// Reads the fleets in play, for one pass of the core.
import { isLost } from "../core/fleet/request.ts";
import { groupBy } from "../lib/collections.ts";
import type { Readers } from "../model/backend.ts";
import { type Fleet, hasId } from "../model/fleet.ts";
import type { Observation } from "../model/observation.ts";
import type { Resource } from "../model/resource.ts";
import { explained } from "./history.ts";
import { investigate } from "./investigate.ts";
import { readShared } from "./shared-reads.ts";
import type { CorePorts, Reading } from "./world.ts";

type ReadingPorts = CorePorts & { readers: Readers };

/**
 * Undefined when the shared budget for reads is spent: the answer will be left in the table.
 * `since` is how old such an answer may be; without it, none is looked for.
 */
export async function observe(
  ports: ReadingPorts,
  resource: Resource,
  since: number | undefined,
): Promise<Reading | undefined> {
  let whole: Reading = { observedAt: ports.now(), observations: new Map() };
  for (const [backend, fleets] of groupBy(resource.fleets, (fleet) => fleet.backend)) {
    const part = await read(ports, backend, fleets, since);
    if (!part) return undefined;
    whole = joined(whole, part);
  }
  if (resource.deleting) return whole;
  const spec = await ports.documents.specsOf(resource);
  return investigate(ports, resource, spec, await explained(ports, resource, spec, whole));
}

export function byClientToken(observations: readonly Observation[]): Map<string, Observation> {
  return new Map(observations.flatMap((one) => (one.clientToken ? [[one.clientToken, one] as const] : [])));
}

/** What a listing shows of these fleets, those that have no id yet included. */
export function observationsOf(
  fleets: readonly Fleet[],
  byId: ReadonlyMap<string, Observation>,
  byToken: ReadonlyMap<string, Observation>,
): Reading["observations"] {
  const ids = fleets.flatMap((fleet) => (hasId(fleet) ? fleet.id : (byToken.get(fleet.token)?.id ?? [])));
  return new Map(ids.map((id) => [id, byId.get(id) ?? null]));
}

async function read(
  ports: ReadingPorts,
  backend: string,
  fleets: readonly Fleet[],
  since: number | undefined,
): Promise<Reading | undefined> {
  const observedAt = ports.now();
  const reader = ports.readers(backend);
  const ids = fleets.filter(hasId).map(({ id }) => id);
  const isListing = fleets.some(isLost);
  if (!isListing && ids.length > 0 && reader.budget) return readShared(ports, backend, reader, ids, since);

  const listed = isListing ? await reader.list() : [];
  const missing = ids.filter((id) => !listed.some((one) => one.id === id));
  const found = [...listed, ...(await (isListing ? reader.describeUnlisted(missing) : reader.describe(missing)))];
  const listing = byClientToken(listed);
  const observations = observationsOf(fleets, new Map(found.map((one) => [one.id, one])), listing);
  return { observedAt, observations, listing: isListing ? listing : undefined };
}

function joined(a: Reading, b: Reading): Reading {
  return {
    observedAt: Math.min(a.observedAt, b.observedAt),
    observations: new Map([...a.observations, ...b.observations]),
    listing: a.listing && b.listing ? new Map([...a.listing, ...b.listing]) : (a.listing ?? b.listing),
  };
}
