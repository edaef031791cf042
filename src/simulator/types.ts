import type {
  StepScalingPolicyConfiguration,
  TargetTrackingScalingPolicyConfiguration,
} from "@aws-sdk/client-application-auto-scaling";
import type { PutMetricAlarmInput } from "@aws-sdk/client-cloudwatch";
import type { RequestLaunchTemplateData, SpotFleetRequestConfigData } from "@aws-sdk/client-ec2";
import type { Action, Input, Output } from "./api.ts";
import type { Behaviour, Quotas, Timings } from "./settings.ts";

export interface SimulatorOptions {
  /** Epoch milliseconds. Default `() => Date.now()`. */
  now?: () => number;
  /** Makes ids and choices repeatable. */
  seed?: number;
  /** Default `us-east-1`. */
  region?: string;
  /** Default `111122223333`. */
  accountId?: string;
  /** Keeps resources in this directory, across crashes. Dials are not kept. */
  dataDir?: string;
  /** Hears of a change that could not be stored, even one that a timer made. It should close the simulator. */
  onWriteError?(error: unknown): void;
  timings?: Partial<Timings>;
  behaviour?: Partial<Behaviour>;
  quotas?: Partial<Quotas>;
  /** EC2's published request rates. Default off. */
  rateLimits?: boolean;
  /** How many of the latest calls `calls` holds. Default 10,000; 0 turns the log off. */
  callLogLimit?: number;
}

export interface Simulator {
  readonly region: string;
  readonly accountId: string;
  /** Answers as the AWS SDK would, or throws an error whose `name` is EC2's code. */
  call<A extends Action>(action: A, input: Input<A>): Output<A>;
  readonly control: Control;
  /** Listeners run synchronously once a change is complete. Returns the way to unsubscribe. */
  onEvent(listener: (event: SimulatorEvent) => void): () => void;
  onChange(listener: (change: Change) => void): () => void;
  /** The latest calls, oldest first, refused ones included. */
  readonly calls: readonly CallRecord[];
  /** Calls by action, whether or not they are logged. */
  readonly counts: Readonly<Partial<Record<Action, number>>>;
  /** Empties `calls` and `counts`. */
  resetCalls(): void;
  /** The truth, oldest first: never stale, never counted as a call. Ended resources stay until EC2 would purge them. */
  fleets(): FleetView[];
  fleet(id: string): FleetView | undefined;
  instances(): InstanceView[];
  instance(id: string): InstanceView | undefined;
  /** Requests made by `RequestSpotInstances`. Those that fleets make for their instances are left out. */
  spotRequests(): SpotRequestView[];
  /** Launch templates that have not been deleted. */
  templates(): TemplateView[];
  close(): void;
}

export type Undo = () => void;
export type HeldState = "submitted" | "modifying" | "cancelled_terminating";
export type TargetState = "initial" | "healthy" | "unhealthy";
export type AlarmState = "OK" | "ALARM" | "INSUFFICIENT_DATA";
export type AlarmType = "MetricAlarm" | "CompositeAlarm";
export type NamedKind = "key-pair" | "security-group" | "cluster" | "target-group" | "load-balancer";
export type ImageFailure = "launch" | "status-checks" | "health-checks";
export type EndCause = "cancel" | "terminate" | "scale-in" | "interruption" | "crash";

/** Every dial can be turned at any time. */
export interface Control {
  setTimings(timings: Partial<Timings>): void;
  setBehaviour(behaviour: Partial<Behaviour>): void;
  /** Families that `spotVcpus` does not name keep their quotas. */
  setQuotas(quotas: Partial<Quotas>): void;
  setRateLimits(on: boolean): void;
  /** Caps every page, whatever the caller asks for. Default 1,000. */
  setMaxPageSize(size: number): void;

  /** Replaces all that was said of the image. Instances keep the faults that they were launched with. */
  registerImage(imageId: string, image: ImageOptions): void;
  /** Anything of these kinds exists until it is made missing. A target group goes by its ARN. */
  setMissing(kind: NamedKind, name: string, missing?: boolean): void;
  /** Adds a version to an SSM parameter, which may be one of AWS's public ones. `null` deletes it. It outlasts `reset`. */
  setParameter(name: string, value: string | null, options?: ParameterOptions): void;
  /** `null` makes the subnet unknown. */
  setSubnetZone(subnetId: string, zone: string | null): void;
  /** Dollars an hour, in one zone or all. `null` leaves the type with no price history; it still launches. */
  setPrice(instanceType: string, price: number | null, zone?: string): void;
  /** For one instance, or for every target without a setting of its own. `null` restores the usual course. */
  setTargetHealth(state: TargetState | null, instanceId?: string): void;
  /** For one instance, or for every instance without a setting of its own. `null` restores the usual course. */
  setContainerInstance(options: ContainerInstanceOptions | null, instanceId?: string): void;
  /**
   * `null` makes the alarm unknown. Its type stays as it was, and is `MetricAlarm` at first. An alarm that was put fires
   * its policies, and holds the state until `setLoad` or `setMetric` moves its metric.
   */
  setAlarm(name: string, state: AlarmState | null, type?: AlarmType): void;
  /**
   * Demand, in fully busy capacity units, on the fleets whose `spotkeeper:name` tag is `target`, now or later. A fleet's
   * id stands for its name. `null` leaves their metrics with no data, as they are at first.
   */
  setLoad(target: string, load: number | null): void;
  /** For every dimension and statistic. It outranks the load, and `null` takes it back. */
  setMetric(namespace: string, name: string, value: number | null): void;
  /** No dial, but the truth about scaling: never stale, never counted as a call. */
  scaling(): ScalingView;

  /** Sends the warning, then interrupts the instance. A `maintain` fleet or persistent request makes up for it. */
  interrupt(instanceId: string): void;
  recommendRebalance(instanceId: string): void;
  /** No new Spot instance launches in the matching pools. Running instances stay, and On-Demand still launches. */
  emptyPools(pools?: PoolSelector): Undo;
  refillPools(): void;

  /** Puts matching fleets, present and future, in activity `error`. They launch nothing until it is cleared. */
  failFleets(fleets: FleetSelector, history?: readonly HistoryMessage[]): Undo;
  clearFleetErrors(): void;
  /** Keeps one fleet, or all, from leaving this state. */
  hold(state: HeldState, fleetId?: string): Undo;
  /** Lifts the holds on one fleet, or every hold. */
  release(fleetId?: string): void;
  /** Forgets a fleet, as the purge does, and ends its instances without an event. */
  vanish(fleetId: string): void;
  /** Moves a fleet to the terminal state `failed`, and terminates its instances. */
  markFailed(fleetId: string): void;
  /** Cancel reports `unexpectedError` for one fleet, or all, inside a successful reply. */
  failCancels(fleetId?: string): Undo;
  /** Refuses the fleet role for this long from now: `Infinity` is for ever, 0 clears it. Default: every role. */
  delayRole(durationMs: number, options?: { roleArn?: string; message?: string }): void;

  addFault(rule: FaultRule): Undo;
  clearFaults(): void;

  /** Puts every dial back to where it was when the simulator was created. Resources stay as they are. */
  reset(): void;
}

export interface ParameterOptions {
  type?: "String" | "StringList" | "SecureString";
  /** They move here from any earlier version. */
  labels?: string[];
}

export interface ImageOptions {
  /** Default `/dev/xvda`. */
  rootDeviceName?: string;
  /** Default 8. */
  rootSizeGiB?: number;
  instanceStore?: boolean;
  missing?: boolean;
  /**
   * - `launch`: its instances end straight from `pending`, and a fleet launches more without end.
   * - `status-checks`: they turn `impaired`, are unhealthy in load balancers, and never join ECS.
   * - `health-checks`: the same, but EC2's status checks pass.
   */
  fails?: ImageFailure;
  /** Its instances shut themselves down after running for this long. */
  diesAfterMs?: number;
}

export interface ContainerInstanceOptions {
  /** It is in no ECS cluster. */
  keptOut?: boolean;
  /** Tasks that belong to no service, and so stay through a drain. */
  standaloneTasks?: number;
}

/** Every field given must match. */
export interface PoolSelector {
  instanceType?: string;
  imageId?: string;
  zone?: string;
}

/** Every field given must match. */
export interface FleetSelector {
  fleetId?: string;
  /** A name or an ARN. */
  instanceProfile?: string;
  imageId?: string;
}

export interface HistoryMessage {
  /** Such as `iamFleetRoleInvalid`. It decides whether the record is an `error` or `information`. */
  subType: string;
  description: string;
}

export interface FaultRule {
  /** Default: every action. */
  action?: Action | readonly Action[];
  /** Narrows the rule further. Calls it turns down do not count towards `every`. */
  matches?: (action: Action, input: unknown) => boolean;
  /** Default `InternalError`. */
  code?: string;
  message?: string;
  /** Default: the status EC2 gives that code. */
  status?: number;
  /** Whether the call fails before it takes effect (the default) or after. */
  when?: "before" | "after";
  /** The call takes effect and no answer arrives: a dropped connection, or a `TimeoutError` from `call`. */
  lostReply?: boolean;
  /** How many times the rule fires. Default: without end. */
  count?: number;
  /** Fires on every Nth matching call. Default 1. */
  every?: number;
}

export type CallRecord = {
  [A in Action]: {
    action: A;
    input: Input<A>;
    time: number;
    /** `ok`, or the name of the error. */
    outcome: string;
  };
}[Action];

/** An EventBridge envelope. */
export interface SimulatorEvent {
  version: "0";
  id: string;
  source: "aws.ec2" | "aws.ec2spotfleet";
  "detail-type": string;
  account: string;
  time: string;
  region: string;
  resources: string[];
  detail: Record<string, string>;
}

export interface Change {
  cause: Action | "time" | "control";
  time: number;
  fleetIds: string[];
  instanceIds: string[];
  spotRequestIds: string[];
}

export type FleetState =
  "submitted" | "active" | "modifying" | "cancelled_running" | "cancelled_terminating" | "cancelled" | "failed";
export type Activity = "pending_fulfillment" | "fulfilled" | "pending_termination" | "error";
export type InstanceState = "pending" | "running" | "stopping" | "stopped" | "shutting-down" | "terminated";
export type SpotRequestState = "open" | "active" | "disabled" | "closed" | "cancelled" | "failed";

export interface FleetView {
  id: string;
  state: FleetState;
  activity: Activity | undefined;
  type: "maintain" | "request";
  clientToken: string | undefined;
  createdAt: number;
  targetCapacity: number;
  onDemandTargetCapacity: number;
  /** Units on pending and running instances, the On-Demand part included. */
  fulfilledCapacity: number;
  onDemandFulfilledCapacity: number;
  /** Instances that are not yet terminated. */
  instanceIds: string[];
  tags: Record<string, string>;
  /** The request as it was sent, with later modifications. Nothing is filled in or dropped. */
  readonly config: SpotFleetRequestConfigData;
}

export interface InstanceView {
  id: string;
  state: InstanceState;
  lifecycle: "spot" | "on-demand";
  fleetId: string | undefined;
  spotRequestId: string | undefined;
  launchedAt: number;
  instanceType: string;
  imageId: string;
  weight: number;
  /** The same as `weight`. */
  units: number;
  /** Running, passing status checks, healthy in every load balancer of its fleet, and with no interruption notice. */
  ready: boolean;
  /** When it last became ready, if it is. */
  readySince: number | undefined;
  /** It has an interruption notice, and has yet to be interrupted. */
  noticed: boolean;
  /** Registered in, or draining from, any target group or classic load balancer. */
  registered: boolean;
  /** `undefined` if it is no container instance. */
  ecsStatus: "REGISTERING" | "ACTIVE" | "DRAINING" | undefined;
  /** Running ECS tasks. */
  tasks: number;
  /** These three are set from the moment it begins to shut down. */
  endedBy: EndCause | undefined;
  endedWhileRegistered: boolean | undefined;
  endedWithTasks: number | undefined;
  zone: string;
  subnetId: string;
  securityGroupIds: string[];
  privateIp: string;
  publicIp: string | undefined;
  /** Base64, as it was sent. */
  userData: string | undefined;
  /** Target groups it is registered in and not draining from. */
  targetGroupArns: string[];
  tags: Record<string, string>;
  volumes: VolumeView[];
}

interface VolumeView {
  id: string;
  deviceName: string;
  sizeGiB: number;
  volumeType: string;
  encrypted: boolean;
  tags: Record<string, string>;
}

export interface SpotRequestView {
  id: string;
  state: SpotRequestState;
  statusCode: string;
  type: "one-time" | "persistent";
  clientToken: string | undefined;
  createdAt: number;
  instanceId: string | undefined;
  tags: Record<string, string>;
}

export interface TemplateView {
  id: string;
  name: string;
  createdAt: number;
  /** Nobody created it: it was named, and so taken to exist. */
  assumed: boolean;
  tags: Record<string, string>;
  defaultVersion: number;
  /** Those that have not been deleted, oldest first. */
  versions: { number: number; createdAt: number; description?: string; data: RequestLaunchTemplateData }[];
}

export interface Suspension {
  scaleIn: boolean;
  scaleOut: boolean;
  scheduled: boolean;
}

export interface ScalingView {
  /** Oldest first. */
  targets: ScalableTargetView[];
  /** Those that were put, by a caller or by a target tracking policy. */
  alarms: AlarmView[];
}

interface ScalableTargetView {
  resourceId: string;
  arn: string;
  fleetId: string;
  min: number;
  max: number;
  suspended: Suspension;
  tags: Record<string, string>;
  policies: PolicyView[];
  scheduledActions: { name: string; schedule: string; timezone?: string; min?: number; max?: number }[];
}

/** It has `steps` or `tracking`, as they were sent. */
interface PolicyView {
  name: string;
  arn: string;
  steps?: StepScalingPolicyConfiguration;
  tracking?: TargetTrackingScalingPolicyConfiguration;
  /** The names of the alarms whose actions name it. */
  alarms: string[];
}

interface AlarmView {
  name: string;
  state: AlarmState;
  /** Its metric's, unless there is no data. */
  value?: number;
  /** For every state. */
  actions: string[];
  /** A target tracking policy made it. */
  tracking: boolean;
  definition: PutMetricAlarmInput;
}

export interface SimulatorServer {
  url: string;
  close(): Promise<void>;
}
