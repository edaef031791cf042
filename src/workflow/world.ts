import type { World } from "../core/world.ts";
import { type Backend, traitsAmong } from "../model/backend.ts";
import type { SpecLookup } from "../store/documents.ts";
import type { Ports } from "../store/ports.ts";

/** What a handler needs to ask the core. */
export type CorePorts = Ports & { backends: readonly Backend[] };

/** One read of the fleets in play. */
export type Reading = Pick<World, "observedAt" | "observations" | "remembered" | "listing">;

/** What a step reads of the instances, if it does. */
export type CloseUp = Pick<World, "inventory" | "health" | "pricing">;

export function worldOf(ports: CorePorts, spec: SpecLookup, reading: Reading, closeUp?: CloseUp): World {
  const traits = traitsAmong(ports.backends);
  return { ...reading, ...closeUp, spec, traits, now: ports.now(), freshToken: ports.randomId() };
}
