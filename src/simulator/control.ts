import { setParameter } from "./actions/parameters.ts";
import { DialError } from "./errors.ts";
import { reportRebalance } from "./events.ts";
import type { Faults } from "./faults.ts";
import { ALL_BLACKLISTED } from "./lifecycle/diagnosis.ts";
import { forgetFleet, moveFleetTo } from "./lifecycle/fleet.ts";
import { interruptInstance } from "./lifecycle/instance.ts";
import { wakeEverything } from "./lifecycle/time.ts";
import { isUp, vcpuQuotaOf } from "./quota.ts";
import type { RateLimits } from "./rate-limits.ts";
import type { FleetRow, InstanceRow } from "./rows.ts";
import { deleteAlarm, releasingHolds } from "./scaling/alarms.ts";
import { setLoad } from "./scaling/load.ts";
import { metricKey } from "./scaling/metrics.ts";
import { alarmKey } from "./scaling/names.ts";
import { viewScaling } from "./scaling/view.ts";
import { QUOTA_FAMILIES, type Quotas } from "./settings.ts";
import type { Control, FleetSelector, HistoryMessage, Undo } from "./types.ts";
import { copy } from "./values.ts";
import type { World } from "./world.ts";

interface Parts {
  world: World;
  faults: Faults;
  rateLimits: RateLimits;
  /** Brings the world up to the present, makes the change, and commits it. */
  transact(change: () => void): void;
  /** Brings the world up to the present, and looks at it. */
  inspect<T>(look: () => T): T;
}

export function createControl({ world, faults, rateLimits, transact, inspect }: Parts): Control {
  const { dials } = world;
  const initial = copy({
    timings: world.timings,
    behaviour: world.behaviour,
    quotas: world.quotas,
    rateLimits: rateLimits.enabled,
  });

  function turn(change: () => void): void {
    transact(() => {
      change();
      wakeEverything(world);
    });
  }

  function arrange<T>(settings: Set<T>, setting: T): Undo {
    turn(() => settings.add(setting));
    return () => turn(() => settings.delete(setting));
  }

  function setForInstance<T>(settings: Map<string | undefined, T>, id: string | undefined, setting: T | null): void {
    transact(() => {
      if (setting) settings.set(id, setting);
      else settings.delete(id);
      if (id === undefined) wakeEverything(world);
      else world.wake(id);
    });
  }

  return {
    setTimings: (timings) => turn(() => Object.assign(world.timings, copy(timings))),
    setBehaviour: (behaviour) =>
      turn(() => {
        world.behaviour = { ...world.behaviour, ...copy(behaviour) };
      }),
    setQuotas: (quotas) => turn(() => setQuotas(world, copy(quotas))),
    setRateLimits(on): void {
      rateLimits.enabled = on;
    },
    setMaxPageSize(size): void {
      if (!(size >= 1)) throw new RangeError(`A page holds at least one item, not ${size}.`);
      dials.maxPageSize = size;
    },

    registerImage: (imageId, image) => turn(() => dials.images.set(imageId, copy(image))),
    setParameter: (name, value, options = {}) => transact(() => setParameter(world, name, value, copy(options))),
    setSubnetZone: (subnetId, zone) => turn(() => dials.subnetZones.set(subnetId, zone)),
    setPrice: (type, price, zone) =>
      turn(() => {
        dials.prices.set(type, new Map(zone ? dials.prices.get(type) : []).set(zone, price));
        dials.priceChanges.push({ at: world.time, instanceType: type, zone, price });
      }),
    setMissing: (kind, name, missing = true) =>
      turn(() => (missing ? dials.missing.add(`${kind} ${name}`) : dials.missing.delete(`${kind} ${name}`))),
    setTargetHealth: (state, instanceId) => setForInstance(dials.targetHealth, instanceId, state),
    setContainerInstance: (options, instanceId) => setForInstance(dials.containerInstances, instanceId, copy(options)),
    setAlarm: (name, state, type = dials.alarms.get(name)?.type ?? "MetricAlarm") =>
      transact(() => {
        const stored = world.alarms.get(alarmKey(name));
        if (stored && state === null) deleteAlarm(world, name);
        dials.alarms.set(name, { state, type, since: world.time });
        world.wake(stored?.id);
      }),
    setLoad: (target, load) => turn(() => releasingHolds(world, () => setLoad(world, target, load))),
    setMetric: (namespace, name, value) =>
      turn(() =>
        releasingHolds(world, () => {
          if (value === null) dials.metrics.delete(metricKey(namespace, name));
          else dials.metrics.set(metricKey(namespace, name), value);
        }),
      ),
    scaling: () => inspect(() => viewScaling(world)),

    interrupt: (instanceId) => transact(() => interruptInstance(world, runningSpotInstance(world, instanceId))),
    recommendRebalance: (instanceId) => transact(() => rebalance(world, runningSpotInstance(world, instanceId))),
    emptyPools: (pools = {}) => arrange(dials.emptyPools, { ...pools }),
    refillPools: () => turn(() => dials.emptyPools.clear()),

    failFleets: (fleets, history = usualErrors(fleets)) => arrange(dials.fleetErrors, { fleets, history }),
    clearFleetErrors: () => turn(() => dials.fleetErrors.clear()),
    hold: (state, fleetId) => arrange(dials.holds, { state, fleetId }),
    release: (fleetId) =>
      turn(() => {
        for (const hold of dials.holds) if (fleetId === undefined || hold.fleetId === fleetId) dials.holds.delete(hold);
      }),
    vanish: (fleetId) => transact(() => forgetFleet(world, existingFleet(world, fleetId))),
    markFailed: (fleetId) => transact(() => moveFleetTo(world, existingFleet(world, fleetId), "failed")),
    failCancels: (fleetId) => arrange(dials.failingCancels, { fleetId }),
    delayRole: (durationMs, { roleArn, message } = {}) =>
      transact(() => {
        if (roleArn === undefined) dials.roleDelays.clear();
        dials.roleDelays.set(roleArn, { until: world.time + durationMs, message });
      }),

    addFault: (rule) => faults.add(rule),
    clearFaults: () => faults.clear(),

    reset: () =>
      turn(() => {
        Object.assign(world.timings, initial.timings);
        Object.assign(world.quotas, initial.quotas);
        world.behaviour = initial.behaviour;
        rateLimits.enabled = initial.rateLimits;
        dials.reset();
        faults.clear();
      }),
  };
}

function setQuotas(world: World, quotas: Partial<Quotas>): void {
  const before = Object.fromEntries(QUOTA_FAMILIES.map((family) => [family, vcpuQuotaOf(world, family)]));
  Object.assign(world.quotas, quotas);
  if (typeof quotas.spotVcpus === "object") world.quotas.spotVcpus = { ...before, ...quotas.spotVcpus };
}

function existingFleet(world: World, id: string): FleetRow {
  const fleet = world.fleets.get(id);
  if (!fleet) throw new DialError(`The simulator has no fleet ${id}.`);
  return fleet;
}

function runningSpotInstance(world: World, id: string): InstanceRow {
  const instance = world.instances.get(id);
  if (!instance || !isUp(instance) || instance.lifecycle !== "spot") {
    throw new DialError(`${id} is not a running Spot instance.`);
  }
  return instance;
}

function rebalance(world: World, instance: InstanceRow): void {
  reportRebalance(world, instance);
  const strategy = world.fleets.get(instance.fleetId)?.config.SpotMaintenanceStrategies?.CapacityRebalance;
  if (!strategy?.ReplacementStrategy || instance.rebalance) return;
  world.instances.update(instance, { rebalance: {} });
  world.wake(instance.fleetId);
}

/** The cause comes first, and the last word is a generic one: hashicorp/terraform#12038. */
function usualErrors({ instanceProfile, imageId }: FleetSelector): HistoryMessage[] {
  const cause = instanceProfile
    ? `Value (${instanceProfile}) for parameter iamInstanceProfile.name is invalid. Invalid IAM Instance Profile name`
    : imageId
      ? `The image id '[${imageId}]' does not exist`
      : "The launch specification is not valid";
  const description = `Repeated errors processing the launch specification: ${cause}`;
  return [{ subType: "launchSpecTemporarilyBlacklisted", description }, ALL_BLACKLISTED];
}
