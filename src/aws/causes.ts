// Sorts whatever keeps a fleet from its capacity by what can end it: time, the user, or we cannot tell. A refusal, an
// entry in a fleet's history and a Spot request's status are all read by the same rules.
import { SHORTAGE_WORDS } from "../model/finding.ts";
import type { Cause, Reason } from "../model/reason.ts";

/** A `shortage` (capacity, price, quota) and a `hiccup` (AWS itself) both pass by themselves. */
export type Outlook = "shortage" | "hiccup" | "needs-user" | "unknown";

// EC2 reports an empty pool under the same code as a bad configuration, so its words count before its code.
const BY_WORDS: readonly (readonly [Outlook, RegExp])[] = [
  ...Object.values(SHORTAGE_WORDS).map((words) => ["shortage", words] as const),
  ["needs-user", /\b(image|ami|key pair|security group|subnet|snapshot|template)\b[^|]{0,120}\bnot exist/i],
  ["needs-user", /\bInvalid(AMI|Group|KeyPair|Subnet|Snapshot|LaunchTemplate|BlockDevice|Parameter)/],
  ["needs-user", /invalid IAM instance profile|\bnot (authorized|supported)\b|\bnot have permission|OptInRequired/i],
];

const BY_CODE: Readonly<Record<Exclude<Outlook, "unknown">, readonly string[]>> = {
  shortage: [
    "MaxSpotFleetRequestCountExceeded",
    "MaxSpotInstanceCountExceeded",
    "InsufficientInstanceCapacity",
    "UnfulfillableCapacity",
    "SpotMaxPriceTooLow",
    "VcpuLimitExceeded",
    "InstanceLimitExceeded",
    "spotInstanceCountLimitExceeded",
    "launchSpecUnusable",
    "fleetProgressHalted",
    "capacity-not-available",
    "capacity-oversubscribed",
    "price-too-low",
  ],
  // The first two are about our credentials at that moment, and not about the spec.
  hiccup: ["AuthFailure", "ExpiredToken", "unexpectedError", "system-error"],
  "needs-user": [
    "iamFleetRoleInvalid",
    "spotFleetRequestConfigurationInvalid",
    "bad-parameters",
    "constraint-not-fulfillable",
  ],
};

export function outlookOf({ reason, message }: Reason): Outlook {
  const byWords = BY_WORDS.find(([, words]) => words.test(message))?.[0];
  const byCode = (["shortage", "hiccup", "needs-user"] as const).find((outlook) => BY_CODE[outlook].includes(reason));
  return byWords ?? byCode ?? "unknown";
}

export function causeOf({ reason, message }: Reason, outlook: Outlook = outlookOf({ reason, message })): Cause {
  return {
    reason,
    message,
    canPass: outlook !== "needs-user",
    isShortage: outlook === "shortage" || undefined,
    isUnknown: outlook === "unknown" || undefined,
  };
}

/** Application Auto Scaling is slow to learn of a new target, a new fleet and its own new role. */
export function scalingOutlookOf({ reason, message }: Reason): "lag" | "needs-user" | "unknown" {
  if (/^(ObjectNotFound|ResourceNotFound|ConcurrentUpdate|FailedResourceAccess)/.test(reason)) return "lag";
  if (!/^(Validation|InvalidParameter|MissingParameter|AccessDenied)/.test(reason)) return "unknown";
  return /\b(not|n't) (exist|found)\b|n't exist|\bstate\b|\bassume\b/i.test(message) ? "lag" : "needs-user";
}

/** One entry of a fleet's history. An `error` holds up the whole fleet, and any other only one launch specification. */
export interface Complaint extends Reason {
  at: number;
  isError: boolean;
}

// EC2 repeats an error for as long as it holds. One this much older than the newest is over.
const SAME_SPELL_MS = 120_000;
const MAX_QUOTED = 3;

export function newestSpell<T extends Complaint>(complaints: readonly T[]): T[] {
  const newest = complaints.reduce((latest, { at }) => Math.max(latest, at), 0);
  return complaints.filter(({ at }) => at >= newest - SAME_SPELL_MS);
}

/** What a fleet's history adds up to. EC2 follows the real cause with a note that every specification is benched. */
export function causeAmong(complaints: readonly Complaint[]): Cause | undefined {
  const sorted = complaints
    .toSorted((a, b) => b.at - a.at)
    .map((complaint) => ({ ...complaint, outlook: outlookOf(complaint) }));
  const recent = newestSpell(sorted);
  // One bad specification does not doom a fleet whose others only lack capacity.
  const decisive =
    recent.find(({ isError, outlook }) => isError && outlook === "needs-user") ??
    recent.find(({ outlook }) => outlook === "shortage") ??
    sorted.find(({ outlook }) => outlook !== "unknown") ??
    sorted.find(({ reason }) => !reason.startsWith("allLaunchSpecs")) ??
    sorted[0];
  if (!decisive) return undefined;
  const messages = [...new Set([decisive, ...recent].map(({ message }) => message))].slice(0, MAX_QUOTED);
  return causeOf({ reason: decisive.reason, message: messages.join(" | ") }, decisive.outlook);
}

/** By an ended instance's `StateReason`. The `Server.` codes are AWS's own doing, such as an interruption. */
export function endingOf(code: string): "failed-to-launch" | "shut-itself-down" | undefined {
  if (!code.startsWith("Client.") || code.startsWith("Client.UserInitiated")) return undefined;
  return code === "Client.InstanceInitiatedShutdown" ? "shut-itself-down" : "failed-to-launch";
}
