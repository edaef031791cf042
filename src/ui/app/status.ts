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

export function isSettled({ generation, status }: Resource): boolean {
  return status.observed_generation === generation && ["active", "ended", "failed"].includes(status.phase);
}

/** The serving fleet's capacity; before there is one, the first fleet's or the spec's. */
export function capacity({ kind, spec, status }: Resource): { fulfilled: number; target: number } {
  const fleet = status.fleets.find(({ role }) => role === "serving") ?? status.fleets[0];
  const wanted = kind === "instance" ? 1 : Number(spec.target_capacity ?? 0);
  return {
    fulfilled: fleet?.fulfilled ?? status.observed?.fulfilled_capacity ?? 0,
    target: fleet?.target ?? status.observed?.target_capacity ?? wanted,
  };
}

export function isShort(resource: Resource): boolean {
  const { fulfilled, target } = capacity(resource);
  return resource.status.phase === "active" && fulfilled < target;
}

export function needsAttention(resource: Resource): boolean {
  return resource.status.phase === "failed" || holding(resource, "Drifted") !== undefined || isShort(resource);
}
