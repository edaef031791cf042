// What EC2 has said about capacity that it does not deliver, sorted by what a user can do about it.
import { distinct, groupBy } from "../lib/collections.ts";

export type FindingReason =
  "LaunchFailing" | "QuotaReached" | "PriceTooLow" | "BudgetReached" | "NoSpotCapacity" | "Unhealthy" | "Unknown";

export interface PoolName {
  instance_type: string;
  availability_zone?: string;
  /** For a pool that is known from a spec alone, which need not name the zone. */
  subnet_id?: string;
}

export interface Finding {
  reason: FindingReason;
  /** Empty where EC2 names none. */
  pools: PoolName[];
  /** EC2's own words. Empty for what follows from its silence. */
  says: string[];
}

/** One thing that EC2 said: a refusal, an entry in a fleet's history, or a Spot request's status. */
interface Remark {
  reason: string;
  message: string;
}

const MAX_QUOTED = 3;
export const MAX_POOLS: number = 20;

/** How EC2 words the three things that pass by themselves. */
export const SHORTAGE_WORDS = {
  quota: /max spot instance count|\b(vcpu|instance) ?limit|MaxSpot\w+CountExceeded/i,
  price: /price-too-low|\bprice\b[^|]{0,60}\bis (lower than|less than|below|too low)\b/i,
  capacity:
    /\b(no|insufficient|not have sufficient|not enough)\b[^|]{0,40}\bcapacity\b|InsufficientInstanceCapacity|capacity-(not-available|oversubscribed)/i,
} as const;

// The first that fits. Words come before codes: an empty pool and a low price can have the code of a bad configuration.
const KINDS: readonly (readonly [FindingReason, RegExp])[] = [
  ["QuotaReached", SHORTAGE_WORDS.quota],
  ["PriceTooLow", SHORTAGE_WORDS.price],
  ["NoSpotCapacity", SHORTAGE_WORDS.capacity],
  ["QuotaReached", /^spotInstanceCountLimitExceeded/],
  ["PriceTooLow", /^(launchSpecUnusable|fleetProgressHalted|SpotMaxPriceTooLow|instance-\w+-by-price)/],
  ["NoSpotCapacity", /^UnfulfillableCapacity/],
  ["Unhealthy", /^registerWithLoadBalancersFailed/],
  ["LaunchFailing", /^(launchSpecTemporarilyBlacklisted|iamFleetRoleInvalid|spotFleetRequestConfigurationInvalid)/],
  ["LaunchFailing", /^(bad-parameters|constraint-not-fulfillable)/],
];

export function kindOf({ reason, message }: Remark): FindingReason {
  return KINDS.find(([, words]) => words.test(`${reason} | ${message}`))?.[0] ?? "Unknown";
}

/** In a fixed order, so that the same remarks give the same findings and nothing is stored again. */
export function findingsIn(remarks: readonly Remark[]): Finding[] {
  const byKind = groupBy(remarks, kindOf);
  // What we cannot sort is mostly EC2's note that it has benched everything, which adds nothing to a known cause.
  const reasons = byKind.has("Unknown") && byKind.size === 1 ? ["Unknown" as const] : distinct(KINDS.map(([is]) => is));
  return reasons.flatMap((reason) => {
    const says = distinct(byKind.get(reason)?.map(({ message }) => message) ?? []).sort();
    return says.length > 0 ? { reason, pools: namesOf(says.flatMap(poolIn)), says: says.slice(0, MAX_QUOTED) } : [];
  });
}

/** Each once, and no more than anyone would read. */
export function namesOf(pools: readonly PoolName[]): PoolName[] {
  const byName = groupBy(pools, (pool) => `${pool.instance_type} ${pool.availability_zone ?? pool.subnet_id ?? ""}`);
  return [...byName.keys()]
    .sort()
    .slice(0, MAX_POOLS)
    .flatMap((name) => byName.get(name)?.slice(0, 1) ?? [])
    .map(({ instance_type, availability_zone, subnet_id }) => ({
      instance_type,
      ...(availability_zone ? { availability_zone } : subnet_id && { subnet_id }),
    }));
}

/** EC2 names a launch specification as `m5.large, ami-123, Linux/UNIX, us-east-1a`, at times without the zone. */
export function poolIn(message: string): PoolName[] {
  const named = /\b([a-z][a-z0-9-]*\.[a-z0-9-]+), ami-\w+, [^,:"]+(?:, ([a-z]{2}(?:-[a-z0-9]+)+))?/.exec(message);
  return named?.[1] ? [{ instance_type: named[1], availability_zone: named[2] }] : [];
}
