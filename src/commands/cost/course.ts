// What a submission does to the capacity that EC2 is asked for, drift included.
import { assessFleet } from "../../core/assess.ts";
import { isStopped } from "../../core/capacity/wanted.ts";
import { needsNewFleet } from "../../core/decide.ts";
import { uncoveredTarget } from "../../core/fleet/life.ts";
import { alignmentOf } from "../../core/fleet/patch.ts";
import { CAPACITY_FIELDS, type Capacity, capacityOf, EXCESS_POLICY } from "../../model/capacity.ts";
import { isAlive } from "../../model/observation.ts";
import { servingOf } from "../../model/resource.ts";
import { type Change, endsExcess, type Settings, settingAt } from "../../spec/index.ts";
import { isRefresh } from "../impact/takeover.ts";
import { type Preview, whileReplaced } from "../preview.ts";

export interface Target extends Capacity {
  cover: number;
}

export type Course =
  /** Nothing is launched or ended. */
  | { is: "idle" }
  /** The instances that it ends up with are new, or are on their way now. */
  | { is: "renewed"; to: Target }
  | { is: "resized"; from: Target; to: Target; shedsExcess: boolean };

export function courseOf(previewed: Preview): Course {
  const { resource, desired, decision, current } = previewed;
  const wanted = { total: desired.capacity.total, onDemand: desired.capacity.onDemand, cover: desired.cover };
  if (needsNewFleet(decision)) return { is: "renewed", to: wanted };
  const serving = servingOf(resource);
  const from = askedNow(previewed);
  if (!serving || !from || current?.life === "ended") return { is: "idle" };
  const alignment = alignmentOf(serving, previewed);
  if (alignment.is === "unknown" || serving.hold) return { is: "renewed", to: wanted };

  const written = alignment.is === "off" ? alignment.patch.settings : [];
  const after = (part: keyof Capacity): number => (written.includes(CAPACITY_FIELDS[part]) ? wanted : from)[part];
  const to = { total: after("total"), onDemand: after("onDemand"), cover: wanted.cover };
  if (isRefresh(previewed)) return { is: "renewed", to };
  const excessPolicy = written.includes(EXCESS_POLICY) ? desired.spec : (current?.live?.spec ?? desired.spec);
  const shedsExcess = isStopped(desired.capacity) || (written.length > 0 && endsExcess(excessPolicy));
  return { is: "resized", from, to, shedsExcess };
}

/**
 * A fleet that is being replaced follows the newest policy until it is cancelled, so it may grow first. A scale-in may
 * not be over by then, and is not counted on.
 */
export function lastCourseOf(previewed: Preview): Course {
  const { resource, world } = previewed;
  const serving = servingOf(resource);
  const course = serving && courseOf({ ...previewed, ...assessFleet(whileReplaced(resource), serving, world) });
  return course?.is === "resized" ? { ...course, shedsExcess: false } : { is: "idle" };
}

/** The target that EC2 has now, and the one it is left with. Cover is not counted. */
export function targetsOf(previewed: Preview): { from: number; to: number } {
  const course = courseOf(previewed);
  const from = askedNow(previewed)?.total ?? 0;
  return { from, to: course.is === "idle" ? from : course.to.total };
}

/** The least and the most that schedules or an autoscaler can ask for later, with no further submission. */
export function reachOf({ desired: { spec, policy } }: Preview): { min: Target; max: Target } | undefined {
  const { autoscaling, schedules } = policy;
  const totals = (schedules.length > 0 ? schedules : [undefined])
    .flatMap((entry) => (autoscaling ? [entry?.min ?? autoscaling.min, entry?.max ?? autoscaling.max] : entry?.total))
    .filter((total) => total !== undefined);
  if (totals.length === 0) return undefined;
  const at = (total: number): Target => ({ total, onDemand: Math.min(total, capacityOf(spec).onDemand), cover: 0 });
  return { min: at(Math.min(...totals)), max: at(Math.max(...totals)) };
}

function askedNow({ resource }: Preview): Target | undefined {
  const serving = servingOf(resource);
  if (!serving?.observed || !isAlive(serving.observed)) return undefined;
  const { cover } = serving.applied;
  return { total: uncoveredTarget(serving), onDemand: Math.max(0, serving.observed.onDemandTarget - cover), cover };
}

/** A new fleet starts from the spec, so it undoes drift whatever the policy. */
export function changesOf(previewed: Preview): Change[] {
  const { decision, desired } = previewed;
  const { changes, drift } = decision;
  const isEdited = ({ path }: Change): boolean => changes.some((change) => change.path === path);
  const undone = needsNewFleet(decision) ? drift.filter((one) => !isEdited(one)) : [];
  const { cover = 0 } = servingOf(previewed.resource)?.applied ?? {};
  const isCapacity = (path: string): keyof Capacity | undefined =>
    (["total", "onDemand"] as const).find((part) => CAPACITY_FIELDS[part] === path);
  return [
    ...changes.map((change) => {
      const drifted = isCapacity(change.path) && drift.find(({ path }) => path === change.path);
      const live = drifted && drifted !== change ? Number(drifted.from) - cover : change.to;
      return live === change.to ? change : { ...change, from: live };
    }),
    ...undone.flatMap((change) => {
      const part = isCapacity(change.path);
      if (part) return { ...change, from: Number(change.from) - cover, to: desired.capacity[part] };
      const setting = settingAt(change.path);
      return setting === "tags" || (desired.spec as Settings)[setting] !== undefined ? change : [];
    }),
  ].filter(({ from, to }) => from !== to);
}

/** Whether any drift outlasts the submission. */
export function leavesDrift({ decision, desired, resource }: Preview): boolean {
  if (desired.policy.heals || needsNewFleet(decision)) return false;
  const isOverwritten = ({ path }: Change): boolean =>
    decision.edits.some(
      (edit) => edit.path === path || (settingAt(path) !== "tags" && settingAt(edit.path) === settingAt(path)),
    );
  return decision.drift.length > 0 ? !decision.drift.every(isOverwritten) : resource.drift !== undefined;
}
