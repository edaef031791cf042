// How often each part of a fleet has had to be put back, which tells a stray edit from a rival controller.

/** What can drift besides a fleet's mutable settings, which go by their own names. */
export const FLEET_TAGS = "tags";
export const INSTANCE_TAGS = "instance tags";
export const SCALING = "autoscaling";
export const FLEET_ITSELF = "the fleet";

export interface Repairs {
  /** It has drifted, and has not been put back yet. */
  isOpen?: true;
  /** When it was last put back, the latest last. */
  times: number[];
  /** How many calls in a row have put it back, whether or not a read showed that, and when the last did. */
  calls?: { count: number; at: number };
  /** Present while someone else keeps undoing the repairs. Until `until`, they are left to have their way. */
  contest?: { rounds: number; until?: number };
}

export type RepairLog = Readonly<Record<string, Repairs>>;

export function contestedIn(log: RepairLog = {}): string[] {
  return Object.keys(log).filter((subject) => log[subject]?.contest);
}

export function concededIn(log: RepairLog = {}): string[] {
  return Object.keys(log).filter((subject) => log[subject]?.contest?.until !== undefined);
}
