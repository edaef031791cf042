// Builders for specs, fleets, records and reads of EC2. A fleet's token is `old` or `new`, and its id `sfr-<token>`.
import { BACKENDS } from "../../src/backends/index.ts";
import { newResource } from "../../src/core/commands.ts";
import type { World } from "../../src/core/world.ts";
import { traitsAmong } from "../../src/model/backend.ts";
import { capacityOf, withCover } from "../../src/model/capacity.ts";
import { type Fleet, hasId, isLive, type Serving, type Successor } from "../../src/model/fleet.ts";
import type { Instance, Observation, Observed } from "../../src/model/observation.ts";
import type { Cause } from "../../src/model/reason.ts";
import type { Resource } from "../../src/model/resource.ts";
import { ownershipTags, type Tags } from "../../src/model/tags.ts";
import { NO_WRITES, type Patch, type Write, type Writes } from "../../src/model/writes.ts";
import { parseSpec, type Spec } from "../../src/spec/index.ts";
import type { Look } from "./look.ts";

export const SECOND = 1_000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const NOW = Date.UTC(2030, 0, 1);
export const ago = (ms: number) => NOW - ms;
export const iso = (time: number) => new Date(time).toISOString();

/** Fields laid over a fleet of 4 units, or with `ami`, over a single instance. */
export type Fields = Record<string, unknown>;

export const template = (version: string) => ({
  launch_template_config: [{ launch_template_specification: { id: "lt-0123456789abcdef0", version } }],
});
const LAUNCH = { ami: "ami-0123456789abcdef0", instance_type: "m5.large" };
const FLEET = { iam_fleet_role: "arn:aws:iam::111122223333:role/fleet", target_capacity: 4, ...template("1") };
export const launching = (fields: Fields = {}) => ({
  launch_template_config: undefined,
  launch_specification: [{ ...LAUNCH, ...fields }],
});
export const SINGLE = LAUNCH;
/** An edit that needs a new fleet. */
export const REPRICED = { spot_price: "0.07" };
export const REPORT = { drift_policy: "report" };
export const AUTOSCALED = { ignore_changes: ["target_capacity"] };
export const FALLBACK = { on_demand_fallback: { after: "5m", max_capacity: 3 } };
export const KEEP_INSTANCES = { terminate_instances_on_delete: false };
export const GROUP = "arn:aws:elasticloadbalancing:us-east-1:111122223333:targetgroup/web/0123456789abcdef";
export const BALANCED = { target_group_arns: [GROUP] };
export const DRAINED = { ...BALANCED, draining_timeout: "30s" };

export const KEEPING_EXCESS = "excess_capacity_termination_policy=NoTermination";

export const NO_CAPACITY: Cause = { reason: "NoCapacity", message: "No Spot capacity.", canPass: true };
export const BAD_IMAGE: Cause = { reason: "BadImage", message: "No such image.", canPass: false };

export function frozen<T>(value: T): T {
  if (typeof value !== "object" || value === null || Object.isFrozen(value)) return value;
  Object.freeze(value);
  for (const part of value instanceof Map ? value.values() : Object.values(value)) frozen(part);
  return value;
}

/** A spec's canonical JSON stands for its hash, so nothing needs to be stored. */
export function hash(fields: Fields = {}): string {
  const parsed = fields.ami ? parseSpec("instance", fields) : parseSpec("fleet", { ...FLEET, ...fields });
  if (!parsed.ok) throw new Error(JSON.stringify(parsed.faults));
  return JSON.stringify(parsed.spec);
}

const specOf = (stored: string): Spec => frozen(JSON.parse(stored));
const spec = (fields: Fields = {}) => specOf(hash(fields));
export const applied = (fields: Fields = {}, cover = 0) => ({ spec: hash(fields), cover, rootDevices: {} });

export function observed(fields: Partial<Observed> = {}): Observed {
  const { state = "active", target = 4, onDemandTarget = 0 } = fields;
  const filled = { fulfilled: target, onDemandFulfilled: onDemandTarget };
  return { state, reportedState: state, target, onDemandTarget, ...filled, ...fields };
}

const OLD = { token: "old", backend: "spot-fleet", generation: 1, calledAt: ago(HOUR) };
const NEW = { token: "new", backend: "spot-fleet", generation: 2 };
const NEVER_CHANGED = { timeline: {}, writes: NO_WRITES, tagging: {} };
export const WORKED = { wasActive: true, firstFulfilledAt: ago(HOUR) };

/** `old`, which has served for an hour. */
export function serving(fields: Fields = {}, rest: Partial<Serving> = {}): Serving {
  const { total, onDemand } = capacityOf(withCover(spec(fields), rest.applied?.cover ?? 0));
  const identity = { ...OLD, id: "sfr-old", role: "serving", state: "ready", purpose: "create" };
  const history = { observed: observed({ target: total, onDemandTarget: onDemand }), timeline: WORKED };
  return { ...identity, applied: applied(fields), ...history, writes: NO_WRITES, tagging: {}, ...rest } as Serving;
}

/** `new`, which was requested a few seconds ago. */
export function candidate<S extends Fleet["state"]>(state: S, fields: Fields = {}, rest: object = {}) {
  const calledAt = ago(5 * SECOND);
  const ofState: Partial<Record<Fleet["state"], object>> = {
    planned: { overlay: {}, notBefore: NOW },
    requested: { calls: ["first"], calledAt },
    tokenInUse: { calledAt },
    launching: { id: "sfr-new", calledAt, since: calledAt, ...NEVER_CHANGED },
  };
  const fleet = { ...NEW, role: "candidate", state, purpose: "replace", applied: applied(fields) };
  return { ...fleet, ...ofState[state], ...rest } as Extract<Fleet, { role: "candidate"; state: S }>;
}

/** `old`, which began to leave just now. */
export function retiring<S extends Fleet["state"]>(state: S, rest: object = {}) {
  const known = { id: "sfr-old", observed: observed() };
  const ofState: Partial<Record<Fleet["state"], object>> = {
    retired: { ...known, inService: true },
    yielding: { ...known, inService: true, purpose: "create", applied: applied(), ...NEVER_CHANGED },
    cancelling: { ...known, inService: true, cancelledAt: NOW, terminate: true },
  };
  return { ...OLD, role: "retiring", state, since: NOW, ...ofState[state], ...rest } as Extract<Fleet, { state: S }>;
}

/** The change of the named fields, or of the given tags, that takes a fleet to this spec. */
export function patchTo(fields: Fields, settings = ["target_capacity"], tags: Patch["tags"] = {}): Patch {
  return { target: { spec: hash(fields), cover: 0, overlay: {} }, settings, restated: {}, tags };
}

export function wrote(patch: Patch, state: Write["state"], at: number, rest: Partial<Writes> = {}): Writes {
  return { latest: { patch, state, at }, inDoubt: [], tries: 1, ...rest };
}

export const backoff = (retryAt?: number, attempts = 1) => ({ ...NO_CAPACITY, attempts, at: ago(MINUTE), retryAt });
export const blocked = (retryAt?: number) => ({ ...backoff(retryAt), state: "blocked" as const });
export const LEASE = { execution: "one", since: NOW, step: "Decide" } as const;

export interface Given extends Partial<Resource> {
  /** The first spec. */
  spec?: Fields;
  /** Laid over the first spec, to make generation 2. */
  edit?: Fields;
  submittedAt?: number;
  /** What differs about the serving fleet. */
  fleet?: Partial<Serving>;
  beside?: Fleet[];
}

const OWNER = { kind: "fleet", name: "web", uid: "uid-1" } as const;

/** A validated resource that has never settled. */
export function fresh({ spec, edit, submittedAt = ago(HOUR), fleet: _, beside = [], ...rest }: Given = {}): Resource {
  const first = newResource(OWNER, hash({ ...spec, ...edit }), { by: "ann", cause: "submit", at: submittedAt });
  const generation = edit ? 2 : 1;
  return {
    ...first,
    desired: { ...first.desired, generation },
    validatedGeneration: generation,
    fleets: beside,
    ...rest,
  };
}

/** A resource whose first spec has settled as `old`. */
export function running(given: Given = {}): Resource {
  const fleets = [serving(given.spec, given.fleet), ...(given.beside ?? [])];
  return fresh({ fleets, settled: { generation: 1, token: "old" }, ...given });
}

/** A resource whose first fleet, `old`, has had its id for a few seconds. */
export function starting(given: Given = {}): Resource {
  const fleet = { state: "launching", since: ago(5 * SECOND), observed: undefined, timeline: {}, ...given.fleet };
  return fresh({ fleets: [serving(given.spec, fleet as Partial<Serving>)], ...given });
}

/** `old` serves, and `new` is on trial beside it. */
export function replacing({ successor, ...given }: Given & { successor?: Partial<Successor> } = {}): Resource {
  const edit = { ...REPRICED, ...given.edit };
  const beside = [candidate("launching", { ...given.spec, ...edit }, successor)];
  return running({ beside, ...given, edit });
}

/** `new` has taken over from `old`. */
export function handedOver(old: Fleet, given: Given = {}): Resource {
  const edit = { ...REPRICED, ...given.edit };
  const fleet = serving({ ...given.spec, ...edit }, { ...NEW, id: "sfr-new", purpose: "replace", ...given.fleet });
  return running({ fleets: [old, fleet], ...given, edit });
}

export function instance(id: string, rest: Partial<Instance> = {}, facts: Partial<Instance["facts"]> = {}): Instance {
  const where = { instance_type: "m5.large", availability_zone: "us-east-1a", launched_at: iso(ago(HOUR)) };
  const plain = { securityGroups: [], hasDefaultGroup: true, tags: {}, volumeIds: [] };
  return { facts: { id, state: "running", lifecycle: "spot", ...where, ...facts }, ...plain, ...rest };
}

/** How EC2's description differs from an active, fulfilled fleet at its applied spec. Null if it is unknown. */
export type Shown =
  | (Partial<Observed> & { settings?: Fields; tags?: Tags; cause?: Cause; bare?: boolean } & Pick<
        Observation,
        "run" | "crashes"
      >)
  | null;

export interface Read {
  /** After `NOW`. */
  later?: number;
  old?: Shown;
  new?: Shown;
  /** The tokens that a listing of every fleet found. */
  listed?: string[];
  /** Makes it a read-back. With `true`, every fleet has one instance. */
  instances?: true | Record<string, Instance[]>;
  volumes?: Record<string, Tags>;
  /** What a look at the instances' health finds, should the core ask for one. With `false`, none is made. */
  health?: Look | false;
}

export const sized = (target_capacity: number) => ({ settings: { target_capacity } });
export const inError = (cause?: Cause, fulfilled = 0) => ({ activity: "error", fulfilled, cause });
export const CANCELLED = { state: "cancelled", fulfilled: 0 } as const;

function observation(token: string, expected: Spec, shown: NonNullable<Shown>): Observation {
  const { settings, tags = expected.tags, cause, bare, run, crashes, ...rest } = shown;
  const live = { ...expected, ...settings };
  const { total: target, onDemand: onDemandTarget } = capacityOf(live);
  const allTags = { ...tags, ...(bare ? {} : ownershipTags(OWNER, token)) };
  return {
    id: `sfr-${token}`,
    observed: observed({ target, onDemandTarget, ...rest }),
    tags: allTags,
    spec: live,
    cause,
    run,
    crashes,
  };
}

export function world({ fleets }: Resource, read: Read = {}): World {
  const { later = 0, listed, instances, volumes = {} } = read;
  const known = fleets.filter(hasId);
  const observations = known.map((fleet) => {
    const shown = fleet.token === "old" ? read.old : read.new;
    const expected = isLive(fleet) ? withCover(specOf(fleet.applied.spec), fleet.applied.cover) : spec();
    return [fleet.id, shown === null ? null : observation(fleet.token, expected, shown ?? {})] as const;
  });
  const byToken =
    instances === true ? Object.fromEntries(known.map(({ token }) => [token, [instance("i-1")]])) : instances;
  return frozen({
    now: NOW + later,
    observedAt: NOW + later,
    observations: new Map(observations),
    listing: listed && new Map(listed.map((token) => [token, observation(token, spec(), {})])),
    inventory: byToken && {
      instances: new Map(Object.entries(byToken).map(([token, list]) => [`sfr-${token}`, list])),
      volumeTags: new Map(Object.entries(volumes)),
      templates: [],
    },
    freshToken: "fresh",
    spec: specOf,
    traits: traitsAmong(BACKENDS),
  });
}
