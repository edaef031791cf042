// The truth about every fleet and Spot request that the handlers made, kept from the simulator's side.
import type { Change, InstanceView, Simulator } from "../../src/simulator/index.ts";
import type { Shape } from "./specs.ts";

export interface Facts {
  live: boolean;
  fulfilled: boolean;
  inError: boolean;
  hasInstances: boolean;
}

/** A write of ours, and what the decision behind it could know. */
export interface Act {
  action: string;
  resource: string;
  /** Whatever changed after this, no read could yet have shown. */
  shownAt: number;
  deleting: boolean;
  /** When it reached EC2. */
  at: number;
  /** The scan is cancelling a leftover, which no record knows. */
  sweeping: boolean;
}

/** A fleet, or a single instance's request. */
export interface Holding extends Facts {
  id: string;
  shape: Shape;
  uid: string;
  /** As the handler sent it. */
  token: string;
  generation: number;
  createdAt: number;
  wasReady: boolean;
  wasInError: boolean;
  /** The record has called it the serving fleet. */
  hasServed: boolean;
  /** A cancel has been sent for it, whatever came of that. */
  cancelSent: boolean;
  cancelledByUs: boolean;
  firstLaunchAt?: number;
  /** When it stopped being live. */
  endedAt?: number;
  /** One of its jobs has ended by itself. */
  hasFinishedAJob?: boolean;
  /** Our last modify, unless someone else has resized it since. A scale-in is its doing. */
  lastResize?: Act;
  resizedOutsideAt?: number;
  outsideTargets: number[];
  /** As of the last change, to tell an autoscaler's moves by. */
  target?: number;
  /** What others have changed. */
  meddled: Set<"life" | "capacity" | "tags" | "foreign tag" | "instance tags" | "scaling">;
  /** When someone else gave it scaling. */
  scalingAttachedAt?: number;
}

export type Origin = Pick<Holding, "id" | "shape" | "uid" | "token" | "generation">;

const GONE: Facts = { live: false, fulfilled: false, inError: false, hasInstances: false };

export function noteOutsideResize(holding: Holding, target: number): void {
  holding.outsideTargets.push(target);
  holding.meddled.add("capacity");
  holding.resizedOutsideAt = Date.now();
  holding.lastResize = undefined;
}

export class Ledger {
  /** Oldest first. */
  readonly holdings: Holding[] = [];
  private readonly simulator: Simulator;
  /** A volume goes with its instance, but was ours when a slow call set out to tag it. */
  private readonly attachedTo = new Map<string, string>();

  constructor(simulator: Simulator) {
    this.simulator = simulator;
    simulator.onChange(({ instanceIds, cause }) => {
      for (const id of instanceIds)
        for (const volume of simulator.instance(id)?.volumes ?? []) this.attachedTo.set(volume.id, id);
      for (const holding of this.holdings) if (holding.live || holding.hasInstances) this.refresh(holding);
      for (const holding of this.holdings) if (holding.live) this.followScaler(holding, cause);
    });
  }

  add(origin: Origin): Holding {
    const past = {
      wasReady: false,
      wasInError: false,
      hasServed: false,
      cancelSent: false,
      cancelledByUs: false,
      outsideTargets: [],
    };
    const holding: Holding = { ...origin, ...GONE, ...past, createdAt: Date.now(), meddled: new Set() };
    this.holdings.push(holding);
    this.refresh(holding);
    return holding;
  }

  of(resource: string): Holding[] {
    return this.holdings.filter(({ shape }) => shape.resource === resource);
  }

  /** Whom a fleet, request, instance or volume belongs to. */
  behind(id: string): Holding | undefined {
    if (/^(sfr|sir)-/.test(id)) return this.holdings.find((holding) => holding.id === id);
    const instance = this.simulator.instance(this.attachedTo.get(id) ?? id);
    const launcher = instance?.fleetId ?? instance?.spotRequestId;
    return launcher === undefined ? undefined : this.behind(launcher);
  }

  running({ id }: Holding): InstanceView[] {
    return this.simulator
      .instances()
      .filter(({ state, fleetId, spotRequestId }) => state === "running" && (fleetId ?? spotRequestId) === id);
  }

  private followScaler(holding: Holding, cause: Change["cause"]): void {
    const before = holding.target;
    holding.target = this.simulator.fleet(holding.id)?.targetCapacity;
    if (before === undefined || holding.target === undefined || holding.target === before) return;
    if (cause === "ModifySpotFleetRequest" || !holding.shape.steering?.scaler) return;
    holding.outsideTargets.push(holding.target);
    holding.meddled.add("capacity");
    holding.lastResize = undefined;
  }

  private refresh(holding: Holding): void {
    const facts = holding.shape.style === "instance" ? this.requestFacts(holding) : this.fleetFacts(holding);
    holding.wasInError ||= facts.inError;
    if (facts.hasInstances) holding.firstLaunchAt ??= Date.now();
    if (!facts.live) holding.endedAt ??= Date.now();
    Object.assign(holding, facts);
  }

  private fleetFacts({ id, shape }: Holding): Facts {
    const fleet = this.simulator.fleet(id);
    if (!fleet) return GONE;
    const working = fleet.state === "active" || fleet.state === "modifying";
    // Fallback units are added on top of the target, to stand in for Spot units.
    const cover = Math.max(0, fleet.onDemandTargetCapacity - shape.onDemand);
    return {
      live: working || fleet.state === "submitted",
      fulfilled: working && fleet.fulfilledCapacity >= fleet.targetCapacity - cover,
      inError: fleet.activity === "error",
      hasInstances: fleet.fulfilledCapacity > 0,
    };
  }

  private requestFacts({ id }: Holding): Facts {
    const request = this.simulator.spotRequests().find((one) => one.id === id);
    if (!request) return GONE;
    const hasInstances = this.simulator.instance(request.instanceId ?? "")?.state === "running";
    return {
      live: ["open", "active", "disabled"].includes(request.state),
      fulfilled: request.state === "active" && hasInstances,
      inError: false,
      hasInstances,
    };
  }
}

export function hasTheirs({ scalingAttachedAt }: Holding): boolean {
  return scalingAttachedAt !== undefined;
}
