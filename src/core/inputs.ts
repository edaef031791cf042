// Builds what a decision is made from. A plan, the workflow and the scan all get theirs here.
import { CAPACITY_FIELDS, type Hold, holdSettings, type Steered } from "../model/capacity.ts";
import type { LiveFleet } from "../model/fleet.ts";
import type { Observation } from "../model/observation.ts";
import type { Resource } from "../model/resource.ts";
import { ownershipTags, type Tags } from "../model/tags.ts";
import type { Templates } from "../model/templates.ts";
import { type MutableSetting, policyOf, type RootDevices, type Spec, type Unread } from "../spec/index.ts";
import { coverFor } from "./capacity/shortfall.ts";
import { concededTotal, isInTruce } from "./capacity/truce.ts";
import { type WantedCapacity, wantedCapacity } from "./capacity/wanted.ts";
import { type Life, lifeOf } from "./fleet/life.ts";
import { specAt, steadyObservation, unseenTargets } from "./fleet/writes.ts";
import { type Goal, isTainted, ownedByOthers } from "./goal.ts";
import type { World } from "./world.ts";

export interface Inputs {
  desired: Desired;
  /** Absent when there is no fleet yet. */
  current?: Current;
}

export interface Desired extends Goal {
  capacity: WantedCapacity;
  /** This fleet's part of the On-Demand cover. */
  cover: number;
  /** The capacity, if it is to be written and remembered in place of the spec's. */
  steered?: Steered;
  /** The fleet must have this capacity, whoever owns the field and whatever the drift policy. */
  isImposed: boolean;
  /** The fleet has a rival's capacity, and is left with it for now. */
  isConceded: boolean;
  hold?: Hold;
  tainted: boolean;
  templates: Templates;
}

export interface Current {
  applied: Spec;
  /** The applied spec with its cover, its hold and its template versions: what EC2 should show. */
  expected: Spec;
  hold?: Hold;
  rootDevices: RootDevices;
  unread?: Unread;
  ownership: Tags;
  mutable: readonly MutableSetting[];
  /** Where our unconfirmed writes may have left it, the latest last. A read that shows one shows no drift. */
  written: readonly Spec[];
  life: Life;
  wasLoweredGently?: boolean;
  /** The target is still as its owner set it, and an override is about to take it over. */
  awaitsOverride?: boolean;
  /** Absent while this read cannot be trusted to show the settings. */
  live?: Observation;
}

export function inputsFor(resource: Resource, fleet: LiveFleet | undefined, goal: Goal, world: World): Inputs {
  const wanted = wantedCapacity(resource, goal, world);
  const tainted = fleet !== undefined && isTainted(resource, fleet, goal);
  const cover = coverFor(fleet, wanted);
  const { total, onDemand, source } = wanted;
  const isSteered = source === "override" || source === "schedule" || (cover > 0 && goal.policy.autoscaling);
  const unasked = wanted.isLull && fleet?.role === "serving" ? (fleet.hold?.cover ?? cover) : 0;
  const steered = isSteered ? { total, onDemand, source, ...(unasked > 0 && { unasked }) } : undefined;
  const isImposed = resource.external !== undefined || source === "override" || source === "autoscaler";
  const conceded = fleet && isInTruce(resource, goal.policy) ? concededTotal(resource, fleet, total, world) : undefined;
  return {
    desired: {
      from: goal.from,
      hash: goal.hash,
      spec: goal.spec,
      generation: goal.generation,
      policy: goal.policy,
      capacity: conceded !== undefined && fleet?.hold ? { ...wanted, total: Math.max(total, conceded) } : wanted,
      cover,
      steered,
      isImposed,
      isConceded: conceded !== undefined,
      hold: fleet?.hold,
      tainted,
      templates: resource.templates,
    },
    current: fleet && currentOf(resource, withoutRivalsTotal(fleet, conceded, total), world),
  };
}

/** In a truce a hold takes on the rival's total, so that none of its instances is ended. That total is drift all the same. */
function withoutRivalsTotal(fleet: LiveFleet, conceded: number | undefined, total: number): LiveFleet {
  const { applied } = fleet;
  if (conceded === undefined || applied.hold?.total !== conceded) return fleet;
  return { ...fleet, applied: { ...applied, hold: { ...applied.hold, total } } };
}

function isOwnedByOthers(spec: Spec): boolean {
  return ownedByOthers(policyOf(spec)).includes(CAPACITY_FIELDS.total);
}

function currentOf(resource: Resource, fleet: LiveFleet, world: World): Current {
  const { spec, cover, capacity, hold, rootDevices, unread } = fleet.applied;
  const applied = world.spec(spec);
  return {
    applied,
    expected: specAt({ spec, cover, capacity, overlay: holdSettings(hold, capacity?.unasked) }, resource, world),
    hold,
    rootDevices,
    unread,
    ownership: ownershipTags(resource, fleet.token),
    mutable: world.traits(applied).mutable,
    written: unseenTargets(fleet.writes).map((target) => specAt(target, resource, world)),
    life: lifeOf(fleet, world),
    wasLoweredGently: fleet.timeline.wasLoweredGently,
    awaitsOverride: resource.override && capacity?.source !== "override" && isOwnedByOthers(applied),
    live: steadyObservation(resource, fleet, world),
  };
}
