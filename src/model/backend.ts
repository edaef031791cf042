// What one way of asking EC2 for capacity must provide. Nothing outside a back end knows which one it deals with.
import { memoize } from "../lib/memoize.ts";
import type {
  InstanceSettings,
  Kind,
  MutableSetting,
  ReadBack,
  RootDevices,
  Settings,
  Spec,
  UserData,
} from "../spec/index.ts";
import { CAPACITY_FIELDS } from "./capacity.ts";
import type { Crash, Instance, InstancesByFleet, Observation, Run } from "./observation.ts";
import type { Reason } from "./reason.ts";

/** All that the core knows about how a fleet with a given spec behaves. */
export interface Traits {
  backend: string;
  /** It launches once, and has ended when its instances have. */
  oneTime: boolean;
  /** What can be changed while it runs, besides tags. */
  mutable: readonly MutableSetting[];
  /** It can be resized to take On-Demand cover, and gives up those instances when it is resized back. */
  takesCover: boolean;
  /** EC2 tags its instances as it launches them. */
  tagsInstances: boolean;
  /** An event that names the fleet follows each launch. */
  announcesLaunches: boolean;
  /** The IAM role or profile that its request passes, in words. */
  role: string;
}

export function isResizable({ mutable }: Pick<Traits, "mutable">): boolean {
  return mutable.some(({ name }) => name === CAPACITY_FIELDS.total);
}

/** An event is only a prompt to look, so a late or doubled one does no harm. */
export interface Prompt {
  /** Of a fleet, or of a single request's instance. */
  id: string;
  about: "end" | "settings" | "instances";
}

export type PromptReader = (
  detail: Readonly<Record<string, unknown>>,
  resources: readonly unknown[],
) => Prompt | undefined;

/** The part of a back end that makes no call. */
export interface Backend {
  name: string;
  kind: Kind;
  ids: { pattern: RegExp; example: string };
  /** Undefined if the spec is for another back end. */
  traitsOf(spec: Spec): Traits | undefined;
  /** The id of the fleet of this back end that launched the instance, if one did. */
  launcherOf(instance: Instance): string | undefined;
  /** By `source/detail-type`. */
  events: Readonly<Record<string, PromptReader>>;
}

export interface Adoptee {
  observation: Observation;
  readBack(rootDevices: RootDevices): ReadBack<Spec>;
  /** EC2 may have user data for it that it does not show. */
  hidesUserData: boolean;
}

/** A read that fails throws: it never answers with a part. */
export interface Reader {
  /** Present if EC2 allows so few describes that all executions must share them. */
  budget?: { perSecond: number; burst: number };
  /** Those among `ids` that EC2 knows. */
  describe(ids: readonly string[]): Promise<Observation[]>;
  /** All that may be ours. */
  list(): Promise<Observation[]>;
  /** Those among `ids`, all missing from `list`, that a listing cannot show. */
  describeUnlisted(ids: readonly string[]): Promise<Observation[]>;
  /** Why a fleet has not been getting its capacity since that time, where its observation does not say. */
  explain(id: string, since: number): Promise<Pick<Observation, "cause" | "findings">>;
  /** EC2 shows a terminated instance for about an hour. */
  crashes(id: string): Promise<Crash[]>;
  /** What a one-time fleet has done, where its observation does not say. */
  runOf(observation: Observation): Promise<Run | undefined>;
  /** Whether anything else of EC2's knows a fleet that it does not describe. */
  remembers(id: string): Promise<boolean>;
  /** The ids of those whose ownership tags name this resource. Some may have ended. */
  taggedAs(name: string): Promise<string[]>;
  /** Short of terminated. */
  instances(ids: readonly string[] | "all"): Promise<InstancesByFleet>;
  /** One fleet in full, to import it. */
  adopt(id: string): Promise<Adoptee | undefined>;
}

export type RefusalMeaning =
  | "throttled"
  /** IAM has not propagated a role or profile yet, or never will: EC2 words both alike. */
  | "role"
  | "busy"
  | "not-found"
  | "token-mismatch"
  /** Refused for now: a quota, or no capacity. */
  | "unavailable"
  | "refused";

export type Answer<T = unknown> =
  | { is: "done"; value: T }
  | { is: "refused"; meaning: RefusalMeaning; cause: Reason }
  /** The call may have taken effect. */
  | { is: "unknown"; cause: Reason };

export interface Writer {
  /** The exact request, as JSON to store. It holds the hashes of user data, not the scripts. */
  build(spec: Spec, token: string, rootDevices: RootDevices, now: number): unknown;
  /** Answers the new fleet's id, or the same id again when EC2 has seen the token before. */
  request(built: unknown, userData: UserData): Promise<Answer<string>>;
  modify(id: string, settings: Settings): Promise<Answer>;
  /** Changes settings of one of its instances, which now has `live`. Sending it twice does no harm. */
  configure(instanceId: string, changes: InstanceSettings, live: InstanceSettings): Promise<Answer>;
}

export type Canceller = (id: string, terminate: boolean) => Promise<Answer>;

/** By the back end's name. */
export type Readers = (backend: string) => Reader;
export type Writers = (backend: string) => Writer;
export type Cancellers = (backend: string) => Canceller;

export const traitsAmong: (backends: readonly Backend[]) => (spec: Spec) => Traits = memoize((backends) =>
  memoize((spec) => {
    const [traits] = backends.flatMap((backend) => backend.traitsOf(spec) ?? []);
    if (!traits) throw new Error("No back end takes this spec.");
    return traits;
  }),
);
