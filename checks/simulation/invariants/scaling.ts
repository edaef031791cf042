// Whether a steered fleet has come to the capacity of the source in force, and its scaling to where it belongs.

import { isDeepStrictEqual } from "node:util";
import type { Resource } from "../../../src/api/model.ts";
import type { FoundScaling } from "../../../src/model/scaling.ts";
import { MINUTE } from "../clock.ts";
import { type Holding, hasTheirs } from "../ledger.ts";
import type { Shape } from "../specs.ts";
import { lastBounds, POLICIES } from "../steering.ts";
import type { Violation } from "../timeline.ts";
import type { World } from "../world.ts";

function overrideOf({ submissions }: World, { resource }: Shape): number | undefined {
  const { total, until = Number.POSITIVE_INFINITY } = submissions.intent(resource)?.override ?? {};
  return Date.now() < until ? total : undefined;
}

/** Undefined if the spec decides. An autoscaler may have left it anywhere within its bounds, and a person beyond them. */
export function steeredCapacity(world: World, { shape, outsideTargets }: Holding, actual: number): number | undefined {
  const override = overrideOf(world, shape);
  if (override !== undefined || !shape.steering) return override;
  const bounds = lastBounds(shape.steering);
  if (shape.steering.scaler && outsideTargets.at(-1) === actual) return actual;
  if (shape.steering.scaler === "theirs") return actual > 0 && actual <= (bounds?.max ?? 0) ? actual : undefined;
  return bounds && Math.min(bounds.max, Math.max(bounds.min, actual));
}

/** `isDrifted`: the fleet reports drift, and is not to heal it. */
export function findUnscaled(
  world: World,
  serving: Holding,
  { capacity }: Resource["status"],
  isDrifted: boolean,
): Violation | undefined {
  const { id, shape, meddled, uid } = serving;
  const { scaler, entries = [] } = shape.steering ?? {};
  const isOverridden = overrideOf(world, shape) !== undefined;
  const usual = scaler === "declared" ? "autoscaler" : entries.length > 0 ? "schedule" : "spec";
  const source = isOverridden ? "override" : shape.autoscaled ? "external" : usual;
  const asked = world.platform.simulator.fleet(id)?.targetCapacity ?? 1;
  if (capacity?.source !== source || (capacity.wanted !== asked && !isDrifted))
    return {
      invariant: "converges",
      message: `${source} wants ${asked}, and the status says ${JSON.stringify(capacity)}.`,
    };

  const isOwed = scaler === "declared" || hasTheirs(serving) || couldBeCopied(world, uid);
  const bounds = shape.steering && lastBounds(shape.steering);
  if (!isOwed || !bounds || (isDrifted && meddled.has("scaling"))) return undefined;
  const target = world.platform.simulator.control.scaling().targets.find(({ fleetId }) => fleetId === id);
  const actual = target && {
    bounds: isOverridden ? "any" : [target.min, target.max],
    suspended: [target.suspended.scaleIn, target.suspended.scaleOut],
    fired: target.policies.flatMap(({ name, alarms }) => (alarms.length > 0 ? name : [])).sort(),
  };
  const wanted = {
    bounds: isOverridden ? "any" : [bounds.min, bounds.max],
    suspended: [isOverridden, isOverridden],
    fired: scaler === "declared" ? POLICIES : ["up"],
  };
  if (isDeepStrictEqual(actual, wanted)) return undefined;
  const [is, should] = [actual, wanted].map((one) => JSON.stringify(one));
  return { invariant: "scaling-follows", message: `The scaling of ${id} is ${is}, and should be ${should}.` };
}

export function hasAlarms(found: FoundScaling | undefined): boolean {
  return found?.policies.some(({ alarms }) => alarms.length > 0) === true;
}

/** Not if its fleet was cancelled outside within a scan of its coming, or while part of it was too new to show. */
function couldBeCopied({ foundScaling, ledger }: World, uid: string): boolean {
  const found = foundScaling.get(uid);
  if (!found?.id) return false;
  const { meddled, scalingAttachedAt = 0, endedAt = Number.POSITIVE_INFINITY } = ledger.behind(found.id) ?? {};
  return !meddled?.has("life") || (hasAlarms(found) && endedAt > scalingAttachedAt + MINUTE);
}

/** A target that someone else attached is theirs, on whichever fleet. */
export function findLeakedScaling(world: World, resource: string, serving: Holding | undefined): Violation | undefined {
  const { targets, alarms } = world.platform.simulator.control.scaling();
  const leak = world.ledger
    .of(resource)
    .filter((one) => one !== serving && !hasTheirs(one))
    .find(({ id }) => targets.some(({ fleetId }) => fleetId === id) || alarms.some(({ name }) => name.includes(id)));
  return leak && { invariant: "no-leak", message: `A scalable target or an alarm of ${leak.id} is left.` };
}
