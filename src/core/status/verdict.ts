// The first thing to say about a resource.
import type { Checkup } from "../../model/fleet.ts";
import { isAtRest } from "../../model/phase.ts";
import { type Resource, servingOf } from "../../model/resource.ts";
import { phaseOf } from "./phase.ts";
import type { Trouble } from "./trouble.ts";

export interface Verdict {
  level: "ok" | "busy" | "attention";
  label: string;
  cause?: Trouble;
}

/** `fresh` is the serving fleet's health, if the caller has just read it. */
export function verdictOf(resource: Resource, [first]: readonly Trouble[], fresh?: Checkup): Verdict {
  const phase = phaseOf(resource);
  const isStarting = fresh
    ? fresh.healthy === 0 && fresh.starting > 0
    : servingOf(resource)?.probation?.last?.healthy === 0;
  const truer = first?.label ?? (isStarting ? "starting" : undefined);
  const label = truer && (phase === "active" || truer === "stale" || truer === "paused") ? truer : phase;
  if (first && !first.isTentative) return { level: "attention", label, cause: first };
  return { level: isAtRest(phase) && label === phase && !resource.rollout ? "ok" : "busy", label };
}

/** The cause to tell those whom an alarm has woken, unless they have been told it. */
export function alertOf(resource: Resource, troubles: readonly Trouble[]): { alerted?: string; cause?: Trouble } {
  const [cause] = troubles;
  if (!cause) return {};
  const isNews = troubles.some(({ alarms }) => alarms) && !cause.isTentative && cause.reason !== resource.alerted;
  if (isNews) return { alerted: cause.reason, cause };
  return troubles.some(({ alarms }) => alarms) ? { alerted: resource.alerted } : {};
}
