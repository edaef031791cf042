// What a rollout is worked out from: plain numbers, in units of capacity.
import { sum } from "../../lib/collections.ts";
import type { Capacity, Hold } from "../../model/capacity.ts";
import type { Amount } from "../../spec/index.ts";

export interface Member {
  id: string;
  /** Of its fleet. */
  token: string;
  units: number;
  onDemand: boolean;
  /**
   * `leaving` is being drained, and `returning` has been put back but is not ready again yet.
   * `ending` is shutting down, or has its interruption notice.
   */
  standing: "ready" | "unready" | "returning" | "leaving" | "ending";
  /** For one that is leaving: it was ready when it was chosen, or is now. */
  wasReady?: boolean;
  /** It has traffic or tasks. */
  working?: boolean;
  /** It runs what its own fleet launched before a template edit that is being rolled out. */
  outdated?: boolean;
  /** It is healthy, but has not been for long enough. */
  warming?: boolean;
  /** Why it is not ready. */
  problem?: string;
}

export interface Group {
  token: string;
  /** `former` has served, and another fleet has its role now. `discarded` is a successor that was given up. */
  side: "head" | "serving" | "former" | "discarded";
  members: Member[];
  /** What EC2 has been asked for, without cover. */
  target: number;
  /** What EC2 shows for it. Someone else may have raised that, and then it launches more at any moment. */
  asked?: number;
  /** The part of `target` that its budgets do not buy. */
  unaffordable?: number;
  /** What it would be asked for if it were alone. */
  own: Capacity;
  cover: number;
  hold?: Hold;
  /** It may have instances that are too new to be listed. */
  hasUnlisted?: boolean;
  /** In a truce, lifting its hold sets no target. This is the lowest that it may then have. */
  leftAt?: number;
  hasStarted: boolean;
  /** It can be resized, and its instances terminated one by one. */
  divisible: boolean;
  /** Its spec wants the instances above its target terminated. */
  endsExcess: boolean;
  /** An override wants none of its instances, and its excess policy may not end them. */
  isStopped?: boolean;
  /** Its instances take traffic or tasks. */
  drains: boolean;
}

export interface Situation {
  wanted: Capacity;
  surge: number;
  unavailable: number;
  /** Units that may go with nothing in their place: cover that is no longer allowed, or more than the budgets buy. */
  forfeit?: number;
  /** Spare On-Demand instances are ours to end, since EC2 has left them. */
  endsOnDemand?: boolean;
  /** The fleet that is to have all the capacity in the end. */
  head?: Group;
  /** The others, in the order in which they give way. */
  old: Group[];
  isBatchReady: boolean;
}

export function limitsFor(total: number, surge: Amount, unavailable: Amount): Pick<Situation, "surge" | "unavailable"> {
  const units = (amount: Amount): number => ("percent" in amount ? (total * amount.percent) / 100 : amount.units);
  const limits = { surge: Math.ceil(units(surge)), unavailable: Math.min(total, Math.floor(units(unavailable))) };
  // A small percentage can round to nothing on both sides. Going above is the safe way out.
  return limits.surge + limits.unavailable > 0 ? limits : { ...limits, surge: 1 };
}

export function floorOf({
  wanted,
  unavailable,
  forfeit = 0,
}: Pick<Situation, "wanted" | "unavailable" | "forfeit">): number {
  return Math.max(0, wanted.total - unavailable - forfeit);
}

export function unitsOf(members: readonly Member[]): number {
  return sum(members.map(({ units }) => units));
}

export function isStaying({ standing }: Member): boolean {
  return standing !== "leaving" && standing !== "ending";
}

export function readyUnitsOf(groups: readonly (Group | undefined)[]): number {
  return unitsOf(groups.flatMap((group) => group?.members ?? []).filter(({ standing }) => standing === "ready"));
}

export function withStanding(
  situation: Situation,
  changed: readonly Member[],
  standing: Member["standing"],
): Situation {
  const ids = new Set(changed.map(({ id }) => id));
  const change = (group: Group): Group => ({
    ...group,
    members: group.members.map((member) => (ids.has(member.id) ? { ...member, standing } : member)),
  });
  return { ...situation, head: situation.head && change(situation.head), old: situation.old.map(change) };
}
