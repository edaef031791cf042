// Asks EC2 why a fleet is not getting its capacity, where its description does not say.
import { needsExplaining } from "../core/fleet/deadline.ts";
import { TIMING } from "../core/timing.ts";
import type { Readers } from "../model/backend.ts";
import { isLive, type LiveFleet } from "../model/fleet.ts";
import type { Observation } from "../model/observation.ts";
import type { Resource } from "../model/resource.ts";
import { describeError } from "../runtime/log.ts";
import type { SpecLookup } from "../store/documents.ts";
import type { CorePorts, Reading } from "./world.ts";

type HistoryPorts = CorePorts & { readers: Readers };

/** The fleets in trouble whose history is worth a call. */
export function unexplained(resource: Resource, spec: SpecLookup, { observations }: Reading, now: number): LiveFleet[] {
  return resource.fleets.filter(isLive).filter((fleet) => {
    const read = observations.get(fleet.id);
    return read && !read.cause && needsExplaining(resource, fleet, read.observed, { spec, now });
  });
}

export async function explained(
  ports: HistoryPorts,
  resource: Resource,
  spec: SpecLookup,
  reading: Reading,
): Promise<Reading> {
  const observations = new Map(reading.observations);
  for (const fleet of unexplained(resource, spec, reading, ports.now())) {
    const observation = observations.get(fleet.id);
    try {
      if (observation) observations.set(fleet.id, { ...observation, ...(await readHistory(ports, fleet)) });
    } catch (error) {
      // The cause only improves a message, so it holds nothing up.
      ports.log.warn("Could not read a fleet's history", { error: describeError(error) });
    }
  }
  return { ...reading, observations };
}

export function readHistory(
  { readers, now }: HistoryPorts,
  { id, backend, timeline }: LiveFleet,
): Promise<Pick<Observation, "cause" | "findings">> {
  const since = timeline.error?.since ?? timeline.shortSince ?? now();
  return readers(backend).explain(id, Math.max(since, now() - TIMING.historyRead));
}
