// What the pure core is told about the outside, and what it answers.
import type { Instance, Phase, Step } from "../api/model.ts";
import type { Spec } from "../spec/index.ts";
import type { SpecLookup } from "../store/documents.ts";
import type { Draft } from "../store/draft.ts";
import type { Abandoned } from "../store/owners.ts";
import type { Reason, Seen } from "../store/record.ts";

export type Tags = Readonly<Record<string, string>>;

/** One fleet, or one single instance's request, as EC2 described it. */
export interface Sighting {
  id: string;
  clientToken?: string;
  seen: Seen;
  /** All of them, foreign ones and ours included. */
  tags: Tags;
  /** Read back in the spec's vocabulary. */
  spec: Spec;
  cause?: Reason;
}

export interface LiveInstance {
  /** The fleet or single request that launched it. */
  requestId: string;
  ami?: string;
  securityGroups: string[];
  /** It has the VPC's default group alone, which is also what asking for none gives. */
  hasDefaultGroup: boolean;
  templateId?: string;
  tags: Tags;
  volumeIds: string[];
  facts: Instance;
}

export interface TemplateVersions {
  id: string;
  name?: string;
  $Latest: string;
  $Default: string;
}

export interface Inventory {
  /** By the id of the fleet that launched them. */
  instances: ReadonlyMap<string, readonly LiveInstance[]>;
  volumeTags: ReadonlyMap<string, Tags>;
  templates: readonly TemplateVersions[];
}

export interface World {
  /** When the read of EC2 began. */
  observedAt: number;
  spec: SpecLookup;
  /** Null for an id that EC2 was asked about and does not know. */
  sightings: ReadonlyMap<string, Sighting | null>;
  /** Fleets by client token. Present only when a lost id had to be looked for. */
  byToken?: ReadonlyMap<string, Sighting>;
  /** Present only for a read-back and a scan. */
  inventory?: Inventory;
  /** Used if a new fleet is needed. */
  freshToken: string;
}

/** One run of the pure core over a draft of the record. */
export interface Pass extends Draft {
  world: World;
  /** Tokens given up: the scan's proof that a fleet with one of them is a leftover. */
  abandoned: Abandoned[];
  /** This pass found drift, or could not tell that earlier drift is over. */
  drifting?: boolean;
  /** Something cannot be decided without the instances. */
  needsInventory?: boolean;
}

export interface Progress {
  phase: Phase;
  /** A step that should run now. */
  step?: Step;
  /** When to look again. With neither, there is nothing to do. */
  wakeAt?: number;
}
