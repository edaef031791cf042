// Demand is on a service: all the fleets that share a name tag, so that it passes from a fleet to its successor.
import { DialError } from "../errors.ts";
import { balancersOf } from "../health.ts";
import type { FleetRow, InstanceRow } from "../rows.ts";
import { sum } from "../values.ts";
import type { World } from "../world.ts";
import { groupLabelIn } from "./names.ts";

const SERVICE_TAG = "spotkeeper:name";

function serviceOf(fleet: FleetRow): string | undefined {
  return fleet.tags.find(({ Key }) => Key === SERVICE_TAG)?.Value;
}

/** `service` is a name, or the id of a fleet that stands for its own. */
function fleetsOf(world: World, service: string): FleetRow[] {
  const fleet = world.fleets.get(service);
  const name = fleet ? serviceOf(fleet) : service;
  return world.fleets.getAll(name === undefined ? [service] : world.fleets.idsWith("tag", `${SERVICE_TAG}=${name}`));
}

export function setLoad(world: World, target: string, load: number | null): void {
  if (load !== null && !(load >= 0 && Number.isFinite(load))) throw new DialError(`A load is 0 or more, not ${load}.`);
  const fleet = world.fleets.get(target);
  if (!fleet && /^sfr-[0-9a-f-]{36}$/.test(target)) throw new DialError(`The simulator has no fleet ${target}.`);
  const service = (fleet && serviceOf(fleet)) ?? target;
  for (const { id } of fleetsOf(world, service)) world.dials.loads.delete(id);
  if (load === null) world.dials.loads.delete(service);
  else world.dials.loads.set(service, load);
}

/** The fleets that share a load with this one, itself included. */
export function peersOf(world: World, fleet: FleetRow): FleetRow[] {
  return world.dials.loads.size === 0 ? [fleet] : fleetsOf(world, fleet.id);
}

export function groupLabelsOf({ config }: FleetRow): string[] {
  const groups = config.LoadBalancersConfig?.TargetGroupsConfig?.TargetGroups ?? [];
  return groups.flatMap(({ Arn = "" }) => groupLabelIn(Arn) ?? []);
}

export function loadedFleetsBehind(world: World, groupLabel: string): FleetRow[] {
  return [...world.dials.loads.keys()]
    .flatMap((service) => fleetsOf(world, service))
    .filter((fleet) => groupLabelsOf(fleet).includes(groupLabel));
}

function runningIn(world: World, fleet: FleetRow): InstanceRow[] {
  return world.instances.getAll(fleet.instanceIds).filter(({ state }) => state === "running");
}

function isInService(world: World, instance: InstanceRow): boolean {
  return balancersOf(world, instance).every((arn) =>
    instance.targets.some((target) => target.arn === arn && target.deregisteredAt === undefined),
  );
}

/** 1 is fully busy, and more is overloaded. `undefined` is no data. */
export function utilisationOf(world: World, fleet: FleetRow): number | undefined {
  const peers = peersOf(world, fleet);
  const keys = [serviceOf(fleet) ?? fleet.id, ...peers.map(({ id }) => id)];
  const load = keys.map((key) => world.dials.loads.get(key)).find((each) => each !== undefined);
  if (load === undefined || runningIn(world, fleet).length === 0) return undefined;
  const serving = peers.flatMap((peer) => runningIn(world, peer)).filter((one) => isInService(world, one));
  const units = sum(serving, ({ machine }) => machine.weight);
  return units > 0 ? load / units : undefined;
}
