import type { World } from "../core/world.ts";
import { type Backend, traitsAmong } from "../model/backend.ts";
import type { Inventory } from "../model/observation.ts";
import type { SpecLookup } from "../store/documents.ts";
import type { Ports } from "../store/ports.ts";

/** What a handler needs to ask the core. */
export type CorePorts = Ports & { backends: readonly Backend[] };

/** One read of the fleets in play. */
export type Reading = Pick<World, "observedAt" | "observations" | "listing">;

export function worldOf(ports: CorePorts, spec: SpecLookup, reading: Reading, inventory?: Inventory): World {
  const traits = traitsAmong(ports.backends);
  return { ...reading, inventory, spec, traits, now: ports.now(), freshToken: ports.randomId() };
}
