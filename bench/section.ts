import type { Table } from "./support/tables.ts";

export interface Options {
  quick: boolean;
  /** Replaces every section's own number of runs. */
  runs?: number;
  peer: boolean;
}

/** What one section measured that a later one quotes. */
export interface Facts {
  peerApplyStartUpMs?: number;
  peerPlanStartUpMs?: number;
  peerCallsPerFleet?: number;
}

export interface Context extends Options {
  facts: Facts;
  /** Removed when the section ends. */
  scratch: string;
}

export interface Verdict {
  work: string;
  ours: string;
  peer?: string;
  ratio?: string;
  target: string;
  /** Undefined when the target is a ratio and the peer was not run. */
  met: boolean | undefined;
}

export interface Result {
  verdicts: Verdict[];
  tables: Table[];
  notes: string[];
  /** Every sample, for the JSON file. */
  data: unknown;
  facts?: Facts;
}

export const TITLES = {
  one: "One fleet",
  hundred: "Many fleets",
  drift: "Drift check",
  cancel: "An outside cancel",
  edits: "Edits and respellings",
  rollout: "An image change",
  storm: "A storm of notices",
  limits: "Under EC2's rate limits",
  large: "One very large fleet",
  rolling: "Many rollouts at once",
  growth: "Growth",
  bundles: "Cold start",
  bill: "The bill",
} as const;

export type SectionName = keyof typeof TITLES;

export async function repeat<T>(
  { runs, quick }: Options,
  usually: number,
  work: (index: number) => Promise<T>,
): Promise<T[]> {
  const results: T[] = [];
  const count = runs ?? (quick ? 1 : usually);
  for (let index = 0; index < count; index++) results.push(await work(index));
  return results;
}

/** A figure from a run that did not do its work would mislead, so the section fails instead. */
export function ensure(condition: unknown, message: string): asserts condition {
  if (!condition) throw new Error(message);
}
