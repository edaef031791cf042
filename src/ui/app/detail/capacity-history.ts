import type { FleetCapacity, ResourceEvent } from "../../../api/model.ts";

/** Holds from `at` until the next sample. */
export interface Sample {
  at: number;
  fleets: readonly FleetCapacity[];
}

/** The samples of the last `spanMs`, oldest first, ending with the fleets as they are now. */
export function capacityHistory(events: readonly ResourceEvent[], present: Sample, spanMs: number): Sample[] {
  const recorded = events
    .toSorted((a, b) => a.sequence - b.sequence)
    .flatMap(({ at, fleets }) => (fleets ? [{ at: Date.parse(at), fleets }] : []));
  // The browser's clock may run behind the API's.
  const end = Math.max(present.at, recorded.at(-1)?.at ?? 0);
  const start = end - spanMs;
  const carried = recorded.findLast(({ at }) => at <= start);
  return [
    ...(carried ? [{ ...carried, at: start }] : []),
    ...recorded.filter(({ at }) => at > start),
    { ...present, at: end },
  ];
}

/** In the order in which they first appear. */
export function fleetIds(samples: readonly Sample[]): string[] {
  return [...new Set(samples.flatMap(({ fleets }) => fleets.map(({ id }) => id)))];
}

export function fulfilledBy({ fleets }: Sample, ids: readonly string[]): number {
  return fleets.reduce((total, fleet) => total + (ids.includes(fleet.id) ? fleet.fulfilled : 0), 0);
}

/** The serving fleet's, which steps down with each batch of a rollout. Before there is one, the candidate's. */
export function targetOf({ fleets }: Sample): number {
  const fleet = fleets.find(({ role }) => role === "serving") ?? fleets.find(({ role }) => role === "candidate");
  return fleet?.target ?? 0;
}

/** Whole, round values from 0 to at least `peak`. */
export function axisTicks(peak: number): number[] {
  const rough = Math.max(1, peak / 4);
  const magnitude = 10 ** Math.floor(Math.log10(rough));
  const step = magnitude * ([1, 2, 5].find((factor) => factor * magnitude >= rough) ?? 10);
  return Array.from({ length: Math.max(1, Math.ceil(peak / step)) + 1 }, (_, index) => index * step);
}
