// What a plan says about the capacity's source, and about scaling that the spec does not declare.
import { describeScaling, type ScalingClients } from "../aws/autoscaling.ts";
import { needsNewFleet } from "../core/decide.ts";
import { withFoundScaling } from "../core/scaling/found.ts";
import { scalableFleets } from "../core/scaling/wanted.ts";
import { type CapacityStatus, capacityStatus } from "../core/status/capacity.ts";
import { TIMING } from "../core/timing.ts";
import { count } from "../lib/words.ts";
import { isResizable } from "../model/backend.ts";
import { CAPACITY_FIELDS, EXCESS_POLICY } from "../model/capacity.ts";
import { servingOf } from "../model/resource.ts";
import type { FoundScaling } from "../model/scaling.ts";
import { describeError } from "../runtime/log.ts";
import { endsExcess, policyOf } from "../spec/index.ts";
import type { Ports } from "../store/ports.ts";
import { inTime } from "./impact/lookup.ts";
import type { Preview } from "./preview.ts";

export interface ScalingPlan {
  capacity: CapacityStatus;
  notes: string[];
}

export async function planScaling(ports: Ports & ScalingClients, previewed: Preview): Promise<ScalingPlan> {
  const { resource, world, decision } = previewed;
  // A new fleet starts within its autoscaler's bounds, wherever the old one has got to.
  const capacity = capacityStatus(needsNewFleet(decision) ? { ...resource, scaling: undefined } : resource, world);
  const { found, failure } = await lookUp(ports, previewed);
  const notes = [
    failure,
    sourceNote(capacity, previewed),
    excessNote(previewed),
    ...(found ? foundNotes(found, previewed) : []),
  ];
  return { capacity, notes: notes.filter((note) => typeof note === "string") };
}

/** Only for a plan that makes a new fleet: the last scan's finding will do for any other. */
async function lookUp(
  ports: Ports & ScalingClients,
  { resource, world, decision }: Preview,
): Promise<{ found?: FoundScaling; failure?: string }> {
  const id = scalableFleets(resource, world).find((fleet) => fleet === servingOf(resource))?.id;
  if (!id || !needsNewFleet(decision)) return { found: resource.foundScaling };
  try {
    const live = (await inTime(() => describeScaling(ports, id))).get(id);
    const patienceMs = decision.action === "replace" ? 0 : TIMING.longestLag;
    return { found: withFoundScaling(resource, id, live, patienceMs, world).foundScaling };
  } catch (error) {
    ports.log.warn("Could not read Application Auto Scaling", { error: describeError(error) });
    const reason = error instanceof Error ? error.name : "Error";
    return { found: resource.foundScaling, failure: `Could not check ${id} for scaling to copy (${reason}).` };
  }
}

function sourceNote({ source, wanted }: CapacityStatus, { decision }: Preview): string | undefined {
  const isEdited = decision.edits.some(({ path }) => path === CAPACITY_FIELDS.total) && decision.action !== "create";
  if (!isEdited || (source !== "override" && source !== "schedule")) return undefined;
  return `target_capacity is stored, but the ${source} in force sets the capacity, to ${wanted}.`;
}

function excessNote({ desired: { spec, policy }, decision }: Preview): string | undefined {
  const isMoved = policy.schedules.length > 0 || policy.autoscaling !== undefined;
  if (!isMoved || endsExcess(spec) || decision.action === "none") return undefined;
  return `With ${EXCESS_POLICY}: NoTermination, a lower capacity ends no instance. Each is billed until it ends by itself.`;
}

function foundNotes(
  { id, min, max, policies, actions }: FoundScaling,
  { desired, decision, world }: Preview,
): (string | false)[] {
  const { autoscaling, schedules, ignored, heals } = policyOf(desired.spec);
  const parts = [
    !autoscaling && `a target of ${min} to ${max}`,
    policies.length > 0 &&
      `the ${policies.length === 1 ? "policy" : "policies"} ${policies.map(({ name }) => name).join(", ")}`,
    actions.length > 0 && count(actions.length, "scheduled action"),
  ].filter(Boolean);
  const has = `${id} has scaling that the spec does not declare: ${parts.join(", ")}.`;
  const copy = isResizable(world.traits(desired.spec))
    ? "The new fleet gets a copy, with alarms of its own. Nobody else's alarm is edited."
    : "A one-time fleet cannot be scaled, so that ends.";
  const isFought = !autoscaling && heals && !ignored.includes(CAPACITY_FIELDS.total);
  return [
    (needsNewFleet(decision) || isFought) && `${has}${needsNewFleet(decision) ? ` ${copy}` : ""}`,
    isFought &&
      "What it does to the capacity is undone as drift. Declare it as autoscaling, or add target_capacity to ignore_changes.",
    autoscaling !== undefined &&
      actions.length > 0 &&
      schedules.length === 0 &&
      `The spec sets the bounds, so these scheduled actions are suspended: ${actions.map(({ name }) => name).join(", ")}. Write them as schedules.`,
  ];
}
