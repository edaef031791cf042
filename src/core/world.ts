import type { Traits } from "../model/backend.ts";
import type { Health } from "../model/health.ts";
import type { Inventory, Observation } from "../model/observation.ts";
import type { Pricing } from "../model/prices.ts";
import type { Resource } from "../model/resource.ts";
import type { Spec } from "../spec/index.ts";

/** All that the core is told besides the record. */
export interface World {
  now: number;
  /** When the read of EC2 began. */
  observedAt: number;
  /** By id. Null for one that EC2 was asked about and does not know. */
  observations: ReadonlyMap<string, Observation | null>;
  /** Ids that EC2 does not describe, though their history shows that it knows them. */
  remembered?: ReadonlySet<string>;
  /** By client token. Present only when every fleet was listed. */
  listing?: ReadonlyMap<string, Observation>;
  /** Present only for a read-back and a scan. */
  inventory?: Inventory;
  /** Present, with the inventory, only when the core has asked for it. */
  health?: Health;
  /** Present only for a read-back and a scan. */
  pricing?: Pricing;
  /** The client token for a new fleet, should one be needed. */
  freshToken: string;
  spec(hash: string): Spec;
  traits(spec: Spec): Traits;
}

/** What can be known without a read of EC2. */
export type Clock = Pick<World, "now" | "spec" | "traits">;

export type Stage = (resource: Resource, world: World) => Resource;
