import type { Role } from "./fleet.ts";
import type { Reason } from "./reason.ts";
import type { Step } from "./step.ts";

export interface FleetSummary {
  id: string;
  role: Role;
  state: string;
  target: number;
  fulfilled: number;
}

export interface NewEvent extends Reason {
  level: "info" | "warning";
  fleets?: FleetSummary[];
}

export interface StoredEvent extends NewEvent {
  sequence: number;
  /** ISO 8601. */
  at: string;
  generation: number;
  step?: Step;
}
