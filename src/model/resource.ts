// The record of one named resource. Nothing changes one in place: each edit returns another.
import { distinct } from "../lib/collections.ts";
import type { Kind } from "../spec/index.ts";
import type { Cover, External, Override } from "./capacity.ts";
import type { NewEvent, StoredEvent } from "./events.ts";
import { type Candidate, type Fleet, hasId, isLive, type LiveFleet, type Serving } from "./fleet.ts";
import type { Meter } from "./meter.ts";
import type { Pool } from "./observation.ts";
import type { Backoff, Reason } from "./reason.ts";
import type { RepairLog } from "./repairs.ts";
import type { Departure, Rollout } from "./rollout.ts";
import type { FoundScaling, Registration } from "./scaling.ts";
import type { Lease, Task, TaskFor } from "./task.ts";
import type { TemplateRecord } from "./templates.ts";

export interface Ref {
  kind: Kind;
  name: string;
}

/** A name can be used again after a delete; the `uid` tells its lives apart. */
export interface Identity extends Ref {
  uid: string;
}

export interface Submission {
  generation: number;
  /** The hash of a stored spec. */
  spec: string;
  at: number;
  by: string;
  cause: "submit" | "rollback" | "taint" | "import";
  /** Why, in its author's words. */
  message?: string;
  /** It arrived before the one before had settled, so more may follow. */
  hurried?: boolean;
  /** How the generation before had fared when this one came. Absent if an older release took this one. */
  before?: Outcome;
}

/** `superseded` means that a newer generation came before this one had settled. */
export type Outcome = { outcome: "pending" | "applied" | "superseded" } | { outcome: "failed"; failure: Reason };

/** Work that goes on with nobody there to apply again. */
export type Upkeep =
  "observe" | "readBack" | "recreate" | "repair" | "cancel" | "tag" | "health" | "drain" | "scaling" | "templates";

/** A token that we have given up on: the scan's proof that a fleet which has it is a leftover. */
export interface Abandoned {
  token: string;
  terminate: boolean;
}

/** How EC2 and its back ends name a fleet. */
export interface FleetId {
  id: string;
  backend: string;
}

interface KeptFleet extends FleetId {
  /** No read has listed an instance of it. Until this time, one may be too new to show. */
  unlistedUntil?: number;
}

export interface Notice {
  reason: "InterruptionWarning" | "RebalanceRecommendation";
  instanceId: string;
  /** When it came. */
  at?: number;
  /** The instance is to be terminated, and has not been taken out of service yet. */
  toDrain?: true;
  /** The instance is to be stopped or hibernated, which a scale-in never does. */
  stops?: true;
}

export interface UnderNotice {
  instances: number;
  /** Of the instances that have no notice. */
  unitsLeft: number;
}

export interface Resource extends Identity {
  /** Changes with every write, and is the condition of the next. */
  writeId: string;
  writtenAt: number;

  desired: Submission;
  /** The only set that may apply or prune it. */
  set?: string;
  /** Fleets made before this generation must be replaced. */
  taintedAt?: number;
  /** The last generation before the newest that came to rest with no failure. */
  provenAt?: number;
  deleting?: { since: number; overdue?: boolean };
  paused?: boolean;
  /** Present while the whole stack's pause is among the causes of `paused`. */
  pausedWithStack?: { alsoByItself?: true };
  /** Why it was paused by itself, if that was said. */
  pausedFor?: { by: string; reason: string };
  /** A release has begun, and has paused it. Resuming it takes the release back. */
  releasing?: true;

  lease?: Lease;
  /** An event said that EC2 changed: the lease is kept until a later read. */
  promptedAt?: number;
  /** Those already recorded, since events can come twice. */
  notices: Notice[];

  /** At most one serves, and at most one is a candidate. */
  fleets: Fleet[];
  /** Cancelled fleets whose instances were left running, for as long as any of those runs. */
  kept: KeptFleet[];
  override?: Override;
  /** Someone has set or cleared the override, and the fleet has not been read back since. */
  resizing?: true;
  /** Present while an override, or an autoscaled fleet's cover or rollout, hides it. */
  external?: External;
  scaling?: Registration[];
  foundScaling?: FoundScaling;
  templates?: TemplateRecord[];
  cover?: Cover;
  rollout?: Rollout;
  departures: Departure[];

  validatedGeneration: number;
  /** The generation and the serving fleet of the last read-back that found nothing left to do. */
  settled: { generation: number; token?: string };
  /** Why the desired generation could not be applied. While it is `blocked`, the applied spec is kept alive. */
  failure?: Backoff & { state: "blocked" | "retrying" };
  backoffs: Partial<Record<Upkeep, Backoff>>;
  drift?: Reason;
  repairs?: RepairLog;

  /** The billed instances of the serving fleet, of the other fleets in play, and of the kept ones. */
  pools: Pool[];
  otherPools?: Pool[];
  keptPools?: Pool[];
  /** How many instances are billed in each of those other and kept fleets, by its id. */
  otherCounts?: Record<string, number>;
  /** How many instances of all those fleets are stopped. */
  stopped?: number;
  /** Present while interruption notices leave the serving fleet short. */
  underNotice?: UnderNotice;
  /** EC2's count of some fleet has moved since the instances were read. */
  recount?: true;
  /** When a workflow last read EC2, or the scan found work for one. A quiet scan leaves its time in its own item. */
  observedAt?: number;
  /** The reason of the last alert, until nothing is wrong any more. */
  alerted?: string;
  /** The usage that is not yet filed for the report. */
  meter?: Meter;
  outdatedTemplates?: string;
  /** Points to the stored read-back. */
  readBack?: { key: string; digest: string };

  /** The newest events. They move to items of their own before the next ones are written, so none is lost. */
  journal: StoredEvent[];
  /** What edits have produced since the record was read. Saving it files these, and leaves this empty. */
  outbox: { events: NewEvent[]; abandoned: Abandoned[] };
}

export const EMPTY_OUTBOX: Resource["outbox"] = { events: [], abandoned: [] };

export function servingOf({ fleets }: Resource): Serving | undefined {
  return fleets.find((fleet) => fleet.role === "serving");
}

export function candidateOf({ fleets }: Resource): Candidate | undefined {
  return fleets.find((fleet) => fleet.role === "candidate");
}

export function fleetWith({ fleets }: Resource, token: string): Fleet | undefined {
  return fleets.find((fleet) => fleet.token === token);
}

export function liveFleetWith({ fleets }: Resource, token: string): LiveFleet | undefined {
  return fleets.filter(isLive).find((fleet) => fleet.token === token);
}

/** Every fleet in play that has an id. */
export function fleetIdsOf({ fleets }: Resource): FleetId[] {
  return fleets.filter(hasId).map(({ id, backend }) => ({ id, backend }));
}

/** The instances of every fleet in play, and those that earlier fleets left running. */
export function billedPools({ pools, otherPools = [], keptPools = [] }: Resource): Pool[] {
  return [...pools, ...otherPools, ...keptPools];
}

/** Every stored spec that the record refers to. */
export function specHashesOf({ desired, fleets }: Resource): string[] {
  const ofFleets = fleets.flatMap((fleet) => {
    if (!isLive(fleet)) return "applied" in fleet ? [fleet.applied?.spec] : [];
    const { applied, writes, tagging } = fleet;
    const written = [writes.latest?.patch.target, ...writes.inDoubt].map((target) => target?.spec);
    return [
      applied.spec,
      fleet.role === "serving" ? fleet.refresh?.from : undefined,
      ...written,
      ...(tagging.earlier?.specs ?? []),
    ];
  });
  return distinct([desired.spec, ...ofFleets]);
}

/** The task that the lease's holder has been given, if it is one for this step. */
export function taskFor<S extends Task["step"]>({ lease }: Resource, step: S): TaskFor<S> | undefined {
  return lease?.task?.step === step ? (lease.task as TaskFor<S>) : undefined;
}

/** An override is in force, or a fleet still has its capacity. */
export function isOverridden({ override, fleets }: Resource): boolean {
  const hasIt = (fleet: Fleet): boolean => fleet.role !== "retiring" && fleet.applied.capacity?.source === "override";
  return override !== undefined || fleets.some(hasIt);
}

/** Instances are being replaced or drained by us, so no fleet's target is the whole of the wanted capacity. */
export function isMovingInstances(resource: Resource): boolean {
  const serving = servingOf(resource);
  return Boolean(serving && (candidateOf(resource) || serving.hold || serving.applied.hold || serving.refresh));
}

export function registrationOf({ scaling }: Resource, id: string): Registration | undefined {
  return scaling?.find((one) => one.id === id);
}

export function withRegistration(resource: Resource, registration: Registration): Resource {
  const others = resource.scaling?.filter(({ id }) => id !== registration.id) ?? [];
  return { ...resource, scaling: [...others, registration] };
}

export function templateNamed({ templates }: Resource, name: string): TemplateRecord | undefined {
  return templates?.find((one) => one.name === name);
}

export function withTemplate(resource: Resource, template: TemplateRecord): Resource {
  const { templates = [] } = resource;
  const index = templates.findIndex(({ name }) => name === template.name);
  return { ...resource, templates: index < 0 ? [...templates, template] : templates.with(index, template) };
}

export function withoutTemplate(resource: Resource, name: string): Resource {
  const others = resource.templates?.filter((one) => one.name !== name) ?? [];
  return { ...resource, templates: others.length > 0 ? others : undefined };
}

/** Its release may have untagged its templates, which our roles can then no longer change or delete. */
export function isReleaseFinal({ releasing, templates }: Resource): boolean {
  return releasing === true && templates !== undefined;
}

/** The instances that have had their two-minute notice. */
export function warnedIds({ notices }: Resource): string[] {
  return notices.filter(({ reason }) => reason === "InterruptionWarning").map(({ instanceId }) => instanceId);
}

export function isBlocked({ failure }: Resource): boolean {
  return failure?.state === "blocked";
}

/** Puts a fleet in the place of the one with its token, or adds it. */
export function withFleet(resource: Resource, fleet: Fleet): Resource {
  const index = resource.fleets.findIndex(({ token }) => token === fleet.token);
  return { ...resource, fleets: index < 0 ? [...resource.fleets, fleet] : resource.fleets.with(index, fleet) };
}

export function withoutFleet(resource: Resource, { token }: Fleet): Resource {
  return { ...resource, fleets: resource.fleets.filter((fleet) => fleet.token !== token) };
}

export function withBackoff(resource: Resource, upkeep: Upkeep, backoff: Backoff | undefined): Resource {
  if (resource.backoffs[upkeep] === backoff) return resource;
  return { ...resource, backoffs: { ...resource.backoffs, [upkeep]: backoff } };
}

export function withEvent(resource: Resource, event: NewEvent): Resource {
  return { ...resource, outbox: { ...resource.outbox, events: [...resource.outbox.events, event] } };
}

export function note(resource: Resource, reason: string, message: string): Resource {
  return withEvent(resource, { level: "info", reason, message });
}

export function warn(resource: Resource, reason: string, message: string): Resource {
  return withEvent(resource, { level: "warning", reason, message });
}
