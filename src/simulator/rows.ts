import type {
  BlockDeviceMapping,
  EventType,
  IamInstanceProfileSpecification,
  InstanceInterruptionBehavior,
  InstanceMetadataOptionsRequest,
  RequestLaunchTemplateData,
  RequestSpotLaunchSpecification,
  SpotFleetRequestConfigData,
  VolumeType,
} from "@aws-sdk/client-ec2";
import type { Row } from "./table.ts";
import type {
  Activity,
  EndCause,
  FleetState,
  ImageFailure,
  InstanceState,
  ParameterOptions,
  SpotRequestState,
} from "./types.ts";

export interface Tag {
  Key: string;
  Value: string;
}

export interface TaggedRow extends Row {
  readonly tags: readonly Tag[];
}

export type FleetConfig = SpotFleetRequestConfigData & { TargetCapacity: number };
export type Lifecycle = "spot" | "on-demand";

export interface FleetRow extends TaggedRow {
  readonly config: FleetConfig;
  /** The id that each of its template configs meant when it was sent. */
  readonly templateIds?: readonly string[];
  readonly state: FleetState;
  readonly stateSince: number;
  readonly activity?: Activity;
  /** What the fleet becomes when it leaves `modifying`. */
  readonly modification?: {
    config: FleetConfig;
    templateIds?: readonly string[];
    terminateExcess: boolean;
    unnoticed?: Record<Lifecycle, number>;
    wasInError?: boolean;
  };
  readonly instanceIds: readonly string[];
  readonly fulfilled: number;
  readonly onDemandFulfilled: number;
  /** When the present shortfall began. */
  readonly shortSince?: number;
  readonly lastLaunchAt?: number;
  /** Requests that wait for Spot capacity. They count against the quota. */
  readonly openRequests?: { instanceType: string; count: number };
  /** When the cause of the activity `error` went away, if the activity has outlasted it. */
  readonly errorClearedAt?: number;
  /** Units launched and not scaled in. A `request` fleet goes by these, since it makes up for no loss. */
  readonly launched: Readonly<Record<Lifecycle, number>>;
  /** What history was last told stands in the fleet's way, so that it is told once. */
  readonly complaint?: string;
  /** The fleet's history records are numbered from `historyStart` up to, but not including, `historyEnd`. */
  readonly historyStart: number;
  readonly historyEnd: number;
}

export interface HistoryRow extends Row {
  readonly type: EventType;
  readonly subType: string;
  readonly description: string;
  readonly instanceId?: string;
}

/** What an instance is made from, whether that came from a specification, a template or a Spot request. */
export interface Machine {
  imageId: string;
  instanceType: string;
  zone: string;
  subnetId: string;
  groupIds: string[];
  weight: number;
  userData?: string;
  keyName?: string;
  profile?: IamInstanceProfileSpecification;
  monitoring: boolean;
  ebsOptimized: boolean;
  metadataOptions?: InstanceMetadataOptionsRequest;
}

/** One place a launch can come from: an instance type in a subnet. */
export interface Pool {
  machine: Machine;
  publicIp: boolean;
  devices: BlockDeviceMapping[];
  tags: Tag[];
  volumeTags: Tag[];
  /** Dollars per unit-hour. */
  maxPrice?: number;
  priority?: number;
  /** Why EC2 accepts it and yet fails every launch from it. */
  flaw?: string;
  /** The same, for On-Demand launches alone. */
  onDemandFlaw?: string;
}

/** An instance's place in a target group or a classic load balancer. */
export interface Target {
  readonly arn: string;
  /** When it was registered, until its first health checks are over. */
  readonly initialSince?: number;
  readonly deregisteredAt?: number;
}

export interface InstanceRow extends TaggedRow {
  readonly machine: Machine;
  readonly lifecycle: Lifecycle;
  readonly state: InstanceState;
  readonly stateSince: number;
  readonly fleetId?: string;
  readonly spotRequestId?: string;
  readonly privateIp: string;
  readonly publicIp?: string;
  readonly volumeIds: readonly string[];
  readonly targets: readonly Target[];
  /** Absent until it is changed from true. */
  readonly sourceDestCheck?: boolean;
  /** When the last change to its metadata options takes effect. */
  readonly metadataAppliedAt?: number;
  /** What was wrong with its image when it was launched. */
  readonly fails?: ImageFailure;
  readonly diesAfterMs?: number;
  /** A running instance boots, then joins its ECS cluster. Absent once both are over. */
  readonly startup?: "booting" | "joining";
  readonly bootedAt?: number;
  readonly readySince?: number;
  readonly ecsDrain?: { since: number; done?: boolean };
  /** It no longer runs, and EC2 has yet to give its quota back. */
  readonly holdsQuota?: boolean;
  readonly notice?: { at: number; action: InstanceInterruptionBehavior; cause?: "interruption" | "scale-in" };
  readonly endedBy?: EndCause;
  readonly endedWhileRegistered?: boolean;
  readonly endedWithTasks?: number;
  /** Its fleet has been told to replace it, and may have set a time to terminate it. */
  readonly rebalance?: { terminateAt?: number };
}

export interface VolumeRow extends TaggedRow {
  readonly instanceId?: string;
  readonly deviceName: string;
  readonly zone: string;
  readonly sizeGiB: number;
  readonly volumeType: VolumeType;
  readonly encrypted: boolean;
  readonly deleteOnTermination: boolean;
  readonly iops?: number;
  readonly throughput?: number;
  readonly kmsKeyId?: string;
  readonly snapshotId?: string;
}

export interface SpotRequestRow extends TaggedRow {
  readonly type: "one-time" | "persistent";
  readonly state: SpotRequestState;
  readonly stateSince: number;
  readonly status: string;
  readonly fault?: string;
  readonly specification: RequestSpotLaunchSpecification;
  readonly interruption: InstanceInterruptionBehavior;
  readonly price?: number;
  readonly validFrom?: Date;
  readonly validUntil?: Date;
  readonly clientToken?: string;
  readonly fleetId?: string;
  readonly instanceId?: string;
}

export interface TemplateVersion {
  createdAt: number;
  description?: string;
  data: RequestLaunchTemplateData;
}

export interface TemplateRow extends TaggedRow {
  readonly name: string;
  /** Version 1 comes first. A deleted version keeps its place, so that its number is never used again. */
  readonly versions: readonly TemplateVersion[];
  readonly deletedVersions?: readonly number[];
  /** Version 1, until it is moved. */
  readonly defaultVersion?: number;
  /** Nobody created it: it was named, and so taken to exist. */
  readonly assumed: boolean;
}

export interface TokenRow extends Row {
  readonly fingerprint: string;
  /** Empty if the request was refused. */
  readonly resourceIds: readonly string[];
}

export interface ParameterVersion extends ParameterOptions {
  value: string;
  at: number;
}

/** An SSM parameter, whose id is its name. One with no versions has been deleted. */
export interface ParameterRow extends Row {
  versions: readonly ParameterVersion[];
}
