import type { Machine } from "./rows.ts";
import type {
  AlarmState,
  AlarmType,
  ContainerInstanceOptions,
  FleetSelector,
  HeldState,
  HistoryMessage,
  ImageOptions,
  NamedKind,
  PoolSelector,
  TargetState,
} from "./types.ts";

export interface AlarmSetting {
  /** `null` if there is no such alarm. */
  state: AlarmState | null;
  type: AlarmType;
  since: number;
}

/** What a test has arranged about the world outside the API. None of it is stored. */
export class Dials {
  readonly images = new Map<string, ImageOptions>();
  readonly subnetZones = new Map<string, string | null>();
  /** By instance type, then by zone; `undefined` stands for every zone. */
  readonly prices = new Map<string, Map<string | undefined, number | null>>();
  /** Oldest first. With no zone, it is for every zone. */
  readonly priceChanges: { at: number; instanceType: string; zone?: string; price: number | null }[] = [];
  /** By instance; `undefined` stands for every instance. */
  readonly targetHealth = new Map<string | undefined, TargetState>();
  /** By instance, in the same way. */
  readonly containerInstances = new Map<string | undefined, ContainerInstanceOptions>();
  readonly alarms = new Map<string, AlarmSetting>();
  /** By service name, or by the id of a fleet that had none. */
  readonly loads = new Map<string, number>();
  /** By namespace and name. */
  readonly metrics = new Map<string, number>();
  readonly missing = new Set<`${NamedKind} ${string}`>();
  /** By role; `undefined` stands for every role. */
  readonly roleDelays = new Map<string | undefined, { until: number; message?: string }>();
  readonly emptyPools = new Set<PoolSelector>();
  readonly fleetErrors = new Set<{ fleets: FleetSelector; history: readonly HistoryMessage[] }>();
  readonly holds = new Set<{ state: HeldState; fleetId?: string }>();
  readonly failingCancels = new Set<{ fleetId?: string }>();
  maxPageSize = 1000;

  reset(): void {
    Object.assign(this, new Dials());
  }

  isEmpty(machine: Machine): boolean {
    return [...this.emptyPools].some(
      ({ instanceType, imageId, zone }) =>
        allows(instanceType, machine.instanceType) && allows(imageId, machine.imageId) && allows(zone, machine.zone),
    );
  }

  isMissing(kind: NamedKind, name: string): boolean {
    return this.missing.has(`${kind} ${name}`);
  }

  ecsOptionsOf(instanceId: string): ContainerInstanceOptions {
    return this.containerInstances.get(instanceId) ?? this.containerInstances.get(undefined) ?? {};
  }

  isHeld(fleet: { id: string; state: string }): boolean {
    return [...this.holds].some(({ state, fleetId }) => state === fleet.state && allows(fleetId, fleet.id));
  }

  cancelFails(id: string): boolean {
    return [...this.failingCancels].some(({ fleetId }) => allows(fleetId, id));
  }

  /** The history that a fleet put in error should show, or `undefined` if it has not been. */
  errorsOf(id: string, machines: () => Machine[]): readonly HistoryMessage[] | undefined {
    return [...this.fleetErrors].find(
      ({ fleets }) => allows(fleets.fleetId, id) && machines().some((machine) => isSelected(machine, fleets)),
    )?.history;
  }

  priceOf(instanceType: string, zone: string): number | null | undefined {
    const byZone = this.prices.get(instanceType);
    return byZone?.get(byZone.has(zone) ? zone : undefined);
  }
}

function allows(wanted: string | undefined, actual: string): boolean {
  return wanted === undefined || wanted === actual;
}

function isSelected({ imageId, profile }: Machine, selector: FleetSelector): boolean {
  const name = (profile?.Name || profile?.Arn || "").split("/").at(-1) ?? "";
  return allows(selector.imageId, imageId) && allows(selector.instanceProfile?.split("/").at(-1), name);
}
