// What became of a scale, and what goes on billing after it.
import { overrideText, sourceText } from "../../api/capacity-text.ts";
import type { Resource } from "../../api/model.ts";
import { hasStatus, messageOf } from "../../client/errors.ts";
import type { FleetScaling } from "../../client/scale-all.ts";
import { keyOf } from "../../client/waiting.ts";
import { sum } from "../../lib/collections.ts";
import { count } from "../../lib/words.ts";
import { type Result, resumeCommand } from "../follow.ts";
import { failureOfResource } from "./resource.ts";

export interface ScaleResult extends Omit<Result, "outcome"> {
  outcome: Result["outcome"] | "skipped" | "error";
  /** What the scale does not stop, a sentence for each. */
  still_billing: string[];
}

function unitsRunning({ status }: Resource): number {
  return status.capacity?.running ?? status.observed?.fulfilled_capacity ?? 0;
}

/** EC2 counts no capacity for a fleet that has ended, though its instances may have outlived it. */
function runningText(resource: Resource): string | undefined {
  const instances = sum(resource.status.observed?.pools.map((pool) => pool.count) ?? []);
  if (instances > 0) return count(instances, "instance");
  return unitsRunning(resource) > 0 ? count(unitsRunning(resource), "unit") : undefined;
}

/** Lists leave kept instances out, so the first of these that has them counts. */
function keptBy(...views: (Resource | null)[]): string[] {
  const kept = views.find((view) => view?.status.observed?.kept_instances)?.status.observed?.kept_instances ?? [];
  const running = kept.filter(({ state }) => state === "pending" || state === "running").length;
  return running > 0 ? [`${count(running, "instance")} that replaced fleets left running. Terminate them in EC2.`] : [];
}

/** The fallback's cover comes on top of the wanted capacity. */
function showsWanted({ status: { capacity, fleets, conditions } }: Resource): boolean {
  if (!capacity) return false;
  const isCovered = conditions.some(({ type, status }) => type === "OnDemandFallback" && status === "True");
  const target = sum(fleets.filter(({ state }) => !/^(cancelled|failed)/.test(state)).map((fleet) => fleet.target));
  return target === capacity.wanted || (isCovered && capacity.wanted > 0 && target > capacity.wanted);
}

function inForce({ status: { capacity } }: Resource): string {
  if (!capacity) return "";
  const { override, wanted, source } = capacity;
  return override ? `override ${overrideText(override)}` : `no override: ${wanted}, ${sourceText(source)}`;
}

function verdictOn(submitted: Resource, result: Result, resource: Resource): Pick<Result, "ok" | "message"> {
  const { override } = resource.status.capacity ?? {};
  if (override && override.at !== submitted.status.capacity?.override?.at)
    return { ok: false, message: `scaled again meanwhile; ${inForce(resource)}` };
  // A scale makes no generation, so neither a failed edit nor a newer one keeps it from EC2.
  if (result.outcome === "failed" && showsWanted(resource))
    return { ok: true, message: `${inForce(resource)}; it is still failed: ${failureOfResource(resource)}` };
  if (result.outcome === "superseded" && showsWanted(resource))
    return { ok: true, message: `${inForce(resource)}; generation ${resource.generation} was submitted meanwhile` };
  if (result.outcome === "active" && override && !showsWanted(resource))
    return {
      ok: false,
      message: `${inForce(resource)}; EC2 has not taken it, see \`spotkeeper get ${keyOf(resource)}\``,
    };
  return { ok: result.ok, message: [inForce(resource), result.message].filter(Boolean).join("; ") };
}

function excessOf(resource: Resource): string[] {
  const { wanted = 0, running = 0 } = resource.status.capacity ?? {};
  if (resource.spec.excess_capacity_termination_policy !== "NoTermination" || running <= wanted) return [];
  return [
    `${count(running, "unit")} for a target of ${wanted}: excess_capacity_termination_policy is NoTermination. Only a scale to 0 ends instances.`,
  ];
}

/** Why a fleet that was told to stop has not. */
function unstopped(resource: Resource, { outcome, ok }: Pick<Result, "outcome" | "ok">): string[] {
  const running = runningText(resource);
  if (!running) return [];
  if (resource.status.paused) return [`${running}: it is paused, until ${resumeCommand(resource)}.`];
  if (outcome === "ended") return [`${running} that outlived the fleet. Terminate them in EC2.`];
  return ok ? [] : [`${running}: it has not been scaled.`];
}

/** `units` is undefined after a clear. */
export function acceptedResult(submitted: Resource, result: Result, units: number | undefined): ScaleResult {
  const { resource } = result;
  if (!resource || result.outcome === "deleted") return { ...result, still_billing: [] };
  const judged = { ...result, ...verdictOn(submitted, result, resource) };
  const staying = units === 0 ? [...unstopped(resource, judged), ...keptBy(resource, submitted)] : excessOf(resource);
  return { ...judged, still_billing: staying };
}

/** Among every fleet, one that was told to stop and still runs is a failure, even if it is only paused. */
export function stopResult(submitted: Resource, result: Result): ScaleResult {
  const accepted = acceptedResult(submitted, result, 0);
  return { ...accepted, ok: accepted.ok && !(result.resource && unstopped(result.resource, result).length > 0) };
}

export function refusedResult({ resource, error }: FleetScaling, units: number | undefined): ScaleResult {
  const advice = resource && !resource.status.capacity ? " Run `spotkeeper deploy` to upgrade the stack." : "";
  const message = `not scaled: ${messageOf(error)}${advice}`;
  const running = resource ? runningText(resource) : "Whatever it runs";
  const isGoing = resource !== null && hasStatus(error, 409) && goesByItself(resource, running !== undefined);
  const staying = [...(running && !isGoing ? [`${running}: it has not been scaled.`] : []), ...keptBy(resource)];
  return {
    outcome: isGoing ? "skipped" : "error",
    ok: isGoing,
    message,
    resource,
    still_billing: units === 0 ? staying : [],
  };
}

function goesByItself({ status }: Resource, isRunning: boolean): boolean {
  if (status.phase !== "deleting") return status.phase === "ended" && !isRunning;
  return !isRunning || (status.terminates_instances_on_delete && !status.paused && !status.failure);
}

/** Undefined for one that has ended, and left nothing running. */
export function singleInstanceResult(resource: Resource): ScaleResult | undefined {
  const running = runningText(resource);
  if (goesByItself(resource, running !== undefined)) return undefined;
  const stop = `\`spotkeeper delete ${keyOf(resource)}\``;
  const fate = resource.status.terminates_instances_on_delete
    ? `${stop} ends it.`
    : "Delete it, then terminate it in EC2.";
  const billing = `${running ? "A single instance" : "A request that may yet launch an instance"}. ${fate}`;
  return {
    outcome: "skipped",
    ok: true,
    message: "a single instance cannot be scaled",
    resource,
    still_billing: [billing],
  };
}
