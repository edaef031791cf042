import type { ScalingClients } from "../aws/autoscaling.ts";
import { type Decision, needsNewFleet } from "../core/decide.ts";
import { overlookedEdits } from "../core/edits.ts";
import { hasCapacity } from "../core/fleet/life.ts";
import { followStack, isPausedByItself } from "../core/pause.ts";
import type { CapacityStatus } from "../core/status/capacity.ts";
import { hasSettled, phaseOf } from "../core/status/phase.ts";
import { distinct } from "../lib/collections.ts";
import { CAPACITY_FIELDS } from "../model/capacity.ts";
import { isYielding } from "../model/fleet.ts";
import { isAlive } from "../model/observation.ts";
import { hasBudget } from "../model/prices.ts";
import { candidateOf, type Ref, type Resource } from "../model/resource.ts";
import type { StackState } from "../model/stack.ts";
import { INSTANCE_SETTING_FIELDS, instanceSettingsOf, settingAt } from "../spec/index.ts";
import { readRecord } from "../store/records.ts";
import type { CorePorts } from "../workflow/world.ts";
import { etagOf } from "./command.ts";
import { affordable, type Budget, budgetRemarks, isUnaffordable } from "./cost/budgets.ts";
import { changesOf, leavesDrift, targetsOf } from "./cost/course.ts";
import { priceCeilings } from "./cost/estimate.ts";
import { type CostPorts, type PlanCost, planCost } from "./cost/plan-cost.ts";
import type { Account } from "./impact/account.ts";
import { type Impact, impactOf, NO_IMPACT } from "./impact/impact.ts";
import { isRefresh } from "./impact/takeover.ts";
import { membershipNotes, type SetRequest, setAfter } from "./membership.ts";
import { coverWarnings } from "./plan-cover.ts";
import { planScaling } from "./plan-scaling.ts";
import { isRetry, type Preview, preview } from "./preview.ts";
import type { Proposal } from "./proposal.ts";

export interface Plan extends Pick<Decision, "action" | "changes">, Impact {
  cost: PlanCost;
  capacity: CapacityStatus;
  target_capacity: { from: number; to: number };
  set: { from: string | null; to: string | null };
  supersedes: "edit" | "delete" | null;
  etag: string | null;
}

export type PlanPorts = CorePorts & CostPorts & ScalingClients & { stack: StackState };

/** The half of a plan that needs only the table. */
export interface Draft {
  ref: Ref & SetRequest;
  proposal: Proposal;
  cause: "submit" | "taint";
  stored: Resource | undefined;
  setTo: string | undefined;
  previewed: Preview;
}

/** With the cause `taint`, it plans a replacement whatever the changes. */
export async function draftPlan(
  ports: PlanPorts,
  ref: Draft["ref"],
  proposal: Proposal,
  cause: Draft["cause"],
): Promise<Draft> {
  const record = await readRecord(ports.table, ref);
  const stored = record && followStack(record, ports.stack, ports.now());
  const setTo = setAfter(ref, stored?.set, ref);
  return { ref, proposal, cause, stored, setTo, previewed: await preview(ports, ref, stored, proposal, cause) };
}

/** Adds what has to be asked of AWS: prices, and what stands in the way. */
export async function finishPlan(ports: PlanPorts, draft: Draft): Promise<Plan> {
  const { ref, proposal, cause, stored, setTo, previewed } = draft;
  const isRepeat = previewed.isDesired && cause === "submit";
  const underWay = stored !== undefined && isRepeat && !hasSettled(stored) && !isRetry(stored) && !stored.paused;
  // Submitting what is already being applied starts nothing new.
  const [action, changes] = underWay ? ["none" as const, []] : [previewed.decision.action, changesOf(previewed)];
  const costing = planCost(ports, previewed);
  const { budgets = [] } = hasBudget(proposal.spec) ? await costing : {};
  const [{ capacity, ...scaling }, cost, impact] = await Promise.all([
    planScaling(ports, previewed),
    costing,
    underWay ? NO_IMPACT : impactWithin(ports.account, previewed, budgets),
  ]);
  const ofBudgets = budgetRemarks(previewed, budgets);
  const warnings = [...impact.warnings, ...(underWay ? [] : [...ofBudgets.warnings, ...coverWarnings(previewed)])];
  const notes = [
    ...warnings.map(({ message }) => message),
    ...(ports.stack.pause ? ["The whole stack is paused: nothing reaches EC2 until it is resumed."] : []),
    ...(stored ? notesOn(stored, previewed, underWay) : []),
    ...membershipNotes(stored?.set, setTo, ref),
    ...scaling.notes,
    ...impact.notes,
    ...ofBudgets.notes,
    ...priceCeilings(proposal.spec),
  ];
  const { from, to } = targetsOf(previewed);
  const target_capacity = { from, to: isUnaffordable(previewed, budgets) ? from : to };
  const etag = stored ? etagOf(stored) : null;
  const set = { from: stored?.set ?? null, to: setTo ?? null };
  const supersedes = stored ? supersededIn(stored, previewed) : null;
  return { action, changes, ...impact, warnings, notes, capacity, target_capacity, cost, set, supersedes, etag };
}

/** A plan's changes are those to the serving fleet. It has none if it only takes back what was asked for since. */
function supersededIn({ deleting, settled, desired, failure }: Resource, { isDesired }: Preview): Plan["supersedes"] {
  if (deleting) return "delete";
  return !isDesired && (settled.generation < desired.generation || failure) ? "edit" : null;
}

/** A rollout is forecast for the capacity that the budgets buy. */
async function impactWithin(account: Account, previewed: Preview, budgets: readonly Budget[]): Promise<Impact> {
  const { desired, decision } = previewed;
  const bought = affordable(desired.capacity, budgets);
  if (bought.total === 0 || !(needsNewFleet(decision) || isRefresh(previewed))) return impactOf(account, previewed);
  const capacity = { ...desired.capacity, ...bought };
  const impact = await impactOf(account, { ...previewed, desired: { ...desired, capacity } });
  return { ...impact, rollout: impact.rollout && { ...impact.rollout, wanted: desired.capacity.total } };
}

function notesOn(stored: Resource, previewed: Preview, underWay: boolean): string[] {
  const { generation } = stored.desired;
  const draining = stored.deleting && stored.fleets.filter(isYielding).find(({ observed }) => isAlive(observed));
  const notes = [
    isPausedByItself(stored) && "It is paused: nothing reaches EC2 until it is resumed.",
    stored.deleting && "It is being deleted. Applying takes the delete back.",
    draining && `${draining.id} has not been cancelled yet. If this spec fits it, it is kept in place of a new one.`,
    ...(underWay
      ? [`Generation ${generation} has this spec, and is still being applied.`]
      : [...onTheRecord(stored, previewed), ...onTheChange(previewed), ...onWhatIsLeft(stored, previewed)]),
  ];
  return notes.filter((note) => typeof note === "string");
}

type Notes = (string | false | undefined)[];

function onTheRecord(stored: Resource, previewed: Preview): Notes {
  const { isDesired, decision, desired } = previewed;
  const { failure } = stored;
  const { generation } = stored.desired;
  const successor = candidateOf(stored);
  const givesUp = successor?.state === "launching" && hasCapacity(successor) && !needsNewFleet(decision);
  return [
    givesUp && `The rollout to ${successor.id} is taken back: its instances go as the serving fleet makes them up.`,
    isDesired &&
      isRetry(stored) &&
      `Generation ${generation} failed (${(failure ?? stored.backoffs.recreate)?.reason}). Applying tries it again.`,
    supersededIn(stored, previewed) === "edit" &&
      `It takes the place of generation ${generation}, which ${failure ? "has failed" : "is still being applied"}.`,
    phaseOf(stored) === "ended" &&
      decision.action === "update" &&
      "It has ended, so this is only stored. Taint it to start a new one.",
    desired.tainted && "It is tainted, so it is replaced whatever the changes.",
  ];
}

function onTheChange(previewed: Preview): Notes {
  const { action, changes } = previewed.decision;
  if (action === "update") {
    const changesTemplates = changes.some(({ path }) => path.startsWith("launch_template_config"));
    return [
      changesTemplates &&
        !isRefresh(previewed) &&
        "Running instances stay as they are; the templates apply to new ones.",
    ];
  }
  if (action !== "replace") return [];
  return [
    changes.some((change) => change.class === "in-place" && change.forces_replacement) &&
      "EC2 cannot modify a one-time `request` fleet, so resizing it needs a new one.",
  ];
}

function onWhatIsLeft({ drift }: Resource, previewed: Preview): Notes {
  const { desired, current, decision } = previewed;
  const { heals, autoscaling, ignored: names } = desired.policy;
  const overlooked = distinct((current ? overlookedEdits(desired, current) : []).map(({ path }) => path));
  const theirs = overlooked.filter((path) => names.some((name) => path.startsWith(name)));
  const ignored = theirs.filter((path) => !autoscaling || path !== CAPACITY_FIELDS.total);
  const undoer = needsNewFleet(decision) ? "The new fleet starts from the spec" : "This edit overwrites that";
  const fate = leavesDrift(previewed)
    ? " Under drift_policy `report`, that is left as it is."
    : ` ${undoer}, also under drift_policy \`report\`.`;
  const isSetting = (path: string): boolean => INSTANCE_SETTING_FIELDS.includes(settingAt(path));
  const others = overlooked.filter((path) => !theirs.includes(path));
  const unread = others.filter((path) => !isSetting(path));
  const unnamed = others.filter((path) => isSetting(path) && !(path in instanceSettingsOf(desired.spec)));
  return [
    drift && `It has drifted: ${drift.message}${heals ? "" : fate}`,
    ignored.length > 0 && `Listed in ignore_changes, so stored but not applied: ${ignored.join(", ")}.`,
    ignored.length < theirs.length && "The autoscaler sets the capacity, so target_capacity is stored but not applied.",
    unnamed.length > 0 &&
      `The import found these, and the spec leaves them out. This instance keeps them, and the next will not get them: ${unnamed.join(", ")}.`,
    unread.length > 0 &&
      `The import could not read these from EC2, so your values are taken as they are: ${unread.join(", ")}.`,
  ];
}
