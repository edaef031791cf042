// A resource in one sentence.
import { count } from "../../lib/words.ts";
import type { Checkup } from "../../model/fleet.ts";
import type { Resource } from "../../model/resource.ts";
import type { Clock } from "../world.ts";
import { capacityStatus } from "./capacity.ts";
import { phaseOf } from "./phase.ts";
import type { Trouble } from "./trouble.ts";
import { verdictOf } from "./verdict.ts";
import { stillStarting, waitingOf } from "./waiting.ts";

interface Look {
  /** Some of what could show a trouble was not read. */
  isPartial: boolean;
  /** The serving fleet's health. */
  checkup?: Checkup;
}

export function summaryOf(
  resource: Resource,
  troubles: readonly Trouble[],
  { isPartial, checkup }: Look,
  clock: Clock,
): string {
  const { running, ready = running, wanted } = capacityStatus(resource, clock);
  const { level, label } = verdictOf(resource, troubles, checkup);
  const units = resource.deleting ? `${running} units left` : `${ready} of ${wanted} units`;
  const state = `It is ${label === "covered" ? "covered by On-Demand" : label}, with ${units}.`;
  if (phaseOf(resource) === "ended" && level === "ok") return "It has expired or finished, and is not recreated.";
  if (level === "attention") return `${state} ${count(troubles.length, "cause")} found.`;
  if (isPartial) return `${state} spotkeeper cannot tell whether anything is wrong, as not all could be read.`;
  if (level === "ok") return `${state} ${stillStarting(checkup) ?? "Nothing is wrong."}`;
  return `${state} ${waitingOf(resource, clock)?.message ?? stillStarting(checkup) ?? "Nothing needs you yet."}`;
}
