// Asks EC2 what became of a fleet's instances, where its description gives cause to wonder.
import { mayBeCrashing } from "../core/fleet/crash-loop.ts";
import { isBatchOverdue } from "../core/fleet/deadline.ts";
import { mayHaveVanished } from "../core/fleet/observe.ts";
import { needsRun } from "../core/fleet/one-time.ts";
import { type Readers, traitsAmong } from "../model/backend.ts";
import { hasId, isLive } from "../model/fleet.ts";
import { isDead } from "../model/observation.ts";
import type { Resource } from "../model/resource.ts";
import type { SpecLookup } from "../store/documents.ts";
import type { CorePorts, Reading } from "./world.ts";

/** A fleet that has its capacity costs no call. */
export async function investigate(
  { readers, backends, now }: CorePorts & { readers: Readers },
  resource: Resource,
  spec: SpecLookup,
  reading: Reading,
): Promise<Reading> {
  const world = { spec, traits: traitsAmong(backends), now: now() };
  const observations = new Map(reading.observations);
  const remembered = new Set<string>();
  for (const fleet of resource.fleets.filter(hasId)) {
    const observation = observations.get(fleet.id);
    const reader = readers(fleet.backend);
    if (!observation) {
      const isInDoubt = isLive(fleet) && mayHaveVanished(resource, fleet, { ...reading, spec });
      if (isInDoubt && (await reader.remembers(fleet.id))) remembered.add(fleet.id);
      continue;
    }
    const run = observation.run ?? (needsRun(fleet, observation, world) ? await reader.runOf(observation) : undefined);
    const hasLostJobs = run?.lostAt !== undefined || (run?.hasLaunched && isDead(observation.observed));
    const isSuspect =
      (isLive(fleet) && isBatchOverdue(resource, fleet, world)) ||
      (fleet.role === "candidate" && hasLostJobs) ||
      (fleet.role === "serving" && !isDead(observation.observed) && mayBeCrashing(fleet, world.now));
    const crashes = observation.crashes ?? (isSuspect ? await reader.crashes(fleet.id) : undefined);
    if (run || crashes) observations.set(fleet.id, { ...observation, run, crashes });
  }
  return { ...reading, observations, remembered };
}
