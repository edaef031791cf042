// Ways to read the server's status. Nothing is judged here: `status.verdict` does that.
import type { Condition, Resource } from "../../api/model.ts";

export type Tone = "good" | "busy" | "warn" | "bad" | "idle";

export function condition({ status }: Resource, type: Condition["type"]): Condition | undefined {
  return status.conditions.find((each) => each.type === type);
}

/** The condition, if it holds. */
export function holding(resource: Resource, type: Condition["type"]): Condition | undefined {
  const found = condition(resource, type);
  return found?.status === "True" ? found : undefined;
}

export function needsAttention({ status }: Resource): boolean {
  return status.verdict?.level === "attention";
}

export function labelOf({ status }: Resource): string {
  return status.verdict?.label ?? status.phase;
}

/** An older stack gives no verdict, and then nothing is green. */
export function toneOf({ status: { verdict, phase, failure } }: Resource): Tone {
  if (phase === "failed") return "bad";
  if (verdict?.level === "attention") return failure ? "bad" : "warn";
  if (verdict?.level === "busy") return "busy";
  return verdict?.label === "active" ? "good" : "idle";
}

/** During a rollout two fleets run more than is wanted, and only the ready units say whether the service holds. */
export function unitsOf({ status: { capacity } }: Resource): { have: number; wanted: number } | undefined {
  return capacity && { have: capacity.ready ?? capacity.running, wanted: capacity.wanted };
}
