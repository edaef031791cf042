// Why a fleet is short, in words.
import { type Finding, type FindingReason, namesOf, type PoolName } from "../../model/finding.ts";
import type { LiveFleet } from "../../model/fleet.ts";
import { isAlive } from "../../model/observation.ts";
import type { Resource } from "../../model/resource.ts";
import { poolsOf, type Spec, startsAt } from "../../spec/index.ts";
import { budgetShortfall } from "../budget/allowance.ts";
import { hasWholeTarget, uncoveredTarget } from "../fleet/life.ts";
import { shortageOf } from "../fleet/shortage.ts";
import { TIMING } from "../timing.ts";
import type { Clock } from "../world.ts";
import { fixFor, type Trouble } from "./trouble.ts";

const MEANINGS: Readonly<Record<FindingReason, string>> = {
  NoSpotCapacity: "EC2 has no Spot capacity in its pools.",
  PriceTooLow: "The Spot price is above the most that it may pay.",
  BudgetReached: "Its budget buys no more.",
  QuotaReached: "The account's quota allows no more.",
  LaunchFailing: "EC2 cannot launch its instances.",
  Unhealthy: "EC2 cannot register its instances with their load balancers.",
  Unknown: "What EC2 says is not a cause that spotkeeper knows.",
};

const SILENCES: Partial<Record<FindingReason, string>> = {
  NoSpotCapacity: "EC2 names no error, price or quota, which is how a lack of Spot capacity shows.",
  Unknown: "spotkeeper cannot tell why: EC2 has given no reason.",
};

export function shortfallTroubles(resource: Resource, fleet: LiveFleet, { now, spec }: Clock): Trouble[] {
  const { observed, timeline, applied, state } = fleet;
  if (!observed || !isAlive(observed) || state === "ended" || now < startsAt(spec(applied.spec))) return [];
  const isCovered = applied.cover > 0 && hasWholeTarget(fleet);
  const which = fleet.role === "candidate" ? "The new fleet has" : "It has";
  const lead = isCovered
    ? `${applied.cover} On-Demand units cover for missing Spot capacity.`
    : `${which} ${observed.fulfilled} of ${uncoveredTarget(fleet)} units.`;
  const shortFor = now - (timeline.shortSince ?? now);
  const isStopped = resource.stopped !== undefined && observed.fulfilled === 0;
  const { problem, crashes } = fleet.role === "serving" ? fleet : { problem: undefined, crashes: undefined };
  const isEarly = !isCovered && !isStopped && !problem && (state !== "ready" || shortFor < TIMING.refill);

  return shortageOf(fleet).map((finding): Trouble => {
    const isGuess = finding.says.length === 0 && finding.reason !== "BudgetReached";
    const common = {
      label: isCovered ? "covered" : isStopped ? "stopped" : "short",
      alarms: problem !== undefined || shortFor >= TIMING.lastingShortfall,
    } as const;
    const told = (known: Finding): Trouble => ({ ...troubleOf(lead, known, spec(applied.spec)), ...common });
    if (isGuess && crashes) return told({ reason: "LaunchFailing", pools: [], says: [crashes.why] });
    if (isGuess && isEarly) {
      const reason = shortFor < TIMING.staleRead ? "Unknown" : finding.reason;
      const message = `${lead} EC2 names no error, and may still be launching, so it is too soon to be sure.`;
      return { ...told({ ...finding, reason }), message, isTentative: true };
    }
    if (finding.reason === "Unknown" && isStopped)
      return { ...told(finding), reason: "InstanceStopped", message: "It is stopped.", fix: fixFor("InstanceStopped") };
    const budget = finding.reason === "BudgetReached" ? budgetShortfall(fleet) : undefined;
    return budget ? { ...told(finding), message: `${lead} ${budget.message}` } : told(finding);
  });
}

/** Where EC2 names no pool, a fleet that cannot grow has tried every pool of its spec. */
export function troubleOf(lead: string, { reason, pools, says }: Finding, spec: Spec): Trouble {
  const meaning = (says.length === 0 && SILENCES[reason]) || MEANINGS[reason];
  const isAboutPools = reason !== "Unknown" && reason !== "BudgetReached";
  return {
    reason,
    message: `${lead} ${meaning}`,
    fix: fixFor(reason),
    pools: pools.length === 0 && isAboutPools ? poolNamesOf(spec) : pools,
    says,
  };
}

function poolNamesOf(spec: Spec): PoolName[] {
  return namesOf(
    poolsOf(spec).flatMap(({ instance_type, availability_zone, subnet_id }) =>
      instance_type ? { instance_type, availability_zone, subnet_id } : [],
    ),
  );
}
