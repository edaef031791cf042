import { type Outcome, type Resource, servingOf } from "../../model/resource.ts";
import { hasSettled } from "./phase.ts";

/** How the newest generation has fared. What befalls a fleet later, such as an outside cancel, is not held against it. */
export function outcomeOf(resource: Resource): Outcome {
  const { desired, settled, failure } = resource;
  const serving = servingOf(resource);
  const isReadBack = settled.generation === desired.generation && settled.token !== undefined;
  const fault = failure ?? (hasSettled(resource) ? serving?.problem : undefined);
  if (fault) return { outcome: "failed", failure: { reason: fault.reason, message: fault.message } };
  return { outcome: isReadBack ? "applied" : "pending" };
}

/** What is remembered of the newest generation once another takes its place. */
export function lastOutcomeOf(resource: Resource): Outcome {
  const outcome = outcomeOf(resource);
  return outcome.outcome === "pending" ? { outcome: "superseded" } : outcome;
}
