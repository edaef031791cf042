// Which of the instances that EC2 lists as reclaimed are interruptions, and which have been counted already.
import type { Instance } from "../model/observation.ts";
import type { Identity, Resource } from "../model/resource.ts";
import { type Interruption, type Judged, poolKey } from "../model/usage.ts";
import { TIMING } from "./timing.ts";

/** A stale read can leave an instance out and the next list it again. One that stops after this long is a new case. */
const REMEMBERED_MS = 2 * TIMING.longestLag;
/** They share one item. */
const MAX_REMEMBERED = 20_000;

export interface Suspect {
  instance: Instance;
  /** The id of the fleet, or of the single request, that launched it. */
  launcher: string;
  /** Absent if it is not ours. */
  owner?: Identity;
}

/** An instance that is stopped may be running again by the next scan, and its warning is then the only trace. */
export function warnedOfStop({ notices }: Resource, since: number): string[] {
  return notices.filter(({ stops, at = 0 }) => stops && at >= since).map(({ instanceId }) => instanceId);
}

/** A fleet's scale-in has the same warning and `StateReason` as an interruption. Only the Spot request tells which. */
export function mayBeScaleIn({ instance, launcher }: Suspect): boolean {
  return hasEnded(instance) && launcher !== instance.spotRequestId;
}

/** `verdicts` are by Spot request. Undefined while it cannot be told. */
export function isInterruption(suspect: Suspect, verdicts: ReadonlyMap<string, boolean>): boolean | undefined {
  if (!suspect.owner) return false;
  return mayBeScaleIn(suspect) ? verdicts.get(suspect.instance.spotRequestId ?? "") : true;
}

export function interruptionOf(instance: Instance, owner: Identity, { round }: Judged, now: number): Interruption {
  const { id, instance_type, availability_zone = "" } = instance.facts;
  return {
    ...owner,
    // An instance ends once, but may be stopped many times.
    key: hasEnded(instance) ? id : `${id}@${round}`,
    pool: poolKey({ instance_type, availability_zone, lifecycle: "spot" }),
    at: now,
  };
}

export function remembered(
  { instances }: Judged,
  listed: ReadonlySet<string>,
  newlyJudged: readonly string[],
  now: number,
): Judged["instances"] {
  const earlier = Object.entries(instances)
    .map(([id, missingSince]) => [id, listed.has(id) ? null : (missingSince ?? now)] as const)
    .filter(([, missingSince]) => now < (missingSince ?? now) + REMEMBERED_MS);
  return Object.fromEntries([...earlier, ...newlyJudged.map((id) => [id, null] as const)].slice(0, MAX_REMEMBERED));
}

function hasEnded({ facts }: Instance): boolean {
  return facts.state === "shutting-down" || facts.state === "terminated";
}
