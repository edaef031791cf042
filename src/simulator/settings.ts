/** How long things take, in milliseconds. */
export interface Timings {
  /** From `RequestSpotFleet` to `active`. */
  activationMs: number;
  /** From wanting capacity (a request, a modify, a lost instance) to having it. Runs alongside activation. */
  launchMs: number;
  /** The pause between one instance of a fleet and the next. At 0 they all launch together. */
  launchIntervalMs: number;
  /** Time an instance spends in `pending`. Its fleet already counts it as fulfilled. */
  pendingMs: number;
  /** Time an instance is `running` before it passes any check. */
  bootMs: number;
  /** Time spent in `modifying`. */
  modifyMs: number;
  /** Time an instance spends in `shutting-down` or `stopping`. */
  terminateMs: number;
  /** From an interruption warning to the interruption. Two minutes on AWS. */
  interruptionNoticeMs: number;
  /** How late a history record can be read. Up to 30 s on AWS. */
  historyLagMs: number;
  /** How long a new id answers NotFound and is left out of listings. */
  visibilityLagMs: number;
  /** Describes show resources as they were this long ago. */
  staleReadMs: number;
  /** From booted, or from registered if that is later, to healthy in a load balancer and `ACTIVE` in ECS. */
  targetHealthyMs: number;
  /** Time a deregistered target spends in `draining`. */
  targetDrainMs: number;
  /** From `DRAINING` until a container instance's service tasks have left. */
  taskDrainMs: number;
  /** How long a Spot instance still counts against the quota once it is terminated or stopped. */
  quotaReleaseMs: number;
  /** How long a fleet with `ReplaceUnhealthyInstances` bears with an impaired instance. */
  healthReplacementMs: number;
  /** How long a minute takes for alarms and scaling cooldowns. Scheduled actions keep to the clock. */
  scalingMinuteMs: number;
}

export const DEFAULT_TIMINGS: Readonly<Timings> = {
  activationMs: 1000,
  launchMs: 1000,
  launchIntervalMs: 0,
  pendingMs: 200,
  bootMs: 200,
  modifyMs: 1000,
  terminateMs: 1000,
  interruptionNoticeMs: 1000,
  historyLagMs: 0,
  visibilityLagMs: 0,
  staleReadMs: 0,
  targetHealthyMs: 1000,
  targetDrainMs: 1000,
  taskDrainMs: 1000,
  quotaReleaseMs: 200,
  healthReplacementMs: 1000,
  scalingMinuteMs: 60_000,
};

/** Points on which AWS's documents and public reports are silent or disagree. A client should survive either side. */
export interface Behaviour {
  /** A Modify that names no excess policy follows the fleet's own, or `default`. */
  omittedExcessPolicy: "fleet" | "default";
  /** A policy named in Modify becomes the fleet's, rather than applying to that call alone. */
  modifyKeepsExcessPolicy: boolean;
  /** Cancelling a fleet that is `cancelled` or `cancelled_terminating` gives `fleetRequestNotInCancellableState`. */
  refuseRepeatedCancel: boolean;
  /** Cancelling a `submitted` fleet gives `fleetRequestNotInCancellableState`. */
  refuseCancelWhileSubmitted: boolean;
  /** One unknown id fails a whole `DescribeSpotFleetRequests`, rather than being left out. */
  unknownIdFailsBatch: boolean;
  /** The code with which the history call refuses a malformed id. */
  malformedHistoryIdCode: "InvalidSpotFleetRequestId.Malformed" | "InvalidParameterValue";
  /** A `request` fleet whose instances are all gone. */
  spentRequestFleet: "cancelled" | "active";
  /** A fleet over quota is refused, or is accepted and cancelled at once. */
  overQuota: "refuse" | "cancel";
  /** How long a client token is remembered. It is never kept after its resource is purged. */
  tokenLifetimeMs: number;
  /** A token replayed after a cancel or a delete returns the dead fleet, template or version, rather than making another. */
  tokenOutlivesCancel: boolean;
  /** A refused request uses up its token: the same token with other parameters is then a mismatch. */
  refusalUsesToken: boolean;
  /** The same lists in another order count as other parameters. */
  tokenMindsListOrder: boolean;
  /** A comma list of subnets or zones is described as one specification each. */
  splitCommaLists: boolean;
  /** Specifications, overrides, groups, devices and tags are described in another order than they were sent. */
  reorderLists: boolean;
  /** A fleet's prices are described as sent, without trailing zeros, or with six decimals. */
  priceFormat: "as-sent" | "trimmed" | "six-decimals";
  /** Omitted flags of specifications and interfaces are described with their defaults. */
  fillLaunchDefaults: boolean;
  /** The same for instance requirements. */
  fillRequirementDefaults: boolean;
  /** `noTermination` is described as `NoTermination`. */
  capitaliseNoTermination: boolean;
  /** `ValidFrom` and `ValidUntil` lose their milliseconds. */
  truncateValidity: boolean;
  /** An empty string is described as sent, rather than left out. */
  keepEmptyStrings: boolean;
  /** An instance profile sent by name is described by ARN. */
  resolveProfileNames: boolean;
  /** Instance tags of a specification are described. */
  echoInstanceTags: boolean;
  /** Every listing starts with an empty page that carries a token. */
  emptyFirstPage: boolean;
  /** How long after launch an instance's automatic `aws:` tags can be read. */
  automaticTagLagMs: number;
  /** A launch template's volume tags reach Spot instances' volumes, and not only On-Demand ones. */
  templateTagsSpotVolumes: boolean;
  /** A well-formed launch template that nobody created exists, unless it was deleted or is named `spotkeeper/...`. */
  assumeTemplatesExist: boolean;
  /** A fleet that was given a template's name looks it up at each launch, rather than keeping the id that it had then. */
  fleetFollowsTemplateName: boolean;
  /** A fleet's unknown template or version is refused as `InvalidSpotFleetRequestConfig`, or with the template's own code. */
  unknownTemplateCode: "fleet" | "template";
  /** `DeleteLaunchTemplateVersions` refuses an unknown template, rather than saying so inside a successful reply. */
  versionDeleteRefusesUnknownTemplate: boolean;
  /** The state of a fleet whose `ValidFrom` has not come. */
  beforeValidFrom: "submitted" | "active";
  /** An id that is not visible yet is unknown to writes as well as to reads. */
  lagHidesFromWrites: boolean;
  /** Two specifications with the same image, type and placement are refused. */
  refuseDuplicatePools: boolean;
  /** Two subnets in one zone are refused. Off, since the simulator only guesses a subnet's zone. */
  refuseSubnetsSharingZone: boolean;
  /** Price caps are held against the made-up prices, and not only against those given to `setPrice`. */
  enforceListPrices: boolean;
  /** A fleet whose pools are all empty: in `error`, with a history record, or silently `pending_fulfillment`. */
  shortageShowsAs: "error" | "pending";
  /** A fleet whose price caps are all too low: in `error`, or with `information` records alone. */
  lowPriceShowsAs: "error" | "information";
  /** How long the activity `error` outlasts its cause, even if a Modify ended that. */
  errorLingersMs: number;
  /** A fleet in `error` for want of Spot capacity or quota still launches On-Demand instances. */
  launchesOnDemandInError: boolean;
  /** `FulfilledCapacity` includes the On-Demand units, rather than counting Spot alone. */
  fulfilledIncludesOnDemand: boolean;
  /** A fleet's On-Demand instances carry `aws:ec2spot:fleet-request-id`, as its Spot instances do. */
  tagsOnDemandWithFleet: boolean;
  /** `DescribeTags` lists the tags of fleets. */
  describeTagsFindsFleets: boolean;
  /** A fleet makes up for a terminated On-Demand instance. */
  replacesOnDemand: boolean;
  /** Lowering the On-Demand target terminates On-Demand instances. */
  scaleInEndsOnDemand: boolean;
  /** A Spot instance that scale-in picks runs until its notice is up, rather than ending as the notice is sent. */
  scaleInWaitsForNotice: boolean;
  /** Which Modify calls still count an instance that was just terminated, and so end one too many. */
  scaleInOverlooksTerminations: "never" | "when-lowering" | "always";
  /** `TerminateInstances` and a terminating cancel send interruption warnings too. */
  warnsOfEveryTermination: boolean;
  /** A live fleet registers an instance again once it has drained from one of the fleet's load balancers. */
  fleetRegistersAgain: boolean;
  /** What a load balancer says of an instance that is still booting. */
  bootingTargetState: "initial" | "unhealthy";
  /** Classic load balancers have connection draining on. */
  classicDraining: boolean;
  /** A classic load balancer refuses to describe or deregister an instance that is not registered with it. */
  classicRefusesUnregistered: boolean;
  /** `GetServiceQuota` finds a value. If not, `GetAWSDefaultServiceQuota` gives the one in force. */
  quotasAreApplied: boolean;
  /** A cancelled fleet's scalable target, with its policies and scheduled actions. */
  scalingAfterCancel: "kept" | "dropped";
  /** Omitted settings of scaling policies and alarms are described with their defaults. */
  fillScalingDefaults: boolean;
  /** An alarm that nobody put, set or deleted is `OK` when it is named, unless its name has a fleet's id in it. */
  assumeAlarmsExist: boolean;
  /** `DeleteAlarms` answers `ResourceNotFound` if it was given an unknown name, after deleting the others. */
  deleteAlarmsReportsUnknown: boolean;
}

export const DEFAULT_BEHAVIOUR: Readonly<Behaviour> = {
  omittedExcessPolicy: "fleet",
  modifyKeepsExcessPolicy: true,
  refuseRepeatedCancel: true,
  refuseCancelWhileSubmitted: false,
  unknownIdFailsBatch: true,
  malformedHistoryIdCode: "InvalidSpotFleetRequestId.Malformed",
  spentRequestFleet: "cancelled",
  overQuota: "refuse",
  tokenLifetimeMs: Number.POSITIVE_INFINITY,
  tokenOutlivesCancel: true,
  refusalUsesToken: false,
  tokenMindsListOrder: true,
  splitCommaLists: true,
  reorderLists: false,
  priceFormat: "as-sent",
  fillLaunchDefaults: true,
  fillRequirementDefaults: false,
  capitaliseNoTermination: true,
  truncateValidity: true,
  keepEmptyStrings: true,
  resolveProfileNames: false,
  echoInstanceTags: true,
  emptyFirstPage: false,
  automaticTagLagMs: 0,
  templateTagsSpotVolumes: false,
  assumeTemplatesExist: true,
  fleetFollowsTemplateName: false,
  unknownTemplateCode: "fleet",
  versionDeleteRefusesUnknownTemplate: false,
  beforeValidFrom: "submitted",
  lagHidesFromWrites: true,
  refuseDuplicatePools: true,
  refuseSubnetsSharingZone: false,
  enforceListPrices: false,
  shortageShowsAs: "error",
  lowPriceShowsAs: "information",
  errorLingersMs: 0,
  launchesOnDemandInError: true,
  fulfilledIncludesOnDemand: true,
  tagsOnDemandWithFleet: true,
  describeTagsFindsFleets: true,
  replacesOnDemand: true,
  scaleInEndsOnDemand: true,
  scaleInWaitsForNotice: false,
  scaleInOverlooksTerminations: "when-lowering",
  warnsOfEveryTermination: false,
  fleetRegistersAgain: false,
  bootingTargetState: "initial",
  classicDraining: true,
  classicRefusesUnregistered: false,
  quotasAreApplied: true,
  scalingAfterCancel: "kept",
  fillScalingDefaults: true,
  assumeAlarmsExist: true,
  deleteAlarmsReportsUnknown: false,
};

/** The groups of instance families that share a Spot vCPU quota. `g` takes in VT. */
export const QUOTA_FAMILIES = ["standard", "g", "p", "f", "x", "inf", "trn", "dl"] as const;
export type QuotaFamily = (typeof QUOTA_FAMILIES)[number];

/** EC2 user guide, "Fleet quotas". */
export interface Quotas {
  fleets: number;
  poolsPerFleet: number;
  capacityPerFleet: number;
  totalCapacity: number;
  templates: number;
  versionsPerTemplate: number;
  /** Application Auto Scaling's. */
  scalableTargets: number;
  /** Spot instances in the account, whatever their size. AWS has no such quota, and Service Quotas does not show it. */
  spotInstances: number;
  /** vCPUs of Spot instances and open requests: one figure that each family has to itself, or one for some of them. */
  spotVcpus: number | Partial<Record<QuotaFamily, number>>;
}

export const DEFAULT_QUOTAS: Readonly<Quotas> = {
  fleets: 1000,
  poolsPerFleet: 300,
  capacityPerFleet: 10_000,
  totalCapacity: 100_000,
  templates: 5000,
  versionsPerTemplate: 10_000,
  scalableTargets: 500,
  spotInstances: Number.POSITIVE_INFINITY,
  spotVcpus: Number.POSITIVE_INFINITY,
};
