// Format 1 stored the phase, and left each fleet's state to be inferred from flags. Format 2 does the reverse.
import type { Cover } from "../../model/capacity.ts";
import { isAlive } from "../../model/observation.ts";
import { isAtRest } from "../../model/phase.ts";
import type { Resource } from "../../model/resource.ts";
import { backendOf, candidateFrom, retiringFrom, servingFrom } from "./fleets-from-format-1.ts";
import type { Record1 } from "./format-1.ts";

export function fromFormat1(old: Record1): Omit<Resource, "outbox"> {
  const { serving, candidate, retiring, kept, notices = [], failure: _, backoffs, detail, ...others } = old;
  const { phase: __, observedGeneration, ...unchanged } = others;
  const { observe, heal, cancel, tag } = backoffs;
  return {
    ...unchanged,
    notices: notices.map((key) => ({
      reason: key.startsWith("I") ? "InterruptionWarning" : "RebalanceRecommendation",
      instanceId: key.slice(1),
    })),
    fleets: [
      ...(serving ? [servingFrom(serving, old)] : []),
      ...(candidate ? [candidateFrom(candidate, old)] : []),
      ...retiring.map((fleet) => retiringFrom(fleet, old)),
    ],
    kept: kept.map((id) => ({ id, backend: backendOf(old) })),
    departures: [],
    cover: coverFrom(old),
    settled: { generation: observedGeneration, token: isServingNew(old) ? undefined : serving?.token },
    failure: failureFrom(old),
    // One backoff held back both kinds of healing. A read that had failed was cleared only by a whole read-back.
    backoffs: { readBack: observe, recreate: heal, repair: isBeingRepaired(old) ? heal : undefined, cancel, tag },
    readBack: detail,
  };
}

/** It has taken over, and has not been read back since. */
function isServingNew({ phase, candidate, serving, failure, desired }: Record1): boolean {
  if (candidate || (phase !== "creating" && phase !== "replacing")) return false;
  const hasJustFailed = failure?.generation === desired.generation && serving?.generation !== desired.generation;
  return !hasJustFailed || serving?.purpose === "heal";
}

function isBeingRepaired({ serving }: Record1): boolean {
  return isAlive(serving?.seen) && serving?.update !== undefined;
}

function failureFrom({ failure, desired, phase, writtenAt }: Record1): Resource["failure"] {
  if (failure?.generation !== desired.generation) return undefined;
  const { generation: _, ...backoff } = failure;
  const isRetrying = !isAtRest(phase) && backoff.retryAt !== undefined && backoff.retryAt <= writtenAt;
  return { ...backoff, state: isRetrying ? "retrying" : "blocked" };
}

/** Each fleet had a cover of its own. The resource's is the larger. */
function coverFrom({ serving, candidate }: Record1): Cover | undefined {
  const [largest] = [serving, candidate]
    .flatMap((fleet) => fleet?.fallbackTrend ?? [])
    .sort((a, b) => b.wanted - a.wanted);
  if (!largest) return undefined;
  const { wanted: units, direction, since } = largest;
  return direction && since !== undefined ? { units, trend: { direction, since } } : { units };
}
