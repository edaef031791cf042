// A resource in one sentence.
import { count } from "../../lib/words.ts";
import type { Resource } from "../../model/resource.ts";
import type { Clock } from "../world.ts";
import { capacityStatus } from "./capacity.ts";
import { phaseOf } from "./phase.ts";
import type { Trouble } from "./trouble.ts";
import { verdictOf } from "./verdict.ts";
import { waitingOf } from "./waiting.ts";

/** `isPartial` says that some of what could show a trouble was not read. */
export function summaryOf(resource: Resource, troubles: readonly Trouble[], isPartial: boolean, clock: Clock): string {
  const { running, ready = resource.underNotice?.unitsLeft ?? running, wanted } = capacityStatus(resource, clock);
  const { level, label } = verdictOf(resource, troubles);
  const units = resource.deleting ? `${running} units left` : `${ready} of ${wanted} units`;
  const state = `It is ${label === "covered" ? "covered by On-Demand" : label}, with ${units}.`;
  if (phaseOf(resource) === "ended" && level === "ok") return "It has expired or finished, and is not recreated.";
  if (level === "attention") return `${state} ${count(troubles.length, "cause")} found.`;
  if (isPartial) return `${state} spotkeeper cannot tell whether anything is wrong, as not all could be read.`;
  const waiting = waitingOf(resource, clock);
  return `${state} ${level === "ok" ? "Nothing is wrong." : (waiting?.message ?? "Nothing needs you yet.")}`;
}
