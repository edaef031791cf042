// What EC2 says about fleets and instances. A single instance's Spot request is told as a fleet of one.
import { sum } from "../lib/collections.ts";
import type { InstanceSettings, Spec } from "../spec/index.ts";
import type { Finding } from "./finding.ts";
import type { Cause } from "./reason.ts";
import type { ScalingByFleet } from "./scaling.ts";
import type { Tags } from "./tags.ts";

export type Ec2State =
  "submitted" | "active" | "modifying" | "cancelled_running" | "cancelled_terminating" | "cancelled" | "failed";

/** The part of an observation that is small enough to keep in the record. */
export interface Observed {
  /** `vanished` is our word, for a fleet that EC2 has stopped knowing. */
  state: Ec2State | "vanished";
  /** EC2's own word, which differs between back ends. */
  reportedState: string;
  activity?: string;
  target: number;
  onDemandTarget: number;
  fulfilled: number;
  onDemandFulfilled: number;
  instanceId?: string;
}

/** One fleet, as EC2 described it. */
export interface Observation {
  id: string;
  clientToken?: string;
  createdAt?: number;
  observed: Observed;
  /** All of them, foreign ones and ours included. */
  tags: Tags;
  /** Read back in the spec's vocabulary. */
  spec: Spec;
  /** Why it is not getting its capacity. */
  cause?: Cause;
  /** Absent unless it is short, and EC2 has been asked why. */
  findings?: Finding[];
  /** Read only when its instances are suspected of dying. */
  crashes?: readonly Crash[];
  /** Read only for a one-time fleet that lacks its capacity. */
  run?: Run;
}

/** What a one-time fleet has done, whether or not any read of ours caught it. */
export interface Run {
  /** Undefined while EC2's account, which lags, shows no launch and has not reached the fleet's end. */
  hasLaunched: boolean | undefined;
  /** When one of its instances last ended. */
  lostAt?: number;
}

/** An instance that ended by its own fault: nobody terminated it, and EC2 did not reclaim it. */
export interface Crash {
  launchedAt: number;
  /** EC2's `StateReason`. */
  why: string;
  /** EC2 could not start it. Otherwise it shut itself down, which is also how a job ends. */
  atLaunch: boolean;
}

export function isAlive(observed: Observed | undefined): boolean {
  return observed?.state === "submitted" || observed?.state === "active" || observed?.state === "modifying";
}

/** A fleet that has not been observed yet is neither alive nor dead. */
export function isDead(observed: Observed | undefined): boolean {
  return observed !== undefined && !isAlive(observed);
}

type Lifecycle = "spot" | "on-demand";

/** What is stored about an instance, and shown to users. */
export interface InstanceFacts {
  id: string;
  instance_type: string;
  state: string;
  lifecycle: Lifecycle;
  availability_zone?: string;
  subnet_id?: string;
  private_ip?: string;
  public_ip?: string;
  launched_at?: string;
  launch_template_version?: string;
}

export interface Instance {
  facts: InstanceFacts;
  ami?: string;
  spotRequestId?: string;
  securityGroups: string[];
  /** It has the VPC's default group alone, which is also what asking for none gives. */
  hasDefaultGroup: boolean;
  templateId?: string;
  tags: Tags;
  volumeIds: string[];
  /** Read only by a back end that makes them after launch. */
  settings?: InstanceSettings;
}

export function launchTime({ facts }: Instance): number {
  return Date.parse(facts.launched_at ?? "") || 0;
}

export function isBilled({ facts }: Pick<Instance, "facts">): boolean {
  return facts.state === "pending" || facts.state === "running";
}

export function isStopped({ state }: InstanceFacts): boolean {
  return state === "stopping" || state === "stopped";
}

export interface Pool {
  instance_type: string;
  availability_zone: string;
  lifecycle: Lifecycle;
  count: number;
}

export function countIn(pools: readonly Pool[] = []): number {
  return sum(pools.map(({ count }) => count));
}

export interface TemplateVersions {
  id: string;
  name?: string;
  $Latest: string;
  $Default: string;
}

/** By the id of the fleet that launched them. */
export type InstancesByFleet = ReadonlyMap<string, readonly Instance[]>;

export interface Inventory {
  instances: InstancesByFleet;
  volumeTags: ReadonlyMap<string, Tags>;
  /** Absent if they were not listed. */
  templates?: readonly TemplateVersions[];
  /** Absent if it was not read. */
  scaling?: ScalingByFleet;
}

export function instancesOf(inventory: Pick<Inventory, "instances">, id: string | undefined): Instance[] {
  return (inventory.instances.get(id ?? "") ?? []).filter(({ facts }) => facts.state !== "shutting-down");
}

/** What is stored beside the record: the serving fleet's last observation, and every fleet's instances. */
export interface ReadBack {
  id?: string;
  clientToken?: string;
  spec?: Spec;
  tags: Tags;
  instances: InstanceFacts[];
  kept: InstanceFacts[];
  /** The ids of the kept instances, by the id of their fleet. */
  keptBy?: Record<string, string[]>;
  /** The instances of the other fleets in play, by their ids. */
  others?: Record<string, InstanceFacts[]>;
  /** How many each list is short of, if any is cut. */
  omitted?: Record<"instances" | "kept", number> & { others?: number };
}

/** By the id of their fleet, whichever role it has taken since. */
export function listedInstances({
  id,
  instances,
  kept,
  keptBy = {},
  others = {},
}: ReadBack): Map<string, InstanceFacts[]> {
  const byId = new Map(kept.map((facts) => [facts.id, facts]));
  const ofKept = Object.entries(keptBy).map(
    ([fleet, ids]) => [fleet, ids.flatMap((one) => byId.get(one) ?? [])] as const,
  );
  return new Map([...(id ? [[id, instances] as const] : []), ...Object.entries(others), ...ofKept]);
}

/** The instance that one of EC2's events is about. */
export function instanceIdIn(detail: Readonly<Record<string, unknown>>): string | undefined {
  return /^i-[0-9a-f]{1,32}$/.exec(String(detail["instance-id"]))?.[0];
}
