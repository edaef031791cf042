export const PHASES = [
  "pending",
  "creating",
  "active",
  "updating",
  "replacing",
  "deleting",
  "ended",
  "failed",
] as const;
export type Phase = (typeof PHASES)[number];

export function isAtRest(phase: Phase): phase is "active" | "ended" | "failed" {
  return phase === "active" || phase === "ended" || phase === "failed";
}
