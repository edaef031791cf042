// Why a fleet is short, in words.
import { type Finding, type FindingReason, MAX_POOLS, namesOf, type PoolName } from "../../model/finding.ts";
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
  NoSpotCapacity: "EC2 names no error, price or quota for these pools, which is how a lack of Spot capacity shows.",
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

  return byPool(shortageOf(fleet), spec(applied.spec)).map((finding): Trouble => {
    const isGuess = finding.says.length === 0 && finding.reason !== "BudgetReached";
    const common = {
      label: isCovered ? "covered" : isStopped ? "stopped" : "short",
      alarms: problem !== undefined || shortFor >= TIMING.lastingShortfall,
    } as const;
    const told = (known: Finding): Trouble => ({ ...troubleOf(lead, known), ...common });
    if (isGuess && crashes) return told({ reason: "LaunchFailing", pools: [], says: [crashes.why] });
    if (isGuess && isEarly) {
      const reason = shortFor < TIMING.staleRead ? "Unknown" : finding.reason;
      const message = `${lead} EC2 names no error, and may still be launching, so it is too soon to be sure.`;
      return {
        ...told({ ...finding, reason, pools: reason === "Unknown" ? [] : finding.pools }),
        message,
        isTentative: true,
      };
    }
    if (finding.reason === "Unknown" && isStopped)
      return { ...told(finding), reason: "InstanceStopped", message: "It is stopped.", fix: fixFor("InstanceStopped") };
    const budget = finding.reason === "BudgetReached" ? budgetShortfall(fleet) : undefined;
    return budget ? { ...told(finding), message: `${lead} ${budget.message}` } : told(finding);
  });
}

export function troubleOf(lead: string, { reason, pools, says }: Finding): Trouble {
  const meaning = (says.length === 0 && SILENCES[reason]) || MEANINGS[reason];
  return { reason, message: `${lead} ${meaning}`, fix: fixFor(reason), pools, says };
}

/** A fleet that cannot grow has tried every pool of its spec, so those that EC2 does not name have a cause too. */
export function byPool(findings: readonly Finding[], spec: Spec): Finding[] {
  const named = findings.flatMap(({ pools }) => pools);
  const isNamed = ({ instance_type: type, availability_zone: zone }: PoolName): boolean =>
    named.some((one) => one.instance_type === type && (!zone || (one.availability_zone ?? zone) === zone));
  const ofSpec = poolsOf(spec).flatMap(({ instance_type, availability_zone, subnet_id }) =>
    instance_type ? { instance_type, availability_zone, subnet_id } : [],
  );
  const others = namesOf(ofSpec.filter((pool) => !isNamed(pool)));
  const areAllNamed =
    findings.length > 0 && findings.every(({ pools }) => pools.length > 0 && pools.length < MAX_POOLS);
  const silent: Finding[] =
    areAllNamed && others.length > 0 ? [{ reason: "NoSpotCapacity", pools: others, says: [] }] : [];
  const isAboutPools = ({ reason }: Finding): boolean => reason !== "Unknown" && reason !== "BudgetReached";
  return [
    ...findings.map((one) => (one.pools.length === 0 && isAboutPools(one) ? { ...one, pools: others } : one)),
    ...silent,
  ];
}
