import { isAtRest } from "../model/phase.ts";
import type { Resource } from "./model.ts";

export function isSettled({ generation, status }: Resource): boolean {
  return status.observed_generation === generation && isAtRest(status.phase);
}
