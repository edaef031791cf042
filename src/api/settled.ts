// Shared by the Lambdas, the client and the dashboard, so it imports only types.
import type { Phase, Resource } from "./model.ts";

export function isAtRest(phase: Phase): phase is "active" | "ended" | "failed" {
  return phase === "active" || phase === "ended" || phase === "failed";
}

export function isSettled({ generation, status }: Resource): boolean {
  return status.observed_generation === generation && isAtRest(status.phase);
}
