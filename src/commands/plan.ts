import type { ScalingClients } from "../aws/autoscaling.ts";
import { type Decision, needsNewFleet } from "../core/decide.ts";
import { overlookedEdits } from "../core/edits.ts";
import { hasCapacity } from "../core/fleet/life.ts";
import { appliedGoal } from "../core/goal.ts";
import { type Desired, inputsFor } from "../core/inputs.ts";
import { followStack, isPausedByItself } from "../core/pause.ts";
import { launchOverlay } from "../core/rollout/candidate.ts";
import type { CapacityStatus } from "../core/status/capacity.ts";
import { hasSettled, phaseOf } from "../core/status/phase.ts";
import { distinct } from "../lib/collections.ts";
import { isAlive } from "../model/observation.ts";
import { candidateOf, type Ref, type Resource, servingOf } from "../model/resource.ts";
import type { StackState } from "../model/stack.ts";
import { policyOf, type Spec, withSettings } from "../spec/index.ts";
import { readRecord } from "../store/records.ts";
import type { CorePorts } from "../workflow/world.ts";
import { etagOf } from "./command.ts";
import { type Cost, estimateCost, instanceTypesOf, priceCeilings } from "./cost/estimate.ts";
import type { PriceBook } from "./cost/price-book.ts";
import type { Account } from "./impact/account.ts";
import { type Impact, impactOf, NO_IMPACT } from "./impact/impact.ts";
import { isRefresh } from "./impact/takeover.ts";
import { planScaling } from "./plan-scaling.ts";
import { isRetry, type Preview, preview } from "./preview.ts";
import type { Proposal } from "./proposal.ts";

export interface Plan extends Pick<Decision, "action" | "changes">, Impact {
  cost: { from: Cost; to: Cost };
  capacity: CapacityStatus;
  etag: string | null;
}

export type PlanPorts = CorePorts & ScalingClients & { stack: StackState; prices: PriceBook; account: Account };

/** With the cause `taint`, it plans a replacement whatever the changes. */
export async function plan(ports: PlanPorts, ref: Ref, proposal: Proposal, cause: "submit" | "taint"): Promise<Plan> {
  const record = await readRecord(ports.table, ref);
  const stored = record && followStack(record, ports.stack, ports.now());
  const previewed = await preview(ports, ref, stored, proposal, cause);
  const isRepeat = previewed.isDesired && cause === "submit";
  const underWay = stored !== undefined && isRepeat && !hasSettled(stored) && !isRetry(stored) && !stored.paused;
  // Submitting what is already being applied starts nothing new.
  const { action, changes } = underWay ? { action: "none" as const, changes: [] } : previewed.decision;
  const [scaling, cost, impact] = await Promise.all([
    planScaling(ports, previewed),
    costOf(ports.prices, previewed),
    underWay ? NO_IMPACT : impactOf(ports.account, previewed),
  ]);
  const notes = [
    ...impact.warnings.map(({ message }) => message),
    ...(ports.stack.pause ? ["The whole stack is paused: nothing reaches EC2 until it is resumed."] : []),
    ...(stored ? notesOn(stored, previewed, underWay) : []),
    ...scaling.notes,
    ...impact.notes,
    ...priceCeilings(proposal.spec),
  ];
  return { action, changes, ...impact, notes, capacity: scaling.capacity, cost, etag: stored ? etagOf(stored) : null };
}

async function costOf(priceBook: PriceBook, { resource, world, desired, decision }: Preview): Promise<Plan["cost"]> {
  const launched = (wanted: Desired): Spec => withSettings(wanted.spec, launchOverlay(resource, wanted, 0, world));
  const serving = servingOf(resource);
  const applied = serving && isAlive(serving.observed) ? appliedGoal(resource, serving, world) : undefined;
  // What runs now is the result of the policy that was in force until this submission.
  const running =
    applied && launched(inputsFor(resource, serving, { ...applied, policy: policyOf(applied.spec) }, world).desired);
  const planned = launched(desired);

  const prices = await priceBook.lookUp([running, planned].flatMap((spec) => (spec ? instanceTypesOf(spec) : [])));
  const from = running ? estimateCost(running, prices) : { hourly_usd: 0 };
  const stays = decision.action === "none" || (decision.action === "update" && !running);
  return { from, to: stays ? from : estimateCost(planned, prices) };
}

function notesOn(stored: Resource, previewed: Preview, underWay: boolean): string[] {
  const { generation } = stored.desired;
  const notes = [
    isPausedByItself(stored) && "It is paused: nothing reaches EC2 until it is resumed.",
    stored.deleting && "It is being deleted. Applying takes the delete back.",
    ...(underWay
      ? [`Generation ${generation} has this spec, and is still being applied.`]
      : [...onTheRecord(stored, previewed), ...onTheChange(previewed), ...onWhatIsLeft(stored, previewed)]),
  ];
  return notes.filter((note) => typeof note === "string");
}

type Notes = (string | false | undefined)[];

function onTheRecord(stored: Resource, { isDesired, decision, desired }: Preview): Notes {
  const { failure, deleting } = stored;
  const { generation } = stored.desired;
  const supersedes = !isDesired && !deleting && (!hasSettled(stored) || failure !== undefined);
  const successor = candidateOf(stored);
  const givesUp = successor?.state === "launching" && hasCapacity(successor) && !needsNewFleet(decision);
  return [
    givesUp && `The rollout to ${successor.id} is taken back: its instances go as the serving fleet makes them up.`,
    isDesired &&
      isRetry(stored) &&
      `Generation ${generation} failed (${(failure ?? stored.backoffs.recreate)?.reason}). Applying tries it again.`,
    supersedes && `It takes the place of generation ${generation}, which has not been applied.`,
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

function onWhatIsLeft({ drift }: Resource, { desired, current }: Preview): Notes {
  const { heals, ignored: names } = desired.policy;
  const overlooked = distinct((current ? overlookedEdits(desired, current) : []).map(({ path }) => path));
  const ignored = overlooked.filter((path) => names.some((name) => path.startsWith(name)));
  const unread = overlooked.filter((path) => !ignored.includes(path));
  return [
    drift && `It has drifted: ${drift.message}${heals ? "" : " Under drift_policy `report`, that is left as it is."}`,
    ignored.length > 0 && `Listed in ignore_changes, so stored but not applied: ${ignored.join(", ")}.`,
    unread.length > 0 &&
      `The import could not read these from EC2, so your values are taken as they are: ${unread.join(", ")}.`,
  ];
}
