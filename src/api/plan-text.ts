// A plan's figures in words, for the CLI and the dashboard alike.
import { count } from "../lib/words.ts";
import type { Cost, Place, Plan } from "./model.ts";

/** Only the CLI plans a delete, since only it knows which files there are. */
export type PlanFacts = Omit<Plan, "action"> & { action: Plan["action"] | "delete" };

interface Figure {
  label: string;
  text: string;
}

export function placeText({ account, region, stack }: Place): string {
  return `account ${account ?? "unknown"}, region ${region ?? "unknown"}, stack ${stack}`;
}

export function figuresOf(plan: PlanFacts): Figure[] {
  return [...targetFigures(plan), ...launchFigures(plan)];
}

/** Only a resize that the list of changes does not show, such as one by a new schedule. */
function targetFigures({ action, changes, target_capacity: target }: PlanFacts): Figure[] {
  if (!target || target.from === target.to || action === "create" || action === "none") return [];
  const { from, to } = target;
  const isListed = changes.some((one) => one.path === "target_capacity" && one.from === from && one.to === to);
  return isListed ? [] : [{ label: "target", text: `from ${from} to ${count(to, "unit")}` }];
}

/** What schedules or an autoscaler can make of the cost later. */
export function rangeText({ cost: { range } }: PlanFacts, hourly: (cost: Cost) => string): string | undefined {
  if (!range) return undefined;
  const { min, max } = range;
  return `${hourly(min)} at ${count(min.target_capacity, "unit")}, up to ${hourly(max)} at ${max.target_capacity}`;
}

function launchFigures({ rollout, quotas = [] }: PlanFacts): Figure[] {
  const ofQuotas = quotas.map(({ family, peak_vcpus: peak, limit_vcpus: limit, other_vcpus: others }) => {
    const used = limit === null ? `${peak}` : `${peak} of ${limit}`;
    return { label: "quota", text: `${used} ${family} Spot vCPUs${others ? `, and ${others} used elsewhere` : ""}` };
  });
  if (!rollout) return ofQuotas;
  const peak = `up to ${count(rollout.peak_instances, "instance", "instances")}`;
  if (rollout.old_instances === 0) return [{ label: "launch", text: peak }, ...ofQuotas];
  const ready = `at least ${rollout.least_ready} of ${count(rollout.wanted, "unit", "units")} ready`;
  return [{ label: "rollout", text: `${count(rollout.batches, "batch", "batches")}, ${peak}, ${ready}` }, ...ofQuotas];
}

/** `notes` repeats the warnings, for programs that know no other field. */
export function plainNotesOf({ notes, warnings = [] }: PlanFacts): string[] {
  return notes.filter((note) => !warnings.some(({ message }) => message === note));
}
